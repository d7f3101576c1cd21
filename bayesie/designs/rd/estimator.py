"""Regression discontinuity, through rdrobust and rddensity."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample, select
from bayesie.designs.rd.bins import bins_around_cutoff
from bayesie.designs.rd.eligibility import eligibility_rule
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.repetition import repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, say_counted, term, together
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number, p_value
from bayesie.errors import InputError, needs_extra, one_of
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import effective_number

MIN_EACH_SIDE = 10


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DiscontinuityEvidence(Evidence):
    conventional: float
    conventional_se: float
    bandwidth: float
    bias_bandwidth: float


@on_every_scale()
@takes(Clustered)
def rd(
    data: pd.DataFrame,
    outcome: str,
    treatment: str | None = None,
    *,
    running: str,
    cutoff: float,
    treated_side: str | None = None,
    bandwidth: float | None = None,
    bias_bandwidth: float | None = None,
    kernel: str = "triangular",
    se: str | None = None,
    covariates: Names = None,
    **options: Unpack[Clustered],
) -> Evidence:
    """The effect at the cutoff: the robust bias-corrected estimate of Calonico, Cattaneo and Titiunik (2014).

    Without a `treatment` the design is sharp, and those at or above the cutoff are treated unless `treated_side` is
    "below", or one of ">", "<" and "<=". With one, the side is read from it, and the design is fuzzy if it must be.
    `se` is rdrobust's `vce`: by default "nn", or with clusters "cr3" and a t interval.
    Bandwidths are chosen from the data unless given.

    Parameters:
        treatment: The column of who was treated. Leave it out for a sharp design.
        running: The column that the cutoff applies to.
        cutoff: Its value at which eligibility changes.
        treated_side: "above", "below", ">=", ">", "<" or "<=".
        bandwidth: On each side of the cutoff.
        bias_bandwidth: The same, for the bias correction.
        kernel: "triangular", "uniform" or "epanechnikov".
        se: The kind of standard error.
    """
    with needs_extra("rd", "Regression discontinuity"):
        import rddensity
        import rdrobust
    sample = select(
        data, outcome=outcome, treatment=treatment, extra=[running], covariates=covariates, two_arms=True, **options
    )
    x = sample.extra[running]
    rule = eligibility_rule(x, cutoff, treated_side, sample.treated if treatment else None)
    ties = int((x == cutoff).sum())
    if rule in (">", "<="):  # rdrobust puts rows at the cutoff on the right
        cutoff += 1e-9 * float(x.std())
    above = x >= cutoff
    for side, rows in (("below", ~above), ("at or above", above)):
        if rows.sum() < MIN_EACH_SIDE or len(np.unique(x[rows])) < 3:
            raise InputError(
                f"There are {rows.sum()} rows, at {len(np.unique(x[rows]))} values, {side} the cutoff of "
                f"{cutoff:g}; '{running}' "
                f"runs from {x.min():g} to {x.max():g}. Each side needs {MIN_EACH_SIDE} rows at three values. "
                "Check the cutoff."
            )
    sign = -1 if "<" in rule else 1
    fuzzy = treatment is not None and len(np.unique(sample.treated == above)) > 1
    if treatment is not None:
        sign = 1 if fuzzy or sample.treated[above].all() else -1
    settings: dict[str, Any] = {
        "fuzzy": sample.treated * 1.0 if fuzzy else None,
        "covs": sample.x if sample.x.shape[1] else None,
        "kernel": one_of("kernel", kernel, ("triangular", "uniform", "epanechnikov")),
        "vce": one_of(
            "se",
            se or ("nn" if sample.cluster is None else "cr3"),
            ("nn", "hc0", "hc1", "hc2", "hc3", "cr1", "cr2", "cr3"),
        ),
    }

    def local_fit(h: float | None, b: float | None, clusters: Ints | None) -> Any:
        try:
            with _quietly():
                return rdrobust.rdrobust(
                    sample.y, x, cutoff, h=h, b=b, cluster=clusters, weights=sample.weights, **settings
                )
        except Exception as error:  # rdrobust raises plain exceptions
            raise InputError(
                f"rdrobust could not fit this design ({error}). Give a wider `bandwidth`, or check the cutoff."
            ) from None

    if bandwidth is None and bias_bandwidth is not None:  # rdrobust would choose both, and ignore the one given
        bandwidth = float(local_fit(None, None, sample.cluster).bws.iloc[0, 0])
    fit = local_fit(bandwidth, bias_bandwidth, sample.cluster)

    def clustered(groups: Ints) -> tuple[float, float]:
        again = local_fit(float(fit.bws.iloc[0, 0]), float(fit.bws.iloc[1, 0]), groups)
        return float(again.se.iloc[2, 0]), math.inf

    estimate = sign * float(fit.coef.iloc[2, 0])
    h = float(fit.bws.iloc[0, 0])
    untreated = ~sample.treated if treatment else above != (sign > 0)
    about = sample.outcome_against(untreated & (np.abs(x - cutoff) <= h))
    density = _density(rddensity, _independent_values(x, sample.cluster), cutoff)
    checks = [sample.rows.check(), _bandwidth_check(h, *fit.N_h), density]
    checks += repetition_checks(sample, estimate, float(fit.se.iloc[2, 0]), clustered, above * 1)
    if ties and treatment and not treated_side:
        checks.append(_ties_check(ties, went_below=rule == ">"))
    withheld = None
    if fuzzy:
        first_stage = _first_stage(float(fit.tau_T.iloc[0, 0]), float(fit.z_T.iloc[0, 0]) ** 2)
        checks.append(first_stage)
        if not first_stage.passed:
            reason = say("The cutoff barely changes who is treated, so the effect cannot be estimated.")
            withheld = together([reason, first_stage.message])
    elif treatment is None:
        message = say(
            "Rows with {running} {rule} {cutoff:g} are taken as treated. If not, set treated_side.",
            running=running,
            rule=rule,
            cutoff=round(cutoff, 7),
        )
        checks.append(Check(name=term("treated side"), status="note", message=message))
    name = say("Fuzzy regression discontinuity") if fuzzy else say("Sharp regression discontinuity")
    return DiscontinuityEvidence(
        estimate=estimate,
        se=float(fit.se.iloc[2, 0]),
        df=math.inf if se or sample.cluster is None else _cluster_df(sample, (x - cutoff) / h),
        n=int(sum(fit.N_h)),
        estimand=Estimand.LATE,
        outcome=about,
        design="rd",
        method=together([name, say("local linear, robust bias-corrected")], ", "),
        checks=tuple(checks),
        results=(bins_around_cutoff(sample, running, cutoff, h),),
        assumption=Untestable(say("that nothing else changes at the cutoff"), estimate, about),
        withheld=withheld,
        conventional=sign * float(fit.coef.iloc[0, 0]),
        conventional_se=float(fit.se.iloc[0, 0]),
        bandwidth=h,
        bias_bandwidth=float(fit.bws.iloc[1, 0]),
    )


def _bandwidth_check(bandwidth: float, below: int, above: int) -> Check:
    message = say(
        "{bandwidth} on each side, holding {below:,} rows below the cutoff and {above:,} above.",
        bandwidth=number(bandwidth),
        below=below,
        above=above,
    )
    values = {"bandwidth": bandwidth, "below": below, "above": above}
    return Check(name=term("bandwidth"), status="ok", message=message, values=values)


def _ties_check(ties: int, went_below: bool) -> Check:
    message = say_counted(
        "The {n:,} row exactly on the cutoff went with {side}, judging by who was treated. If that is wrong, set "
        "treated_side.",
        "The {n:,} rows exactly on the cutoff went with {side}, judging by who was treated. If that is wrong, set "
        "treated_side.",
        ties,
        side=say("those below it") if went_below else say("those above it"),
    )
    return Check(name=term("treated side"), status="note", message=message, values={"ties": ties})


def _first_stage(jump: float, f: float) -> Check:
    message = say("The share treated jumps by {jump:.1f} points at the cutoff (F = {f}).", jump=100 * jump, f=number(f))
    return Check(name=term("first stage"), status="failed" if f < 10 else "ok", message=message, values={"F": f})


def _cluster_df(sample: Sample, distance: Floats) -> float:
    """From the clusters that carry the estimate: those near the cutoff. `distance` is in bandwidths."""
    assert sample.cluster is not None
    closeness = sample.w * np.maximum(1 - np.abs(distance), 0)
    return max(effective_number(group_sums(closeness, sample.cluster)) - 2, 2)


def _independent_values(x: Floats, clusters: Ints | None) -> Floats:
    """A value that a cluster's rows share, such as a village's score, counts once."""
    return x if clusters is None else np.unique(np.column_stack([clusters, x]), axis=0)[:, 1]


def _density(rddensity: Any, x: Floats, cutoff: float) -> Check:
    """Cattaneo, Jansson and Ma's (2020) test for people sorting themselves across the cutoff."""
    try:
        with _quietly():
            p = float(rddensity.rddensity((x - cutoff) / x.std(), c=0, bino_flag=False).test["p_jk"])
    except Exception:  # as does rddensity, when the running variable has few values
        p = math.nan
    name = term("density")
    if math.isnan(p):
        return Check(
            name=name, status="note", message=say("The running variable has too few values to test for sorting.")
        )
    if p < 0.05:
        message = say(
            "The density of rows jumps at the cutoff, so people may have sorted themselves ({p}).", p=p_value(p)
        )
    else:
        message = say("The density of rows shows no clear jump at the cutoff ({p}).", p=p_value(p))
    return Check(name=name, status="warning" if p < 0.05 else "ok", message=message, values={"p": p})
