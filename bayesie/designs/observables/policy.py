"""What a rule or a risk score would have achieved, as in Jung, Concannon, Shroff, Goel and Goldstein (2017)."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample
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


@dataclass(frozen=True, kw_only=True, repr=False)
class Policy(Printed):
    """`curve` has the expected outcome, with its sensitivity band, at each share treated.

    `same_outcome_share` is the fewest who could be treated for the actual outcome, if any share reaches it.
    `rule` is the same for a 0/1 rule. The bands show confounding. Sampling error is in `se`: the bootstrap standard
    error of the gap between the expected outcome and the actual one.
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
        return "\n".join([*lines, f"Bands allow for {self.band}."])


@takes(Clustered)
def evaluate_policy(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    score: str,
    strength: float = 2.0,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Policy:
    """The outcome if those with the highest `score` were treated. A 0/1 score is a rule.

    It uses the observed outcome where the rule agrees with what was done, and the response surface elsewhere.
    For a 0/1 outcome, bands cover unseen confounders with odds ratios up to `strength`.

    Parameters:
        score: The column to treat by, highest first.
        strength: The largest odds ratio of the unseen confounders in the bands.
    """
    sample = observed(data, outcome, treatment, covariates=covariates, extra=[score], allow_ratio=False, **options)
    if not strength >= 1:
        raise InputError(f"strength is an odds ratio of 1 or more, but is {strength}.")
    check = overlap(sample, logit(sample.treated * 1.0, sample.x, sample.weights).fitted)[1]
    priority = sample.extra[score]
    sign = sign_of(sample.outcome.better)
    ranking = Ranking(priority)
    scenarios, band = _scenarios(sample, strength)
    is_rule = bool(np.isin(priority, (0, 1)).all())

    def shares(w: Floats) -> Floats:
        return np.append(np.linspace(0, 1, 1001), np.average(priority, weights=w) if is_rule else 0)

    def path(m0: Floats, m1: Floats, w: Floats) -> Floats:
        y0 = np.where(sample.treated, m0, sample.y)
        y1 = np.where(sample.treated, sample.y, m1)
        return np.asarray(np.average(y0, weights=w) + ranking.gains(y1 - y0, w).at(shares(w)))

    def gaps(times: Floats) -> Floats:
        w = sample.w * (times + 1e-9)  # so that every resample keeps both arms, and every category
        m0, m1 = arm_predictions(replace(sample, weights=w))
        return np.asarray(path(m0, m1, w) - np.average(sample.y, weights=w))

    groups = sample.n if sample.cluster is None else count_clusters(sample.cluster)
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    paths = [path(m0, m1, sample.w) for m0, m1 in scenarios]
    table = pd.DataFrame(
        {
            "share": shares(sample.w),
            "outcome": paths[0],
            "lower": np.min(paths, axis=0),
            "upper": np.max(paths, axis=0),
            "se": bootstrap(gaps, units, DRAWS, seed).std(axis=0, ddof=1) * np.sqrt(groups / (groups - 1)),
        }
    )
    actual = float(np.average(sample.y, weights=sample.w))

    def fewest(column: str) -> float | None:
        enough = table.share[:-1][sign * (table[column][:-1] - actual) >= 0]
        return float(enough.iloc[0]) if len(enough) else None

    return Policy(
        score=score,
        curve=table.iloc[(SHARES * 1000).round().astype(int)].set_index("share"),
        actual_share=float(np.average(sample.treated, weights=sample.w)),
        actual_outcome=actual,
        same_outcome_share=fewest("outcome"),
        cautious_share=fewest("lower" if sign > 0 else "upper"),
        rule=table.iloc[-1] if is_rule else None,
        outcome=sample.outcome,
        band=band,
        df=uncertainty_of(sample, sample.y).df,
        checks=(sample.rows.check(), check),
    )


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
