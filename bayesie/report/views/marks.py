"""Summaries and thresholds as the marks of a chart, in the reader's units."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.messages import say
from bayesie.effect.summary import Summary
from bayesie.report.exhibits import Interval, Mark, Series, series

GREY = -1  # a place in the palette


def interval(label: str, summary: Summary, scale: float, colour: int = 0, hollow: bool = False) -> Interval:
    return Interval(
        label=label,
        estimate=scale * summary.estimate,
        lower=scale * summary.lower,
        upper=scale * summary.upper,
        colour=colour,
        hollow=hollow,
    )


def whiskers(x: ArrayLike, summaries: Sequence[Summary], scale: float, label: str = "", colour: int = 0) -> Series:
    return series(
        x,
        [scale * summary.estimate for summary in summaries],
        label,
        style="points",
        lower=[scale * summary.lower for summary in summaries],
        upper=[scale * summary.upper for summary in summaries],
        colour=colour,
    )


def zero_and_threshold(threshold: float | None, scale: float) -> list[Mark]:
    if threshold is None:
        return [Mark(at=0)]
    return [Mark(at=0), Mark(at=scale * threshold, label=say("Threshold"))]


def scaled(values: ArrayLike, scale: float) -> Floats:
    return np.asarray(np.multiply(values, scale))
