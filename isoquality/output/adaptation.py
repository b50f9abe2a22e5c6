"""The figures of `train adapt`, before and after, as text."""

from collections.abc import Iterator
from pathlib import Path

from isoquality._util.text import as_percent, plural
from isoquality.performance.results import Rate
from isoquality.training.adapt.outcome import POLICY_FILE, Outcome
from isoquality.training.adapt.proposal import CONFIDENCE, THRESHOLD, Proposal


def adaptation_text(outcome: Outcome, output: Path) -> str:
    return "\n".join([*_lines(outcome, output), ""])


def _lines(outcome: Outcome, output: Path) -> Iterator[str]:
    yield from _segmenter(outcome)
    if outcome.proposal:
        yield from _score(outcome)
        yield from _policies(outcome, outcome.proposal)
    yield ""
    if outcome.proposal:
        yield f"Use with: --models {output} --policy {output / POLICY_FILE}"
    else:
        yield f"Use with: --models {output}" if outcome.improved else "Nothing was written."


def _row(label: str, before: float | None, after: float | None, form: str = ".3f") -> str:
    cells = ("not measured" if one is None else format(one, form) for one in (before, after))
    return f"  {label:48}" + "".join(f"{cell:>14}" for cell in cells)


def _segmenter(outcome: Outcome) -> Iterator[str]:
    before, after = outcome.before, outcome.after
    whose = f"{outcome.people} people" if outcome.proposal else plural(outcome.people, "eye")
    yield (
        f"Trained on {outcome.trained_on:,} captures. Held out: {outcome.held_out:,} captures of "
        f"{whose}, with {plural(outcome.mated_pairs, 'mated pair')}."
    )
    if not outcome.proposal:
        yield "With no manifest, eyes are told apart by their iris codes, which misses the hardest"
        yield "mates, and a held-out eye's fellow may have been trained on."
    yield f"\n{'Segmenter':50}{'before':>14}{'after':>14}"
    yield _row("Iris found", before.found, after.found, ".1%")
    yield _row("IoU with a mirrored, degraded copy", before.steadiness, after.steadiness)
    yield _row("Specks left in the mask", before.specks, after.specks, ".2%")
    yield _row("d' of the iris code", before.separation, after.separation, ".2f")
    if outcome.proposal:
        yield _row("EER", before.eer, after.eer, ".2%")
    yield _row("Rendered eyes: IoU with the truth", before.rendered_iou, after.rendered_iou)
    yield _row("Pictures of no eye: iris found", before.false_irises, after.false_irises, ".1%")
    refusal = outcome.refusal
    yield f"The adapted segmenter is refused: {refusal}." if refusal else "It is adapted."


def _score(outcome: Outcome) -> Iterator[str]:
    if (score := outcome.score) is None:
        yield "\nThe score is unchanged: refitting it needs about 400 mated pairs."
        return
    yield "\nScore"
    yield _row("Discard area (lower is better)", score.before, score.after, ".2f")
    yield _row("With degraded copies", score.before_with_copies, score.after_with_copies, ".2f")
    yield (
        "It is refitted." if score.is_better else "The refitted score is refused: it is no better."
    )


def _policies(outcome: Outcome, proposal: Proposal) -> Iterator[str]:
    yield f"\nPolicies, with errors at a distance of {THRESHOLD} ({CONFIDENCE:.0%} intervals)"
    for one in outcome.policies:
        reason = f", most often refused for {one.commonest_reason}" if one.commonest_reason else ""
        yield f"  {one.name:14}accepts {_rate(one.accepted)}{reason}"
        matches = f"{one.false_matches:,} false matches in {one.non_mated:,} pairs"
        yield f"  {'':14}FNMR {_rate(one.fnmr)} of {one.fnmr.trials:,} pairs; {matches}"
    verb = "meets" if proposal.reached else "comes nearest to, but misses,"
    yield (
        f"The proposed limit of {proposal.min_score} on the score {verb} an FNMR of "
        f"{as_percent(proposal.target_fnmr)} on the training people."
    )


def _rate(rate: Rate) -> str:
    if rate.rate is None:
        return "not measured"
    bounds = rate.interval
    spread = f" ({as_percent(bounds.lower)} to {as_percent(bounds.upper)})" if bounds else ""
    return as_percent(rate.rate) + spread
