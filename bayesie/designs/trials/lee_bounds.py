"""Lee's (2009) bounds: the effect on those who would have been followed up in either arm.

The arm that kept more is trimmed to the other's share, from the top and then from the bottom. They hold if the
programme moves the chance of being followed up in one direction only.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.propensity import design_weights, stratum_shares
from bayesie.designs.shared.trial import TrialEvidence, trial_behind
from bayesie.designs.shared.weighting import MAX_GAP
from bayesie.designs.shared.whole_trial import groups_of_all_rows
from bayesie.designs.trials.sites import ScaleEvidence
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.evidence import Evidence, Influence
from bayesie.regression.least_squares import group_sums

CLEARLY = 0.05  # the p-value below which the arms lost different shares


class Bounds(NamedTuple):
    """`uneven` says that the arms lost clearly different shares."""

    lower: Evidence
    upper: Evidence
    uneven: bool

    def interval(self) -> tuple[float, float]:
        """A 95% interval for the effect, and not for the whole range of the bounds (Imbens and Manski 2004)."""
        lower = self.lower
        upper = self.upper
        width = max(upper.estimate - lower.estimate, 0) / max(lower.se, upper.se)
        df = min(lower.df, 1e12)

        def shortfall(reach: float) -> float:
            return float(special.stdtr(df, reach + width) - special.stdtr(df, -reach) - 0.95)

        reach = optimize.brentq(shortfall, 1, 20)
        return lower.estimate - reach * lower.se, upper.estimate + reach * upper.se


class _Mean(NamedTuple):
    value: float
    errors: Floats  # of each row


def lee_bounds(evidence: Evidence) -> Bounds | None:
    """None unless it is a trial's effect, or a weighted sum of such, with outcomes missing.

    An index hides a lost outcome wherever a row has another. So if any was lost unevenly, its bounds are theirs.
    """
    if isinstance(evidence, ScaleEvidence):
        return _at_scale(evidence)
    if isinstance(evidence, TrialEvidence) and (of_outcomes := _of_a_sum(evidence, evidence.indexed)):
        return of_outcomes if of_outcomes.uneven else _of_a_trial(evidence)
    bounds = _of_a_sum(evidence, evidence.summands) if evidence.summands else _of_a_trial(evidence)
    if bounds is None or evidence.for_money is None or (in_levels := lee_bounds(evidence.for_money)) is None:
        return bounds
    lower = replace(bounds.lower, for_money=in_levels.lower)
    return Bounds(lower, replace(bounds.upper, for_money=in_levels.upper), bounds.uneven)


def _at_scale(evidence: ScaleEvidence) -> Bounds | None:
    """The study's own, moved and widened as its estimate was."""
    in_the_study = lee_bounds(evidence.in_the_study)
    if in_the_study is None:
        return None

    def moved(end: Evidence, scaled: Evidence | None) -> Evidence | None:
        if not isinstance(scaled, ScaleEvidence):
            return None
        between_sites = scaled.influence[-1]
        return replace(
            end,
            estimate=end.estimate + scaled.estimate - scaled.in_the_study.estimate,
            se=math.hypot(end.se, *between_sites.values),
            df=scaled.df,
            influence=(*end.influence, between_sites),
            for_money=end.for_money and moved(end.for_money, scaled.for_money),
        )

    lower, upper = (moved(end, evidence) or end for end in (in_the_study.lower, in_the_study.upper))
    return Bounds(lower, upper, in_the_study.uneven)


def _of_a_sum(evidence: Evidence, terms: Sequence[tuple[float, Evidence]]) -> Bounds | None:
    """An estimate with no bounds is both of its own."""
    separate = [lee_bounds(summand) for _, summand in terms]
    if not any(separate):
        return None
    lowering = []
    raising = []
    for bounds, (weight, summand) in zip(separate, terms, strict=True):
        lower, upper = (bounds.lower, bounds.upper) if bounds else (summand, summand)
        lowering.append(lower if weight > 0 else upper)
        raising.append(upper if weight > 0 else lower)
    weights = [weight for weight, _ in terms]
    lower, upper = (replace(weighted_sum(ends, weights), outcome=evidence.outcome) for ends in (lowering, raising))
    return Bounds(lower, upper, any(bounds.uneven for bounds in separate if bounds))


def _of_a_trial(evidence: Evidence) -> Bounds | None:
    trial = trial_behind(evidence)
    if trial is None or not trial.valued or "p" not in (losses := trial.check("attrition").values):
        return None
    sample = trial.trial.sample
    y = np.where(sample.rows.unobserved, np.nan, sample.whole_outcome())
    control, treated = _weights_by_arm(sample, seen=~np.isnan(y))
    if treated @ np.isnan(y) <= control @ np.isnan(y):
        means = [_trimmed(y, treated, control, keep_lowest) for keep_lowest in (True, False)]
    else:
        means = [_trimmed(y, control, treated, keep_lowest)[::-1] for keep_lowest in (False, True)]
    ends = []
    for with_programme, without in means:
        if trial is not evidence:  # the log of the ratio of means
            if min(with_programme.value, without.value) <= 0:
                return None
            with_programme, without = (
                _Mean(math.log(value), errors / value) for value, errors in (with_programme, without)
            )
        influence = _influence(sample, with_programme.errors - without.errors, control + treated > 0)
        ends.append(
            Evidence(
                estimate=with_programme.value - without.value,
                se=float(np.linalg.norm(influence.values)) or evidence.se,  # trimming may leave one value
                df=evidence.as_t.df,
                outcome=evidence.outcome,
                estimand=evidence.estimand,
                influence=(influence,),
            )
        )
    return Bounds(ends[0], ends[1], losses["p"] < CLEARLY)


def _weights_by_arm(sample: Sample, seen: Bools) -> tuple[Floats, Floats]:
    """Each row's share of the control arm, and of the treated one, over all the rows that were assigned.

    A row that was lost, and has no sampling weight, gets its arm's mean.
    """
    codes = sample.arms.codes
    weights = np.ones(len(codes))
    if sample.weights_name:
        weights = columns.answers(sample.rows.data, sample.weights_name)
    inverse_chances = _inverse_chances(sample)
    by_arm = []
    for arm in (CONTROL, TREATED):
        in_arm = sample.rows.eligible & (codes == arm)
        usual = weights[in_arm & seen & (weights > 0)].mean()
        filled = np.where(seen, np.nan_to_num(weights), np.where(weights > 0, weights, usual))
        counted = filled * in_arm * inverse_chances
        by_arm.append(counted / counted.sum())
    return by_arm[0], by_arm[1]


def _inverse_chances(sample: Sample) -> Floats:
    """Ones, unless the strata's treated shares differ so much that the arms as they stand are not comparable."""
    codes = sample.arms.codes
    strata = groups_of_all_rows(sample)[0]
    pair = sample.rows.eligible & (codes >= CONTROL) & (codes <= TREATED)
    if (strata[pair] < 0).any():
        return np.ones(len(codes))
    treated = codes[pair] == TREATED
    blocks = pd.factorize(strata[pair])[0]
    shares = stratum_shares(treated, blocks, np.ones(len(treated)))
    if np.abs(shares - treated.mean()).mean() <= MAX_GAP:
        return np.ones(len(codes))
    inverse = np.zeros(len(codes))
    inverse[pair] = design_weights(treated, blocks, np.ones(len(treated)))
    return inverse


def _trimmed(y: Floats, fuller: Floats, other: Floats, keep_lowest: bool) -> tuple[_Mean, _Mean]:
    """The trimmed mean of the arm that kept more, and the other arm's mean. Each arm is given by its weights.

    With r the share that the other arm kept and c the value at which trimming starts, the trimmed mean is
    c + E[seen × (y − c), where y is kept] / r. That trims a fraction of a row where needed, and does not change with c
    to first order, so its error comes from that mean and from r.
    """
    seen = ~np.isnan(y)
    values = np.nan_to_num(y)
    kept = float(other @ seen)
    side = 1 if keep_lowest else -1
    trimmed_share = min(kept / float(fuller @ seen), 1.0)
    cut = side * np.quantile(side * values, trimmed_share, weights=fuller * seen, method="inverted_cdf")
    beyond = seen * side * np.minimum(side * (values - cut), 0)
    gap = float(fuller @ beyond) / kept
    errors = (fuller * (beyond - gap * kept) - other * (seen - kept) * gap) / kept
    mean = float(other @ values) / kept
    return _Mean(cut + gap, errors), _Mean(mean, other * seen * (values - mean) / kept)


def _influence(sample: Sample, errors: Floats, counted: Bools) -> Influence:
    """A lost row whose cluster is unknown is a cluster of its own."""
    data = sample.rows.data
    if sample.cluster_name is None:
        return Influence((data.index if data.index.is_unique else np.arange(len(data)))[counted], errors[counted])
    clusters = columns.categories(data, sample.cluster_name)
    unknown = counted & (clusters.codes < 0)
    known = counted & ~unknown
    present = clusters.within(known)
    sums = np.append(group_sums(errors[known], present.codes), errors[unknown])
    labels = [*present.labels, *(f"row {position}" for position in np.flatnonzero(unknown))]
    return Influence(labels, sums * math.sqrt(len(sums) / (len(sums) - 1)), sample.cluster_name)
