"""What one way of ranking people would achieve, at each share treated."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.designs.heterogeneity.priorities import Priority
from bayesie.designs.heterogeneity.scores import Scored
from bayesie.effect.arrays import Floats
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say
from bayesie.effect.units import sign_of
from bayesie.regression.ranking import SHARES, Ranking
from bayesie.regression.resampling import FOLDS, bootstrap

DRAWS = 200


@dataclass(frozen=True, kw_only=True)
class Rule:
    """One ranking. `curve` is the mean outcome at each share treated, with its 95% interval and the TOC.

    It also has `gain_share`, the part of the gain from treating everyone, with its interval. That is blank unless
    treating everyone clearly gains something. `autoc` and `qini` are (estimate, SE), and are positive if the ranking
    beats chance. `over_forest` is its Qini less the forest's. `value` is the gain per head, net of the threshold, when
    the share is chosen in other folds than it is judged in.
    """

    curve: pd.DataFrame
    autoc: tuple[float, float]
    qini: tuple[float, float]
    best_share: float
    value: tuple[float, float]
    priority: Priority
    qini_draws: Floats
    over_forest: tuple[float, float] | None = None

    @property
    def verdict(self) -> str:
        """By the AUTOC, or else the Qini: a second look, which needs three standard errors to lose its "perhaps"."""
        if not np.ptp(self.priority.values):
            return say("about as well as random")
        for (estimate, se), needed in ((self.autoc, 1.96), (self.qini, 3)):
            if abs(estimate) > needed * se:
                return say("better than random") if estimate > 0 else say("worse than random")
        estimate, se = self.qini
        if abs(estimate) > 1.96 * se:
            return say("perhaps better than random") if estimate > 0 else say("perhaps worse than random")
        return say("about as well as random")

    def qini_less(self, other: "Rule") -> tuple[float, float]:
        """Both were judged in the same resamples."""
        added = sum((rule.priority.inflation - 1) * rule.qini_draws.var(ddof=1) for rule in (self, other))
        return self.qini[0] - other.qini[0], math.sqrt((self.qini_draws - other.qini_draws).var(ddof=1) + added)


class _Statistics(NamedTuple):
    """Of the data, or with a row for each resample. `gains` are per head of everyone, at each share."""

    autoc: Any
    qini: Any
    value: Any
    untreated: Any
    gains: Floats

    @classmethod
    def of(cls, numbers: Floats) -> "_Statistics":
        autoc, qini, value, untreated = numbers.T[:4]
        return cls(autoc, qini, value, untreated, numbers[..., 4:])

    @property
    def beyond_lottery(self) -> Floats:
        return np.asarray(self.gains - SHARES * self.gains[..., -1:])


def judge_rule(scored: Scored, priority: Priority, threshold: float, max_share: float, seed: int) -> Rule:
    sample = scored.sample
    sign = sign_of(sample.outcome.better)
    ranking = Ranking(priority.sign * priority.values)
    untreated = sample.y - sample.treated * scored.scores  # its mean is the doubly robust mean outcome under control
    options = np.append(SHARES[max_share > SHARES], max_share)

    def net_gain(weights: Floats, share: Floats | float) -> Floats:
        return sign * (ranking.gains(scored.scores, weights).at(share) - threshold * share)

    def best(weights: Floats) -> float:
        return float(options[np.argmax(net_gain(weights, options))])

    chosen = [best(sample.w * (scored.fold != k)) for k in range(FOLDS)]

    def statistics(times: Any) -> Floats:
        w = sample.w * times
        gains = ranking.gains(scored.scores, w)
        value = 0.0
        for k, share in enumerate(chosen):
            if (held := w * (scored.fold == k)).any():
                value += held.sum() / w.sum() * float(net_gain(held, share))
        autoc, qini = gains.areas()
        return np.append([sign * autoc, sign * qini, value, np.average(untreated, weights=w)], gains.at(SHARES))

    found = _Statistics.of(statistics(1.0))
    draws = _Statistics.of(bootstrap(statistics, scored.units, DRAWS, seed))
    widening = math.sqrt(priority.inflation)
    t = critical(scored.units.max())
    level = found.untreated + found.gains
    half = t * (draws.untreated[:, None] + draws.gains).std(axis=0, ddof=1)
    leading = np.append(np.nan, SHARES[1:])
    curve = {
        "outcome": level,
        "lower": level - half,
        "upper": level + half,
        "toc": found.beyond_lottery / leading,
        "toc_se": draws.beyond_lottery.std(axis=0, ddof=1) / leading,
        **_gain_shares(found, draws, widening, t, sign),
    }
    return Rule(
        curve=pd.DataFrame(curve, pd.Index(SHARES.round(2), name="share")),
        autoc=(float(found.autoc), widening * float(draws.autoc.std(ddof=1))),
        qini=(float(found.qini), widening * float(draws.qini.std(ddof=1))),
        value=(float(found.value), float(draws.value.std(ddof=1))),
        best_share=best(sample.w),
        priority=priority,
        qini_draws=draws.qini,
    )


def _gain_shares(found: _Statistics, draws: _Statistics, widening: float, t: float, sign: int) -> dict[str, Floats]:
    """Each share's part of the total gain, with Fieller's interval, which is finite if the total is clearly a gain."""
    names = ("gain_share", "gain_share_lower", "gain_share_upper")
    total = found.gains[-1]
    total_errors = draws.gains[:, -1] - draws.gains[:, -1].mean()
    if sign * total <= t * total_errors.std():
        return dict.fromkeys(names, np.full(len(SHARES), np.nan))
    excess = found.beyond_lottery
    errors = widening * (draws.beyond_lottery - draws.beyond_lottery.mean(axis=0))
    square = total**2 - t**2 * total_errors.var()
    middle = excess * total - t**2 * total_errors @ errors / len(errors)
    constant = excess**2 - t**2 * errors.var(axis=0)
    reach = np.sqrt(np.maximum(middle**2 - square * constant, 0))
    ratios = (excess / total, (middle - reach) / square, (middle + reach) / square)
    return {name: SHARES + ratio for name, ratio in zip(names, ratios, strict=True)}
