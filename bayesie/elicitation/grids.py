"""The definition of a bean grid, from which forms are made and by which their exports are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayesie.effect.units import Outcome, read_units, sign_of
from bayesie.elicitation.labels import Bin
from bayesie.errors import InputError

MAX_BINS = 200
MAX_BEANS = 1000


@dataclass(frozen=True)
class Grid:
    """One question. With `open_ends`, there is also a bin below the first edge and one above the last.

    Parameters:
        outcome: The outcome's name.
        edges: The bins' edges, in rising order.
        units: "pp", "percent", "sd", or by default the outcome's own.
        beans: The number that each respondent has. Totals are checked against it.
        open_ends: Whether there is a bin beyond each end.
        question: As respondents see it.
        baseline: The baseline value to show them.
    """

    outcome: str
    edges: Sequence[float]
    units: str = ""
    beans: int | None = None  # if given, each respondent's total is checked against it
    open_ends: bool = True
    label: str | None = None
    question: str | None = None
    baseline: str | None = None
    reference_mean: float | None = None  # shown to respondents, if the units are relative to it
    reference_sd: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "units", read_units(self.units))
        edges = [float(edge) for edge in self.edges]
        if sum(map(math.isfinite, edges)) < 2 or not all(a < b for a, b in pairwise(edges)):
            raise InputError(
                f"The grid for '{self.outcome}' needs two or more edges, each larger than the last, but has {edges}."
            )
        if len(edges) >= MAX_BINS:
            raise InputError(f"The grid for '{self.outcome}' has {len(edges)} edges; the limit is {MAX_BINS} bins.")
        if self.beans is not None and not 1 <= self.beans <= MAX_BEANS:
            raise InputError(
                f"The grid for '{self.outcome}' has {self.beans} beans. Use 1 to {MAX_BEANS}; 20 is usual."
            )

    @property
    def bins(self) -> list[Bin]:
        edges = [float(edge) for edge in self.edges]
        if self.open_ends and np.isfinite(edges).all():
            edges = [-math.inf, *edges, math.inf]
        return [Bin(*ends) for ends in pairwise(edges)]


def suggest_edges(baseline: Outcome, units: str, better: str = "higher") -> list[float]:
    """Nine round edges, from a harm of about 0.3 baseline SDs to a benefit of 0.5, where most effects fall."""
    if not baseline.control_sd:
        raise InputError(f"'{baseline}' does not vary at baseline, so it suggests no bins. Give `edges`.")
    rough = 0.1 * baseline.control_sd / baseline.factor(units)
    power = 10.0 ** math.floor(math.log10(rough))
    step = min((power * k for k in (1, 2, 2.5, 5, 10)), key=lambda size: abs(math.log(size / rough)))
    return sorted(float(f"{step * (sign_of(better) * k):.6g}") for k in range(-3, 6))
