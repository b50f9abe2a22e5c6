"""How the stored suite was made. Nothing here runs when the suite is used.

No module of this package may import `isoquality.metrics`: the suite exists to test it.
"""
