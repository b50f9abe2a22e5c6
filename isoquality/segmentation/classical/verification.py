"""Verify a candidate circle: an iris has a pupil inside it and sclera beside it."""

from dataclasses import dataclass, replace
from math import hypot

import numpy as np

from isoquality.imaging.geometry import Box, Circle
from isoquality.segmentation.classical.operator import (
    Operator,
    arcs_of,
    around,
    best_circle,
    edge_votes,
)
from isoquality.segmentation.classical.patch import (
    Flags,
    Patch,
    dilated,
)
from isoquality.segmentation.classical.reflections import without_reflections
from isoquality.segmentation.classical.scene import Scene
from isoquality.segmentation.classical.surroundings import size_prior, surroundings

RADIUS = 32  # of a candidate while it is verified
LIMBUS_RADII = np.arange(28.0, 37.0)
PUPIL_RADII = np.arange(4.0, 27.0)  # 12 to 81 % of the iris
WHOLE_CIRCLE = 0.7  # the operator seldom passes this on a circle that a lid cuts
FAINT_PUPIL, FAINT_LIMBUS = 0.35, 0.2  # operator values that occur by chance
DISTINCT_EDGES = 6.5  # pixels between two circles, below which they may be one edge found twice
OFF_CENTRE_COST = 4  # of the operator, for each squared iris radius between the two centres
CLEAR_PUPIL = 0.35  # log contrast with the iris beside it, at which a pupil has full weight


@dataclass(frozen=True)
class VerifiedIris:
    """`evidence` ranks candidates; the others are the operator's values, up to 1."""

    iris: Circle
    pupil: Circle
    limbus_evidence: float
    whole_limbus_evidence: float
    pupil_evidence: float
    evidence: float


def verify(
    scene: Scene, candidate: Circle, operator: Operator, inner: VerifiedIris | None = None
) -> VerifiedIris:
    """`inner` is an earlier candidate whose outer circle is to be taken as the pupil."""
    patch = scene.patch(candidate.box(1.5), RADIUS / candidate.radius)
    start = patch.view.to_view(candidate)
    # Beside the iris, a narrow strip of sclera would be filled in as a reflection.
    within = start.disc(Box.of(patch.red), 0.85) if patch.in_colour else None
    patch, reflections = without_reflections(patch, 9, within)
    centres = around(start.x, start.y, 4)
    votes = edge_votes(operator.channels(patch), 1.5)
    if inner is not None:
        pupil_evidence, pupil = inner.whole_limbus_evidence, patch.view.to_view(inner.iris)
        # A wide pupil's own edge would outweigh the limbus beside it.
        votes *= ~replace(pupil, radius=pupil.radius + 4).disc(Box.of(patch.red))
    arcs = arcs_of(votes, centres, LIMBUS_RADII)
    values = operator.arcs(arcs)
    limbus_evidence, iris = best_circle(values, centres, LIMBUS_RADII)
    if inner is not None:
        # A circle that follows a lid can tie with the limbus, but is not centred on the pupil.
        off_centre = OFF_CENTRE_COST * pupil.squared_distances(centres) / RADIUS**2
        iris = best_circle(np.asarray(values - off_centre, np.float32), centres, LIMBUS_RADII)[1]

    if inner is None:
        pupil_evidence, pupil = _pupil_within(patch, iris, reflections)
    seen = surroundings(patch, [iris], [pupil])
    gap = iris.radius - pupil.radius - hypot(iris.x - pupil.x, iris.y - pupil.y)
    pupil_evidence *= min(1, float(seen.pupil_contrast()[0]) / CLEAR_PUPIL)
    pupil_evidence *= min(1, max(0, gap) / DISTINCT_EDGES) * min(
        1, max(0, limbus_evidence) / FAINT_LIMBUS
    )

    if patch.in_colour:
        right, bottom, left, _ = (float(arc.flat[values.argmax()]) for arc in arcs)
        evidence = 0.15 * max(left, right) + 0.45 * min(left, right) + 0.4 * bottom
        evidence += 0.45 * pupil_evidence + 0.4 * max(0, pupil_evidence - 0.6)
        evidence += float(seen.colour_likeness()[0]) + _glint(reflections, iris)
        evidence += size_prior(patch.view.to_image(iris).radius, max(scene.pixels.shape))
    else:
        # Lids cut an iris, so a whole dark circle is more likely a pupil than a limbus.
        evidence = min(limbus_evidence, WHOLE_CIRCLE) + float(seen.grey_likeness()[0])
        evidence += 0.4 * pupil_evidence + 4 * max(0, pupil_evidence - WHOLE_CIRCLE)
        evidence -= max(0, FAINT_PUPIL - pupil_evidence)  # near infrared always shows a pupil
    whole = float(arcs.whole().max())
    return VerifiedIris(
        patch.view.to_image(iris),
        patch.view.to_image(pupil),
        limbus_evidence,
        whole,
        pupil_evidence,
        evidence,
    )


def _pupil_within(patch: Patch, iris: Circle, reflections: Flags) -> tuple[float, Circle]:
    """The whole-circle operator in the red channel, where a pupil shows best."""
    box = around(iris.x, iris.y, 5 + int(PUPIL_RADII[-1]) + 3).within(Box.of(reflections))
    centres = around(iris.x, iris.y, 5)
    votes = edge_votes(patch.red[box.slices], 0.9)
    # A neutral vote where a reflection hides the edge.
    votes.reshape(len(votes), -1)[:, np.flatnonzero(dilated(reflections)[box.slices])] = 0.3
    values = arcs_of(votes, centres.relative_to(box), PUPIL_RADII).whole()
    off_centre = np.sqrt(iris.squared_distances(centres)) / iris.radius
    ratios = (PUPIL_RADII[:, None, None] / iris.radius).astype(np.float32)
    # A few pixels of noise make a tiny circle, so one must be clearer to win.
    values = values - OFF_CENTRE_COST * off_centre**2 - 1.5 * np.maximum(0.22 - ratios, 0)
    values[off_centre + ratios > 0.87] = -np.inf
    return best_circle(values, centres, PUPIL_RADII)


def _glint(reflections: Flags, iris: Circle) -> float:
    """A cornea mirrors some light. Many bright spots are more likely a pattern."""
    share = np.count_nonzero(reflections & iris.disc(Box.of(reflections), 0.8)) / (
        2 * iris.radius**2
    )
    return 0.14 - 1.2 * min(share, 0.1) if share else 0.0
