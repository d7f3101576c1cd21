"""Regression discontinuity, through rdrobust and rddensity."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample, select
from bayesie.designs.shared.confounding import assumption
from bayesie.designs.shared.repetition import repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Check, Mark, series
from bayesie.effect.units import Estimand
from bayesie.effect.wording import count, number, p_value
from bayesie.errors import InputError, needs_extra, one_of
from bayesie.regression.least_squares import group_sums
from bayesie.regression.variance import effective_number

MIN_EACH_SIDE = 10


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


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
    """
    with needs_extra("rd", "Regression discontinuity"):
        import rddensity
        import rdrobust
    sample = select(
        data, outcome=outcome, treatment=treatment, extra=[running], covariates=covariates, two_arms=True, **options
    )
    x = sample.extra[running]
    rule = _rule(x, cutoff, treated_side, sample.treated if treatment else None)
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

    estimate, h = sign * float(fit.coef.iloc[2, 0]), float(fit.bws.iloc[0, 0])
    untreated = ~sample.treated if treatment else above != (sign > 0)
    about = sample.outcome_against(untreated & (np.abs(x - cutoff) <= h))
    inside = f"{number(h)} on each side, holding {fit.N_h[0]:,} rows below the cutoff and {fit.N_h[1]:,} above."
    density = _density(rddensity, _independent_values(x, sample.cluster), cutoff)
    checks = [sample.rows.check(), Check(name="bandwidth", status="ok", message=inside), density]
    checks += repetition_checks(sample, estimate, float(fit.se.iloc[2, 0]), clustered, above * 1)
    if ties and treatment and not treated_side:
        message = (
            f"The {count(ties, 'row')} exactly on the cutoff went with those {'below' if rule == '>' else 'above'} it, "
            "judging by who was treated. If that is wrong, set treated_side."
        )
        checks.append(Check(name="treated side", status="note", message=message))
    withheld = None
    if fuzzy:
        jump, f = float(fit.tau_T.iloc[0, 0]), float(fit.z_T.iloc[0, 0]) ** 2
        message = f"The share treated jumps by {100 * jump:.1f} points at the cutoff (F = {number(f)})."
        checks.append(Check(name="first stage", status="failed" if f < 10 else "ok", message=message, values={"F": f}))
        withheld = (
            f"The cutoff barely changes who is treated, so the effect cannot be estimated. {message}"
            if f < 10
            else None
        )
    elif treatment is None:
        message = f"Rows with {running} {rule} {round(cutoff, 7):g} are taken as treated. If not, set treated_side."
        checks.append(Check(name="treated side", status="note", message=message))
    return Evidence(
        estimate=estimate,
        se=float(fit.se.iloc[2, 0]),
        df=math.inf if se or sample.cluster is None else _cluster_df(sample, (x - cutoff) / h),
        n=int(sum(fit.N_h)),
        estimand=Estimand.LATE,
        outcome=about,
        method=f"{'Fuzzy' if fuzzy else 'Sharp'} regression discontinuity, local linear, robust bias-corrected",
        checks=tuple(checks),
        exhibits=(_binned(sample, x, cutoff, h, running),),
        details={
            "conventional": sign * float(fit.coef.iloc[0, 0]),
            "conventional_se": float(fit.se.iloc[0, 0]),
            "bandwidth": h,
            "bias_bandwidth": float(fit.bws.iloc[1, 0]),
        },
        caveat=assumption("that nothing else changes at the cutoff", estimate, about),
        withheld=withheld,
    )


def _cluster_df(sample: Sample, distance: Floats) -> float:
    """From the clusters that carry the estimate: those near the cutoff. `distance` is in bandwidths."""
    assert sample.cluster is not None
    closeness = sample.w * np.maximum(1 - np.abs(distance), 0)
    return max(effective_number(group_sums(closeness, sample.cluster)) - 2, 2)


def _independent_values(x: Floats, clusters: Ints | None) -> Floats:
    """A value that a cluster's rows share, such as a village's score, counts once."""
    return x if clusters is None else np.unique(np.column_stack([clusters, x]), axis=0)[:, 1]


def _rule(x: Floats, cutoff: float, side: str | None, treated: Bools | None) -> str:
    """Who is eligible. "above" and "below" do not say where rows exactly on the cutoff belong."""
    if side is None:
        return ">" if treated is not None and _ties_belong_below(x, cutoff, treated) else ">="
    side = one_of("treated_side", side, ("above", "below", ">=", ">", "<", "<="))
    if side in ("above", "below") and (x == cutoff).any():
        choices = '">=" or ">"' if side == "above" else '"<=" or "<"'
        raise InputError(
            f"{(x == cutoff).sum():,} rows are exactly on the cutoff. Say whether they were treated, with "
            f"treated_side = {choices}."
        )
    return {"above": ">=", "below": "<"}.get(side, side)


def _ties_belong_below(x: Floats, cutoff: float, treated: Bools) -> bool:
    """Whether rows on the cutoff are treated like the 100 nearest below it, rather than like those above."""
    ties, likelihoods = treated[x == cutoff], []
    for side in (x < cutoff, x > cutoff):
        distance = np.abs(x[side] - cutoff)
        nearest = treated[side][distance <= np.sort(distance)[:100].max(initial=0)]
        share = (nearest.sum() + 0.5) / (len(nearest) + 1)
        likelihoods.append(np.log(np.where(ties, share, 1 - share)).sum())
    return bool(likelihoods[0] > likelihoods[1] + math.log(3))


def _density(rddensity: Any, x: Floats, cutoff: float) -> Check:
    """Cattaneo, Jansson and Ma's (2020) test for people sorting themselves across the cutoff."""
    try:
        with _quietly():
            p = float(rddensity.rddensity((x - cutoff) / x.std(), c=0, bino_flag=False).test["p_jk"])
    except Exception:  # as does rddensity, when the running variable has few values
        p = math.nan
    if math.isnan(p):
        return Check(
            name="density", status="note", message="The running variable has too few values to test for sorting."
        )
    verdict = (
        "jumps at the cutoff, so people may have sorted themselves" if p < 0.05 else "shows no clear jump at the cutoff"
    )
    return Check(
        name="density",
        status="warning" if p < 0.05 else "ok",
        message=f"The density of rows {verdict} ({p_value(p)}).",
        values={"p": p},
    )


def _binned(sample: Sample, x: Floats, cutoff: float, h: float, running: str) -> Chart:
    near, scale = np.abs(x - cutoff) <= 3 * h, sample.outcome.reader_scale
    bins = np.unique(np.floor((x[near] - cutoff) / (h / 6)), return_inverse=True)[1]
    w = sample.w[near]
    centres, means = (group_sums(w * values[near], bins) / group_sums(w, bins) for values in (x, sample.y))
    layers = [series(centres, scale * means, "Bin means", style="points", colour=-1)]
    for rows, end in ((x < cutoff, max(-h, x.min() - cutoff)), (x >= cutoff, min(h, x.max() - cutoff))):
        closeness = sample.w[rows] * np.maximum(1 - np.abs(x[rows] - cutoff) / h, 0)
        line = np.polyfit(x[rows] - cutoff, sample.y[rows], 1, w=np.sqrt(closeness + 1e-12))
        layers.append(series([cutoff, cutoff + end], scale * np.polyval(line, [0, end]), "Local fit", colour=0))
    return Chart(
        title="The outcome around the cutoff",
        caption="The lines are fitted within the bandwidth, before bias correction and without covariates.",
        x_label=running,
        y_label=sample.outcome.title + " (%)" * sample.outcome.share,
        series=layers,
        marks=[Mark(at=cutoff, label="Cutoff")],
    )
