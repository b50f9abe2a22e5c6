from collections import Counter
from itertools import combinations, product
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from isoquality.recognition.manifest import Entry
from isoquality.recognition.pairing import Pairing

rows = st.tuples(
    st.sampled_from("abc"),
    st.sampled_from(["left", "right"]),
    st.sampled_from(["probe", "reference"]),
    st.sampled_from(["", "1", "2"]),
    st.sampled_from([None, None, b"x", b"y", b"z"]),
)


def pairs_of(pairing):
    return [(p, r) for p in pairing.probes for r in pairing.references_of(p).tolist()]


@given(st.lists(rows, min_size=2, max_size=14), st.booleans(), st.none() | st.integers(0, 20))
def test_pairs_are_those_of_the_plain_rules(listed, roles, limit):
    entries = [Entry("", Path(), s, eye, role * roles, v, {}) for s, eye, role, v, _ in listed]
    digests = [row[-1] for row in listed]
    places = range(len(entries))
    candidates = [
        (a, b)
        for a, b in (product(places, places) if roles else combinations(places, 2))
        if not roles or (entries[a].role, entries[b].role) == ("probe", "reference")
    ]

    def identical(a, b):
        return digests[a] is not None and digests[a] == digests[b]

    def barred(a, b):
        one, other = entries[a], entries[b]
        together = one.visit and (one.subject, one.visit) == (other.subject, other.visit)
        return identical(a, b) or bool(together)

    allowed = {pair for pair in candidates if not barred(*pair)}
    mated = {(a, b) for a, b in allowed if listed[a][:2] == listed[b][:2]}
    non_mated = len(allowed - mated) if limit is None else min(limit, len(allowed - mated))

    pairing = Pairing(entries, digests, limit)
    found = pairs_of(pairing)
    assert found == sorted(set(found))
    assert mated <= set(found) <= allowed
    assert (pairing.mated, pairing.non_mated) == (len(mated), non_mated)
    assert len(found) == len(mated) + non_mated
    assert pairing.identical == sum(identical(*pair) for pair in candidates)
    assert pairing.identical + pairing.same_visit == len(candidates) - len(allowed)
    for a in pairing.probes:
        assert pairing.gallery_of(a).tolist() == [
            b for b in places if b != a and entries[b].role != "probe" and not barred(a, b)
        ]


def test_a_sample_follows_its_seed_and_favours_no_pair():
    entries = [Entry("", Path(), str(n), "left", "", "", {}) for n in range(5)]
    draws = [pairs_of(Pairing(entries, [None] * 5, 3, seed)) for seed in range(500)]
    assert draws[7] == pairs_of(Pairing(entries, [None] * 5, 3, 7))
    counts = Counter(pair for draw in draws for pair in draw)
    assert len(counts) == 10
    assert all(115 < count < 185 for count in counts.values())  # 150 ± 3.4 standard deviations
