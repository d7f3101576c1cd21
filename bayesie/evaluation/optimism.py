"""Whether priors were too hopeful: their forecasts against the results, and how much the verdicts owe to them."""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesie.designs.shared.combination import error_correlation
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.likelihood import critical
from bayesie.effect.priors import Curve, Flat, Prior
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import LIKELY, Summary
from bayesie.effect.target import Target
from bayesie.effect.units import POOLED, Outcome, sign_of
from bayesie.errors import InputError
from bayesie.evaluation.entries import Analysis, Cut, Update

HOPEFUL = 0.05  # of its SD, past which a prior's mean expects a benefit


class GroupScore(Stored):
    """Forecasts are priors' means, and each counts by its result's precision.

    `results_over_forecasts` is the slope of results on forecasts, through zero. `error_against_no_effect` is the
    forecasts' root mean squared error over that of forecasting zero.
    """

    prior: str
    forecasts: int
    too_hopeful: int
    within_90: int
    results_over_forecasts: Summary | None = None  # absent if it forecast no effect
    error_against_no_effect: float


class ForecastScores(Result):
    groups: list[GroupScore]


def is_hopeful(prior: Prior, outcome: Outcome) -> bool:
    return not isinstance(prior, Flat) and sign_of(outcome.better) * prior.mean() > HOPEFUL * prior.sd()


def cut_by(prior: Prior, share: float) -> Prior:
    """The same curve, moved towards zero by this share of its mean."""
    return Curve(prior.parts._replace(loc=prior.parts.loc - share * prior.mean()), group=prior.group)


def turning_cut(chance_after: Callable[[float], float]) -> Cut:
    """The least cut, to a hundredth, that takes the chance across a line between verdicts."""

    def verdict(percent: int) -> int:
        chance = chance_after(percent / 100)
        return (chance >= LIKELY) - (chance <= 1 - LIKELY)

    as_stated = verdict(0)
    if verdict(100) == as_stated:
        return Cut()
    return Cut(share=bisect.bisect_left(range(101), True, key=lambda percent: verdict(percent) != as_stated) / 100)


def forecast_scores(estimates: Sequence[Evidence], analyses: Sequence[Analysis]) -> list[Supplement]:
    """Over every outcome and arm, once each. Rounds count by their average, if the prior is about that too."""
    by_prior: dict[str, dict[Target, tuple[Evidence, Update]]] = defaultdict(dict)
    for evidence, analysis in zip(estimates, analyses, strict=True):
        for update in analysis.updates:
            if update.before and update.conflict_p is not None and evidence.part is None:
                subject = replace(evidence.target, design="", estimand=None, repeat=1)
                by_prior[update.prior].setdefault(subject, (evidence, update))
    scores = []
    for name, by_subject in by_prior.items():
        once = [
            pair for subject, pair in by_subject.items() if by_subject.get(replace(subject, round=POOLED), pair) is pair
        ]
        scores.append(_score(name, *zip(*once, strict=True)))
    return [Supplement(result=ForecastScores(groups=scores))] if scores else []


def _score(name: str, estimates: Sequence[Evidence], updates: Sequence[Update]) -> GroupScore:
    errors = np.array([evidence.as_t.scale for evidence in estimates])
    results = np.array([evidence.estimate for evidence in estimates]) / errors
    forecasts, spreads = (
        np.array([(update.before.estimate, update.before.sd) for update in updates if update.before]).T / errors
    )
    signs = np.array([sign_of(evidence.outcome.better) for evidence in estimates])
    slope = None
    if (np.abs(forecasts) > HOPEFUL * spreads).any():
        weights = forecasts / (forecasts @ forecasts)
        se = float(np.abs(weights).sum())  # the most that any correlation allows
        with suppress(InputError):
            se = math.sqrt(max(weights @ error_correlation(estimates) @ weights, 0))
        ratio = float(weights @ results)
        half = se * critical(min(evidence.as_t.df for evidence in estimates))
        slope = Summary(estimate=ratio, sd=se, lower=ratio - half, upper=ratio + half)
    return GroupScore(
        prior=name,
        forecasts=len(estimates),
        too_hopeful=int((signs * forecasts > signs * results).sum()),
        within_90=sum((update.conflict_p or 0) >= 0.1 for update in updates),
        results_over_forecasts=slope,
        error_against_no_effect=math.dist(forecasts, results) / max(math.hypot(*results), 1e-9),
    )
