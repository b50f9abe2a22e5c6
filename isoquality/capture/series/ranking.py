"""Judge and keep the best frames of one eye, under waivers, a floor and the detectors' votes."""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field, replace

from isoquality.assessment.both_eyes import Located, cut_out
from isoquality.assessment.results import Assessment
from isoquality.capture.series.votes import Run, Vote
from isoquality.imaging.geometry import Box
from isoquality.imaging.image import Image
from isoquality.policy import Policy, Reason, with_instruction
from isoquality.records.model import History

_PERSISTENT = 0.5  # the share of frames that a reason must reject in to have persisted


@dataclass(frozen=True, eq=False)
class Frame:
    """A decoded frame, and what a record says about its origin."""

    number: int
    image: Image
    captured: str | None = None
    history: History | None = None


@dataclass(frozen=True, eq=False)
class Candidate:
    """One eye in one frame, fully assessed."""

    frame: Frame
    result: Assessment
    located: Located
    runs: dict[str, Run] = field(default_factory=dict)  # by detector

    @property
    def quality(self) -> tuple[float, float]:
        """The score, then usable area times focus."""
        result = self.result
        assert result.metrics and result.estimates
        detail = (result.metrics.usable_iris_area or 0) * (result.estimates.focus or 0)
        return result.score or 0, detail


class Ranking:
    """The `top` best candidates. With `enrolling`, the floor applies and detectors vote."""

    def __init__(self, policy: Policy, waived: Set[str], top: int, *, enrolling: bool) -> None:
        self._policy, self._waived, self._top = policy, waived, top
        self._floor = policy.floor if enrolling else {}
        rules = policy.detector_rules() if enrolling else {}
        self._votes = {name: Vote() for name, rule in rules.items() if rule.action == "reject"}
        self._kept: list[Candidate] = []
        self._counts: Counter[str] = Counter()
        self._latest: dict[str, Reason] = {}
        self._alarms: dict[str, Reason] = {}
        self._added = 0

    @property
    def best(self) -> list[Candidate]:
        """Best first, by the waivers and votes as they stand."""
        return sorted(self._kept, key=self._rank, reverse=True)[: self._top]

    @property
    def settled(self) -> bool:
        """Whether the places are filled and no vote is open, so that a like frame adds nothing."""
        return len(self._kept) >= self._top and all(vote.settled for vote in self._votes.values())

    def add(self, candidate: Candidate) -> None:
        """Count the candidate's reasons and answers, and copy its frame if it is among the best."""
        result = candidate.result
        self._added += 1
        self._counts.update(reason.code for reason in result.reasons)
        self._latest |= {reason.code: reason for reason in result.reasons}
        self._alarms |= {r.code: r for r in result.reasons if self._is_alarm(r)}
        for name, vote in self._votes.items():
            answer = result.glasses if name == "glasses" else result.detections[name]
            candidate.runs[name] = vote.add(answer.present if answer else None)
        ranked = sorted([*self._kept, candidate], key=self._rank, reverse=True)
        # The latest run may yet be cleared by the frames that follow, so its best stays too.
        pending = [other for other in ranked if other.runs == candidate.runs][:1]
        wanted = dict.fromkeys([*ranked[: self._top], *pending])
        self._kept = [_copied(kept) if kept is candidate else kept for kept in wanted]

    def reasons(self, candidate: Candidate) -> list[Reason]:
        """What stands against a candidate, with each detector's vote in place of its own answer."""
        found = [self._alarms[name] for name in self._present(candidate)]
        own = [reason for reason in candidate.result.reasons if not self._is_alarm(reason)]
        return [reason for reason in (*found, *own) if reason.code not in self._waived]

    def to_advise(self, candidate: Candidate) -> list[Reason]:
        """As `reasons`, but from its second frame without an alarm a person is told no more."""
        quiet = {name for name, run in candidate.runs.items() if not run.alarm and run.length > 1}
        return [reason for reason in self.reasons(candidate) if reason.code not in quiet]

    def overruled(self, candidate: Candidate) -> list[str]:
        """The detectors whose alarm in this frame the other frames outvote."""
        alarms = (reason.code for reason in candidate.result.reasons if self._is_alarm(reason))
        return [name for name in alarms if name not in self._present(candidate)]

    def meets_floor(self, candidate: Candidate) -> bool:
        """Whether the floor tolerates every limit that the candidate misses."""
        return all(map(self._is_tolerated, self.reasons(candidate)))

    def persistent_reasons(self) -> tuple[Reason, ...]:
        """Those of half the frames, or else those of the best one. There must be a candidate."""
        own = {reason.code: reason for reason in self.reasons(self.best[0])}
        lasting = [
            own.get(code) or self._latest[code]
            for code, count in self._counts.most_common()
            if code not in self._waived and count >= _PERSISTENT * self._added
        ]
        return led_by_instruction(lasting or list(own.values()))

    def _is_alarm(self, reason: Reason) -> bool:
        return reason.code in self._votes and reason.cause == "present"

    def _present(self, candidate: Candidate) -> list[str]:
        return [name for name, run in candidate.runs.items() if self._votes[name].present(run)]

    def _is_tolerated(self, reason: Reason) -> bool:
        floor = self._floor.get(reason.code)
        if floor is None or reason.value is None:
            return False
        is_low = self._policy.limits[reason.code].miss(reason.value) == "low"
        return (floor.min if is_low else floor.max) is not None and not floor.outside(reason.value)

    def _rank(self, candidate: Candidate) -> tuple[float, ...]:
        passes, doubted = not self.reasons(candidate), bool(self.overruled(candidate))
        return passes, self.meets_floor(candidate), not doubted, *candidate.quality


def led_by_instruction(reasons: list[Reason]) -> tuple[Reason, ...]:
    """The reason that gave the instruction may have been waived."""
    return (*map(with_instruction, reasons[:1]), *reasons[1:])


def _copied(candidate: Candidate) -> Candidate:
    """The camera may reuse its buffer."""
    image = candidate.frame.image
    frame = replace(candidate.frame, image=cut_out(image, Box.of(image.grey)))
    return replace(candidate, frame=frame)
