"""Exact and propensity-score matching."""

import math
from typing import NamedTuple, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample
from bayesie.designs.observables.comparison import conclude, observed, read_estimand, uncertainty_of
from bayesie.designs.observables.pairing import Matches, greedy, nearest
from bayesie.designs.shared.propensity import Overlap, overlap, stratum_shares
from bayesie.designs.shared.scales import on_every_scale
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import Words, say, term, together
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, one_of
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.logistic import Logit, logit
from bayesie.regression.variance import uncertainty


class MatchedBalance(Result):
    """Treated less control, in SDs."""

    covariates: list[Words]
    before: Numbers
    after: Numbers


class Matched(NamedTuple):
    """For every row: its weight as one whose effect is meant, its use as a match, and its matched outcome."""

    own: Floats
    uses: Floats
    squared_uses: Floats
    other: Floats


@on_every_scale(ratio=True)
@takes(Clustered)
def match(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    method: str = "propensity",
    estimand: str = "att",
    caliper: float | None = None,
    replace: bool = True,
    **options: Unpack[Clustered],
) -> Evidence:
    """Match on the covariates exactly, or on the nearest propensity score. Ties are averaged.

    `caliper` is in SDs of the score's log odds; 0.2 is usual. `replace=False` uses each control once. Standard
    errors allow for reused matches, unequal variances and the score being estimated (Abadie and Imbens 2016).

    Parameters:
        method: "propensity" or "exact".
        estimand: "att" for the treated, or "ate" for everyone.
        caliper: The furthest match allowed.
        replace: Whether a control may be used more than once.
    """
    wanted = read_estimand(estimand)
    exact = one_of("method", method, ("propensity", "exact")) == "exact"
    if (exact and (caliper is not None or not replace)) or (caliper is not None and not caliper > 0):
        raise InputError("caliper, which must be above zero, and replace=False are for method='propensity' only.")
    if not replace and (wanted == Estimand.ATE or options.get("weights")):
        raise InputError("Matching without replacement gives the effect on the treated, unweighted. Use replace=True.")
    sample = observed(data, outcome, treatment, covariates=covariates, **options)
    arm = sample.treated
    checks = []
    model = None if exact else logit(arm * 1.0, sample.x, sample.weights)
    cell = pd.DataFrame(sample.x).groupby(list(range(sample.x.shape[1]))).ngroup().to_numpy() if exact else None
    if model and caliper is None:
        checks.append(overlap(sample, model.fitted, wanted == Estimand.ATT)[1])

    def find(seekers: Bools) -> Matches:
        if cell is not None:
            return Matches(cell[~seekers], cell[seekers], cell[seekers], np.isin(cell[seekers], cell[~seekers]))
        assert model is not None
        reach = math.inf if caliper is None else caliper * float((model.rows @ model.coefficients).std())
        return (nearest if replace else greedy)(model.fitted[seekers], model.fitted[~seekers], reach)

    on_treated = _matched(sample, [(arm, find(arm))])
    matched = on_treated if wanted == Estimand.ATT else _matched(sample, [(arm, find(arm)), (~arm, find(~arm))])
    effects = {Estimand.ATT: _effect(sample, on_treated), wanted: _effect(sample, matched)}
    influence = _influence(sample, matched, effects[wanted], model, cell)
    used = matched.own + matched.uses > 0
    counts = {"matched_treated": int(used[arm].sum()), "matched_controls": int(used[~arm].sum())}
    propensity = model.fitted if model else stratum_shares(arm, cell, sample.w)
    return conclude(
        sample,
        wanted,
        effects,
        uncertainty_of(sample, influence),
        design="match",
        method=_method(exact, replace),
        checks=[*checks, _unmatched(sample, matched, wanted, counts), _balance(sample, matched.own + matched.uses)],
        without_treatment=float(np.average(np.where(arm, matched.other, sample.y), weights=matched.own)),
        overlaps=[
            Overlap.of(sample, propensity, sample.w, "before"),
            Overlap.of(sample, propensity, matched.own + matched.uses, "after"),
        ],
        **counts,
        **_textbook_errors(sample, matched, effects[wanted], wanted == Estimand.ATT and replace and not exact),
    )


def _method(exact: bool, replace: bool) -> str:
    if exact:
        return say("Exact matching")
    if replace:
        return say("Propensity-score matching, with replacement")
    return say("Propensity-score matching, without replacement")


def _matched(sample: Sample, directions: list[tuple[Bools, Matches]]) -> Matched:
    own, uses, squared, other = np.zeros((4, sample.n))
    for seekers, matches in directions:
        if matches.found.sum() < 2:
            raise InputError(
                "There is no overlap: hardly any row has a match in the other arm. For exact matching, use fewer "
                "covariates, in coarser categories. With a caliper, widen it."
            )
        own[seekers] = sample.w[seekers] * matches.found
        other[seekers], uses[~seekers], squared[~seekers] = matches.apply(
            sample.y[~seekers], own[seekers], sample.w[~seekers]
        )
        if matches.shared:
            tie, own[seekers] = matches.shared
            other[seekers] = (group_sums(other[seekers], tie) / np.maximum(group_sums(matches.found * 1.0, tie), 1))[
                tie
            ]
    return Matched(own, uses, squared, other)


def _effect(sample: Sample, matched: Matched) -> float:
    return float(np.average(np.where(sample.treated, 1, -1) * (sample.y - matched.other), weights=matched.own))


def _influence(sample: Sample, matched: Matched, estimate: float, model: Logit | None, cell: Ints | None) -> Floats:
    """Matching as a sum of independent terms (Otsu and Rai 2017), plus the estimated score's share of the error."""
    arm = sample.treated
    sign = np.where(sample.treated, 1, -1)
    fits = []
    spare = np.ones(sample.n)
    basis = (
        sample.x if model is None else np.column_stack([model.rows @ model.coefficients, model.fitted, model.fitted**2])
    )
    for rows in (~arm, arm):
        fitted = least_squares(sample.y[rows], basis[rows]).predict(basis)
        if cell is not None:  # a cell with enough rows gives its own mean
            sizes = np.bincount(cell[rows], minlength=cell.max() + 1)[cell]
            means = group_sums((sample.y - fitted)[rows], cell[rows], cell.max() + 1)[cell] / np.maximum(sizes, 1)
            fitted = fitted + (sizes >= 5) * means
            spare[rows] = np.where(sizes >= 5, np.sqrt(sizes / np.maximum(sizes - 1, 1)), 1)[rows]
        fits.append(fitted)
    residuals = sample.y - np.where(arm, fits[1], fits[0])
    total = matched.own.sum()
    errors = (
        matched.own * (fits[1] - fits[0] - estimate) + sign * (matched.own + matched.uses) * residuals * spare
    ) / total
    if model is not None:
        errors += model.errors(-(matched.uses * residuals) @ model.rows / total)
    return np.asarray(errors * sample.n)


def _textbook_errors(sample: Sample, matched: Matched, estimate: float, abadie_imbens: bool) -> dict[str, float]:
    """What other packages print, for comparison. Both take the weights or the score as known."""
    if abadie_imbens:
        gaps = matched.own @ (sample.y - matched.other - estimate) ** 2
        among_ties = matched.uses @ sample.y**2 - matched.own @ matched.other**2
        total = matched.own.sum()
        reuse = (matched.uses**2 - matched.squared_uses).sum()
        return {"se_known_score": math.sqrt(gaps + reuse * max(gaps + among_ties, 0) / (2 * total)) / total}
    weights = matched.own + matched.uses
    used = weights > 0
    fit = least_squares(sample.y[used], sample.treated[used, None] * 1.0, None, weights[used])
    return {"se_weighted_regression": uncertainty(fit, 0, "HC1").se}


def _unmatched(sample: Sample, matched: Matched, wanted: Estimand, counts: dict[str, int]) -> Check:
    meant = sample.treated if wanted == Estimand.ATT else np.ones(sample.n, dtype=bool)
    lost = int((meant & (matched.own == 0)).sum())
    sentences = [say("{matched_treated:,} treated rows were matched with {matched_controls:,} controls.", **counts)]
    status: Status = "ok"
    if lost:
        sentences.append(say("{rows:,} rows had no match, so the estimate is for the rest.", rows=lost))
        status = "note" if lost <= 0.1 * meant.sum() else "warning"
    return Check(name=term("matches"), status=status, message=together(sentences), values={"unmatched": lost})


def _balance(sample: Sample, weights: Floats) -> Check:
    """Differences in means, over the treated group's SD, before and after."""
    arm = sample.treated
    x = sample.x
    names = sample.encoding.labels
    binary = ((x == 0) | (x == 1)).all(axis=0)
    sds = x[arm].std(axis=0, ddof=1) * np.where(binary, math.sqrt(1 - 1 / arm.sum()), 1)
    before, after = (
        (w * np.where(arm, 1 / w[arm].sum(), -1 / w[~arm].sum())) @ x / np.where(sds > 0, sds, x.std(axis=0) + 1e-300)
        for w in (sample.w, weights)
    )
    worst = int(np.abs(after).argmax())
    message = say(
        "The largest gap was {before:.2f} SD before matching, and is {after:.2f} after ('{covariate}').",
        before=np.abs(before).max(),
        after=abs(after[worst]),
        covariate=names[worst],
    )
    return Check(
        name=term("balance"),
        status="warning" if abs(after[worst]) > 0.25 else "ok",
        message=message,
        values={
            f"{name} {when}": gap
            for when, gaps in (("before", before), ("after", after))
            for name, gap in zip(names, gaps, strict=True)
        },
        result=MatchedBalance(covariates=names, before=before, after=after),
    )
