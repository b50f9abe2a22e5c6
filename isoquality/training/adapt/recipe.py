"""The whole adaptation, in a folder that holds the models to start from."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from isoquality._util.progress import Progress
from isoquality.assessment.assessor import Assessor
from isoquality.errors import ImageError
from isoquality.models import Models
from isoquality.score import MODEL, Scorer
from isoquality.training.adapt import tuning
from isoquality.training.adapt.captures import Capture
from isoquality.training.adapt.outcome import POLICY_FILE, Outcome, ScoreTrial
from isoquality.training.adapt.proposal import BASE, propose, try_policies
from isoquality.training.adapt.scoring import refit
from isoquality.training.adapt.splitting import Split, encoded, split
from isoquality.training.adapt.trial import Pairs, Trial, objection, trial
from isoquality.training.score.evaluation import discard_area, scores_of
from isoquality.training.score.examples import Examples, compared, examine
from isoquality.training.score.fitting import MIN_PAIRS
from isoquality.training.segmenter import recipe

STEPS = 600
_SECONDS = 420  # for the refiner, unless the steps are given
_MIN_IRISES, _MIN_HELD = 40, 10
_MAX_RENDERED, _TESTED_EVERY = 2000, 5


def adapt(
    captures: Sequence[Capture],
    source: Path,
    models: Path,
    *,
    steps: int | None,
    target_fnmr: float,
    rng: Generator,
    progress: Progress,
) -> Outcome:
    """Replace in `models` each part that adapting makes better. `source` is for messages."""
    parts = _split(captures, source, models, rng, progress)
    tested = np.flatnonzero(parts.held & (parts.eye >= 0))
    held, person = [captures[k].image for k in tested.tolist()], parts.person[tested]
    pairs = Pairs.of(parts.eye[tested], person)

    training = [one.image for one, out in zip(captures, parts.held, strict=True) if not out]
    networks = tuning.load_networks(models)
    own = list(tuning.labelled(progress(training, len(training), "Labelling"), models))
    if len(own) < _MIN_IRISES // 2:
        raise ImageError(
            f"{source}: only {len(own)} of {len(training)} captures could be outlined with "
            "confidence, which is too few to learn from: give `train segmenter` some masks"
        )
    pools = recipe.rendered_pools(min(steps or STEPS, _MAX_RENDERED) + _TESTED_EVERY, rng)
    rendered = [one for pool in pools for one in pool.examples[::_TESTED_EVERY]]
    pools = [replace(p, examples=[e for e in p.examples if e not in rendered]) for p in pools]
    limit = math.inf if steps else _SECONDS
    tuning.tune(networks, own, pools, steps or STEPS, rng, progress, limit)

    tuned = Path(shutil.copytree(models, models / "tuned"))
    recipe.export(*networks, tuned)
    trials: list[Trial] = [
        trial(Assessor(models=folder), held, pairs, rendered)
        for folder in progress([models, tuned], 2, "Comparing")
    ]
    if not (refusal := objection(*trials)):
        recipe.export(*networks, models)
    outcome = Outcome(
        trained_on=len(own),
        held_out=len(held),
        people=len(np.unique(person)),
        mated_pairs=len(pairs.mated[0]),
        before=trials[0],
        after=trials[1],
        refusal=refusal,
    )
    if not any(capture.subject for capture in captures):
        return outcome

    assessor = Assessor(models=models)
    fitting, testing = (
        _examples(captures, parts, side, assessor, rng, progress)
        for side in (~parts.held, parts.held)
    )
    score = _refit_score(fitting, testing, models, tuned)
    proposal = propose(fitting, Scorer(Models(models)), target_fnmr)
    (models / POLICY_FILE).write_text(proposal.toml(Models(models).version), "utf-8")
    policies = {"enrolment": "enrolment", BASE: BASE, "proposed": str(models / POLICY_FILE)}
    tried = try_policies(policies, models, held, pairs, person)
    return replace(outcome, score=score, proposal=proposal, policies=tried)


def _split(
    captures: Sequence[Capture], source: Path, models: Path, rng: Generator, progress: Progress
) -> Split:
    segment, irises, templates = Assessor(models=models).segment, 0, []
    for capture in progress(captures, len(captures), "Finding irises"):
        found = segment(capture.image)
        irises += found is not None
        templates.append(encoded(capture.image, found))
    if irises < _MIN_IRISES:
        raise ImageError(
            f"{source}: adapting needs {_MIN_IRISES} different captures that show an iris, and "
            f"hundreds are better; an iris was found in {irises} of {len(captures)}"
        )
    parts = split(captures, templates, rng)
    tested = parts.held & (parts.eye >= 0) & [one is not None for one in templates]
    if tested.sum() < _MIN_HELD or len(np.unique(parts.person[tested])) < 2:
        raise ImageError(
            f"{source}: too few different people to test on some that were not trained on: give "
            f"{_MIN_IRISES} captures or more, of at least 8 people (in the manifest, if any)"
        )
    return parts


def _examples(
    captures: Sequence[Capture],
    parts: Split,
    side: np.ndarray,
    assessor: Assessor,
    rng: Generator,
    progress: Progress,
) -> Examples:
    numbers = np.unique(parts.eye[side & (parts.eye >= 0)])
    eyes = [
        [(captures[k].image, b"%d" % k) for k in np.flatnonzero(parts.eye == n).tolist()]
        for n in numbers
    ]
    return compared([examine(eye, assessor, rng) for eye in progress(eyes, len(eyes), "Measuring")])


def _refit_score(
    fitting: Examples, testing: Examples, models: Path, scratch: Path
) -> ScoreTrial | None:
    """None with too few mated pairs to fit or to judge a score."""
    if fitting.of_originals.sum() < MIN_PAIRS or testing.of_originals.sum() < MIN_PAIRS // 2:
        return None
    start = Scorer(Models(models))
    refit(start, fitting, scratch)
    before, after = (
        [discard_area(scores_of(scorer, testing), testing, copies) for copies in (False, True)]
        for scorer in (start, Scorer(Models(scratch)))
    )
    found = ScoreTrial(before[0], after[0], before[1], after[1])
    if found.is_better:
        shutil.copy(scratch / f"{MODEL}.npz", models)
    return found
