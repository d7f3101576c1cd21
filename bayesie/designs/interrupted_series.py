"""An interrupted time series: the change in level, and in slope, when a programme begins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.options import Compared, takes
from bayesie.data.sample import Sample, select
from bayesie.data.times import read_times
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term, together
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, one_of
from bayesie.regression.autocorrelation import autocorrelation, newey_west_correction
from bayesie.regression.least_squares import least_squares

MAX_PERIODS = 3000
MIN_EACH_SIDE = 4
BLOCK = 3  # periods that a record averages over


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SeriesEvidence(Evidence):
    """The jump. Priors, thresholds and money are about the `average` effect over the treated periods."""

    se_newey_west: float
    slope_change: Evidence
    average: Evidence

    def reported(self) -> Sequence[Evidence]:
        return [replace(self, valued=False), _average_on_every_scale(self)]


def _average_on_every_scale(jump: Evidence) -> Evidence:
    assert isinstance(jump, SeriesEvidence)
    return replace(
        jump.average,
        uncapped=jump.uncapped and _average_on_every_scale(jump.uncapped),
        scale_free=jump.scale_free and _average_on_every_scale(jump.scale_free),
    )


class SeriesPath(Result):
    """The series in order of time, its fit, and that fit without the programme."""

    time: str
    start: float
    times: Numbers
    observed: Numbers
    fitted: Numbers
    without: Numbers
    averaged: bool = False  # over blocks of periods

    def without_rows(self) -> Self:
        """Means of three or more periods in a row, on one side of the start."""
        times = np.array(self.times)
        sides = [np.flatnonzero(times < self.start), np.flatnonzero(times >= self.start)]
        blocks = [block for side in sides for block in np.array_split(side, len(side) // BLOCK)]
        means = {
            name: [np.mean(np.take(getattr(self, name), block)) for block in blocks]
            for name in ("times", "observed", "fitted", "without")
        }
        return self.model_validate({"time": self.time, "start": self.start, "averaged": True, **means})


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

    Parameters:
        season: Periods in a cycle.
        lags: For the errors. By default, 4 (n / 100)^(2/9).
        se: "corrected" or "newey_west".
    """
    corrected = one_of("se", se, ("corrected", "newey_west")) == "corrected"
    sample = select(
        data, outcome=outcome, treatment=treatment, required=[time], covariates=covariates, two_arms=True, **options
    )
    times = read_times(data, time)
    at = times.values[sample.rows.kept]
    on = sample.treated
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
    level = x.shape[1] - 1
    slope = x.shape[1] - 2
    if fit.df < 4 or not {level, slope} <= set(fit.kept):
        raise InputError(
            "The series is too short to tell the programme from the trend, seasons and covariates. Use fewer."
        )
    distance = np.abs(t[:, None] - t)
    kernel = np.maximum(1 - distance / (lags + 1), 0)
    rho = autocorrelation(fit, t)

    def contrast(of_jump: float, of_slope: float) -> tuple[Evidence, float]:
        """The evidence on that mix of the two coefficients, and its uncorrected standard error."""
        a = fit.basis @ (of_jump * fit.direction(level) + of_slope * fit.direction(slope))
        plain = (a * fit.residuals) @ kernel @ (a * fit.residuals)
        factor, df = newey_west_correction(fit, a, kernel, rho**distance) if corrected else (fit.n / fit.df, fit.df)
        evidence = Evidence(
            estimate=float(of_jump * fit.coefficients[level] + of_slope * fit.coefficients[slope]),
            se=math.sqrt(plain * factor),
            df=df,
            n=sample.n,
            estimand=Estimand.ATT,
            outcome=sample.outcome,
            design="interrupted_series",
            method=_method(season, lags, corrected),
        )
        return evidence, math.sqrt(plain)

    jump, plain_se = contrast(1, 0)
    bend, _ = contrast(0, 1)
    average, _ = contrast(1, float(np.average(since[on], weights=sample.w[on])))
    effects = on * jump.estimate + since * bend.estimate
    fitted = sample.y - fit.raw_residuals
    order = np.argsort(t)
    path = SeriesPath(
        time=time,
        start=float(f"{at[on].min():.10g}"),  # rounded as the times are
        times=at[order],
        observed=sample.y[order],
        fitted=fitted[order],
        without=(fitted - effects)[order],
    )
    checks = (sample.rows.check(), _autocorrelation_check(rho), _slope_check(bend, average))
    claim = say("that the earlier trend would have continued, and nothing else changed then")
    outcome_now = sample.outcome
    if outcome_now.units == "log" and outcome_now.control_level is not None:
        untreated = np.exp(sample.y - effects)[on]
        outcome_now = replace(outcome_now, control_level=float(np.average(untreated, weights=sample.w[on])))
    average = replace(
        average,
        outcome=outcome_now,
        design="interrupted_series_average",
        checks=checks,
        assumption=Untestable(claim, average.estimate, sample.outcome),
    )
    return SeriesEvidence.of(
        jump,
        checks=checks,
        results=(path,),
        assumption=Untestable(claim, jump.estimate, sample.outcome),
        for_money=average,
        se_newey_west=plain_se,
        slope_change=bend,
        average=average,
    )


def _method(season: int, lags: int, corrected: bool) -> str:
    if season > 1:
        name = say("Interrupted series with a trend and {seasons} seasons", seasons=season)
    else:
        name = say("Interrupted series with a trend")
    if corrected:
        errors = say("bias-corrected Newey-West errors ({lags} lags)", lags=lags)
    else:
        errors = say("Newey-West errors ({lags} lags)", lags=lags)
    return together([name, errors], ", ")


def _autocorrelation_check(rho: float) -> Check:
    wanders = rho > 0.8
    sentences = [say("Neighbouring errors correlate at {rho:.2f}.", rho=rho)]
    if wanders:
        sentences.append(say("The series wanders, so a jump is hard to tell from drift."))
    status: Status = "warning" if wanders else "ok"
    return Check(name=term("autocorrelation"), status=status, message=together(sentences), values={"rho": rho})


def _slope_check(bend: Evidence, average: Evidence) -> Check:
    message = say(
        "After the jump, the effect changes by {slope} each period. Over the treated periods it averages {average}.",
        slope=bend.in_words(),
        average=average.in_words(),
    )
    values = {"slope": bend.estimate, "average": average.estimate}
    return Check(name=term("slope change"), status="note", message=message, values=values)


def _periods(sample: Sample, at: Floats, time: str) -> tuple[Ints, float]:
    order = np.argsort(at, kind="stable")
    on = sample.treated
    steps = np.diff(at[order])
    positions = np.flatnonzero(sample.rows.kept)[order]

    def refuse(faulty_steps: Bools, fault: str) -> None:
        if faulty_steps.any():
            raise InputError(f"{columns.place(sample.rows.data, int(positions[faulty_steps.argmax() + 1]))} {fault}")

    refuse(steps == 0, f"repeats a value of '{time}'. Give one row for each period; for several units, use did.")
    refuse(
        on[order][:-1] & ~on[order][1:],
        "is untreated after a treated period. Treatment that switches off is not supported: end the series there.",
    )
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
