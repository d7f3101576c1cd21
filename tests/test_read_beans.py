from math import inf
from pathlib import Path

import pandas as pd
import pytest

import bayesie as bi
from bayesie.elicitation.labels import read_label

FILES = Path(__file__).parent / "files"
GRID = bi.Grid("exports_any", [-5, 0, 2.5, 5, 10, 15], "pp", 20)
PLAIN = (FILES / "beans_plain.csv").read_text()
HEAD = "respondent,group,outcome,bin,beans\n"


def is_the_reference(beans):
    frame = beans.to_frame()
    frame["share"] = 20 * frame.beans / frame.groupby("respondent").beans.transform("sum")
    pooled = frame.groupby(["group", "lower"]).share.sum()
    assert pooled["academics"].tolist() == pytest.approx([1, 5, 10, 11, 8, 4, 1])
    assert pooled["policymakers"].tolist() == pytest.approx([0, 1, 3, 7, 13, 10, 6])
    assert sorted(set(frame.lower)) == [-inf, -5, 0, 2.5, 5, 10, 15] and set(frame.units) == {"pp"}


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "b.csv").write_text(text, encoding="utf-8")
        return bi.read_beans(tmp_path / "b.csv", **options)

    return from_text


@pytest.mark.parametrize(
    ("name", "options", "left_out"),
    [
        ("plain", {}, []),
        ("wide_spreadsheet", {}, ["P3"]),
        ("qualtrics", {"group": "role", "units": "pp"}, ["R_0"]),
        ("odk", {"grids": GRID}, ["A3", "P3"]),
    ],
)
def test_each_layout_gives_the_same_beans(name, options, left_out):
    beans = bi.read_beans(FILES / f"beans_{name}.csv", **options)
    is_the_reference(beans)
    assert [who for note in beans.notes for who in note.who] == left_out
    assert "example.org" not in repr(beans) + str(beans.responses) and "192.0.2" not in str(beans.responses)


@pytest.mark.parametrize("third", [None, "{'ImportId': 'startDate'},{'ImportId': 'status'}"])
def test_older_qualtrics_headers(read, third):
    lines = [third if "ImportId" in line else line for line in (FILES / "beans_qualtrics.csv").read_text().split("\n")]
    is_the_reference(read("\n".join(filter(None, lines)), group="role", units="pp"))


@pytest.mark.parametrize(
    ("prefix", "status", "rejected"),
    [("", "review_status", "REJECTED"), ("grid/", "_validation_status", "Not Approved")],
)
def test_surveycto_and_kobo_exports(read, prefix, status, rejected):
    text = (FILES / "beans_odk.csv").read_text().replace("grid-", prefix).replace("ReviewState", status)
    is_the_reference(read(text.replace("rejected", rejected), grids=[GRID]))


def test_excel_stata_own_edges_and_folders(tmp_path):
    frame = pd.read_csv(FILES / "beans_plain.csv")
    frame.to_excel(tmp_path / "b.xlsx", index=False, startrow=2, startcol=1)
    frame.astype({"group": "category", "bin": "category"}).to_stata(tmp_path / "b.dta", write_index=False)
    own = bi.read_beans(FILES / "beans_plain.csv").to_frame().drop(columns="bin").replace([inf, -inf], None)
    own.to_csv(tmp_path / "own.csv", index=False)
    wide = pd.read_csv(FILES / "beans_odk.csv").iloc[:4, 1:10].rename(columns=lambda name: name.removeprefix("grid-"))
    labels = dict(zip(wide.columns[2:], map(str, GRID.bins), strict=True))
    wide.to_stata(tmp_path / "wide.dta", write_index=False, variable_labels=labels)
    for name in ("b.xlsx", "b.dta", "own.csv", "wide.dta"):
        is_the_reference(bi.read_beans(tmp_path / name, units="pp"))
    everything = bi.read_beans(tmp_path, units="pp")
    is_the_reference(everything)
    assert len(everything.responses) == 4 and "counted once" in repr(everything)


def test_stray_full_stops_and_a_total_row_change_nothing(read):
    is_the_reference(read(PLAIN.replace("A2,academics,exports_any,pp,", "A2,academics.,exports_any,pp.,", 2)))
    is_the_reference(read((FILES / "beans_odk.csv").read_text() + "Total,,,21,6,13,18,21,14,7,,,", grids=GRID))


def test_a_repeated_submission_never_counts_twice(read):
    again = "\n".join(PLAIN.split("\n")[1:8])
    is_the_reference(read(PLAIN + again))
    with pytest.raises(bi.InputError, match="A1 answered 'exports_any' twice, differently"):
        read(PLAIN + again.replace(",6", ",7"))
    earlier = "2026-03-01T10:00:00.000Z,a1,academics,20,0,0,0,0,0,0,uuid:x,uuid:x,\n"
    is_the_reference(read((FILES / "beans_odk.csv").read_text() + earlier, grids=GRID))


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("(-10--5]", (-10, -5)),
        ("(0-10]", (0, 10)),
        ("[2,5; 5)", (2.5, 5)),
        ("[0,100)", (0, 100)),
        ("(-inf, -5)", (-inf, -5)),
        ("−5 – 0", (-5, 0)),
        ("-10 - -5", (-10, -5)),
        ("between 5 and 10 pp", (5, 10)),
        ("0 to -5", (-5, 0)),
        ("+5 to +10", (5, 10)),
        ("≥ 15", (15, inf)),
        ("15+", (15, inf)),
        ("Over $2,500.50", (2500.5, inf)),
        ("-5 or less", (-inf, -5)),
        ("5 <= x < 10", (5, 10)),
        ("Menos de −5", (-inf, -5)),
        ("de 2,5 a 5", (2.5, 5)),
        ("entre 5 y 10 puntos porcentuales", (5, 10)),
        ("15 o más", (15, inf)),
        ("Más de 15%", (15, inf)),
        ("sin efecto", (0, 0)),
        ("exactly 0", (0, 0)),
        ("more than 0 to less than 5", (0, 5)),
    ],
)
def test_labels(text, ends):
    label = read_label(text)
    assert (float(label.lower), float(label.upper)) == ends


def test_rounded_labels_meet_halfway_and_are_shown():
    assert "-1.25, -0.75, -0.25, 0.25, 0.75, 1.25, 2, 5.5, 10." in repr(bi.read_beans(FILES / "labels_rounded.csv"))


@pytest.mark.parametrize("family", ["auto", "normal", "skew_normal", "mixture"])
def test_a_bin_for_exactly_zero_stays_at_zero(family):
    prior = bi.fit_priors(bi.read_beans(FILES / "labels_zero_bin.csv"), family)["sales", "academics"]
    assert prior.cdf(0.01) - prior.cdf(-0.01) == pytest.approx(0.3, abs=0.005)


def test_totals(read):
    assert "Who: A1 (21)" in repr(read(PLAIN.replace(">=15,1", ">=15,2"), total=20))
    assert len(read(PLAIN.replace(">=15,1", ">=15,3")).responses) == 4
    with pytest.raises(bi.InputError, match="A1 placed 23 beans"):
        read(PLAIN.replace(">=15,1", ">=15,4"), grids=GRID)


def test_rows_for_empty_bins_may_be_left_out_only_if_no_bean_is_missing(read):
    gap = PLAIN.replace('A1,academics,exports_any,pp,"[2.5,5)",6\n', "")
    assert "taken as empty" in repr(read(gap.replace(">=15,1", ">=15,7")))
    with pytest.raises(bi.InputError, match="hole"):
        read(gap)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((FILES / "labels_hole.csv").read_text(), "'-6.7 to -6.3' and '-5.2 to -4.8'"),
        (HEAD + "A,g,y,0 to 5,1\nA,g,y,4 to 10,1", "'0 to 5' and '4 to 10' overlap"),
        (HEAD + "A,g,y,-1 to 0,1\nA,g,y,0 to 1,1\nA,g,y,2 to 3,1", "hole"),
        (HEAD + "A,g,y,0 to 5,-99\nA,g,y,5 to 10,3", "line 2: A has -99 beans"),
        (HEAD + "A,g,y,0 to 5,two", "'two' beans"),
        (HEAD + "A,g,y,0-5,1\nA,g,y,10-May,1", "Excel turns"),
        (HEAD + "A,g,y,0-5,1\nA,g,y,46152,1", "Excel turns"),
        ("respondent,outcome,0-5,05/10/2026\nA,y,1,1", "Excel turns"),
        ("respondent,outcome,0-5,5-10,10 or mroe\nA,y,1,1,3", "cannot read the bin '10 or mroe'"),
        (HEAD + "A,g,y,0% to 5%,1", "ambiguous"),
        (HEAD + 'A,g,y,"0 to 1,000",1', "thousands separator"),
        (HEAD + "A,g,y,[0,5),1", "quotation marks"),
        (HEAD + "A,,y,0 to 5,1", "no group"),
        (HEAD.replace("group", "gruop") + "A,g,y,0 to 5,1", "If that is 'group'"),
        (HEAD + "".join(f"A,g,y,{i} to {i + 1},1\n" for i in range(300)), "limit is 200"),
        ((FILES / "beans_odk.csv").read_text(), "grid's definition"),
        (HEAD, "no beans"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusals(read, text, message):
    with pytest.raises(bi.InputError, match=message):
        read(text)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "b.csv").open("wb") as file:
        file.truncate(60_000_000)
    with pytest.raises(bi.InputError, match="limit for this kind of file is 50 MB"):
        bi.read_beans(tmp_path / "b.csv")
