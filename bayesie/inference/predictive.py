"""Predictive checks: would the model have produced data like these?"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesie.data.arms import TREATED
from bayesie.designs.shared.arms import ArmFit
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.exhibits import Check, Table
from bayesie.effect.priors import Flat
from bayesie.effect.wording import number, span
from bayesie.errors import InputError
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan.model_fit import run_model
from bayesie.inference.stan.outcome_models import OutcomeModel
from bayesie.inference.stan.sampler import Run

REPLICATES = 200
MAX_ROWS = 5000
STATISTICS: dict[str, Callable[[Floats, Bools], float]] = {
    "Share of zeros": lambda y, treated: float(np.mean(y == 0)),
    "Upper tail (99th percentile)": lambda y, treated: float(np.quantile(y, 0.99)),
    "SD among controls": lambda y, treated: float(y[~treated].std()),
    "SD among the treated": lambda y, treated: float(y[treated].std()),
    "Treated less control": lambda y, treated: float(y[treated].mean() - y[~treated].mean()),
}


class _Replicates(NamedTuple):
    y: Floats
    treated: Bools
    before: list[Floats]
    after: list[Floats]


def predictive_check(posterior: Posterior, seed: int = 1) -> Check:
    """Compare the trial with 200 simulated from the prior and 200 from the posterior.

    A feature misfits if the posterior's simulations miss it (outside their central 99%) by enough to matter: three
    points for the share of zeros, and otherwise a tenth of the outcome's SD. Gaussian prior simulations draw the
    effect from its prior and hold the rest at its estimates, whose own priors are flat.
    """
    if posterior.evidence.trial is None:
        raise InputError("Predictive checks need the rows of a trial. Use evidence from bi.itt.")
    rng = np.random.default_rng(seed)
    found = _from_stan(posterior, rng, seed) if "model" in posterior.details else _gaussian(posterior, rng)
    rows, misfits = [], []
    for name, statistic in STATISTICS.items():
        seen = statistic(found.y, found.treated)
        before, after = (
            np.array([statistic(y, found.treated) for y in group]) for group in (found.before, found.after)
        )
        low, high = np.quantile(after, [0.005, 0.995])
        matters = 0.03 if name == "Share of zeros" else 0.1 * float(found.y.std())
        fits = low <= seen <= high or abs(seen - np.median(after)) < matters
        misfits += [] if fits else [name.lower().replace("sd", "SD")]
        ranges = [
            span(np.quantile(values, [0.025, 0.975]), 3 * matters) if len(values) else "–" for values in (before, after)
        ]
        rows.append(
            [
                name,
                number(seen, 3 * matters),
                *ranges,
                "fits" if low <= seen <= high else "close" if fits else "misfits",
            ]
        )
    message, gaussian = (
        "The model reproduces the share of zeros, the upper tail and each arm's spread.",
        "model" not in posterior.details,
    )
    if misfits:
        advice = (
            "The average effect does not depend on these, so long as errors are robust."
            if gaussian
            else "Compare the Gaussian model's result."
        )
        message = f"The {posterior.model.replace('_', '-')} model does not reproduce: {'; '.join(misfits)}. {advice}"
    whose = f" The prior is that of '{posterior.prior.group}'." if posterior.prior.group else ""
    columns = ["", "Observed", "From the prior", "From the posterior", ""]
    return Check(
        name="model fit",
        status="ok" if not misfits else "note" if gaussian else "warning",
        message=message,
        values={"misfits": len(misfits)},
        table=Table(
            title="Predictive checks",
            columns=columns,
            rows=rows,
            caption="The central 95% of simulated trials. “Close” is outside their 99%, but by too little to "
            f"matter.{whose}",
        ),
    )


def _gaussian(posterior: Posterior, rng: np.random.Generator) -> _Replicates:
    trial: ArmFit = posterior.evidence.trial
    sample, fit = trial.sample, trial.fit
    by_arm = [np.flatnonzero(sample.arm == arm) for arm in range(TREATED + 1)]
    rows = np.concatenate([rng.permutation(found)[: MAX_ROWS // 2] for found in by_arm])
    treated, effects = sample.treated[rows], posterior.quantile(rng.random(REPLICATES))
    variances = (fit.raw_residuals**2).sum() / fit.df
    offsets = np.full((REPLICATES, 1), -trial.estimate)  # each row's effect, less the overall and its own estimate
    if subgroups := posterior.details.get("subgroups"):
        fit, group, draws = (
            subgroups.fit,
            subgroups.group[rows],
            posterior.samples.isel(chain=0, draw=slice(REPLICATES)),
        )
        effects, variances = draws.effect.values, (subgroups.squares / subgroups.df)[treated * 1, group]
        offsets = (draws.subgroup_effect.values - effects[:, None] - subgroups.estimates)[:, group]
    # The fitted values already hold each row's leverage's worth of noise.
    fitted, sds = (sample.y - fit.raw_residuals)[rows], np.sqrt(variances * np.maximum(1 - fit.leverage[rows], 0))

    def simulate(overall: Floats) -> list[Floats]:
        shifts = (overall[:, None] + offsets) * (treated - treated.mean())
        return list(fitted + shifts + sds * rng.normal(size=shifts.shape))

    before = [] if isinstance(posterior.prior, Flat) else simulate(posterior.prior.draw(REPLICATES, rng))
    return _Replicates(sample.y[rows], treated, before, simulate(effects))


def _from_stan(posterior: Posterior, rng: np.random.Generator, seed: int) -> _Replicates:
    model: OutcomeModel = posterior.details["model"]

    def simulate(run: Run) -> list[Floats]:
        return [model.generate(draw, rng) for draw in run.thinned(REPLICATES)]

    flat = isinstance(posterior.prior, Flat)
    before = [] if flat else simulate(run_model(model, posterior.evidence, posterior.prior, seed, prior_only=True))
    return _Replicates(model.y, model.treated, before, simulate(posterior.details["run"]))
