"""What a rule or a risk score would have achieved, as in Jung, Concannon, Shroff, Goel and Goldstein (2017)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data.cells import key
from bayesie.data.columns import Names, names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample
from bayesie.designs.observables.by_group import ByGroup, as_groups, candidate_rules
from bayesie.designs.observables.comparison import arm_predictions, confounding, observed, uncertainty_of
from bayesie.designs.shared.confounding import BinaryConfounding, adjusted, confounders_up_to
from bayesie.designs.shared.propensity import overlap
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Result, Stored
from bayesie.effect.units import Estimand, Outcome, sign_of
from bayesie.effect.wording import number, span, with_aside
from bayesie.errors import InputError
from bayesie.regression.logistic import logit
from bayesie.regression.ranking import SHARES, Ranking
from bayesie.regression.resampling import bootstrap
from bayesie.regression.variance import count_clusters

CONFOUNDER_R2 = 0.05
DRAWS = 100


class RuleOutcome(Stored):
    share: float
    outcome: float
    lower: float
    upper: float
    se: float


class PolicyCurve(Result):
    """The numbers of a `Policy`. `band` says what confounding its bands allow for."""

    takes_sides = True

    score: str
    curve: list[RuleOutcome]
    actual_share: float
    actual_outcome: float
    same_outcome_share: float | None = None
    cautious_share: float | None = None
    rule: RuleOutcome | None = None
    band: Words
    df: float
    checks: list[Check]
    by_group: ByGroup | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Policy(Printed):
    """`curve` has the expected outcome, with its sensitivity band, at each share treated.

    `same_outcome_share` is the fewest who could be treated for the actual outcome, if any share reaches it.
    `rule` is the same for a 0/1 rule. The bands show confounding. Sampling error is in `se`: the bootstrap standard
    error of the gap between the expected outcome and the actual one. With `groups`, `by_group` has a `table` of each
    rule's share treated and outcome in each group, and the `costs` of holding them to one standard.
    """

    score: str
    curve: pd.DataFrame
    actual_share: float
    actual_outcome: float
    same_outcome_share: float | None
    cautious_share: float | None  # the same, at the band's worse edge
    rule: pd.Series | None
    outcome: Outcome
    band: str
    df: float  # of `se`
    checks: tuple[Check, ...]
    by_group: ByGroup | None

    def reported(self) -> list[Supplement]:
        numbers = {name: getattr(self, name) for name in PolicyCurve.model_fields}
        numbers["curve"] = self.curve.reset_index().to_dict("records")
        numbers["rule"] = None if self.rule is None else self.rule.to_dict()
        return [Supplement(outcome=self.outcome, result=PolicyCurve(**numbers))]

    def __repr__(self) -> str:
        lines = [f"In fact: {self.actual_share:.0%} treated, mean outcome {number(self.actual_outcome)}"]
        if self.rule is not None:
            expected = with_aside(number(self.rule["outcome"]), span(self.rule[["lower", "upper"]]))
            lines.append(f"By the rule: {self.rule['share']:.0%} treated, mean outcome {expected}")
            lines.append(f"Standard error of the gap between them: {number(self.rule['se'])}")
        else:
            best, worst = (
                "no share" if share is None else f"{share:.0%}"
                for share in (self.same_outcome_share, self.cautious_share)
            )
            lines.append(f"Fewest treated for that outcome, by the score: {best}; at the band's worse edge: {worst}")
        lines.append(f"Bands allow for {self.band}.")
        if self.by_group:
            lines.append(self.by_group.table.to_string(float_format=number))
            lines += [f"{rule} costs {cost.in_words(self.outcome)}" for rule, cost in self.by_group.costs.items()]
            lines += [f"{group} is too small for a figure of its own." for group in self.by_group.too_small]
        return "\n".join(lines)


@takes(Clustered)
def evaluate_policy(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    score: str,
    groups: str | None = None,
    share: float | None = None,
    strength: float = 2.0,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Policy:
    """The outcome if those with the highest `score` were treated. A 0/1 score is a rule.

    It uses the observed outcome where the rule agrees with what was done, and the response surface elsewhere.
    For a 0/1 outcome, bands cover unseen confounders with odds ratios up to `strength`.

    Parameters:
        score: The column to treat by, highest first.
        groups: A column of groups to compare rules across. It is adjusted for too.
        share: The share treated by the rules that are compared. By default, a 0/1 rule's, or else the actual one.
        strength: The largest odds ratio of the unseen confounders in the bands.
    """
    if groups:
        data = as_groups(data, groups)
        covariates = [*(name for name in names(covariates) if key(name) != key(groups)), groups]
    elif share is not None:
        raise InputError("`share` is for comparing rules across `groups`, and none are given. Name their column.")
    sample = observed(data, outcome, treatment, covariates=covariates, extra=[score], allow_ratio=False, **options)
    if not strength >= 1:
        raise InputError(f"strength is an odds ratio of 1 or more, but is {strength}.")
    check = overlap(sample, logit(sample.treated * 1.0, sample.x, sample.weights).fitted)[1]
    priority = sample.extra[score]
    if not np.ptp(priority) and priority[0] not in (0, 1):
        raise InputError(f"The score '{score}' is the same for everyone, so it ranks nobody. Use another column.")
    sign = sign_of(sample.outcome.better)
    ranking = Ranking(priority)
    scenarios, band = _scenarios(sample, strength)
    is_rule = bool(np.isin(priority, (0, 1)).all())

    def shares(w: Floats) -> Floats:
        return np.append(np.linspace(0, 1, 1001), np.average(priority, weights=w) if is_rule else 0)

    def path(m0: Floats, m1: Floats, w: Floats) -> Floats:
        y0, y1 = _both_outcomes(sample, m0, m1)
        return np.asarray(np.average(y0, weights=w) + ranking.gains(y1 - y0, w).at(shares(w)))

    def gaps(times: Floats) -> Floats:
        w, m0, m1 = _resampled(sample, times)
        return np.asarray(path(m0, m1, w) - np.average(sample.y, weights=w))

    paths = [path(m0, m1, sample.w) for m0, m1 in scenarios]
    table = pd.DataFrame(
        {
            "share": shares(sample.w),
            "outcome": paths[0],
            "lower": np.min(paths, axis=0),
            "upper": np.max(paths, axis=0),
            "se": _draws(sample, gaps, seed).std(axis=0, ddof=1),
        }
    )
    actual = float(np.average(sample.y, weights=sample.w))

    def fewest(column: str) -> float | None:
        enough = table.share[:-1][sign * (table[column][:-1] - actual) >= 0]
        return float(enough.iloc[0]) if len(enough) else None

    actual_share = float(np.average(sample.treated, weights=sample.w))
    if share is None:
        share = float(np.average(priority, weights=sample.w)) if is_rule else actual_share
    elif not 0 < share < 1:
        raise InputError(f"`share` must lie between 0 and 1, such as 0.3, but is {share}.")
    return Policy(
        score=score,
        curve=table.iloc[(SHARES * 1000).round().astype(int)].set_index("share"),
        actual_share=actual_share,
        actual_outcome=actual,
        same_outcome_share=fewest("outcome"),
        cautious_share=fewest("lower" if sign > 0 else "upper"),
        rule=table.iloc[-1] if is_rule else None,
        outcome=sample.outcome,
        band=band,
        df=uncertainty_of(sample, sample.y).df,
        checks=(sample.rows.check(), check),
        by_group=_by_group(sample, groups, priority, share, seed) if groups else None,
    )


def _both_outcomes(sample: Sample, m0: Floats, m1: Floats) -> tuple[Floats, Floats]:
    """Each row's own outcome in its own arm, and the prediction in the other."""
    return np.where(sample.treated, m0, sample.y), np.where(sample.treated, sample.y, m1)


def _resampled(sample: Sample, times: Floats) -> tuple[Floats, Floats, Floats]:
    """A resample's weights, and its predictions for each arm."""
    w = sample.w * (times + 1e-9)  # so that every resample keeps both arms, and every category
    m0, m1 = arm_predictions(replace(sample, weights=w))
    return w, m0, m1


def _draws(sample: Sample, statistic: Callable[[Floats], Floats], seed: int) -> Floats:
    """Bootstrap draws, scaled so that their SD allows for few clusters."""
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    count = sample.n if sample.cluster is None else count_clusters(sample.cluster)
    return np.asarray(bootstrap(statistic, units, DRAWS, seed) * np.sqrt(count / (count - 1)))


def _by_group(sample: Sample, column: str, priority: Floats, share: float, seed: int) -> ByGroup:
    m0, m1 = arm_predictions(sample)
    candidates = candidate_rules(sample, column, priority, share)

    def resampled_outcomes(times: Floats) -> Floats:
        w, again0, again1 = _resampled(sample, times)
        return candidates.outcomes(*_both_outcomes(sample, again0, again1), w)

    outcomes = candidates.outcomes(*_both_outcomes(sample, m0, m1), sample.w)
    df = min(uncertainty_of(sample, sample.y).df, DRAWS - 1)
    return candidates.summarised(sample, outcomes, _draws(sample, resampled_outcomes, seed), df)


def _scenarios(sample: Sample, strength: float) -> tuple[list[tuple[Floats, Floats]], str]:
    """Predictions for both arms with no confounder, and then under each extreme one."""
    m0, m1 = arm_predictions(sample)
    unseen = confounding(sample, 0.0, Estimand.ATE)
    if isinstance(unseen, BinaryConfounding):
        others = [adjusted(sample.treated, unseen.propensity, m0, m1, trait) for trait in confounders_up_to(strength)]
        return [(m0, m1), *others], say("unseen confounders with odds ratios up to {strength:g}", strength=strength)
    bias = unseen.bias(CONFOUNDER_R2, CONFOUNDER_R2)
    others = [(m0 + a, m1 + b) for a, b in product((-bias, bias), repeat=2)]
    band = say("unseen confounders explaining up to {share:.0%} of treatment and outcome", share=CONFOUNDER_R2)
    return [(m0, m1), *others], band
