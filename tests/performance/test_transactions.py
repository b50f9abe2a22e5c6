import pytest

from isoquality.errors import TableError
from tests.performance.crew import write_test
from tests.performance.helpers import of_files, table


def attempts(*rows):
    """From (sample, role, transaction, outcome), with samples named as for `table`."""
    lines = (",".join([row[0][0], row[0][1], *row]) for row in rows)
    return "\n".join(["subject,eye,sample,role,transaction,outcome", *lines, ""])


@pytest.mark.parametrize(("needed", "gfar"), [(1, 0.000931), (2, 0.00091238)])
def test_the_rates_of_single_attempts(tmp_path, needed, gfar):
    rows = [
        f"{n},{role},{'failed' if n < failed else 'ok'}\n"
        for role, failed in (("enrolment", 2), ("probe", 5))
        for n in range(100)
    ]
    report = of_files(
        tmp_path,
        mated="0\n" + "2\n" * 9,
        non_mated="2\n" + "0\n" * 999,
        threshold=1,
        attempts="subject,role,outcome\n" + "".join(rows),
        details=f"[test]\nenrolments_per_false_claim = {needed}\n",
    )
    assert (report.acquisition.fte.rate, report.acquisition.fta.rate) == (0.02, 0.05)
    got = [getattr(report.transactions, name) for name in ("frr", "far", "gfrr", "gfar")]
    assert [each.rate for each in got] == pytest.approx([0.145, 0.00095, 0.1621, gfar])
    assert all(each.interval.lower < each.rate < each.interval.upper for each in got)
    assert {each.interval.method for each in got} == {"independent"}


SEVERAL = attempts(
    ("aL0", "reference", "", "ok"),
    ("bL9", "reference", "1", "no_iris"),
    ("bL0", "reference", "1", "ok"),
    ("cL0", "reference", "1", "Rejected: blurred"),
    *[(name, "probe", "1", "ok") for name in ("aL1", "aL2", "bL1", "bL2")],
    ("aL3", "probe", "2", "timeout"),
    ("aL4", "probe", "2", "failed"),
    ("bL3", "probe", "2", "ok"),
)
SCORES = table(
    *[("aL1", "aL0", 1), ("aL2", "aL0", 9), ("aL3", "aL0", "")],  # passes at the second attempt
    *[("bL1", "bL0", 1), ("bL2", "bL0", 2), ("bL3", "bL0", "")],  # refused; the comparator fails
    *[("aL1", "bL0", 8), ("aL2", "bL0", 7), ("bL1", "aL0", 1), ("bL3", "aL0", 1)],
)


def test_several_attempts_are_counted_by_transaction(tmp_path):
    report = of_files(tmp_path, scores=SCORES, attempts=SEVERAL, threshold=5)
    acquired, got = report.acquisition, report.transactions
    assert (acquired.fte.errors, acquired.fte.trials) == (1, 3)
    assert (acquired.fta.rate, acquired.fta_by_transaction.rate) == (2 / 7, 1 / 4)
    assert acquired.causes == {"failed": 1, "no_iris": 1, "rejected": 1, "timeout": 1}
    assert (got.refused.errors, got.refused.trials) == (2, 3)
    assert (got.accepted.errors, got.accepted.trials) == (1, 3)
    assert (got.frr.rate, got.far.rate) == pytest.approx((3 / 4, 1 / 4))


def test_several_attempts_need_named_samples(tmp_path):
    report = of_files(tmp_path, mated="9\n", non_mated="1\n", attempts=SEVERAL)
    assert report.transactions is None
    assert "several attempts" in report.not_measured["transactions"]


def test_scores_alone_give_no_failure_rates(tmp_path):
    report = of_files(tmp_path, scores=SCORES)
    assert (report.acquisition, report.transactions) == (None, None)
    assert "no record of attempts" in report.not_measured["acquisition"]


def test_a_failed_sample_is_not_counted_twice(tmp_path):
    scores = write_test(tmp_path, people=10, per_eye=2, failures=4)
    report = of_files(tmp_path, "distance", scores=scores, attempts=tmp_path / "attempts.csv")
    assert report.transactions.refused.rate == report.verification.working_point.fnmr
    assert report.transactions.refused.trials == 16
    by_group = [group.fta for group in report.groups[0].groups if group.fta]
    assert (sum(r.errors for r in by_group), sum(r.trials for r in by_group)) == (4, 40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("timeout", "okay?", r"row 10: the outcome 'okay\?'"), ("probe", "x", "row 6: the role 'x'")],
)
def test_an_unknown_word_is_refused(tmp_path, old, new, message):
    with pytest.raises(TableError, match=rf"attempts\.txt: {message}"):
        of_files(tmp_path, scores=SCORES, attempts=SEVERAL.replace(old, new))
