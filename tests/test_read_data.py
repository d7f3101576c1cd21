import struct

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from simulated import trial

import bayesie as bi
from bayesie.study.study_file import read_study

DATA = (
    trial(60, 6)
    .round(4)
    .assign(y=lambda f: (f.y * 1000).round(2), región=lambda f: np.where(f.x > 0, "Bogotá", "Nariño"))
)
CSV = DATA.to_csv(index=False)


def estimate(frame, **options):
    return bi.itt(frame, "y", "d", strata="s", covariates=["x", "región"], **options).estimate


def grouped(separator, decimal, thousands):
    text = DATA.assign(y=[f"{y:,.2f}".translate({44: thousands, 46: decimal}) for y in DATA.y])
    return text.to_csv(index=False, sep=separator, decimal=decimal).encode()


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode("utf-8-sig"),
        CSV.replace("\n", "\r\n").encode("cp1252"),
        DATA.to_csv(index=False, sep="\t").encode("utf-16"),
        DATA.to_csv(index=False, sep=";", decimal=",").encode(),
        ("sep=;\n" + DATA.to_csv(index=False, sep=";")).encode(),
        ("Simulated survey, 2026\n\n" + CSV.replace("\n", "\n,,,,\n", 5)).encode(),
        CSV.upper().replace(",", " , ").encode(),
        CSV.replace("Bogotá", "BOGOTÁ ", 3).replace("-", "−").encode(),
        grouped(",", ".", ","),
        grouped(";", ",", "."),
        grouped(";", ",", "\xa0"),
    ],
    ids=range(11),
)
def test_text_as_people_save_it(tmp_path, content):
    (tmp_path / "d.csv").write_bytes(content)
    assert estimate(bi.read_data(tmp_path / "d.csv")) == pytest.approx(estimate(DATA))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("d.xlsx", lambda path: DATA.to_excel(path, index=False, startrow=1)),
        ("d.parquet", DATA.to_parquet),
        ("d.sav", lambda path: pyreadstat.write_sav(DATA, str(path))),
        ("d.dta", lambda path: DATA.to_stata(path, version=118)),
    ],
)
def test_other_formats_and_their_damaged_files(tmp_path, name, write):
    write(tmp_path / name)
    assert estimate(bi.read_data(tmp_path / name)) == pytest.approx(estimate(DATA))
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(bi.InputError, match="again"):
        bi.read_data(tmp_path / name)


def test_stata_labels_and_extended_missing_values(tmp_path):
    frame = pd.DataFrame({"y": [1.0, 2, 12345.678, 4, 6, 9], "d": [1, 1, 1, 2, 2, 2], "x": [1, 2, 3, 1, 2, 3]})
    labels = {"x": {1: "low", 2: "low"}, "d": {1: "Control", 2: "Cash"}}
    pyreadstat.write_dta(
        frame, str(tmp_path / "d.dta"), column_labels=["Sales", "Arm", "Size"], variable_value_labels=labels
    )
    dot_a = struct.pack("<Q", 0x7FE0010000000000)  # Stata's .a
    (tmp_path / "d.dta").write_bytes((tmp_path / "d.dta").read_bytes().replace(struct.pack("<d", 12345.678), dot_a))
    evidence = bi.itt(bi.read_data(tmp_path / "d.dta"), "y", "d", treated="cash")
    assert (evidence.estimate, evidence.n, evidence.outcome.label) == (pytest.approx(19 / 3 - 1.5), 5, "Sales")
    assert bi.read_data(tmp_path / "d.dta").x.tolist() == [1, 2, 3, 1, 2, 3]


def test_declared_codes_are_missing_and_similar_ids_stay_apart(tmp_path):
    (tmp_path / "d.csv").write_text("y,id\n-99,1.1\n-88.0,1.10\nrefused,1.2\n3,1.2")
    frame = bi.read_data(tmp_path / "d.csv", missing=[-99, -88, "Refused"])
    assert frame.y.isna().tolist() == [True, True, True, False] and frame.id.nunique() == 3


def test_an_ambiguous_mark_is_refused_until_declared(tmp_path):
    (tmp_path / "d.csv").write_text("y;d\n1.200;0\n900;0\n2.400;1\n800;1")
    with pytest.raises(bi.InputError, match=r"line 2: '1\.200'"):
        bi.itt(bi.read_data(tmp_path / "d.csv"), "y", "d")
    assert bi.itt(bi.read_data(tmp_path / "d.csv", decimal=","), "y", "d").estimate == pytest.approx(550)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,d\n1,0\n\n2,0\nten,1\n4,1", r"d\.csv, line 5: 'y' should be a number, but holds 'ten'"),
        ("y,d\n1,0\n-999,0\n3,1\n4,1", "line 3: 'y' holds '-999'"),
        ("y,d\n1,0\n2,5,0\n3,1\n4,1", "line 3 has 3 values"),
        ('y,d\n1,0\n"2,0\n3,1\n4,1', "line 3.*quotation"),
        ("y,d,y\n1,0,1", "appears twice"),
        ("y,d\n", "no rows"),
        ("", "empty"),
    ],
)
def test_refusals(tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(bi.InputError, match=message):
        bi.itt(bi.read_data(tmp_path / "d.csv", expected=["y", "d"]), "y", "d")


def test_a_fully_labelled_covariate_stays_a_number_and_is_pointed_out(tmp_path):
    data = pd.DataFrame({"y": np.arange(12.0) ** 2, "d": np.arange(12) % 2, "region": np.arange(12) % 3})
    data.to_stata(tmp_path / "trial.dta", value_labels={"region": {0: "north", 1: "south", 2: "east"}})
    read = bi.read_data(tmp_path / "trial.dta")
    labelled, plain = (bi.itt(frame, "y", "d", covariates="region") for frame in (read, data))
    assert (
        labelled.se == pytest.approx(plain.se) and "each value has a label: 'region'" in labelled.check("rows").message
    )
    assert bi.itt(read.astype({"region": "category"}), "y", "d", covariates="region").check("rows").status == "ok"
    adjusted, by_category = (
        bi.response_surface(frame, "y", "d", covariates="region")
        for frame in (read, data.astype({"region": "category"}))
    )
    assert adjusted.se == pytest.approx(by_category.se) and "Used as categories" in adjusted.check("rows").message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_short_text_is_decoded_as_it_was_saved(tmp_path, study, encoding):
    (tmp_path / "d.csv").write_bytes("y,label\n1,Cost €300".encode(encoding))
    assert bi.read_data(tmp_path / "d.csv").label.tolist() == ["Cost €300"]
    path = study()
    path.write_bytes('title = "Cost €300"\n[[outcome]]\nname = "y"'.encode(encoding))
    assert read_study(path).title == "Cost €300"


def test_a_typographic_minus_and_an_exponent_are_read_in_beans(tmp_path):
    (tmp_path / "b.csv").write_text("respondent,outcome,threshold,−5 to 0,0 to 5\nA,y,2.50E+00,6,8", encoding="utf-8")
    answer = bi.read_beans(tmp_path / "b.csv").responses[0].answer
    assert (answer.lower, answer.threshold) == ((-5, 0), 2.5)


def test_spreadsheet_errors_are_blank_and_counted(tmp_path):
    (tmp_path / "d.csv").write_text("y,d\n1,0\n2.50E+00,0\n#DIV/0!,1\n#¡VALOR!,1\n4,1\n6,1", encoding="utf-8")
    evidence = bi.itt(bi.read_data(tmp_path / "d.csv"), "y", "d")
    assert evidence.estimate == pytest.approx(3.25)
    assert evidence.check("rows").values["dropped"] == 2


@pytest.mark.parametrize(("version", "old", "new"), [(118, b"QQQQ", b"Q\xe9QQ"), (117, b"ZZZZ", "ÁZZ".encode())])
def test_a_stray_byte_in_a_stata_file_stops_nothing(tmp_path, version, old, new):
    path = tmp_path / "a.dta"
    frame = pd.DataFrame({"y": [1.0, 2], "note": ["ZZZZ", ""]})
    frame.to_stata(path, version=version, write_index=False, variable_labels={"note": "QQQQ"})
    path.write_bytes(path.read_bytes().replace(old, new))
    read = bi.read_data(path)
    assert read.y.tolist() == [1, 2]
    assert read.note.iloc[0] == ("ZZZZ" if version == 118 else "ÁZZ")


def test_a_header_may_have_many_blank_names(tmp_path):
    (tmp_path / "a.tab").write_text("id\t\t\t\ty\n11\t2\t3\t4\t5\n12\t6\t7\t8\t9\n")
    assert bi.read_data(tmp_path / "a.tab").y.tolist() == [5, 9]


@pytest.mark.parametrize("stray", [None, "C1048576", "XFD1048576"])
def test_merged_cells_fill_their_rows_and_a_stray_cell_is_one_more_row(tmp_path, stray):
    book = openpyxl.Workbook()
    for row in (["Simulated survey"], ["village", "y"], [None, None], ["a", 1], [None, 2], ["b", 3], [None, 4]):
        book.active.append(row)
    for cells in ("A1:B1", "A2:A3", "B2:B3", "A4:A5", "A6:A7"):
        book.active.merge_cells(cells)
    if stray:
        book.active[stray] = "a note"
    book.save(tmp_path / "a.xlsx")
    read = bi.read_data(tmp_path / "a.xlsx", columns=["village", "y"])
    assert read.dropna().to_dict("list") == {"village": ["a", "a", "b", "b"], "y": [1, 2, 3, 4]}
    assert read.index.tolist() == [4, 5, 6, 7, *([1048576] if stray else [])]


def test_a_workbook_whose_zip_times_differ_opens(tmp_path):
    path = tmp_path / "a.xlsx"
    pd.DataFrame({"d": [0, 1], "y": [1, 2]}).to_excel(path, index=False, engine="openpyxl")
    content = bytearray(path.read_bytes())
    content[content.index(b"xl/workbook.xml") - 20] ^= 1  # the time in the member's own header
    path.write_bytes(content)
    assert bi.read_data(path).y.tolist() == [1, 2]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "dta", "parquet"])
def test_only_the_columns_asked_for_and_ids_are_read(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write = {"csv": "to_csv", "xlsx": "to_excel", "dta": "to_stata", "parquet": "to_parquet"}[suffix]
    getattr(trial().assign(hhid=range(200), income=1.0).set_index("s"), write)(path)
    read = bi.read_data(path, columns=["Y", "d"])
    assert [name for name in read.columns if name != "s"] == ["y", "d", "hhid"]
    with pytest.raises(bi.InputError, match="Did you mean 'income'"):
        bi.itt(read, "incom", "d")


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_and_the_careful_readers_agree(tmp_path, seed):
    rng = np.random.default_rng(seed)
    kinds = [["1", "2", "", "NA"], ["0.5", " 1.25", "."], ["007", "7"], ["a", '"b, c"', ""], ['"1,200.5"', "3"], [""]]
    rows = np.column_stack([rng.choice(kinds[k], 60) for k in rng.integers(len(kinds), size=3)])
    text = "a,b,c\n" + "".join(",".join(row) + "\n" for row in rows)
    (tmp_path / "quick.csv").write_text(text)
    (tmp_path / "careful.csv").write_text(text + ",,,,,\n")  # a row of another width
    quick, careful = (bi.read_data(tmp_path / f"{name}.csv", expected=["a"]) for name in ("quick", "careful"))
    pd.testing.assert_frame_equal(quick, careful)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("missing = " + "[" * 2000 + "]" * 2000, "nested too deeply"),
        ("[decision]\ncost = 1\nyears = 2030", "how many years"),
    ],
    ids=["nesting", "years"],
)
def test_study_files_that_cannot_be_meant(study, change, message):
    with pytest.raises(bi.InputError, match=message):
        read_study(study(text=f'{change}\n[[outcome]]\nname = "y"\nvalue_per_unit = 1'))
