import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import STUDY
from simulated import trial

import bayesie as bi
from bayesie.commands import examples
from bayesie.report import output
from bayesie.report.views.analysis import AnalysisView
from bayesie.study.inputs import Inputs

ROOT = Path(__file__).parent.parent


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_shows_the_three_cases(cli, tmp_path):
    said = cli("demo")
    for case in (
        "The data overrode the prior.",
        "Prior and data agree, and the interval narrowed by",
        "The data taught little.",
    ):
        assert case in said and case in (tmp_path / "bayesie-demo/report.html").read_text()
    curves = {
        prior.description.split()[0]
        for prior in Inputs(tmp_path / "bayesie-demo/exports-inputs/study.toml").elicited.everything
    }
    assert curves == {"normal", "skew-normal", "mixture"}
    effects = pd.read_csv(tmp_path / "bayesie-demo/effects.csv")
    assert ",".join(effects.columns).startswith(
        "analysis,outcome,kind,prior,estimate,sd,lower,upper,prob_cost_effective"
    )
    committed = pd.read_csv(ROOT / "reports/exports/effects.csv")
    pd.testing.assert_frame_equal(effects, committed, rtol=1e-3, atol=1e-4)
    assert effects.note.str.contains("Simulated").all()


def test_star_runs_in_both_engines(tmp_path, record):
    path = examples.write_example("star", tmp_path)
    for exact, stan in zip(record(path).analyses, record(path, "stan").analyses, strict=True):
        for ours, sampled in zip(exact.updates, stan.updates, strict=True):
            assert sampled.after.estimate == pytest.approx(ours.after.estimate, abs=4 * sampled.diagnostics.mcse)


def test_a_run_matches_python_repeats_itself_and_redraws_without_inputs(study, tmp_path):
    path, out = study(), tmp_path / "mis resultados"
    bi.run(path, out=out)
    first = everything(out)
    prior = bi.fit_priors(bi.read_beans(path.parent / "beans.csv"))["y", "a"]
    posterior = bi.update(bi.itt(trial(), "y", "d", strata="s", covariates="x"), prior)
    effects = pd.read_csv(out / "effects.csv").set_index(["kind", "prior"])
    assert effects.loc[("posterior", "a"), ["estimate", "prob_cost_effective"]].tolist() == pytest.approx(
        [posterior.mean(), posterior.prob_above(0.2)]
    )
    assert effects.prob_cost_effective["prior", "a"] == pytest.approx(prior.prob_above(0.2))
    assert not any(b"Private Name" in content for content in first.values())
    assert {file.suffix for file in (out / "figures").glob("y-*")} == {".svg"}
    assert {file.suffix for file in (out / "figures").glob("main.*")} == {".svg", ".png", ".pdf"}
    bi.run(path, out=out)
    assert (out / "effects.csv").read_bytes() == first[out / "effects.csv"]
    (path.parent / "data.csv").unlink()
    (out / "report.html").unlink()
    bi.redraw(out, language="es")
    assert (out / "report.html").read_bytes() == first[out / "report.html"] and "La mejor estimación" in (
        out / "brief-es.html"
    ).read_text()


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_run_leaves_the_previous_output_whole(study, tmp_path, monkeypatch, fault):
    plain = STUDY.replace('beans = "beans.csv"', "")
    bi.run(study(text=plain), out=tmp_path / "out")
    (tmp_path / "out/figures/mine.png").write_text("the user's own")
    before = everything(tmp_path / "out")

    def fail(*arguments):
        raise fault

    with monkeypatch.context() as patch, pytest.raises((bi.InputError, KeyboardInterrupt)):
        patch.setattr(output, "latex", fail)
        bi.run(study(text=plain, data=trial(seed=9)), out=tmp_path / "out")
    assert everything(tmp_path / "out") == before
    bi.run(study('label = "z"', text=plain), out=tmp_path / "out")
    assert {file.name[:2] for file in (tmp_path / "out/figures").iterdir()} == {"mi", "ma", "z-"}


def test_lower_is_better_flips_the_side(study, record):
    higher, lower = (record(study(f'better = "{side}"')).analyses[0] for side in ("higher", "LOWER"))
    assert higher.updates[1].after.prob_cost_effective + lower.updates[1].after.prob_cost_effective == pytest.approx(1)
    assert [check.name for check in lower.checks if not check.passed] == ["threshold"]
    assert AnalysisView(lower).headline.startswith("No verdict")


def test_without_a_threshold_money_gives_the_break_even_effect(study, record):
    found = record(study("value_per_unit = 50\n[decision]\ncost = 10", text=STUDY.replace("threshold = 0.2", "")))
    assert (found.analyses[0].threshold, found.analyses[0].threshold_source) == (0.2, "break_even")
    assert found.money[0].payoffs[1].prob_cost_effective == pytest.approx(
        found.analyses[0].updates[1].after.prob_cost_effective
    )


@pytest.mark.parametrize("typed", ["0.3", "-0.3"])
def test_respondents_thresholds_are_falls_where_lower_is_better(study, record, typed):
    path = study('better = "lower"', text=STUDY.replace("threshold = 0.2", ""))
    header, *rows = (path.parent / "beans.csv").read_text().splitlines()
    (path.parent / "beans.csv").write_text("\n".join([f"{header},threshold", *(f"{row},{typed}" for row in rows)]))
    found = record(path).analyses[0]
    assert (found.threshold, found.threshold_source) == (-0.3, "respondents")


def test_rows_are_filtered_and_arms_ranked(study, record):
    data = trial(300).assign(d=np.arange(300) // 20 % 3)
    text = STUDY.replace('strata = "s"', "treated = [1, 2]\ncontrol = 0")
    found = record(study(top="drop = { s = [0, 1] }", text=text, data=data))
    assert [(one.target.arm, one.n) for one in found.analyses] == [("1", 270), ("2", 270), (None, 270)]
    assert "30 rows left out" in found.notes[0]
    assert [arm.label for arm in found.supplements[0].result.arms] == ["1", "2"]


def test_locked_priors_are_used_exactly_and_the_report_says_so(study, cli, tmp_path, record):
    path = study()
    assert "registry" in cli("priors", "lock", path, "--out", path.parent)
    from_beans = record(path)
    study(text=STUDY.replace('beans = "beans.csv"', 'priors = "priors.locked.json"'))
    renamed = from_beans.effects_csv().replace(",a,", ",Group 1,").replace(",b,", ",Group 2,")  # both are small
    assert bi.run(path, out=tmp_path / "out").effects_csv() == renamed
    fingerprint = json.loads((path.parent / "priors.locked.json").read_text())["fingerprint"]
    for page in (tmp_path / "out/report.html", path.parent / "priors.locked-appendix.html"):
        assert fingerprint in page.read_text() and "Private Name" not in page.read_text()


def test_fit_plan_init_and_doctor(study, cli, tmp_path):
    path = study("[plan]\ncontrol_sd = 1\nsizes = [100, 400]")
    (path.parent / "data.csv").unlink()
    assert "skew-normal" in cli("priors", "fit", path.parent / "beans.csv") and (tmp_path / "priors-y.png").is_file()
    assert "Assurance" in cli("plan", path) and (tmp_path / "plan/plan.html").is_file()
    cli("init")
    assert "left alone" in cli("init", code=1) and "There is no file" in cli("run", code=1)
    assert "CmdStan" in cli("doctor")


def test_text_stays_text(study, tmp_path):
    nasty = ["<script>alert(1)</script>", "=1+1", "50% & $_x$ $\\bad{", "../x"]
    path = study(
        f"label = '{nasty[3]} {nasty[2]}'",
        text=STUDY.replace('"Simulated trial"', f"'{nasty[1]}'"),
        top=f"note = '{nasty[0]}'",
    )
    beans = (path.parent / "beans.csv").read_text()
    (path.parent / "beans.csv").write_text(beans.replace(",a,", f",{nasty[0]},").replace(",b,", f",{nasty[1]},"))
    bi.run(path, out=tmp_path / "deep/out")
    out = tmp_path / "deep/out"
    assert all("<script>alert" not in (out / page).read_text() for page in ("report.html", "brief.html"))
    assert "'=1+1" in set(pd.read_csv(out / "effects.csv").prior)
    cells = [cell for row in openpyxl.load_workbook(out / "table.xlsx").active for cell in row]
    assert "=1+1" in [cell.value for cell in cells] and all(cell.data_type != "f" for cell in cells)
    assert r"50\% \& \$\_x\$ \$\textbackslash{}bad\{" in (out / "table.tex").read_text()
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("threshold", "treshold"), "outcome 1: the key 'treshold' is not known here. Did you mean 'threshold'"),
        (("0.2", '0.2\nlanguage = "es"'), "at the top of the file"),
        (('["x"]', '["xx"]'), "data.csv has no column 'xx'. Did you mean 'x'"),
        (('name = "y"', 'name = "x"'), "priors for 'y', but the study has no such outcome"),
        (("0.2", '"5%"'), "ambiguous"),
        (("0.2", "0,2"), "line 11"),
        (("0.2", '0.2\n[[quantiles]]\noutcome = "yy"'), "no \\[\\[outcome]] called 'yy'. Did you mean 'y'"),
        (("0.2", '0.2\nunits = "log"\ntransform = "asinh"'), "already logged"),
        (("0.2", "-0.2\nvalue_per_unit = 1\n[decision]\ncost = 1"), "Say which is good"),
        (("0.2", "0.2\n[plan]\ntrial_fixed_cost = 1"), "gives the trial a cost"),
        (("0.2", "0.2\nvalue_per_unit = 1\n[decision]\ncost = { a = 1 }"), "does not list several"),
        (("0.2", "0.2\nvalue_per_unit = 1\n[decision]\ncost = { mean = 1, sdd = 1 }"), "cost: the key 'sdd'"),
        (('"d"', "“d”"), "straight quotation marks"),
        (('treatment = "d"', ""), "design, treatment: this is required"),
        (("0.2", "0.2\nvalue_per_unit = 1\n[decision]\ncost = 1\ndiscount = 5"), "write 0.05"),
        (
            ("0.2", '0.2\n[[literature]]\nestimate = 1\nse = 1\nunits = "sd"\n[[literature]]\nestimate = 1\nse = 1'),
            "mix units",
        ),
    ],
)
def test_refusals(study, record, change, message):
    with pytest.raises(bi.InputError, match=message):
        record(study(text=STUDY.replace(*change)))


def test_a_threshold_in_points_on_a_binary_outcome_must_say_so(study, record):
    with pytest.raises(bi.InputError, match='write "5 pp"'):
        record(
            study(
                text=STUDY.replace("0.2", "5").replace('beans = "beans.csv"', ""),
                data=trial().assign(y=lambda f: f.y > 0),
            )
        )


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, bayesie.cli; bayesie.cli.app(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "bayesie.cli" in loaded and not loaded & {"arviz", "matplotlib", "sklearn", "cmdstanpy", "pandas", "scipy"}
