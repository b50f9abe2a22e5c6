import subprocess
import sys
from pathlib import Path

import isoquality
from isoquality.imaging.image import SUFFIXES
from isoquality.models import OPEN_FOLDER, model_files

# An audit hook sees every file that Python opens, but cannot be removed: hence a process of its
# own. One step leaves a segmenter that finds nothing, so the score measures with the open one.
RECIPE = """
import sys
import cv2
from isoquality.cli import main
from isoquality.training.score import rendered
from isoquality.workflows.training import open_set

def refuse(*arguments):
    sys.exit(f"OpenCV was asked to read {arguments}")

assessor = open_set.Assessor(models="open")
open_set.Assessor = lambda models: assessor
cv2.imread = cv2.imreadmulti = cv2.VideoCapture = refuse
rendered.CAMERAS, rendered.PEOPLE = 2, 11
sys.addaudithook(lambda event, arguments: event == "open" and print("opened", arguments[0]))
main(["train", "open", "--steps", "1", "--jobs", "1", "-o", sys.argv[1]])
"""


def test_the_open_recipe_writes_every_model_and_reads_no_image_or_shipped_weights(tmp_path):
    run = subprocess.run([sys.executable, "-c", RECIPE, tmp_path], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert model_files(tmp_path).keys() == model_files(OPEN_FOLDER).keys()

    lines = run.stdout.splitlines()
    opened = {Path(line.removeprefix("opened ")) for line in lines if line.startswith("opened ")}
    assert any(path.name == "iris-locator.onnx" for path in opened)  # the one just trained
    assert not {path for path in opened if path.suffix.lower() in (*SUFFIXES, ".npy")}
    package = Path(isoquality.__file__).parent
    assert not {p for p in opened if p.is_relative_to(package) and p.suffix in (".onnx", ".npz")}
