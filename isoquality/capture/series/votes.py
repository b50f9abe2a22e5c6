"""Decide on a detector over several frames, since each frame's answer may be wrong.

Glasses can be taken off midway, so the decision is made for each run of equal answers.
"""

from dataclasses import dataclass

_MIN_RUN, _MAX_RUN = 3, 15  # frames without an alarm that show the thing to have been removed
_ALARMS_PER_FRAME = 2  # the run that is needed grows by a frame for this many alarms


@dataclass(eq=False)
class Run:
    """Consecutive frames with the same answer."""

    alarm: bool
    length: int = 0
    before: int = 0  # the lengths of the runs on either side
    after: int = 0


class Vote:
    """One detector's answers for one eye, in constant memory."""

    def __init__(self) -> None:
        self.run = Run(alarm=False)  # empty until the first answer
        self._previous: Run | None = None
        self._alarms = self._answers = 0

    def add(self, alarm: bool | None) -> Run:
        """Count an answer, and return its run. An abstention joins the current or first run."""
        if alarm is None:
            return self.run
        if not self.run.length:
            self.run.alarm = alarm
        elif self.run.alarm != alarm:
            self._previous = self.run
            self.run = Run(alarm, before=self.run.length)
        self.run.length += 1
        if self._previous:
            self._previous.after += 1
        self._alarms += alarm
        self._answers += 1
        return self.run

    def present(self, run: Run) -> bool:
        """Whether the thing was there during `run`, by all answers so far. A tie counts as yes."""
        if not run.length:
            return False
        rare, neighbours = 2 * self._alarms < self._answers, run.before + run.after
        if run.alarm:
            return not (rare and run.length == 1 and neighbours >= 2)
        return not (run.length >= self._run_needed or (rare and run.length >= neighbours))

    @property
    def settled(self) -> bool:
        """Whether more of the same answer would change no decision."""
        return not self.run.length or self.run.length >= (
            _MIN_RUN if self.run.alarm else self._run_needed
        )

    @property
    def _run_needed(self) -> float:
        return min(max(_MIN_RUN, self._alarms / _ALARMS_PER_FRAME), _MAX_RUN)
