"""Print results as Markdown tables."""


def show(header, rows):
    print()
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def percent(share, decimals=2):
    return "–" if share is None else f"{100 * share:.{decimals}f} %"
