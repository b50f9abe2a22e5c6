"""A tour of the product on synthetic eyes."""

from pathlib import Path

from isoquality.assessment import Assessor
from isoquality.files import write_atomically
from isoquality.geometry import Circle
from isoquality.output.overlay import overlay
from isoquality.output.pictures import png
from isoquality.output.sink import write_out
from isoquality.output.table import table_header, table_lines
from isoquality.synthetic import Eye, render

SAMPLES = {
    "good": Eye(),
    "half-closed": Eye(identity=1, seed=1, upper_lid=0.15, lower_lid=0.75),
    "out-of-focus": Eye(identity=2, seed=2, defocus=4.0),
    "too-far": Eye(identity=3, seed=3, iris=Circle(320.0, 240.0, 60.0)),
    "off-centre": Eye(identity=4, seed=4, iris=Circle(515.0, 240.0, 105.0)),
    "wide-pupil": Eye(identity=5, seed=5, pupil_ratio=0.76),
    "glasses": Eye(identity=6, seed=6, glasses=True),
    "closed": Eye(identity=7, seed=7, upper_lid=-0.5, lower_lid=0.5),
}


def run_demo(folder: Path) -> None:
    _assess_samples(folder)


def _assess_samples(folder: Path) -> None:
    assessor = Assessor()
    write_out(f"Assessing synthetic eyes under the {assessor.policy.name} policy\n\n")
    write_out(table_header())
    for name, eye in SAMPLES.items():
        path = folder / "eyes" / f"{name}.png"
        write_atomically(path, png(render(eye).pixels))
        examined = assessor.examine(path)
        write_atomically(folder / "overlays" / path.name, png(overlay(examined)))
        write_out(table_lines(examined.result))
    write_out(f"\nWhat was found in each eye is drawn in {folder / 'overlays'}\n")
