import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from simulated import trial

import bayesie as bi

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
