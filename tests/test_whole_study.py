"""Study files for a whole trial: drafting one, rounds in other sections, and the full example."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from whole_trials import followed_up, uneven_clusters

import bayesie as bi
from bayesie.study.study_file import read_study

WIDE = """data = "data.csv"
[design]
treatment = "d"
[[outcome]]
name = "income"
rounds = { 1 = "y1", 2 = "y2" }
"""


def firms():
    data, _ = followed_up(np.random.default_rng(0))
    return data.assign(firm=data.index + 1, took=data.d * (data.y0 > -1))


@pytest.mark.parametrize("waves", ['{ "income[1]" = 1, "income[round=2]" = 3 }', "{ y1 = 1, y2 = 3 }"])
def test_persistence_takes_its_waves_from_rounds(study, record, waves):
    extra = f'better = "lower"\n[[outcome]]\nname = "total"\n[[persistence]]\noutcome = "total"\nwaves = {waves}'
    total = record(study(extra, text=WIDE, data=firms())).analyses[-1]
    pooled = bi.itt(firms(), "income", "d", rounds={1: "y1", 2: "y2"})
    assert total.frequentist.estimate == pytest.approx(3 * pooled.estimate)
    assert total.frequentist.sd == pytest.approx(3 * pooled.se)
    assert total.outcome.better == "lower"


def test_long_data_with_take_up_and_quantiles(study, record):
    rows = firms().melt(["firm", "d", "took"], ["y0", "y1", "y2"], "wave", "y")
    text = """data = "data.csv"
[design]
treatment = "d"
take_up = "took"
id = "firm"
round = "wave"
baseline_round = "Y0"
[[outcome]]
name = "y"
[[quantiles]]
outcome = "y"
round = "y2"
quantiles = [0.5]
"""
    table = record(study(text=text, data=rows)).to_frame().query("kind == 'frequentist'")
    estimates = table.set_index(["analysis", "round"]).estimate
    expected = bi.compliers(firms(), "y2", "d", take_up="took", baseline_outcome="y0")
    assert estimates["compliers", "y2"] == pytest.approx(expected.estimate)
    assert estimates.iloc[-1] == pytest.approx(bi.quantile_effects(firms(), "y2", "d", quantiles=[0.5])[0.5].estimate)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ('[[outcome]]\nname = "took"\ncovariates = ["y1"]', "'took': `covariates` uses 'y1', which is measured after"),
        ('where = "took == 1"\n[[outcome]]\nname = "took"', "'income': `where` uses 'took', which is measured after"),
        ('where = "size > 1"', "data.csv has no column 'size'"),
        ('where = "big(s)"', "study.toml, outcome 1, where: .*no function 'big'"),
        ('[variables]\nx = "y0.real"', "study.toml, variables: The variable x"),
        ('[[family]]\nname = "f"\noutcomes = ["income", "incom"]', "lists 'incom'"),
        ('[[family]]\nname = "income"\noutcomes = ["a", "b"]', "names both"),
        ('[[aipw]]\noutcome = "income"\ntreatment = "d"\ncovariates = ["y0"]', "takes one column"),
        ('[[heterogeneity]]\noutcome = "income"\ncovariates = ["y0"]', "Say which `round`"),
    ],
)
def test_refusals(study, record, extra, message):
    with pytest.raises(bi.InputError, match=message):
        record(study(extra, text=WIDE, data=firms()))


def test_init_drafts_a_study_that_runs_once_lines_are_chosen(cli, record, tmp_path):
    data, _ = followed_up(np.random.default_rng(0), uneven_clusters)
    data = data.set_axis(["grp", "blk", "villageid", "profit_0", "profit_1", "profit_2"], axis=1).assign(
        phone="555 0100"
    )
    labels = {"grp": "Assigned to treatment", "blk": "Randomisation block\nse = 1"}
    pyreadstat.write_dta(data, str(tmp_path / "my trial.dta"), column_labels=labels)
    cli("init", "my trial.dta")
    draft = (tmp_path / "study.toml").read_text(encoding="utf-8")
    assert tomllib.loads(draft) == {"title": "my trial", "data": "my trial.dta", "design": {}, "outcome": [{}]}
    assert "Assigned to treatment" in draft
    assert "555" not in draft
    rounds = 'rounds = { 1 = "profit_1", 2 = "profit_2" }'
    for line in ('treatment = "grp"', 'strata = "blk"', 'cluster = "villageid"', 'name = "profit"', rounds):
        draft = draft.replace(f"# {line}", line)
    (tmp_path / "study.toml").write_text(draft, encoding="utf-8")
    expected = bi.itt(data, "profit_1", "grp", strata="blk", cluster="villageid")
    assert record(tmp_path / "study.toml").analyses[0].frequentist.sd == pytest.approx(expected.se)
    assert "already exists" in cli("init", "my trial.dta", code=1)


def test_init_offers_the_rounds_of_long_data(cli, tmp_path):
    rows = firms().melt(["firm", "d"], ["y1", "y2"], "wave", "y").rename(columns={"firm": "firm_id"})
    rows.to_csv(tmp_path / "long.csv", index=False)
    cli("init", "long.csv", "--out", "drafts")
    draft = (tmp_path / "drafts" / "study.toml").read_text(encoding="utf-8")
    assert 'data = "../long.csv"' in draft
    assert '# id = "firm_id"' in draft
    assert '# round = "wave"' in draft


@pytest.mark.parametrize("name", ["hyderabad", "mindspark", "kenya"])
def test_the_worked_examples_are_in_the_manual(name):
    root = Path(__file__).parents[1]
    path = root / "examples" / f"{name}.toml"
    assert read_study(path).designs()
    assert path.read_text(encoding="utf-8") in (root / "docs" / "worked-examples.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_rounds_demo(cli, tmp_path):
    cli("demo", "--example", "rounds")
    effects = pd.read_csv(tmp_path / "bayesie-demo" / "effects.csv").query(
        "kind == 'frequentist' and analysis == 'itt'"
    )
    assert effects.groupby("round").outcome.nunique().to_dict() == {"2019": 8, "2020": 8, "pooled": 8}
    assert effects.p_randomisation.notna().all()
    assert effects.q_value.notna().sum() == 21
    report = (tmp_path / "bayesie-demo" / "report.html").read_text(encoding="utf-8")
    assert "Table 1" in report
    assert "Simulated firms" in report
