"""Beans as fieldwork and deposits bring them: none may vanish or move. All the answers are made up."""

import io
import math
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy.signal import find_peaks
from test_board import SECOND
from test_forms import STUDY

import bayesie as bi
from bayesie.commands.elicit import write_forms
from bayesie.study.inputs import Inputs

FILES = Path(__file__).parent / "files"
INF = math.inf


def read(text, **options):
    frame = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    return bi.read_beans(frame, **{"outcome": "y", **options})


def placed(beans):
    return [(r.respondent, r.group, r.answer.beans) for r in beans.responses]


def by_bin(response):
    return {tuple(interval): count for interval, count in zip(response.answer.bins, response.answer.beans, strict=True)}


@pytest.mark.parametrize("options", [{"grids": bi.Grid("exports", [-5, 0, 5, 10], "pp", 20)}, {"units": "pp"}])
def test_kobos_export_with_labels(options):
    beans = bi.read_beans(FILES / "beans_kobo_labels.csv", **options)
    assert placed(beans) == [
        ("R1", "academics", (0, 0, 10, 6, 4)),
        ("R2", "academics", (1, 4, 10, 5, 0)),
        ("R3", "policy makers", (0, 0, 5, 10, 5)),
    ]
    assert {(r.outcome, r.units, r.answer.threshold) for r in beans.responses} == {("exports", "pp", 3)}


@pytest.mark.parametrize("language", ["en", "es", "fr"])
def test_kobos_export_of_our_own_form_with_several_outcomes(study, tmp_path, language):
    wording = 'wording = "fr.toml"\n' if language == "fr" else ""
    path = study(text=STUDY.replace("[elicitation]\n", f"[elicitation]\n{wording}") + SECOND)
    french = [
        'below = "moins de {upper}"',
        'between = "{lower} à {upper}"',
        'above = "{lower} ou plus"',
        'group = "Groupe"',
        'respondent = "Nom"',
    ]
    (path.parent / "fr.toml").write_text("\n".join(french), encoding="utf-8")
    write_forms(path, tmp_path, language.replace("fr", "en"))
    survey = openpyxl.load_workbook(tmp_path / "xlsform.xlsx")["survey"]
    fields = [(name, label) for kind, name, label, *_ in list(survey.values)[1:] if not kind.endswith(" group")]
    answers = {
        "respondent": "A",
        "group": "a\\_b",
        "exports_3": 8,
        "exports_total": 8,
        "debt_1": 1,
        "debt_2": 3,
        "debt_threshold": -9,
    }
    export = pd.DataFrame(
        [[*(answers.get(name) for name, _ in fields), 7]], columns=[*(label or name for name, label in fields), "_id"]
    )
    export.to_csv(tmp_path / "kobo.csv", sep=";", index=False)
    exports, debt = bi.read_beans(tmp_path / "kobo.csv", **Inputs(path).bean_options()).responses
    assert (exports.respondent, exports.group, exports.answer.beans) == ("A", "a_b", (0, 0, 8, 0, 0))
    assert (debt.outcome, debt.answer.threshold) == ("debt", -9)
    assert by_bin(debt)[-1_500_000, -500_000] == 3


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("respondent,1 to 2,0 to 1,Will decline\nA,10,30,60\nB,30,50,20\nC,80,19,0", "Will decline"),
        ("respondent,1 to 2,0 to 1,Will decline\nA,10,30,60", "Will decline"),
        ("respondent,Lower,0 to 1,1 to 2,Higher\nA,2,8,8,2\nB,1,8,8,3", "Lower"),
        ("respondent,Much worse,Worse,0 to 1,1 or more\nA,1,0,9,10\nB,0,1,9,10\nC,0,0,10,10", "Much worse"),
        ("respondent,<0,About the same,0 to 1\nA,5,5,10\nB,5,5,10", "About the same"),
        ("name,Will decline,0 to 5,5 to 10,>10\nA,2,3,13,2\nB,1,4,13,2\nC,-,2,14,4", "Will decline"),
        ("name,Nothing,comment,0 to 5,>5\nA,2,fine,3,15\nB,1,no,4,15", "Nothing"),
        ("name,Negative,0 to 5,5 to 10,>10\nA,2,4,3,3", "Negative"),
    ],
)
def test_a_bin_headed_in_words_is_never_dropped(text, heading):
    with pytest.raises(bi.InputError, match=f"cannot read the bin '{heading}'"):
        read(text)


@pytest.mark.parametrize(
    "text", ["respondent,age,<0,0 to 1,>1\nA,45,5,10,5", "respondent,0 to 1,1 to 2,age,wave\nA,10,10,31,1\nB,5,14,58,1"]
)
def test_other_columns_of_numbers_are_no_bins(text):
    assert "not read as bins: 'age'" in repr(read(text))


@pytest.mark.parametrize(
    "labels",
    [
        [f"prob y {bin} next year" for bin in ("1-2", "0-1", "-1 to 0")],
        ["chance it will increase by 1 to 2", "chance it will increase by 0 to 1", "chance it will decrease by 0 to 1"],
        ["de 1 à 2", "de 0 à 1", "de -1 à 0"],
    ],
)
@pytest.mark.parametrize("edges", [[-1, 0, 1, 2], [2, 1, 0, -1]])
def test_bins_numbered_from_high_to_low_follow_their_labels(labels, edges, tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"y1": [12.0], "y2": [5.0], "y3": [3.0]}), str(tmp_path / "b.dta"), column_labels=labels
    )
    (response,) = bi.read_beans(tmp_path / "b.dta", grids=bi.Grid("y", edges, open_ends=False)).responses
    assert by_bin(response) == {(-1, 0): 3, (0, 1): 5, (1, 2): 12}


THREE_OF_TWENTY = "respondent,<0,0 to 5,5 to 10,10 or more\nA,2,8,8,2\nB,2,8,8,2\nC,2,8,8,2\n"


@pytest.mark.parametrize("row", ["2,8,8,22", "2,n/a,n/a,2", "2,8,8,999", "2,8,8,5"])
def test_a_total_far_from_the_others_is_refused(row):
    with pytest.raises(bi.InputError, match=r"Dee placed .* where others placed 20"):
        read(f"{THREE_OF_TWENTY}Dee,{row}")


@pytest.mark.parametrize("row", ["10,40,40,10", "33,33,33,0", "0.1,0.4,0.4,0.1", "2,8,8,3"])
@pytest.mark.parametrize("grids", [(), bi.Grid("y", [0, 5, 10], beans=20)])
def test_points_shares_and_slips_are_kept(row, grids):
    assert len(read(f"{THREE_OF_TWENTY}Dee,{row}", grids=grids).responses) == 4


def test_media_and_suma_are_kept_unless_they_do_sum_up():
    people = "group,respondent,0 to 5,5 to 10\nacademics,A,4,16\nmedia,B,18,2\nmedia,C,14,6\nacademics,Suma,1,19\n"
    assert [name for name, _, _ in placed(read(people))] == ["A", "B", "C", "Suma"]
    assert len(read(people + "Media,,12,8\nSuma,,36,24\nTotal,,1,1").responses) == 4
    assert len(read("group,0 to 5,5 to 10\nacademics,4,16\nacademics,6,14\nmedia,18,2").responses) == 3


def test_two_people_with_one_name_are_both_kept():
    header = "name,email,0 to 5,5 to 10,submitted\nR1,a@example.org,20,0,2026-03-01T10:00\n"
    assert len(read(header + "R1,b@example.org,0,20,2026-03-01T10:20").responses) == 2
    assert placed(read(header + "R1,A@example.org,0,20,2026-03-01T10:20")) == [("R1", "experts", (0, 20))]


DEPOSIT = "id,a,b,c,lo,m1,m2,hi,t\n1,2,3,5,0,10,30,60,7\n2,,,,,,,,\n"


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ({"edges": [0, 1, 2, 3]}, {(0, 1): 2, (1, 2): 3, (2, 3): 5}),
        ({"edges": [1, 0]}, {(1, INF): 2, (0, 1): 3, (-INF, 0): 5}),
        ({"edge_columns": ["lo", "m1", "m2", "hi"]}, {(0, 10): 2, (10, 30): 3, (30, 60): 5}),
        ({"edge_columns": ["m1", "m2"]}, {(-INF, 10): 2, (10, 30): 3, (30, INF): 5}),
        ({"edge_columns": ["lo", "hi"], "open_ends": False}, {(0, 20): 2, (20, 40): 3, (40, 60): 5}),
        ({"edge_columns": ["lo", "m1", "m1", "m2", "m2", "hi"]}, {(0, 10): 2, (10, 30): 3, (30, 60): 5}),
    ],
)
def test_a_grid_names_a_deposits_columns(definition, expected):
    (response,) = read(
        DEPOSIT, grids=bi.Grid("y", columns=["a", "B", "c"], threshold_column="t", **definition)
    ).responses
    assert by_bin(response) == expected
    assert response.answer.threshold == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEPOSIT.replace(",30,", ",,"), "row 1: in 1's grid for 'y', the edge 'm2' is ''"),
        (DEPOSIT.replace(",0,", ",-99,"), "the edge 'lo' is '-99'"),
        (DEPOSIT.replace(",30,", ",3,"), "neither rise nor fall"),
        (DEPOSIT.replace(",b,", ",bb,"), "no column 'b'"),
    ],
)
def test_a_deposit_that_does_not_match_is_refused(text, message):
    with pytest.raises(bi.InputError, match=message):
        read(text, grids=bi.Grid("y", columns=list("abc"), edge_columns=["lo", "m1", "m2", "hi"]))


def test_a_study_file_reads_a_block_for_each_question(study):
    text = """beans = "deposit.csv"
[[outcome]]
name = "y"
[outcome.grid]
columns = ["a", "b", "c"]
edge_columns = ["lo", "m1", "m2", "hi"]
[[outcome]]
name = "z"
[outcome.grid]
columns = ["m1", "m2", "hi"]
edges = [0, 5]
"""
    path = study(text=text)
    (path.parent / "deposit.csv").write_text(DEPOSIT)
    assert {r.outcome: r.answer.beans for r in Inputs(path).beans.responses} == {"y": (2, 3, 5), "z": (10, 30, 60)}


def peaks(heights):
    """By SciPy's prominence, and not by the package's own count."""
    logs = np.log(np.maximum([0, *heights, 0], 1e-12))
    return len(find_peaks(logs, prominence=-math.log(0.85) + 1e-9)[0])


@pytest.mark.parametrize("seed", range(60))
def test_no_bean_is_lost_from_a_file_and_no_peak_is_added(seed, tmp_path):
    rng = np.random.default_rng(seed)
    bins = rng.integers(2, 12)
    edges = np.cumsum(rng.choice([1, 2.5, 5, 10], bins + 1) if seed % 2 else np.ones(bins + 1)) - 6
    beans = rng.multinomial(20, rng.dirichlet([2] * bins), size=rng.integers(1, 4))
    if seed % 3 == 0:
        beans = np.sort(beans)
    order = rng.permutation(bins)
    labels = [f"{edges[j]:g} to {edges[j + 1]:g}" for j in order]
    pd.DataFrame(beans[:, order], columns=labels).rename_axis("respondent").to_csv(
        tmp_path / "b.csv", sep=",;"[seed % 2]
    )
    (prior,) = bi.fit_priors(bi.read_beans(tmp_path / "b.csv", outcome="y", decimal=".")).values()
    shares = beans.mean(axis=0) / 20
    assert prior.histogram.mass == pytest.approx(shares)
    assert peaks(prior.pdf(np.linspace(edges[0] - 10, edges[-1] + 10, 4000))) <= peaks(shares / np.diff(edges))
    assert prior.cdf(edges[1:]) == pytest.approx(np.cumsum(shares), abs=0.06)


@pytest.mark.parametrize("beans", [[4, 4, 4, 4, 4], [2, 2, 2, 2, 12], [67, 10, 7, 8, 8]])
@pytest.mark.parametrize("family", ["auto", "mixture"])
def test_flat_beans_get_one_peak(beans, family):
    prior = bi.from_beans(range(6), beans, family=family)
    assert peaks(prior.pdf(np.linspace(-2, 7, 2000))) == 1
    assert prior.gap < 0.055


@pytest.mark.parametrize(
    ("heading", "values"),
    [("year", [2025] * 3), ("Q1", [3, 4, 1]), ("Confidence (1-5)", [3, 4, 2]), ("Beans placed", [20] * 3)],
)
def test_a_neighbouring_column_that_cannot_hold_beans_is_passed_over(heading, values):
    rows = [f"R{i},{i},10,{10 - i},{value}" for i, value in enumerate(values)]
    beans = read("\n".join([f"name,0 to 5,5 to 10,10 to 15,{heading}", *rows]))
    assert [answer for _, _, answer in placed(beans)] == [(0, 10, 10), (1, 10, 9), (2, 10, 8)]


def one_two_three(labels, tmp_path, **options):
    """A survey platform's export, with one bean under the first label, two under the second, and so on."""
    numbers = range(1, len(labels) + 1)
    rows = [
        ["ResponseId", *(f"sales_{number}" for number in numbers)],
        ["Response ID", *(f"What will happen to sales? - {label}" for label in labels)],
        ["R1", *numbers],
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "b.csv", header=False, index=False)
    (response,) = bi.read_beans(tmp_path / "b.csv", units="pp", **options).responses
    return sorted(by_bin(response), key=by_bin(response).get)


@pytest.mark.parametrize(
    ("labels", "bins"),
    [
        (
            ["Increase by more than 10", "Increase by 0 to 10", "Decrease by 0 to 10", "Decrease by more than 10"],
            [(10, INF), (0, 10), (-10, 0), (-INF, -10)],
        ),
        *(
            ([f"{verb} by more than 10", f"{verb} by 5 to 10", f"{verb} by 0 to 5"], [(-INF, -10), (-10, -5), (-5, 0)])
            for verb in ("Decrease", "Worsen", "Lower")
        ),
        (["Decrease: 5 to 10", "Decrease: 0 to 5", "Increase: 0 to 5"], [(-10, -5), (-5, 0), (0, 5)]),
        (["Down by less than 5", "Up by less than 5", "Up by more than 5"], [(-5, 0), (0, 5), (5, INF)]),
        (["Decrease: -5 to 0", "Increase: 0 to 5"], [(-5, 0), (0, 5)]),
        (["It will fall between 0 and 5", "It will fall between 5 and 10"], [(0, 5), (5, 10)]),
    ],
)
def test_words_of_direction_give_bins_their_sign(labels, bins, tmp_path):
    assert one_two_three(labels, tmp_path) == bins


def test_words_alone_show_which_way_a_grid_runs(tmp_path):
    grid = bi.Grid("sales", [0, 5], "pp")
    labels = ["Large increase", "Small increase", "Decrease"]
    assert one_two_three(labels, tmp_path, grids=grid) == [(5, INF), (0, 5), (-INF, 0)]
    assert one_two_three(labels[::-1], tmp_path, grids=grid) == [(-INF, 0), (0, 5), (5, INF)]


def test_a_fall_that_may_only_mean_lying_between_is_refused_in_its_own_words(tmp_path):
    with pytest.raises(bi.InputError, match="cannot read the bin 'fall between 0 and 5'"):
        one_two_three(["Will be under 0", "Will fall between 0 and 5", "Will be over 5"], tmp_path)


def test_a_grid_with_numbered_columns_is_read_beside_a_block():
    grids = [bi.Grid("y", [0, 10], columns=list("abc")), bi.Grid("z", [0, 1])]
    beans = read("id,a,b,c,z_1,z_2,z_3\n1,1,2,3,4,5,6", grids=grids, outcome=None)
    assert {r.outcome: r.answer.beans for r in beans.responses} == {"y": (1, 2, 3), "z": (4, 5, 6)}


def test_own_edges_take_the_files_decimal_mark_or_are_refused(tmp_path):
    grid = bi.Grid("y", columns=["a", "b"], edge_columns=["lo", "hi"], open_ends=False)
    path = tmp_path / "b.csv"
    path.write_text("id;a;b;lo;hi\n1;1;9;800;1.200\n2;1;9;500,5;900\n")
    assert by_bin(bi.read_beans(path, grids=grid).responses[0]) == {(800, 1000): 1, (1000, 1200): 9}
    path.write_text("id;a;b;lo;hi\n1;1;9;800;1.200\n")
    with pytest.raises(bi.InputError, match="set `decimal`"):
        bi.read_beans(path, grids=grid)


@pytest.mark.parametrize("rows", ["media,5,15\nngo,4,16\nngo,6,14", "ngo,4,16\nngo,6,14\nmedia,5,15\nmedia,1,19"])
def test_the_media_are_kept_though_they_agree_with_the_rest(rows):
    assert len(read(f"group,0 to 5,5 to 10\n{rows}").responses) == rows.count("\n") + 1


def test_a_sitting_on_the_board_is_taken_at_its_word():
    (response,) = read("respondent,sitting,threshold,0 to 5,5 to 10\nMean,s1,-99,5,15").responses
    assert (response.respondent, response.answer.threshold) == ("Mean", -99)


@pytest.mark.parametrize("grids", [(), bi.Grid("y", [0, 5, 10], beans=20)])
def test_one_bean_is_no_share(grids):
    with pytest.raises(bi.InputError, match="Dee placed 1 beans"):
        read(f"{THREE_OF_TWENTY}Dee,0,1,0,0", grids=grids)


@pytest.mark.parametrize(
    ("edges", "beans"),
    [([0, 10, 50, 100, 500, 1000, 5000], [12, 4, 2, 1, 0, 1]), ([0, 1, 1000], [19, 1]), ([0, 5, 10, 500], [15, 4, 1])],
)
def test_a_fit_follows_bins_of_very_different_widths(edges, beans):
    assert bi.from_beans(edges, beans).cdf(np.array(edges)) == pytest.approx(np.cumsum([0, *beans]) / 20, abs=0.06)
