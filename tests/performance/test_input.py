import polars as pl
import pytest

from isoquality.errors import SettingsError, TableError
from isoquality.performance.readers import blocks
from tests.performance.helpers import HEADER, figures, of_files, table

CLEAN = table(
    ("aL1", "aL2", 0.875),
    ("bR1", "bR2", 0.5),
    ("aL1", "bR2", 0.625),
    ("bR1", "aL2", -0.25),
    ("cL1", "aL2", ""),
    ("cL1", "bR2", 0.125),
)
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,,,\n  \n"),
    "title": "Results, spring\n\n" + CLEAN,
    "header case": CLEAN.replace(HEADER, HEADER.title().replace("_", " ")),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": "".join(f'"{line}"\n' for line in CLEAN.replace(",", '","').splitlines()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "not available": CLEAN.replace(",\n", ",#N/A\n"),
    "eye spelling": CLEAN.replace(",L,", ",Left,").replace(",R,", ",OD,"),
    "no last newline": CLEAN.rstrip(),
}


@pytest.fixture(params=[1, 1 << 20], ids=["a block per row", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", request.param)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return of_files(tmp_path_factory.mktemp("clean"), scores=CLEAN)


def test_the_clean_table(clean):
    assert (clean.verification.mated, clean.verification.non_mated, clean.rows.failed) == (2, 3, 1)
    assert (clean.people, clean.eyes, clean.samples) == (3, 3, 5)


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it(tmp_path, content, clean, any_blocks):
    assert figures(of_files(tmp_path, scores=content)) == figures(clean)


def test_parquet(tmp_path, clean):
    numbers = {"a": 1, "b": 2, "c": 3}
    pl.read_csv(CLEAN.encode()).with_columns(
        pl.col("probe_subject").replace_strict(numbers),
        pl.col("reference_subject").replace_strict(numbers).cast(pl.Float64),
        probe_embedding=pl.lit([0.5, 1.5]),
    ).write_parquet(path := tmp_path / "[1].parquet")
    assert figures(of_files(tmp_path, scores=path)) == figures(clean)
    with pytest.raises(TableError, match="not a readable Parquet file"):
        of_files(tmp_path, scores=path.read_bytes()[:-20])


@pytest.mark.parametrize(
    "content",
    [
        "0.5\n-1.25\nnan\n3\n",
        '\ufeffScore\r\n 0.5 \r\n\r\n−1.25\r\n""\r\n3e0',
        "Run 12 of 2024\n\n0,5\n-1,25\nN/A\n3\n",
        "a b 0.5\na\tc\t-1.25\n  a  d NaN\na e 3\n",
    ],
)
def test_lists(tmp_path, content, any_blocks):
    got = of_files(tmp_path, mated=content, non_mated="0\n").verification
    assert (got.mated, got.failed_mated.errors, got.mated_scores.mean) == (3, 1, 0.75)


@pytest.mark.parametrize(
    ("layout", "content"),
    [
        ("bob2", "label score\n1 9\n-1 2\n-1\t-1\n1 7\n"),
        ("bob4", "a a p 9\nb a p 2\na b q -1\nb b q 7\n"),
        ("bob5", "a m a p 9\nb n a p 2\na m b q -1\nb n b q 7\n"),
        ("matrix", "Scores;;\n;A;B\na;9;2,0\n\nb;-1;7\n"),
        (
            "bob-csv",
            "probe_template_id,probe_subject_id,bio_ref_subject_id,probe_attack_type,score\r\n"
            "p,a,a,,9\r\np,a,b,,2\r\nq,b,a,,-1\r\nq,b,b,,7\r\nr,a,a,print,8\r\n",
        ),
    ],
)
def test_other_layouts(tmp_path, layout, content):
    report = of_files(tmp_path, scores=content, layout=layout, failure_values=[-1])
    got = report.verification
    assert (got.mated_scores.mean, got.non_mated_scores.mean, report.rows.failed) == (8, 2, 1)
    assert report.rows.excluded == (layout == "bob-csv")
    assert layout == "bob2" or report.identification.cmc[0].hits == 2


def test_each_row_of_a_matrix_is_a_search(tmp_path):
    got = of_files(tmp_path, scores=",a,b\na,9,1\na,2,3\n", layout="matrix").identification
    assert (got.mated_searches, got.cmc[0].hits) == (2, 1)


def test_nist_candidate_lists(tmp_path):
    lists = (
        "searchId candidateRank searchRetCode isAssigned templateId score\n"
        "p 0 0 1 A 0.1\np 1 0 1 B 0.4\n"
        "q 0 0 1 A 0.2\nq 1 0 1 C 0.4\n"  # its mate, B, is not on the list
        "r 0 5 0 NA -1\nr 1 5 0 NA -1\n"
        "x 0 0 1 C 0.25\nx 1 0 0 NA -1\n"
        "y 0 5 0 NA -1\ny 1 5 0 NA -1\n"
    )
    files = {"scores": lists, "mated": "p A\nq B\nr C\n"}
    report = of_files(tmp_path, "distance", layout="candidates", threshold=0.3, **files)
    got = report.identification
    assert (got.mated_searches, got.failed_mated_searches, got.gallery_size) == (3, 1, None)
    assert (got.non_mated_searches, got.failed_non_mated_searches) == (2, 1)
    assert [rank.hits for rank in got.cmc] == [1, 1]
    assert (got.at_threshold.fpir.rate, got.at_threshold.fnir_any_rank.errors) == (0.5, 2)
    assert report.verification is None
    assert report.warnings == []
    assert (
        'use `polarity="distance"`' in of_files(tmp_path, layout="candidates", **files).warnings[0]
    )


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"scores": CLEAN.replace("0.625", "high")}, "row 4: 'high' in 'score' is not a plain"),
        ({"scores": CLEAN.replace("0.625", "0,625")}, "row 4: 8 cells, but the header has 7"),
        ({"scores": CLEAN.replace("0.625", "-inf")}, "row 4: .* `failure_values=.-inf.`"),
        ({"scores": CLEAN + "Mean,,,,,,0.4\n"}, "row 8: 'probe_subject' is empty"),
        ({"scores": CLEAN + '"x,y,a,b,L,L,1\nx,y,a,b,L,L,1\n'}, "row 8: a quotation mark"),
        ({"scores": SAVED["semicolons"].replace("0,625", "0.625")}, "row 4: .* mixes points"),
        ({"scores": CLEAN.replace(",L,", ",Lft,", 1)}, "an eye is left, .* 'left', 'lft', 'right'"),
        (
            {"scores": ",a,b\na,1,2\nTotal,1,2\n", "layout": "matrix"},
            "row 3: remove the 'Total' row",
        ),
        ({"scores": ",a,b\na,1,2\nSum:,1,2\n", "layout": "matrix"}, "row 3: remove the 'Sum:'"),
        ({"scores": ",a,Mean :\na,1,2\n", "layout": "matrix"}, "row 1: remove the 'Mean :'"),
        ({"scores": HEADER + "\n"}, "there are no scores"),
        ({"scores": b""}, "the file is empty"),
        ({"scores": "0.5\n0.7\n"}, "no column named probe_subject"),
        ({"scores": CLEAN.replace("probe_eye", "x")}, "the eye is given for one side"),
        ({"scores": table(("aL1", "aL2", ""))}, "no comparison can be used: 1 gave no score"),
        ({"scores": CLEAN.encode() + b"\x81"}, "not text in one known encoding"),
        ({"scores": "1 3\n2 4\n", "layout": "bob2"}, "row 2: the label '2'"),
        ({"scores": "a a p 1\na b 2\n", "layout": "bob4"}, "row 2: expected 4 field"),
        ({"scores": "1,2\n3,4\n", "layout": "matrix"}, "row 1: a matrix starts with a corner"),
        ({"scores": ",a,b\na,1,2\nb,3\n", "layout": "matrix"}, "row 3: 2 cells"),
        ({"mated": "1\n2\nTotal 3\n"}, "row 3: expected 1 field"),
        ({"mated": "0.5x\n2\n"}, "row 1: '0.5x'"),
        ({"mated": "1,234\n987\n"}, "row 1: '1,234' in 'score' may hold"),
        ({"mated": "\n\n"}, "there are no mated scores"),
        (
            {"mated": "1\n", "non_mated": "1e12\n", "layout": "pyeer-histogram"},
            "more than the limit",
        ),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, files, message):
    files = files if "scores" in files else {"non_mated": "0\n", **files}
    with pytest.raises(TableError, match=rf"(scores|mated)\.txt: {message}"):
        of_files(tmp_path, **files)


def test_rows_are_numbered_across_blocks(tmp_path, any_blocks):
    content = "Title\n" + CLEAN.replace("bR1,bR2", '"bR\n1",bR2').replace("0.125", "x")
    with pytest.raises(TableError, match="row 8: 'x'"):
        of_files(tmp_path, scores=content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs either `scores`, or both"),
        ({"scores": CLEAN, "mated": "1\n"}, "needs either `scores`, or both"),
        ({"scores": CLEAN, "layout": "bob"}, "did you mean 'bob"),
        ({"scores": CLEAN, "target_fmrs": [1]}, "`target_fmrs` is a fraction"),
        ({"scores": CLEAN, "groups": ["sex"]}, '`groups="sex"`: no such column'),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(SettingsError, match=message):
        of_files(tmp_path, **options)


def test_pairs_that_are_neither_mated_nor_non_mated_are_counted_apart(tmp_path):
    more = [("aL1", "aL1", 1), ("aL1", "aR1", 0.9), ("aL1", "aU1", 0.9), ("aL2", "aL1", 0.875)]
    report = of_files(tmp_path, scores=CLEAN + table(*more).partition("\n")[2], threshold=0.6)
    apart = {"other_eye": 1, "unknown_eye": 1, "self": 1, "repeated": 1, "attack": 0}
    assert report.rows.model_dump() == {
        **{"read": 10, "used": 5, "failed": 1, "excluded": 4},
        "excluded_by_reason": apart,
    }
    assert (report.verification.at_threshold.fnmr, report.verification.non_mated) == (0.5, 3)
    assert report.verification.other_eye_matches.rate == 1


def test_both_directions_count_if_the_comparator_is_not_symmetric(tmp_path):
    rows = [("aL1", "aL2", 5), ("aL2", "aL1", 5), ("aL1", "bL1", 1), ("bL1", "aL1", 2)]
    report = of_files(tmp_path, scores=table(*rows))
    assert (report.rows.used, report.rows.excluded) == (4, 0)
    assert any("more than once" in warning for warning in report.warnings)


PAIRS = [
    *[("aL1", "aL2", 5), ("aL1", "bL1", 1), ("aL1", "bL2", 6)],
    *[("aL2", "bL1", 2), ("aL2", "bL2", 2), ("bL1", "bL2", 9)],
]


def test_unordered_pairs_let_every_sample_search_the_others(tmp_path):
    for rows in (PAIRS, PAIRS + [(b, a, score) for a, b, score in PAIRS]):
        got = of_files(tmp_path, scores=table(*rows)).identification
        assert (got.design, got.gallery_size, got.mated_searches) == ("leave-one-out", 2, 4)
        assert [rank.hits for rank in got.cmc] == [3, 4]


def test_sampled_pairs_give_no_ranks(tmp_path):
    report = of_files(tmp_path, scores=table(*PAIRS, ("cL1", "cL2", 7), ("cL1", "aL1", 1)))
    assert report.identification is None
    assert "not every probe" in report.not_measured["identification"]


def test_accents_match_however_they_are_stored(tmp_path):
    report = of_files(tmp_path, scores="probe_subject,reference_subject,score\né,e\u0301,3\n")
    assert report.verification.mated == 1


def test_subjects_that_may_be_one_person_are_pointed_out(tmp_path):
    report = of_files(tmp_path, scores="probe_subject,reference_subject,score\n007,7,3\n7,7,4\n")
    assert report.verification.non_mated == 1
    assert any("'007', differ from another only" in warning for warning in report.warnings)
