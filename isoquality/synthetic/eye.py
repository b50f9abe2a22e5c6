"""The parameters of a synthetic eye."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from isoquality.imaging.geometry import Circle
from isoquality.synthetic.lenses import Lens

_CENTRED = Circle(320.0, 240.0, 105.0)


class Glint(NamedTuple):
    """The reflection of a light on the cornea.

    Parameters
    ----------
    x, y : float
        The offset from the iris centre, in iris radii.
    radius : float
        Half of its height, in iris radii.
    aspect : float, optional
        Its width divided by its height.
    strength : float, optional
        1 saturates the sensor. Below 0.3 the iris shows through and counts as usable.
    """

    x: float
    y: float
    radius: float
    aspect: float = 1.0
    strength: float = 1.0


@dataclass(frozen=True)
class Eye:
    """The parameters of a synthetic near-infrared eye, for `render`.

    The defaults give a good sample. Lengths are in iris radii and angles in degrees, unless stated.

    Parameters
    ----------
    width, height : int
        The size of the image, in pixels.
    iris : Circle
        The iris's centre and radius, in pixels.
    identity : int
        Selects the iris texture. Eyes with the same identity match.
    seed : int
        Selects what differs between captures: skin, lashes and noise.
    side : {"left", "right"}
        The person's side. A left eye has the nose at smaller x.
    pupil_ratio : float
        The pupil's radius divided by the iris's.
    pupil_offset : tuple of float
        The pupil's offset from the iris centre, as x and y.
    pupil_harmonics : tuple of complex
        The pupil's shape, as coefficients a for k = 2, 3… in r = Rp (1 + Σ Re(a·exp(ikθ))).
    pupil_cloud : float
        From 0 for a clear pupil to 1 for an opaque cataract.
    gaze_azimuth, gaze_elevation : float
        Positive towards +x, and positive upwards.
    roll : float
        Positive clockwise.
    upper_lid, lower_lid : float
        The lids' distances above and below the iris centre. The eye is closed if they sum to 0.
    lashes : float
        0 for none, 1 for usual and 2 for heavy lashes.
    lash_droop : float
        From 0 for lashes curled up to 1 for lashes that hang over the eye.
    hairs : int
        The number of strands of hair across the eye.
    eyeliner : float
        From 0 to 1.
    glints : tuple of Glint
        The reflections on the cornea.
    glasses : bool
        Whether to draw a random pair of glasses.
    pupil_level, iris_level, sclera_level, skin_level : float
        Grey levels, from 0 to 255.
    texture : float
        The strength of the iris pattern.
    limbus_width : float
        The width of the transition from iris to sclera.
    shading : float
        The strength of shadows and uneven light; 0 is flat.
    defocus : float
        The σ of a Gaussian blur, in pixels.
    motion, motion_angle : float
        The length of a motion blur in pixels, and its direction from +x towards +y.
    noise : float
        The σ of the sensor noise, in grey levels.
    lifelike : bool
        Whether to draw a face of any age and shape, with thick lids, shadows, wrinkles and
        reflections of the room. The grey levels then hold only roughly.
    lens : Lens, optional
        A contact lens, clear or printed. The segmentation is that of the eye behind it.
    """

    width: int = 640
    height: int = 480
    iris: Circle = _CENTRED
    identity: int = 0
    seed: int = 0
    side: Literal["left", "right"] = "left"

    pupil_ratio: float = 0.38
    pupil_offset: tuple[float, float] = (0.0, 0.0)
    pupil_harmonics: tuple[complex, ...] = ()
    pupil_cloud: float = 0.0
    gaze_azimuth: float = 0.0
    gaze_elevation: float = 0.0
    roll: float = 0.0

    upper_lid: float = 0.85
    lower_lid: float = 1.0
    lashes: float = 1.0
    lash_droop: float = 0.15
    hairs: int = 0
    eyeliner: float = 0.0
    glints: tuple[Glint, ...] = (Glint(-0.13, 0.1, 0.045), Glint(0.13, 0.1, 0.045))
    glasses: bool = False

    pupil_level: float = 18.0
    iris_level: float = 95.0
    sclera_level: float = 160.0
    skin_level: float = 165.0
    texture: float = 1.0
    limbus_width: float = 0.05
    shading: float = 1.0

    defocus: float = 0.6
    motion: float = 0.0
    motion_angle: float = 0.0
    noise: float = 1.5

    lifelike: bool = False
    lens: Lens | None = None
