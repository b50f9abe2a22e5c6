"""Draw the README's picture, `docs/verdicts.jpg`: four synthetic eyes and what is said of them."""

import textwrap
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from isoquality import Assessor
from isoquality.output.assessment.overlay import overlay
from isoquality.synthetic import Eye, render
from isoquality.synthetic.lenses import Lens
from tools.generate import ROOT

_WIDTH, _HEIGHT, _CAPTION = 320, 240, 74
_EYE = Eye(lifelike=True, upper_lid=0.9, iris_level=110, sclera_level=180, skin_level=190)
_EYES = (
    replace(_EYE, identity=4),
    replace(_EYE, identity=5, upper_lid=0.3, lower_lid=0.75, lash_droop=0.7),
    replace(_EYE, identity=7, glasses=True, seed=4),
    replace(_EYE, identity=12, lens=Lens("grid")),
)


def draw() -> Image.Image:
    assessor, font = Assessor(), ImageFont.load_default(15)
    picture = Image.new("RGB", (_WIDTH * len(_EYES), _HEIGHT + _CAPTION), (24, 24, 24))
    pen = ImageDraw.Draw(picture)
    for number, eye in enumerate(_EYES):
        examined, left = assessor.examine(render(eye).pixels), number * _WIDTH
        seen, result = overlay(examined, caption=False), examined.result
        small = cv2.resize(seen, (_WIDTH - 4, _HEIGHT), interpolation=cv2.INTER_AREA)
        picture.paste(Image.fromarray(np.asarray(small)), (left + 2, 0))
        colour = "#5adca0" if result.accepted else "#ff8264"
        pen.text((left + 8, _HEIGHT + 6), f"{result.decision}, score {result.score}", colour, font)
        advice = textwrap.fill(result.reasons[0].advice, 46) if result.reasons else ""
        pen.text((left + 8, _HEIGHT + 28), advice, "white", font)
    return picture


if __name__ == "__main__":
    draw().save(ROOT / "docs" / "verdicts.jpg", quality=88)
