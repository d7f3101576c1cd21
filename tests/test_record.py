"""What the record holds, and opening those of earlier releases."""

import html
import io
import json
import pickle
from collections import Counter
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from every_design import BEANS, EDGES
from scenarios import confounded, series
from simulated import trial

import bayesie as bi
from bayesie.effect.stored import Stored
from bayesie.evaluation import migration
from bayesie.report.labels import analysis_label
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.money import money_views
from bayesie.study.study_file import read_study

SAVED = sorted((Path(__file__).parent / "files").glob("format-*"))


def numbers_in(content):
    if isinstance(content, dict):
        return numbers_in(list(content.values()))
    if isinstance(content, list):
        return [number for inner in content for number in numbers_in(inner)]
    return [content] if isinstance(content, float) else []


def test_a_record_survives_its_file(tmp_path):
    record = bi.evaluate(bi.itt(trial(), "y", "d", covariates="x"), bi.from_beans(EDGES, BEANS), threshold=0.2)
    (tmp_path / "results.json").write_text(record.to_json(), encoding="utf-8")
    assert bi.read_record(tmp_path) == record
    assert pickle.loads(pickle.dumps(record)) == record
    assert "Private Name" not in record.to_json()
    pd.testing.assert_frame_equal(
        record.to_frame().fillna(np.nan), pd.read_csv(io.StringIO(record.effects_csv())), check_dtype=False
    )


def test_checks_are_stored_as_ids_and_values():
    stored = json.loads(bi.evaluate(bi.itt(trial(), "y", "d")).to_json())
    rows = stored["analyses"][0]["checks"][0]
    assert stored["format"] == 3
    assert rows["message"] == {"id": "All {total:,} rows used.", "values": {"total": 200}}
    assert rows["values"] == {"used": 200, "dropped": 0}


@pytest.mark.parametrize("prior", [bi.Normal(0, 0.05), bi.SkewNormal(1, 0.3, 4), bi.Normal(-3, 0.5)])
def test_the_likelihoods_grid_can_update_a_new_prior(prior):
    evidence = bi.itt(trial(60, 3), "y", "d", strata="s")
    grid = bi.evaluate(evidence).analyses[0].likelihood
    effects = np.linspace(grid.effects[0], grid.effects[-1], 20_001)
    mean = np.average(effects, weights=grid.at(effects) * prior.pdf(effects))
    exact = bi.update(evidence, prior)
    assert mean == pytest.approx(exact.mean(), abs=0.02 * exact.sd())  # what straight lines between its points cost


@pytest.mark.parametrize(
    ("data", "design"),
    [
        (series, lambda data: bi.interrupted_series(data, "y", "d", time="t")),
        (
            lambda rng: confounded(rng)[:150],
            lambda data: bi.rd(data, "y", running="x1", cutoff=0, treated_side="above"),
        ),
        (confounded, lambda data: bi.match(data, "y", "d", covariates="x1")),
    ],
)
def test_the_record_holds_no_row_of_data(data, design):
    data = data(np.random.default_rng(0))
    stored = np.array(numbers_in(json.loads(bi.evaluate(design(data)).to_json())))
    assert not np.isclose(data.y.to_numpy()[:, None], stored, rtol=1e-9, atol=0).any()


@pytest.mark.parametrize("saved", SAVED, ids=lambda folder: folder.name)
def test_an_earlier_record_opens_whole(saved, tmp_path, monkeypatch):
    old = json.loads((saved / "results.json").read_text(encoding="utf-8"))
    record = bi.read_record(saved)
    new = json.loads(record.model_dump_json())
    assert not Counter(numbers_in(old)) - Counter(numbers_in(new)) - Counter({100.0: 99, 1.0: 99})  # reader_scale
    assert [analysis_label(analysis) for analysis in record.analyses] == [entry["label"] for entry in old["analyses"]]
    names = [": ".join(filter(None, [entry["analysis"], entry["part"]])) for entry in old["analyses"]]
    assert list(record.to_frame().query("kind == 'frequentist'").analysis) == names
    counted = [[view.label for view in option.counted] for option in money_views(record, whole_sample_views(record))]
    assert counted == [money["outcomes"] for money in old["money"]]

    (tmp_path / "results.json").write_bytes((saved / "results.json").read_bytes())
    bi.redraw(tmp_path, language="es")
    report = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    sections = [*old["sections"], *(section for entry in old["analyses"] for section in entry["sections"])]
    tables = [check["table"] for entry in old["analyses"] if not entry["part"] for check in entry["checks"]]
    for exhibit in (*(exhibit for section in sections for exhibit in section["exhibits"]), *filter(None, tables)):
        assert exhibit.get("text", exhibit.get("title")) in report
    for money in old["money"]:
        assert money["assumptions"] in report
    assert "El informe completo presenta" in (tmp_path / "brief-es.html").read_text(encoding="utf-8")
    bi.write_report(record, tmp_path / "again")
    assert bi.read_record(tmp_path / "again") == record


@pytest.mark.parametrize("saved", SAVED, ids=lambda folder: folder.name)
def test_an_earlier_study_file_opens(saved):
    assert "design" in dict(read_study(saved / "study.toml").sections())


def test_locked_priors_of_format_1_open_whole():
    priors = bi.read_priors(SAVED[0] / "priors.locked.json")
    assert priors.locked
    assert priors["exports_any", "academics"].mean() == pytest.approx(10.5, abs=0.01)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("All {total:,} rows", "All {total.__class__} rows"),
        ("All {total:,} rows", "All {total:999999999} rows"),
        ('"kind": "PredictiveFit"', '"kind": "Other"'),
        ('"format": 3', '"format": 2'),
        ('"benefits": [\n    {\n     "target": {\n      "outcome": "y"', '"benefits": [{"target": {"outcome": "z"'),
    ],
)
def test_a_damaged_record_is_refused(old, new, tmp_path):
    text = bi.evaluate(bi.itt(trial(), "y", "d"), programme=bi.Programme(cost=1, value_per_unit=9)).to_json()
    assert old in text
    (tmp_path / "results.json").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(bi.InputError, match="not a whole record"):
        bi.read_record(tmp_path)


def test_an_arms_label_with_brackets_is_migrated_whole():
    target = {"design": "itt", "estimand": "ITT", "arm": "1"}
    assert migration._labels("Income (USD) (Cash (large))", target) == ("Income (USD)", "Cash (large)")


def test_every_stored_field_that_may_be_blank_has_a_default():
    """A record's blanks are not written, so such a field could not be read back."""
    kinds = [Stored]
    for kind in kinds:
        kinds += kind.__subclasses__()
    fields = [
        (kind, name, field)
        for kind in kinds
        if "prior_file" not in kind.__module__
        for name, field in kind.model_fields.items()
    ]
    assert len(fields) > 300
    assert [
        (kind, name) for kind, name, field in fields if field.is_required() and type(None) in get_args(field.annotation)
    ] == []


def test_what_0_3_0_stored_opens_whole(tmp_path):
    saved = SAVED[0].parent / "release-0.3.0"
    bi.write_report(bi.read_record(saved), tmp_path)
    pd.testing.assert_frame_equal(*(pd.read_csv(folder / "effects.csv") for folder in (tmp_path, saved)))
    effects = pd.read_csv(saved / "effects.csv").query("kind == 'prior'").set_index(["outcome", "prior"])
    priors = bi.read_priors(saved / "priors.locked.json")
    assert priors.locked
    assert priors["variety", "firms"].mean() == pytest.approx(effects.estimate["variety", "firms"], rel=1e-4)
    assert "design" in dict(read_study(saved / "study.toml").sections())
