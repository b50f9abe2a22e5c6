from itertools import product

import pytest

from isoquality.glasses import DETECTORS, Detection, fuse


def votes(*decisions):
    scores = [None if decision is None else 2.0 * decision - 1 for decision in decisions]
    return dict(zip(DETECTORS, map(Detection.of, scores), strict=True))


@pytest.mark.parametrize("decisions", list(product([False, True], repeat=3)))
def test_rules_follow_their_truth_tables(decisions):
    assert fuse(votes(*decisions)).present == (sum(decisions) >= 2)
    assert fuse(votes(*decisions), "and").present == all(decisions)
    assert fuse(votes(*decisions), "or").present == any(decisions)


@pytest.mark.parametrize("cnn", [False, True])
def test_the_cnn_breaks_a_tie(cnn):
    assert fuse(votes(None, not cnn, cnn)).present is cnn


def test_a_tie_without_the_cnn_finds_nothing():
    assert fuse(votes(True, False, True), voters=["explicit", "bsif"]).present is False


@pytest.mark.parametrize("rule", ["majority", "and", "or"])
def test_an_abstention_is_no_vote(rule):
    assert fuse(votes(None, True, True), rule).present is True
    assert fuse(votes(False, None, None), rule).present is False
    assert fuse(votes(None, True, True), rule, ["explicit"]).present is None


def test_detectors_that_do_not_vote_are_still_reported():
    detections = votes(True, True, False)
    fused = fuse(detections, voters=["cnn"])
    assert (fused.present, fused.detectors) == (False, detections)


def test_a_voter_named_twice_votes_once():
    assert fuse(votes(True, False, False), voters=["explicit", "explicit", "cnn"]).present is False
