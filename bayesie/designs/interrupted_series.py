"""An interrupted time series: the change in level, and in slope, when a programme begins."""

import math
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.options import Compared, takes
from bayesie.data.sample import Sample, select
from bayesie.data.times import read_times
from bayesie.designs.shared.confounding import assumption
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Check, Mark, series
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, one_of
from bayesie.regression.least_squares import Fit, least_squares

MAX_PERIODS = 3000
MIN_EACH_SIDE = 4
ASSUMPTION = "that the earlier trend would have continued, and nothing else changed then"


@on_every_scale(levels=False)
@takes(Compared)
def interrupted_series(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    time: str,
    season: int | None = None,
    lags: int | None = None,
    se: str = "corrected",
    covariates: Names = None,
    **options: Unpack[Compared],
) -> Evidence:
    """The jump in level at the first treated period. `details["slope_change"]` is the evidence on the slope.
    `details["average"]` is the average effect over the treated periods, which is what `decide` counts.

    `season` is the number of periods in a cycle; monthly and quarterly dates get 12 and 4 unless it is 1.
    Errors are Newey-West's over `lags`. Those are too small in short series, so by default they are corrected for
    their bias, with Satterthwaite degrees of freedom, under AR(1) noise. `se="newey_west"` gives the usual ones.
    """
    corrected = one_of("se", se, ("corrected", "newey_west")) == "corrected"
    sample = select(
        data, outcome=outcome, treatment=treatment, required=[time], covariates=covariates, two_arms=True, **options
    )
    times = read_times(data, time)
    at, on = times.values[sample.rows.kept], sample.treated
    t, step = _periods(sample, at, time)
    season = season or (round(1 / step) if times.per_year and step < 1 else 1)
    lags = int(4 * (sample.n / 100) ** (2 / 9)) if lags is None else lags
    if not (1 <= season <= sample.n / 2 and 0 <= lags < sample.n):
        raise InputError(
            f"With {sample.n} periods, season must be from 1 to {sample.n // 2} and lags below {sample.n}. They "
            f"are {season} and {lags}: seasons need two full cycles, and season = 1 leaves them out."
        )
    since = on * (t - t[on].min())
    x = np.column_stack([sample.x, t, since, on]).astype(float)
    fit = least_squares(sample.y, x, np.unique(t % season, return_inverse=True)[1], sample.weights)
    level, slope = x.shape[1] - 1, x.shape[1] - 2
    if fit.df < 4 or not {level, slope} <= set(fit.kept):
        raise InputError(
            "The series is too short to tell the programme from the trend, seasons and covariates. Use fewer."
        )
    distance = np.abs(t[:, None] - t)
    kernel, rho = np.maximum(1 - distance / (lags + 1), 0), _autocorrelation(sample, fit, t)
    method = (
        f"Interrupted series with a trend{f' and {season} seasons' * (season > 1)}, "
        f"{'bias-corrected ' * corrected}Newey-West errors ({lags} lags)"
    )

    def evidence(of_jump: float, of_slope: float) -> Evidence:
        a = fit.basis @ (of_jump * fit.direction(level) + of_slope * fit.direction(slope))
        plain = (a * fit.residuals) @ kernel @ (a * fit.residuals)
        factor, df = _correction(fit, a, kernel, rho**distance) if corrected else (fit.n / fit.df, fit.df)
        return Evidence(
            estimate=float(of_jump * fit.coefficients[level] + of_slope * fit.coefficients[slope]),
            se=math.sqrt(plain * factor),
            df=df,
            n=sample.n,
            estimand=Estimand.ATT,
            outcome=sample.outcome,
            method=method,
            details={"se_newey_west": math.sqrt(plain)},
        )

    jump, bend = evidence(1, 0), evidence(0, 1)
    average = evidence(1, float(np.average(since[on], weights=sample.w[on])))
    message = (
        f"Neighbouring errors correlate at {rho:.2f}."
        + " The series wanders, so a jump is hard to tell from drift." * (rho > 0.8)
    )
    fitted, scale, order = sample.y - fit.raw_residuals, sample.outcome.reader_scale, np.argsort(t)
    without = fitted - on * jump.estimate - since * bend.estimate
    figure = Chart(
        title="The series",
        x_label=time,
        y_label=sample.outcome.title + " (log)" * (sample.outcome.units == "log") + " (%)" * sample.outcome.share,
        series=[
            series(at, scale * sample.y, "Observed", style="points", colour=-1),
            series(at[order], scale * fitted[order], "Fitted", colour=0),
            series(
                at[order][on[order]],
                scale * without[order][on[order]],
                "Without the programme",
                style="dashed",
                colour=1,
            ),
        ],
        marks=[Mark(at=at[on].min(), label="Start")],
    )
    checks = (
        sample.rows.check(),
        Check(name="autocorrelation", status="warning" if rho > 0.8 else "ok", message=message, values={"rho": rho}),
        Check(
            name="slope change",
            status="note",
            message=f"After the jump, the effect changes by {bend.in_words()} each period. Over the treated periods "
            f"it averages {average.in_words()}.",
        ),
    )
    outcome_now = sample.outcome
    if outcome_now.units == "log" and outcome_now.control_level is not None:
        untreated = sample.y - on * jump.estimate - since * bend.estimate
        outcome_now = replace(outcome_now, control_level=float(np.average(np.exp(untreated[on]), weights=sample.w[on])))
    average = replace(
        average, outcome=outcome_now, checks=checks, caveat=assumption(ASSUMPTION, average.estimate, sample.outcome)
    )
    return replace(
        jump,
        checks=checks,
        exhibits=(figure,),
        details={**jump.details, "slope_change": bend, "average": average},
        caveat=assumption(ASSUMPTION, jump.estimate, sample.outcome),
        for_money=average,
    )


def _periods(sample: Sample, at: Floats, time: str) -> tuple[Ints, float]:
    order, on = np.argsort(at, kind="stable"), sample.treated
    steps, positions = np.diff(at[order]), np.flatnonzero(sample.rows.kept)[order]
    faults = {
        f"repeats a value of '{time}'. Give one row for each period; for several units, use did.": steps == 0,
        "is untreated after a treated period. Treatment that switches off is not supported: end the series there.": on[
            order
        ][:-1]
        & ~on[order][1:],
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"{columns.place(sample.rows.data, int(positions[found.argmax() + 1]))} {fault}")
    if min(on.sum(), (~on).sum()) < MIN_EACH_SIDE or sample.n > MAX_PERIODS:
        raise InputError(
            f"The series has {(~on).sum():,} periods before and {on.sum():,} after. It needs {MIN_EACH_SIDE} on "
            "each side, "
            f"and at most {MAX_PERIODS:,} in all: average a longer one over weeks or months."
        )
    step = float(steps[steps < 1.5 * steps.min()].mean())
    t = np.empty(sample.n, dtype=int)
    t[order] = np.append(0, np.cumsum(np.rint(steps / step)))
    return t, step


def _autocorrelation(sample: Sample, fit: Fit, t: Ints) -> float:
    """The AR(1) coefficient by restricted maximum likelihood, which allows for the regressors."""
    order = np.argsort(t)
    design = np.column_stack(
        [np.eye(len(fit.totals))[fit.strata] * np.sqrt(sample.w)[:, None], fit.basis, fit.residuals]
    )[order]
    candidates, scores = np.linspace(-0.8, 0.98, 90), []
    for rho in candidates:
        carry = np.append(0, rho ** np.diff(t[order]))[:, None]
        whitened = (design - carry * np.roll(design, 1, axis=0)) / np.sqrt(1 - carry**2)
        diagonal = np.log(np.abs(np.diag(np.linalg.qr(whitened, mode="r"))) + 1e-300)
        scores.append(-np.log(1 - carry**2).sum() / 2 - diagonal[:-1].sum() - fit.df * diagonal[-1])
    return float(candidates[np.argmax(scores)])


def _correction(fit: Fit, a: Floats, kernel: Floats, noise: Floats) -> tuple[float, float]:
    """True variance over the Newey-West estimate's mean, and its degrees of freedom, as Bell and McCaffrey do."""
    seasons = np.eye(len(fit.totals))[fit.strata] * np.sqrt(fit.weights / fit.totals[fit.strata])[:, None]
    q = np.column_stack([seasons, fit.basis])
    left = noise - q @ (q.T @ noise)
    product = (a[:, None] * kernel * a) @ (left - (left @ q) @ q.T)
    mean = float(np.trace(product))
    return float(a @ noise @ a) / mean, max(mean**2 / float((product * product.T).sum()), 1.0)
