"""How far an axis reaches, and where its ticks are."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from bayesie.effect.messages import spoken
from bayesie.report.figures.lettering import width_of
from bayesie.report.figures.shapes import SIZE, Limits, Tick

MARGIN = 0.05  # of the data's range, at each end
MOST_STEPS = 7
ROUND_STEPS = (1, 2, 2.5, 5)
GAP = 10  # between labels side by side
ROW = 25  # for a label above another


def limits_of(values: Iterable[float], log: bool = False) -> Limits:
    """A little wider than the finite values."""
    finite = [math.log(value) if log else value for value in values if math.isfinite(value)] or [0]
    low = min(finite)
    high = max(finite)
    is_one_value = math.isclose(low, high, rel_tol=1e-12)
    margin = MARGIN * (abs(high) if is_one_value else high - low) or 1
    if log:
        return math.exp(low - margin), math.exp(high + margin)
    return low - margin, high + margin


def round_values(limits: Limits) -> Iterator[tuple[list[float], float]]:
    """Round values within the limits, with their step. Each set has fewer, down to the last that has any."""
    low, high = sorted(limits)
    least = (high - low) / MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    for step in np.outer([power, 10 * power, 100 * power], ROUND_STEPS).ravel():
        multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if step >= least and multiples:
            yield [float(multiple * step) for multiple in multiples], step


def ticks(limits: Limits, room: float, across: bool = True) -> list[Tick]:
    """As many as have room for their labels."""
    for values, step in round_values(limits):
        found = list(map(_tick, values))
        if room * step / abs(limits[1] - limits[0]) >= (widest(found) + GAP if across else ROW):
            break
    return found


def log_ticks(limits: Limits, room: float) -> list[Tick]:
    low, high = limits
    powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for values in (np.outer(powers, [1, 2, 5]).ravel(), *(powers[::every] for every in range(1, len(powers)))):
        found = [_tick(float(value)) for value in values if low <= value <= high]
        closest = math.log(values[1] / values[0]) / math.log(high / low)
        if room * closest >= widest(found) + GAP:
            break
    return found if len(found) > 1 else ticks(limits, room / 2)


def widest(found: Iterable[Tick]) -> float:
    return max((width_of(tick.label, SIZE) for tick in found), default=0)


def _tick(value: float) -> Tick:
    return Tick(value, spoken().digits(f"{value:z,.10g}"))
