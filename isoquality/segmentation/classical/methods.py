"""The three methods. Each takes a colour or a grey image, and gives None if it shows no iris."""

from isoquality.imaging.image import Image
from isoquality.segmentation.classical.eye_finder import weight_by_eye_outline
from isoquality.segmentation.classical.occlusion import segment_verified
from isoquality.segmentation.classical.operator import Arcs, Operator
from isoquality.segmentation.classical.scene import Scene
from isoquality.segmentation.classical.search import best_of, candidates, pyramid
from isoquality.segmentation.result import Segmentation

ORIGINAL = Operator(lambda patch: patch.luma, Arcs.whole)
PARTIAL_ARCS = Operator(lambda patch: patch.blue, Arcs.partial)
MULTISPECTRAL = Operator(lambda patch: patch.pixels, Arcs.partial)


def fast(image: Image) -> Segmentation | None:
    """Section 4.1: whole circles in the luma, and occlusions from the texture model."""
    scene = Scene(image)
    found = best_of(scene, candidates(pyramid(scene, 160, ORIGINAL), 5), ORIGINAL)
    return None if found is None else segment_verified(scene, found, thorough=False)


def robust(image: Image) -> Segmentation | None:
    """Section 4.2: partial arcs in the blue channel, fitted lids and fused reflections."""
    scene = Scene(image)
    found = best_of(scene, candidates(pyramid(scene, 224, PARTIAL_ARCS), 6), PARTIAL_ARCS)
    return None if found is None else segment_verified(scene, found, thorough=True)


def face(image: Image) -> Segmentation | None:
    """Section 4.3: as `robust`, in all channels, and only within the outline of an eye."""
    scene = Scene(image)
    levels = [weight_by_eye_outline(level) for level in pyramid(scene, 512, MULTISPECTRAL)]
    found = best_of(scene, candidates(levels, 12), MULTISPECTRAL)
    return None if found is None else segment_verified(scene, found, thorough=True)
