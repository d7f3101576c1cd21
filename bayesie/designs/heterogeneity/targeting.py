"""Whom to treat: what each way of ranking people would achieve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.heterogeneity.forest import CausalForest
from bayesie.designs.heterogeneity.priorities import BY_EFFECT, RANDOM, ways_to_rank
from bayesie.designs.heterogeneity.rules import Rule, judge_rule
from bayesie.designs.heterogeneity.scores import Scored, score_trial
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Numbers, Result, Stored
from bayesie.effect.units import Estimand, sign_of
from bayesie.effect.wording import number
from bayesie.errors import InputError, one_of
from bayesie.regression.ranking import SHARES


class RuleSummary(Stored):
    """As `Rule`, with the mean outcome and its interval at each share."""

    name: Words
    verdict: Words
    autoc: tuple[float, float]
    qini: tuple[float, float]
    best_share: float
    value: tuple[float, float]
    outcome: Numbers
    lower: Numbers
    upper: Numbers
    over_forest: tuple[float, float] | None = None
    gain_shares: list[Numbers]  # the estimates, and their lower and upper ends; or else empty


class TargetingSummary(Result):
    takes_sides = True

    shares: Numbers
    rankings: list[RuleSummary]
    at_random: RuleSummary
    threshold: float
    max_share: float
    average_se: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Targeting(Printed):
    rules: Mapping[str, Rule]
    ate: Evidence
    threshold: float
    max_share: float

    def rank(self, frame: pd.DataFrame, by: str | None = None, seed: int = 1) -> pd.DataFrame:
        """New people's priority, rank and whether the best share reaches them, by the first rule or the one named."""
        rule = self.rules[one_of("by", by or next(iter(self.rules)), [name for name in self.rules if name != RANDOM])]
        priority = rule.priority.sign * rule.priority.for_new(frame)
        lottery = np.random.default_rng(seed).random(len(frame))  # settles ties
        rank = np.lexsort([lottery, -priority]).argsort() + 1
        return pd.DataFrame(
            {"priority": priority, "rank": rank, "treat": rank <= round(rule.best_share * len(frame))}, frame.index
        )

    def reported(self) -> list[Supplement]:
        *rankings, at_random = (
            RuleSummary(
                name=name,
                verdict=rule.verdict,
                autoc=rule.autoc,
                qini=rule.qini,
                best_share=rule.best_share,
                value=rule.value,
                outcome=rule.curve.outcome,
                lower=rule.curve.lower,
                upper=rule.curve.upper,
                over_forest=rule.over_forest,
                gain_shares=list(rule.curve.filter(like="gain_share").dropna(axis=1).to_numpy().T),
            )
            for name, rule in self.rules.items()
        )
        summary = TargetingSummary(
            shares=SHARES,
            rankings=rankings,
            at_random=at_random,
            threshold=self.threshold,
            max_share=self.max_share,
            average_se=self.ate.se,
        )
        return [Supplement(outcome=self.ate.outcome, arm=self.ate.arm, result=summary)]

    def __repr__(self) -> str:
        rows = {
            name: [rule.verdict, *rule.autoc, *rule.qini, rule.best_share, *rule.value]
            for name, rule in self.rules.items()
        }
        headings = ["verdict", "autoc", "se", "qini", "se", "best_share", "value", "se"]
        return str(pd.DataFrame.from_dict(rows, orient="index", columns=headings).to_string(float_format=number))


@takes(Randomised)
def targeting(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    known: Names = None,
    intermediate: Names = None,
    scores: Names = None,
    covariates: Names = None,
    threshold: float | str = 0.0,
    max_share: float = 1.0,
    propensity: str | float | None = None,
    learner: str = "flexible",
    seed: int = 1,
    **options: Unpack[Randomised],
) -> Targeting:
    """Compare treating by predicted effect, by predicted baseline outcome, by your own `scores`, and at random.

    Predictions use only the covariates `known` when the decision is made; other `covariates` only add precision.
    `threshold` is the effect that repays one person's cost. `max_share` is the share that the budget covers.

    Parameters:
        known: Covariates that are known when deciding whom to treat.
        intermediate: Columns measured after assignment, such as enrolment. People are also ranked by the value
            that they are predicted to have without the programme.
        scores: Columns of your own priorities, highest first.
        threshold: Such as 0.2 or "5 pp".
        max_share: The most who can be treated, from 0 to 1.
    """
    scored = score_trial(
        data,
        outcome,
        treatment,
        propensity,
        learner,
        covariates=columns.names(known) + columns.names(covariates),
        extra=columns.names(scores),
        **options,
    )
    needed = scored.sample.outcome.amount(threshold)
    return compare_rules(
        scored, columns.names(known), columns.names(intermediate), columns.names(scores), needed, max_share, seed
    )


def compare_rules(
    scored: Scored,
    known: Sequence[str],
    intermediate: Sequence[str],
    scores: Sequence[str],
    threshold: float,
    max_share: float,
    seed: int,
    forest: CausalForest | None = None,
) -> Targeting:
    """`forest` is reused if it was grown on exactly the known covariates."""
    if not known and not scores:
        raise InputError(
            "Targeting needs `known`, the covariates available when deciding whom to treat, or your own `scores`."
        )
    if intermediate and not known:
        raise InputError("`intermediate` is predicted from the `known` covariates, and none are given. List them.")
    baseline = {"A covariate": [term.name for term in scored.sample.encoding.terms], "`scores`": scores}
    refuse_after_treatment(scored.sample.rows.data, baseline, intermediate)
    if not 0 < max_share <= 1:
        raise InputError(f"max_share must be above 0 and at most 1, such as 0.3, but is {max_share}.")
    better = scored.sample.outcome.better
    sign = sign_of(better)
    if sign * threshold < 0:
        raise InputError(
            f"{better.capitalize()} is better, so the threshold that repays a cost cannot be "
            f"{'above' if threshold > 0 else 'below'} zero. Change its sign."
        )
    priorities = ways_to_rank(scored, known, intermediate, scores, forest)
    rules = {name: judge_rule(scored, priority, threshold, max_share, seed) for name, priority in priorities.items()}
    if known:
        by_effect = rules[BY_EFFECT]
        for name in rules.keys() - {BY_EFFECT}:
            rules[name] = replace(rules[name], over_forest=rules[name].qini_less(by_effect))
    ate = scored.effect(
        np.ones(scored.sample.n, dtype=bool), say("Cross-fitted AIPW"), Estimand.ATE, checks=scored.checks
    )
    return Targeting(rules=rules, ate=ate, threshold=threshold, max_share=max_share)
