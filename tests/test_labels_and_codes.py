"""What a file's numbers mean: floats, labels, codes and identifiers. All data are made up."""

import pickle

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from simulated import trial

import bayesie as bi
from bayesie.data.answers import says_no_answer
from bayesie.data.identifiers import looks_like_an_id
from bayesie.data.labelled import labels_of

ARM = np.repeat([0.0, 1.0], 200)
YES = np.r_[np.arange(200) < 80, np.arange(200) < 120] * 1.0  # 40% and 60%
WRITERS = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav}


def saved(path, frame, labels=None, **options):
    WRITERS[path.suffix](frame, str(path), variable_value_labels=labels)
    return bi.read_data(path, **options)


def without_attrs(frame):
    other = pd.DataFrame({"key": range(len(frame)), "extra": 1.0})
    merged = frame.assign(key=range(len(frame))).merge(other, on="key")
    assert not merged.attrs
    return pickle.loads(pickle.dumps(merged))


@pytest.mark.parametrize("route", ["dta", "promoted to double", "exported by Stata", "exported by R", "parquet"])
def test_floats_become_the_decimals_that_were_typed(tmp_path, route):
    typed = [0.7, -99.9, 1234.56, 0.001, 3.0, np.nan]
    single = pd.DataFrame({"x": typed, "k": 1}).astype({"x": "float32"})
    path = tmp_path / {"dta": "a.dta", "promoted to double": "a.dta", "parquet": "a.parquet"}.get(route, "a.csv")
    if route == "parquet":
        single.to_parquet(path)
    elif path.suffix == ".dta":
        (single if route == "dta" else single.astype(float)).to_stata(path, write_index=False)
    else:
        single.astype(float).to_csv(path, index=False, float_format="%.8g" if "Stata" in route else "%.15g")
    np.testing.assert_array_equal(bi.read_data(path).x, typed)
    assert bi.read_data(path, missing=[-99.9]).x.isna().sum() == 2


def test_precise_numbers_are_not_rounded(tmp_path):
    precise = pd.DataFrame({"x": np.random.default_rng(0).normal(size=50), "near": 1000.5 + np.arange(50) * 1e-7})
    precise.to_csv(tmp_path / "a.csv", index=False)
    np.testing.assert_array_equal(bi.read_data(tmp_path / "a.csv"), precise)


def test_a_long_code_is_found_in_a_float_that_cannot_hold_it(tmp_path):
    pd.DataFrame({"y": np.float32([1, 2, -999999999])}).to_stata(tmp_path / "a.dta", write_index=False)
    assert bi.read_data(tmp_path / "a.dta", missing=[-999999999]).y.isna().tolist() == [False, False, True]


def test_an_arm_in_a_single_precision_frame_is_found():
    data = pd.DataFrame({"y": YES, "dose": np.float32(0.1 + 0.6 * ARM)})
    assert bi.itt(data, "y", "dose", treated=0.7).estimate == pytest.approx(0.2)


@pytest.mark.parametrize(
    "label",
    ["Don't know", "DON’T KNOW", "8. Do not know", "-99 = Refused", "Refused to answer", "Not applicable", "N/A",
     "DK/NA", "Don't know / refused", "Don't know (vol.)", "No sabe", "No sabe / No responde", "NS/NC", "No aplica",
     "Prefiere no responder", "Sin información", "Not asked", "Prefer not to say", "Se negó a responder"],
)  # fmt: skip
def test_labels_that_say_no_answer(label):
    assert says_no_answer(label)


@pytest.mark.parametrize(
    "label", ["No", "None", "Never", "No school", "No sabe leer", "Refused treatment", "No / don't know", "0", ""]
)
def test_labels_that_are_answers(label):
    assert not says_no_answer(label)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(("code", "label"), [(3, "Don't know"), (-9, "Refused"), (97, "No sabe / no responde")])
def test_no_answer_is_missing_and_counted_wherever_it_lies(tmp_path, suffix, code, label):
    data = pd.DataFrame({"d": ARM, "y": np.tile([1.0, 2, 4, 5], 100) + 10 * ARM})
    data.loc[200:205, "y"] = code
    read = saved(tmp_path / f"a{suffix}", data, {"y": {code: label}})
    expected = data[data.y != code].groupby("d").y.mean().diff().iloc[1]
    evidence = bi.itt(read, "y", "d")
    assert evidence.estimate == pytest.approx(expected)
    assert "6 with 'y' blank (the file has 6 labelled as no answer)" in evidence.check("rows").message
    assert bi.itt(without_attrs(read), "y", "d").estimate == pytest.approx(expected)


def test_refused_is_an_answer_where_it_is_one_of_two_or_the_user_says_so(tmp_path):
    data = pd.DataFrame({"took": YES, "status": np.arange(400.0) % 3})
    labels = {"took": {0: "Refused", 1: "Accepted"}, "status": {0: "Done", 1: "Moved", 2: "Refused"}}
    assert saved(tmp_path / "a.dta", data, labels).notna().sum().tolist() == [400, 267]
    assert saved(tmp_path / "a.dta", data, labels, not_missing=["refused"]).status.notna().all()


def test_a_study_may_drop_rows_by_a_label_that_says_no_answer(study, record):
    data = trial().assign(status=np.arange(200.0) % 4)
    text = 'data = "a.dta"\ndrop = { status = "Refused" }\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"'
    path = study(text=text)
    saved(path.parent / "a.dta", data, {"status": {0: "Done", 1: "Moved", 2: "Partial", 3: "Refused"}})
    assert record(path).analyses[0].n == 150


def test_no_answer_in_words_is_blank_among_numbers_and_among_yes_and_no(tmp_path):
    data = pd.DataFrame({"d": ARM, "amount": YES * 7, "said": np.where(YES, "Sí", "No")}).astype(object)
    data.loc[[0, 399], ["amount", "said"]] = "No sabe"
    data.to_csv(tmp_path / "a.csv", index=False)
    read = bi.read_data(tmp_path / "a.csv")
    assert bi.itt(read, "said", "d").estimate == pytest.approx(41 / 199)
    assert bi.itt(read, "amount", "d").estimate == pytest.approx(7 * 41 / 199)


@pytest.mark.parametrize(
    ("rest", "code"),
    [([0, 1], -555), ([-300, 20, 5000], -7777), ([-5e4, 10, 9e5], -999999999), ([1, 2, 5], 99), ([0, 60, 100], 999),
     ([0, 1], 9), ([0, 3, 4], -9), ([-2.5, 0.3, 3], -99.9), ([10, 800, 2500], 99998)],
)  # fmt: skip
def test_a_code_far_from_the_rest_is_refused_until_it_is_declared(tmp_path, rest, code):
    data = pd.DataFrame({"d": ARM, "y": np.resize(rest, 400) * 1.0})
    data.loc[7, "y"] = code
    data.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(bi.InputError, match=rf"line 9: 'y' holds '{code}'.*missing = \[{code}\]"):
        bi.itt(bi.read_data(tmp_path / "a.csv"), "y", "d")
    assert bi.itt(bi.read_data(tmp_path / "a.csv", missing=[code]), "y", "d").n == 399
    real = bi.itt(without_attrs(bi.read_data(tmp_path / "a.csv", not_missing=[code])), "y", "d")
    assert real.estimate == pytest.approx(data.groupby("d").y.mean().diff().iloc[1])


@pytest.mark.parametrize("values", [[18, 60, 99], [-555, -400, 90], [0, 5, 999, 20000], [-9, -2, 4], [0, 1, 2, 9]])
def test_a_number_that_only_looks_like_a_code_is_used(values):
    assert bi.itt(pd.DataFrame({"d": ARM, "y": np.resize(values, 400) + YES * 0}), "y", "d").n == 400


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    "labels",
    [{1: "Yes", 2: "No"}, {1: "Sí", 2: "No"}, {2: "2. SI", 1: "1. NO"}, {0: "Yes", 1: "No"}, {1: "Yes", 5: "No"}],
)
def test_yes_and_no_are_read_by_their_labels_with_or_without_attrs(tmp_path, suffix, labels):
    yes, no = labels
    data = pd.DataFrame({"d": np.where(ARM, yes, no) * 1.0, "y": np.where(YES, yes, no) * 1.0})
    read = saved(tmp_path / f"a{suffix}", data, {"y": labels, "d": labels})
    for frame in (read, without_attrs(read), pd.concat([read[:100], read[100:]]), read.astype("category")):
        evidence = bi.itt(frame, "y", "d")
        assert evidence.estimate == pytest.approx(0.2)
        assert evidence.outcome.binary


@pytest.mark.parametrize("labels", [None, {1: "Employed", 2: "Unemployed"}])
def test_one_and_two_need_an_event(tmp_path, labels):
    read = saved(tmp_path / "a.dta", pd.DataFrame({"d": ARM, "y": 2 - YES}), labels and {"y": labels})
    with pytest.raises(bi.InputError, match="`event`"):
        bi.itt(read, "y", "d")
    assert bi.itt(read, "y", "d", event=labels[1] if labels else 1).estimate == pytest.approx(0.2)
    assert bi.itt(read, "y", "d", event=2).estimate == pytest.approx(-0.2)


def test_yes_no_and_a_third_answer_are_not_averaged(tmp_path):
    data = pd.DataFrame({"d": ARM, "y": np.where(YES, 1, 2 + np.arange(400) % 2) * 1.0})
    read = saved(tmp_path / "a.dta", data, {"y": {1: "Yes", 2: "No", 3: "Maybe"}})
    with pytest.raises(bi.InputError, match="`event`"):
        bi.itt(read, "y", "d")
    assert bi.itt(read, "y", "d", event="yes").estimate == pytest.approx(0.2)


def test_zero_or_a_hundred_asks_what_is_valued_and_then_gives_the_money_of_zero_or_one(study, record):
    data = pd.DataFrame({"d": ARM, "y": 100 * YES})
    text = 'data = "data.csv"\n[decision]\ncost = 300\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"\n'
    with pytest.raises(bi.InputError, match="event = 100"):
        record(study('units = "pp"\nvalue_per_unit = 2000', text=text, data=data))
    found = record(study('units = "pp"\nvalue_per_unit = 2000\nevent = 100', text=text, data=data))
    assert found.money[0].payoffs[0].expected_net_benefit == pytest.approx(0.2 * 2000 - 300)


def test_labelled_confounders_stay_categories_after_a_merge(tmp_path):
    rng = np.random.default_rng(0)
    region = rng.integers(1, 4, 900) * 1.0
    data = pd.DataFrame({"region": region, "d": (rng.random(900) < np.where(region == 2, 0.8, 0.2)) * 1.0})
    data["y"] = (region == 2) + rng.normal(size=900)
    read = saved(tmp_path / "a.dta", data, {"region": {1: "north", 2: "south", 3: "east"}})
    by_category = bi.match(data.astype({"region": "category"}), "y", "d", covariates="region")
    assert bi.match(without_attrs(read), "y", "d", covariates="region").se == pytest.approx(by_category.se)


def test_an_unclear_separator_is_still_refused_after_a_merge(tmp_path):
    (tmp_path / "d.csv").write_text("y;d\n1.200;0\n900;0\n2.400;1\n800;1")
    with pytest.raises(bi.InputError, match="decimal mark or a thousands"):
        bi.itt(without_attrs(bi.read_data(tmp_path / "d.csv")), "y", "d")


@pytest.mark.parametrize(
    "work",
    [
        lambda f: f.x * 2 + f.y - f.x / f.x, lambda f: 1 - f.x, lambda f: -f.x, lambda f: f.x > 1, lambda f: f.x == f.y,
        lambda f: np.log(f.x), lambda f: f[f.x == 2].y, lambda f: f.x.isin([1, 3]), lambda f: f.x.fillna(0),
        lambda f: f.describe(), lambda f: f.groupby("g").x.mean(),
        lambda f: f.groupby("g").x.agg(["size", "count", "std"]),
        lambda f: f.groupby("x").y.sum(), lambda f: f.groupby("g").x.transform("max"), lambda f: f.x.value_counts(),
        lambda f: f.x.replace({1: 0}), lambda f: f.x.map({1: 5, 2: 6}), lambda f: f.sort_values("x").y,
        lambda f: f.x.dropna().astype(int), lambda f: f.x.where(f.y > 2), lambda f: f.corr(), lambda f: f.mean(axis=1),
        lambda f: f.x.cumsum(), lambda f: f.x.diff(), lambda f: f.x.clip(upper=2), lambda f: f.x.rank(),
        lambda f: f.query("x >= 2").y, lambda f: pd.crosstab(f.g, f.x), lambda f: f.x.quantile([0.25]),
        lambda f: f.x.round(), lambda f: f.merge(f, on="x").y_y,
        lambda f: f.merge(pd.DataFrame({"x": [1, 2], "z": [5, 6]}), on="x").z, lambda f: f.x.unique(),
        lambda f: f.x.mode(),
        lambda f: f.pivot_table(values="x", index="g"), lambda f: f.x.between(2, 3), lambda f: pd.get_dummies(f.x),
    ],
)  # fmt: skip
def test_a_labelled_column_behaves_as_its_numbers(tmp_path, work):
    plain = pd.DataFrame({"x": [1, 2, 3, np.nan, 2, 2], "y": np.arange(6.0), "g": [0.0, 0, 0, 1, 1, 1]})
    read = saved(tmp_path / "a.dta", plain, {"x": {1: "low", 2: "middle", 3: "high"}})
    np.testing.assert_allclose(np.asarray(work(read), dtype=float), np.asarray(work(plain), dtype=float))


def test_labels_last_through_a_join_on_them_and_through_stacking_waves(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2.0], "k": 1.0})
    first = saved(tmp_path / "a.dta", frame, {"x": {1: "Yes", 2: "No"}})
    second = saved(tmp_path / "b.dta", frame, {"x": {1: "yes", 2: "no", 3: "maybe"}})
    for other in (second, frame, frame.astype(int)):
        assert labels_of(first.merge(other, on="x", how="left").x)[2] == "No"
    assert labels_of(pd.concat([first, second]).x) == {1: "Yes", 2: "No", 3: "maybe"}
    reversed_codes = saved(tmp_path / "c.dta", frame, {"x": {1: "No", 2: "Yes"}})
    assert labels_of(pd.concat([first, reversed_codes]).x) == {}


def test_a_labelled_column_can_be_saved_again(tmp_path):
    read = saved(tmp_path / "a.dta", pd.DataFrame({"x": [1, 2, np.nan], "k": 1.0}), {"x": {1: "low", 2: "high"}})
    read.to_csv(tmp_path / "b.csv")
    read.to_stata(tmp_path / "b.dta")
    read.to_excel(tmp_path / "b.xlsx")
    read.to_parquet(tmp_path / "b.parquet")
    pyreadstat.write_sav(read, str(tmp_path / "b.sav"))
    for path in tmp_path.glob("b.*"):
        np.testing.assert_array_equal(bi.read_data(path).x, [1, 2, np.nan])


def test_identifiers_stay_as_they_were_written(tmp_path):
    (tmp_path / "a.csv").write_text("village,national\n01,19850123456789011\n1,19850123456789012\n001,\n")
    read = bi.read_data(tmp_path / "a.csv")
    assert read.village.tolist() == ["01", "1", "001"]
    assert read.national[:2].tolist() == ["19850123456789011", "19850123456789012"]


@pytest.mark.parametrize(("others", "rows"), [(["ZA", "BW", "ZM"], 200), (["north", "south", "east"], 150)])
def test_na_is_namibia_only_among_two_letter_codes(tmp_path, others, rows):
    data = trial().assign(place=np.resize(["NA", *others], 200))
    data.to_csv(tmp_path / "a.csv", index=False)
    assert bi.itt(data, "y", "d", strata="place").n == rows
    assert bi.itt(bi.read_data(tmp_path / "a.csv"), "y", "d", strata="place").n == rows


def test_names_that_look_like_ids():
    assert all(map(looks_like_an_id, ["id", "HHID", "pupil_id", "RespondentID", "id_hogar", "pupilid", "folio", "id2"]))
    assert not any(map(looks_like_an_id, ["paid", "valid", "covid", "idle", "resid", "kids", "y"]))


@pytest.mark.parametrize("seed", range(4))
def test_one_table_gives_the_same_effects_in_every_format(study, record, seed):
    rng = np.random.default_rng(seed)
    said = np.where(rng.random(300) < 0.05, 8, 1 + (rng.random(300) < 0.4)) * 1.0
    table = trial(300, seed=seed).round(3).assign(said=said, s=rng.choice(["01", "1", "001", "2"], 300))
    table.loc[rng.choice(300, 9), "y"] = -99.9
    labels = {"said": {1: "Yes", 2: "No", 8: "Don't know"}}
    in_words = table.assign(said=table.said.map(labels["said"]))
    folder = study().parent
    in_words.to_csv(folder / "a.csv", index=False)
    in_words.to_excel(folder / "a.xlsx", index=False)
    single = table.astype({"y": "float32", "x": "float32"})
    single.to_stata(folder / "a.dta", write_index=False, value_labels=labels)
    pyreadstat.write_sav(table, str(folder / "a.sav"), variable_value_labels=labels)
    text = 'missing = [-99.9]\n[design]\ntreatment = "d"\nstrata = "s"\n'
    text += '[[outcome]]\nname = "y"\ncovariates = "x"\n[[outcome]]\nname = "said"'
    effects = [
        record(study(top=f'data = "a.{kind}"', text=text)).effects_csv() for kind in ("csv", "xlsx", "dta", "sav")
    ]
    assert effects[1:] == effects[:1] * 3
