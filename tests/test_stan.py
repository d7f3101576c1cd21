"""These tests compile and sample. They never skip: CmdStan is installed on first use."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from row_by_row import PROGRAM, row_data
from simulated import trial

import bayesie as bi
from bayesie.inference.stan import sampler, toolchain

PRIORS = {
    "flat": lambda u: bi.Flat(),
    "skewed": lambda u: bi.SkewNormal(0.3 * u, 0.4 * u, 8),
    "skewed away": lambda u: bi.SkewNormal(1.5 * u, 0.4 * u, 15),
    "two humps": lambda u: bi.Mixture([0.3, 0.7], [bi.Normal(0.05 * u, 0.005 * u), bi.Normal(0.6 * u, 0.01 * u)]),
    "very narrow": lambda u: bi.Normal(0.1 * u, 1e-5 * u),
    "conflicting": lambda u: bi.Normal(-5 * u, 0.1 * u),
}


def agree(sampled, exact):
    assert sampled.diagnostics.converged
    assert sampled.mean() == pytest.approx(exact.mean(), abs=4 * sampled.mcse)
    # 4,000 nearly independent draws give a share to within 0.008.
    assert sampled.cdf(exact.quantile(np.array([0.1, 0.5, 0.9]))) == pytest.approx([0.1, 0.5, 0.9], abs=0.035)


@pytest.mark.parametrize("unit", [1, 5e6])
@pytest.mark.parametrize("name", PRIORS)
def test_engines_agree(name, unit):
    evidence = bi.itt(trial().assign(y=lambda f: f.y * unit), "y", "d", strata="s", covariates="x")
    agree(bi.update(evidence, PRIORS[name](unit), engine="stan"), bi.update(evidence, PRIORS[name](unit)))


@pytest.mark.parametrize(
    "evidence",
    [
        lambda: bi.from_estimate(0.1, 0.2),
        lambda: bi.from_estimate(0.1, 0.2, df=4),
        lambda: bi.itt(trial(), "y", "d"),
        lambda: bi.itt(trial(200, 2), "y", "d", strata="s", covariates="x"),
        lambda: bi.itt(
            trial().assign(w=np.arange(1, 201), c=np.arange(200) // 5), "y", "d", strata="s", weights="w", cluster="c"
        ),
    ],
)
def test_engines_agree_on_other_evidence(evidence):
    agree(bi.update(evidence(), PRIORS["skewed"](1), engine="stan"), bi.update(evidence(), PRIORS["skewed"](1)))


def test_both_engines_agree_with_the_row_by_row_program():
    data = trial(120, 24, seed=5).assign(y=lambda f: f.y + f.d * f.x**2)
    evidence = bi.itt(data, "y", "d", strata="s", covariates="x", se="HC2", weighting="regression")
    prior = bi.SkewNormal(0.2, 0.4, 3)
    rows = sampler.sample(PROGRAM, row_data(data, evidence, prior), watch=["effect", "ratio"], seed=1)
    collapsed, exact = bi.update(evidence, prior, engine="stan"), bi.update(evidence, prior)
    effect = rows.draws["effect"]
    assert effect.mean() == pytest.approx(exact.mean(), abs=4 * rows.diagnostics.mcse)
    assert effect.std() == pytest.approx(exact.sd(), rel=0.06)
    agree(collapsed, exact)
    ours, b = collapsed.samples, rows.draws["b"]
    assert float(ours.stratum_sd.mean()) == pytest.approx((rows.draws["ratio"] * rows.draws["sigma"]).mean(), rel=0.06)
    means = data.groupby("s")[["d", "x"]].mean()
    slope = evidence.estimate + (effect - evidence.estimate) / evidence.likelihood.stretch
    level = (rows.draws["ratio"] * rows.draws["sigma"])[..., None] * rows.draws["z"]
    level += (b[..., 1] - slope)[..., None] * means.d.values + (b[..., 2] - b[..., 0])[..., None] * means.x.values
    level -= level.mean(axis=2, keepdims=True)
    assert ours.stratum_effect.mean(("chain", "draw")).values == pytest.approx(level.mean(axis=(0, 1)), abs=0.07)
    assert ours.stratum_effect.std(("chain", "draw")).values == pytest.approx(level.std(axis=(0, 1)), rel=0.1)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("engine", ["exact", "stan"])
def test_draws_open_in_arviz_and_repeat_with_the_seed(engine):
    first, second = (
        bi.update(bi.itt(trial(), "y", "d", strata="s"), bi.Normal(0, 1), engine=engine, seed=7) for _ in range(2)
    )
    import arviz

    assert float(arviz.summary(first.to_arviz(), kind="diagnostics").loc["effect", "ess_bulk"]) > 1000
    assert first.mean() == second.mean()


def test_an_unconverged_fit_is_retried_and_then_refused(monkeypatch):
    evidence, hopeless = bi.itt(trial(), "y", "d", strata="s"), {"iter_warmup": 20, "iter_sampling": 20}
    monkeypatch.setattr(sampler, "ATTEMPTS", (hopeless, sampler.ATTEMPTS[1]))
    assert bi.update(evidence, bi.Flat(), engine="stan").diagnostics.attempts == 2
    monkeypatch.setattr(sampler, "ATTEMPTS", (hopeless, hopeless))
    with pytest.raises(bi.ConvergenceError, match="did not converge in 2 attempts"):
        bi.update(evidence, bi.Flat(), engine="stan", seed=2)


@pytest.mark.slow
def test_two_fits_at_once_on_an_empty_cache_compile_once(tmp_path):
    tools = toolchain.ensure()
    environment = {**os.environ, **tools.variables, "CMDSTAN": str(tools.cmdstan), "BAYESIE_CACHE": str(tmp_path)}
    code = "import bayesie as bi; print(bi.literature_prior([1, 2, 4], [1, 1, 1], engine='stan').mean())"
    both = [
        subprocess.Popen([sys.executable, "-c", code], env=environment, text=True, stdout=-1, stderr=-1)
        for _ in range(2)
    ]
    (out1, err1), (out2, err2) = (process.communicate() for process in both)
    assert float(out1) == float(out2) == pytest.approx(7 / 3), err1 + err2
    assert (err1 + err2).count("Compiling") == 1


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_stan_process(number):
    toolchain.compiled("itt", toolchain.ensure())
    code = (
        "import bayesie as bi; from bayesie.inference.stan import sampler;"
        "sampler.ATTEMPTS = ({'iter_warmup': 10**9},);"
        "bi.update(bi.from_estimate(0, 1), bi.Flat(), engine='stan')"
    )
    process = psutil.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL)
    while (
        len(chains := [c for c in process.children() if c.status() != "zombie" and "method=sample" in c.cmdline()]) < 4
    ):
        assert process.poll() is None
        time.sleep(0.2)
    process.send_signal(number)
    process.wait(60)
    assert not psutil.wait_procs(chains, timeout=10)[1]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_termination_while_compiling_leaves_no_compiler_and_no_program(tmp_path):
    tools = toolchain.ensure()
    environment = {**os.environ, **tools.variables, "CMDSTAN": str(tools.cmdstan), "BAYESIE_CACHE": str(tmp_path)}
    code = "from bayesie.inference.stan import toolchain; toolchain.compiled('literature', toolchain.ensure())"
    process = psutil.Popen([sys.executable, "-c", code], env=environment, stderr=subprocess.DEVNULL)
    while not list(tmp_path.glob("programs/*/building/*.hpp")):
        assert process.poll() is None
        time.sleep(0.2)
    time.sleep(2)
    builders = process.children(recursive=True)
    process.terminate()
    process.wait(60)
    assert (
        builders and not psutil.wait_procs(builders, timeout=5)[1] and not list(tmp_path.glob("programs/*/literature"))
    )


def test_a_cache_with_spaces_is_replaced_by_a_plain_path(monkeypatch, tmp_path):
    monkeypatch.setenv("BAYESIE_CACHE", str(tmp_path / "José Luis"))
    folder = toolchain.cache_folder()
    assert str(folder).isascii() and " " not in str(folder) and folder == toolchain.cache_folder()
    folder.rmdir()
