"""Whom to treat: what each way of ranking people would achieve."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.covariates import Encoding
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity.forest import CROSS_FIT_INFLATION, CausalForest, grow_forest
from bayesie.designs.heterogeneity.scores import FOLDS, Scored, predict_outcome, score_trial
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Exhibit, Panels, Table, Text, series
from bayesie.effect.likelihood import critical
from bayesie.effect.units import Estimand, sign_of
from bayesie.effect.wording import number, span
from bayesie.errors import InputError, one_of
from bayesie.regression.ranking import SHARES, Ranking
from bayesie.regression.resampling import bootstrap

DRAWS = 200
BASELINE_INFLATION = 1.5  # as CROSS_FIT_INFLATION, but only the controls are used twice
BY_EFFECT, RANDOM = "predicted effect", "at random"


class Priority(NamedTuple):
    """A way to rank: held-out values in the trial, and the same for new people. Highest goes first."""

    values: Floats
    for_new: Callable[[pd.DataFrame], Floats]
    inflation: float = 1.0  # of the variance, where the trial's own outcomes made the ranking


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
        for hedge, (estimate, se), bar in (("", self.autoc, 1.96), ("", self.qini, 3), ("perhaps ", self.qini, 1.96)):
            if abs(estimate) > bar * se:
                return f"{hedge}{'better' if estimate > 0 else 'worse'} than random"
        return "about as well as random"


@dataclass(frozen=True, kw_only=True, repr=False)
class Targeting(Printed):
    rules: Mapping[str, Rule]
    ate: Evidence
    threshold: float
    max_share: float

    def rank(self, frame: pd.DataFrame, by: str | None = None, seed: int = 1) -> pd.DataFrame:
        """New people's priority, rank and whether the best share reaches them, by the first rule or the one named."""
        rule = self.rules[one_of("by", by or next(iter(self.rules)), [name for name in self.rules if name != RANDOM])]
        priority = rule.priority.for_new(frame)
        lottery = np.random.default_rng(seed).random(len(frame))  # settles ties
        rank = np.lexsort([lottery, -priority]).argsort() + 1
        return pd.DataFrame(
            {"priority": priority, "rank": rank, "treat": rank <= round(rule.best_share * len(frame))}, frame.index
        )

    def _table(self) -> Table:
        scale = self.ate.outcome.reader_scale

        def told(estimate: float, se: float) -> str:
            spread = scale * (se or self.ate.se)
            return (
                f"{number(scale * estimate, spread)} "
                f"({span(scale * (estimate + se * np.array([-1.96, 1.96])), spread)})"
            )

        rows = [
            [
                name,
                *(["–"] * 3 if name == RANDOM else [rule.verdict, told(*rule.autoc), told(*rule.qini)]),
                f"{rule.best_share:.0%}",
                told(*rule.value),
            ]
            for name, rule in self.rules.items()
        ]
        return Table(
            title="Ways to choose whom to treat",
            columns=["First to be treated", "Verdict", "AUTOC", "Qini", "Best share", "Held-out value"],
            rows=rows,
            caption=f"Value is the gain per head, net of a cost equal to an effect of {number(scale * self.threshold)} "
            f"{self.ate.outcome.reader_units} for each person treated, with at most {self.max_share:.0%} "
            "treated. It is judged in other folds than chose the share, so it falls where that choice is "
            "unstable. AUTOC and Qini measure how much larger the effect is among those ranked first. 95% intervals.",
        )

    @property
    def exhibits(self) -> list[Exhibit]:
        outcome, ranked = (self.ate.outcome, {name: rule for name, rule in self.rules.items() if name != RANDOM})
        scale, charts = outcome.reader_scale, []
        for name, rule in ranked.items():
            curve, shares = scale * rule.curve, 100 * SHARES
            layers = [
                series(shares, curve.outcome, "This ranking", lower=curve.lower, upper=curve.upper, colour=0),
                series(shares, scale * self.rules[RANDOM].curve.outcome, "At random", style="dashed", colour=-1),
            ]
            charts.append(
                Chart(
                    title=name.capitalize(),
                    x_label="Share treated (%)",
                    y_label="Mean outcome" + " (%)" * outcome.share,
                    series=layers,
                )
            )
        told = " ".join(f"Targeting by {name} does {rule.verdict}." for name, rule in ranked.items())
        return [
            Text(text=told),
            Panels(
                title="The outcome by share treated",
                caption="Doubly robust estimates, with 95% intervals.",
                charts=charts,
            ),
            self._table(),
        ]

    def __repr__(self) -> str:
        table = self._table()
        return str(pd.DataFrame(table.rows, columns=table.columns).to_string(index=False))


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
    better: str = "higher",
    propensity: str | float | None = None,
    learner: str = "flexible",
    seed: int = 1,
    **options: Unpack[Randomised],
) -> Targeting:
    """Compare treating by predicted effect, by predicted baseline outcome, by your own `scores`, and at random.

    Predictions use only the covariates `known` when the decision is made; other `covariates` only add precision.
    `threshold` is the effect that repays one person's cost. `max_share` is the share that the budget covers.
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
        scored,
        columns.names(known),
        columns.names(scores),
        scored.sample.outcome.amount(threshold),
        max_share,
        better,
        seed,
    )


def compare_rules(
    scored: Scored,
    known: Sequence[str],
    scores: Sequence[str],
    threshold: float,
    max_share: float,
    better: str,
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
    sample, sign = scored.sample, sign_of(better)
    if sign * threshold < 0:
        raise InputError(
            f"{better.capitalize()} is better, so the threshold that repays a cost cannot be "
            f"{'above' if threshold > 0 else 'below'} zero. Change its sign."
        )
    priorities: dict[str, Priority] = {}
    if known:
        encoding = Encoding(tuple(term for term in sample.encoding.terms if term.name in known))
        grown = forest if forest and forest.encoding == encoding else grow_forest(scored, encoding)
        x = encoding.matrix(sample.rows.data, sample.rows.kept)
        baseline, models = predict_outcome(x, sample.y, sample, scored.fold, train=~sample.treated)
        baseline = _ranks_within(baseline, scored.fold)

        def new_baseline(frame: pd.DataFrame) -> Floats:
            new = encoding.matrix(frame, np.ones(len(frame), dtype=bool))
            return np.asarray(np.mean([model(new) for model in models], axis=0))

        priorities[BY_EFFECT] = Priority(
            sign * grown.raw, lambda frame: sign * grown.ranking_score(frame), CROSS_FIT_INFLATION
        )
        priorities["lowest predicted outcome"] = Priority(
            -baseline, lambda frame: -new_baseline(frame), BASELINE_INFLATION
        )
        priorities["highest predicted outcome"] = Priority(baseline, new_baseline, BASELINE_INFLATION)
    for name in scores:
        priorities[name] = Priority(sample.extra[name], lambda frame, name=name: columns.answers(frame, name))  # type: ignore[misc]
    priorities[RANDOM] = Priority(np.zeros(sample.n), lambda frame: np.zeros(len(frame)))
    rules = {name: _rule(scored, priority, sign, threshold, max_share, seed) for name, priority in priorities.items()}
    ate = scored.effect(np.ones(sample.n, dtype=bool), "Cross-fitted AIPW", Estimand.ATE, checks=scored.checks)
    return Targeting(rules=rules, ate=ate, threshold=threshold, max_share=max_share)


def _ranks_within(values: Floats, fold: Ints) -> Floats:
    """Ranks pooled across folds would mislead: a fold whose outcomes are low by chance gets high predictions."""
    by_fold = pd.Series(values).groupby(fold)
    return np.asarray((by_fold.rank() - 0.5) / by_fold.transform("size"))


def _rule(scored: Scored, priority: Priority, sign: int, threshold: float, max_share: float, seed: int) -> Rule:
    sample, ranking = scored.sample, Ranking(priority.values)
    untreated = sample.y - sample.treated * scored.scores  # its mean is the doubly robust mean outcome under control
    options = np.append(SHARES[max_share > SHARES], max_share)

    def best(weights: Floats) -> float:
        return float(
            options[np.argmax(sign * (ranking.gains(scored.scores, weights).at(options) - threshold * options))]
        )

    chosen = [best(sample.w * (scored.fold != k)) for k in range(FOLDS)]

    def summary(times: Any) -> Floats:
        w = sample.w * times
        gains, value = ranking.gains(scored.scores, w), 0.0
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

    found, ses = summary(1.0), bootstrap(summary, scored.units, DRAWS, seed).std(axis=0, ddof=1)
    ses[:2] *= math.sqrt(priority.inflation)
    (level, toc), (level_se, toc_se) = found[3:].reshape(2, -1), ses[3:].reshape(2, -1)
    half = critical(scored.units.max()) * level_se
    autoc, qini, value = ((float(found[i]), float(ses[i])) for i in range(3))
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
