"""Train and evaluate the detector of patterned contact lenses."""

STEPS = 6000

# Dot screens are the commonest prints, so they are repeated.
TRAINING_STYLES = (
    *("grid", "grid", "grid", "stipple", "stipple", "islands", "islands") * 2,
    *("rings", "spokes", "rim", "inkjet") * 2,
    "costume",
)
# Never trained on, to measure how the detector does on a new kind of print.
UNSEEN_STYLES = ("hexagons", "dashes", "mesh")
