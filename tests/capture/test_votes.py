import pytest

import isoquality as iq
from tests.eyes import frames_of


class Scripted:
    """Raises an alarm for each X in its script, and abstains for each ?."""

    name, advice = "scripted", "Remove it"

    def __init__(self, script):
        self.answers = iter(script)

    def detect(self, image, segmentation):
        return iq.Detection.of({"X": 1, ".": -1, "?": None}[next(self.answers, "?")])


def enrol(script, frames=None):
    assessor = iq.Assessor(detectors=[Scripted(script)])
    enrolment = iq.Enrolment(assessor, seconds=None, enough=None, quick=False)
    enrolment.run(frames or frames_of(0, "left", len(script)), "left")
    return enrolment


@pytest.mark.parametrize(
    ("script", "usable"),
    [
        (".", [1]),
        ("X", []),
        ("X.", []),
        ("X..", [2, 3]),
        ("..X..", [1, 2, 4, 5]),
        ("XX.XX", []),
        ("XXXX.", []),
        ("XX?.XX", []),
        ("?XX", []),  # a frame too poor to tell is no way around the frames that follow
        ("??", [1, 2]),
        ("X..XX..XX", []),
        ("XXXXX...", [6, 7, 8]),  # taken off
        ("...XXXXX", [1, 2, 3]),  # put on
        ("XX.XX......", range(6, 12)),
        ("XXXXXXXXXX...XX", []),  # after many alarms, three misses are luck too
    ],
)
def test_a_detector_is_decided_over_several_frames(script, usable):
    eye = enrol(script).outcome().eyes["left"]
    if usable:
        assert (eye.status, eye.best.number in usable) == ("accepted", True)
    else:
        assert (eye.status, [reason.code for reason in eye.reasons]) == ("refer", ["scripted"])


def test_a_false_alarm_in_the_only_sharp_frame_is_overruled():
    blurred = frames_of(0, "left", 2, defocus=5)
    eye = enrol("..X", [*blurred, *frames_of(0, "left", 1)]).outcome().eyes["left"]
    assert (eye.status, eye.best.number, eye.overruled) == ("accepted", 3, ("scripted",))


def test_better_frames_with_an_alarm_do_not_push_out_those_without():
    frames = [*frames_of(0, "left", 5), *frames_of(0, "left", 3, defocus=1.3)]
    assert enrol("XXXXX...", frames).outcome().eyes["left"].best.number > 5


def test_an_operator_can_waive_a_detector():
    enrolment = enrol("XXX")
    enrolment.waive("scripted")
    eye = enrolment.outcome().eyes["left"]
    assert (eye.status, [reason.code for reason in eye.waived]) == ("accepted", ["scripted"])
