"""Print results as Markdown tables."""

from itertools import chain


def show(header, rows):
    print()
    for cells in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(flush=True)


def percent(share, decimals=2):
    return "–" if share is None else f"{100 * share:.{decimals}f} %"
