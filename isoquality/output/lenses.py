"""An evaluation of the lens detector as text, as JSON, and as scores for `report-attacks`."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from io import StringIO

from isoquality._util.text import printable, to_cell
from isoquality.training.lenses.evaluation import Count, Prediction


def as_json(counts: Sequence[Count]) -> str:
    rows = [asdict(count) | {"sensor": count.sensor or None} for count in counts]
    return json.dumps({"version": 1, "counts": rows}, indent=2)


def as_text(counts: Sequence[Count]) -> str:
    names = [printable(": ".join(filter(None, (one.sensor, one.species)))) for one in counts]
    line = f"{{:<{max(map(len, names))}}}{{:>8}}{{:>9}}{{:>14}}  {{}}".format
    lines = [line("", "Images", "Flagged", "Of answers", "Abstained")]
    for name, count in zip(names, counts, strict=True):
        answers = count.flagged + count.passed
        share = f"{100 * count.flagged / answers:.2f} %" if answers else "-"
        abstained = ", ".join(f"{number} {why}" for why, number in count.abstained.items())
        lines.append(line(name, count.images, count.flagged, share, abstained or 0))
    return "\n".join(lines)


def scores_csv(predictions: Iterable[Prediction]) -> str:
    """An abstention has a blank score, which `report-attacks` counts as a non-response."""
    text = StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["subject", "species", "score", "sensor", "file", "abstained"])
    for one in predictions:
        label = one.label
        subject, species, sensor, file = map(
            to_cell, (label.subject, label.species, label.sensor, label.row["file"])
        )
        writer.writerow([subject, species, one.answer.score, sensor, file, one.obstacle])
    return text.getvalue()
