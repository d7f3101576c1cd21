"""Whom to treat: what each way of ranking people would achieve."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity.forest import CausalForest
from bayesie.designs.heterogeneity.priorities import RANDOM, Priority, ways_to_rank
from bayesie.designs.heterogeneity.scores import FOLDS, Scored, score_trial
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Numbers, Result, Stored
from bayesie.effect.units import Estimand, sign_of
from bayesie.effect.wording import number
from bayesie.errors import InputError, one_of
from bayesie.regression.ranking import SHARES, Ranking
from bayesie.regression.resampling import bootstrap

DRAWS = 200


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One ranking. `curve` is the mean outcome at each share treated, with its 95% interval and the TOC.

    `autoc` and `qini` are (estimate, SE), and are positive if the ranking beats chance. `value` is the gain per
    head, net of the threshold, when the share is chosen in other folds than it is judged in.
    """

    curve: pd.DataFrame
    autoc: tuple[float, float]
    qini: tuple[float, float]
    best_share: float
    value: tuple[float, float]
    priority: Priority

    @property
    def verdict(self) -> str:
        """By the AUTOC, or else the Qini: a second look, which needs three standard errors to lose its "perhaps"."""
        for (estimate, se), needed in ((self.autoc, 1.96), (self.qini, 3)):
            if abs(estimate) > needed * se:
                return say("better than random") if estimate > 0 else say("worse than random")
        estimate, se = self.qini
        if abs(estimate) > 1.96 * se:
            return say("perhaps better than random") if estimate > 0 else say("perhaps worse than random")
        return say("about as well as random")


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
    return compare_rules(
        scored, columns.names(known), columns.names(scores), scored.sample.outcome.amount(threshold), max_share, seed
    )


def compare_rules(
    scored: Scored,
    known: Sequence[str],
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
    if not 0 < max_share <= 1:
        raise InputError(f"max_share must be above 0 and at most 1, such as 0.3, but is {max_share}.")
    better = scored.sample.outcome.better
    sign = sign_of(better)
    if sign * threshold < 0:
        raise InputError(
            f"{better.capitalize()} is better, so the threshold that repays a cost cannot be "
            f"{'above' if threshold > 0 else 'below'} zero. Change its sign."
        )
    priorities = ways_to_rank(scored, known, scores, forest)
    rules = {name: _rule(scored, priority, sign, threshold, max_share, seed) for name, priority in priorities.items()}
    ate = scored.effect(
        np.ones(scored.sample.n, dtype=bool), say("Cross-fitted AIPW"), Estimand.ATE, checks=scored.checks
    )
    return Targeting(rules=rules, ate=ate, threshold=threshold, max_share=max_share)


def _rule(scored: Scored, priority: Priority, sign: int, threshold: float, max_share: float, seed: int) -> Rule:
    sample = scored.sample
    ranking = Ranking(priority.sign * priority.values)
    untreated = sample.y - sample.treated * scored.scores  # its mean is the doubly robust mean outcome under control
    options = np.append(SHARES[max_share > SHARES], max_share)

    def best(weights: Floats) -> float:
        return float(
            options[np.argmax(sign * (ranking.gains(scored.scores, weights).at(options) - threshold * options))]
        )

    chosen = [best(sample.w * (scored.fold != k)) for k in range(FOLDS)]

    def summary(times: Any) -> Floats:
        w = sample.w * times
        gains = ranking.gains(scored.scores, w)
        value = 0.0
        for k, share in enumerate(chosen):
            if (held := w * (scored.fold == k)).any():
                value += (
                    held.sum()
                    / w.sum()
                    * sign
                    * (float(ranking.gains(scored.scores, held).at(share)) - threshold * share)
                )
        level = np.average(untreated, weights=w) + gains.at(SHARES)
        return np.concatenate(
            [sign * np.array(gains.areas()), [value], level, np.append(np.nan, gains.toc(SHARES[1:]))]
        )

    estimates = summary(1.0)
    ses = bootstrap(summary, scored.units, DRAWS, seed).std(axis=0, ddof=1)
    ses[:2] *= math.sqrt(priority.inflation)
    (level, toc) = estimates[3:].reshape(2, -1)
    (level_se, toc_se) = ses[3:].reshape(2, -1)
    half = critical(scored.units.max()) * level_se
    autoc, qini, value = ((float(estimates[i]), float(ses[i])) for i in range(3))
    return Rule(
        curve=pd.DataFrame(
            {"outcome": level, "lower": level - half, "upper": level + half, "toc": toc, "toc_se": toc_se},
            pd.Index(SHARES.round(2), name="share"),
        ),
        autoc=autoc,
        qini=qini,
        value=value,
        best_share=best(sample.w),
        priority=priority,
    )
