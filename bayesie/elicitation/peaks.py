"""Counting the peaks of a histogram and of a curve."""

from collections.abc import Iterable

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.components import Parts
from bayesie.effect.priors import Curve

DIP = 0.15  # of the lower of two peaks, past which they are two
MARGIN = 0.8  # of that dip, at which a curve's peaks already count


def count_peaks(heights: Iterable[float], dip: float) -> int:
    peaks = 0
    rising = True
    extreme = 0.0  # the top of this peak, or the floor of this valley
    for height in [*heights, 0.0]:
        has_turned = height < (1 - dip) * extreme if rising else (1 - dip) * height > extreme
        if has_turned:
            peaks += rising
            rising = not rising
            extreme = height
        else:
            extreme = max(extreme, height) if rising else min(extreme, height)
    return peaks


def adds_a_peak(parts: Parts, steps: Floats) -> bool:
    """Whether a curve has more peaks than a histogram with these heights."""
    if len(parts.weight) == 1:
        return False
    places = np.unique(parts.loc[:, None] + parts.scale[:, None] * np.linspace(-4, 4, 33))
    return count_peaks(Curve(parts).pdf(places).tolist(), MARGIN * DIP) > count_peaks(steps.tolist(), DIP + 1e-9)
