"""The definition of a bean grid, from which forms are made and by which their exports are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayesie.data.cells import key
from bayesie.effect.units import Outcome, read_units, sign_of
from bayesie.elicitation.labels import Bin
from bayesie.errors import InputError, listed

MAX_BINS = 200
MAX_BEANS = 1000


@dataclass(frozen=True)
class Grid:
    """One question. With `open_ends`, there is also a bin below the first edge and one above the last.

    Parameters:
        outcome: The outcome's name.
        edges: The bins' edges, in the order of the bins: rising, or falling if they are numbered from high to low.
        units: "pp", "percent", "sd", or by default the outcome's own.
        beans: The number that each respondent has. Totals are checked against it.
        open_ends: Whether there is a bin beyond each end.
        question: As respondents see it.
        baseline: The baseline value to show them.
        columns: The columns that hold the beans, in the order of the bins, where the file does not label them.
        edge_columns: In place of `edges`, the columns that hold each respondent's own: every edge, the inner ones
            alone, each bin's two in turn, or the two ends of equal bins.
        threshold_column: With `columns`, that of the respondents' thresholds.
    """

    outcome: str
    edges: Sequence[float] = ()
    units: str = ""
    beans: int | None = None  # if given, each respondent's total is checked against it
    open_ends: bool = True
    label: str | None = None
    question: str | None = None
    baseline: str | None = None
    reference_mean: float | None = None  # shown to respondents, if the units are relative to it
    reference_sd: float | None = None
    better: str = "higher"
    columns: Sequence[str] = ()
    edge_columns: Sequence[str] = ()
    threshold_column: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "units", read_units(self.units))
        object.__setattr__(self, "edges", tuple(map(float, self.edges)))
        if max(len(self.edges) + 1, len(self.columns)) > MAX_BINS:
            raise InputError(f"The grid for '{self.outcome}' is past the limit of {MAX_BINS} bins.")
        if len(set(map(key, self.columns))) < len(self.columns):
            raise InputError(f"The grid for '{self.outcome}' lists one of its `columns` twice. Correct it.")
        if self.edge_columns:
            self._require_own_edges()
        else:
            self._require_edges()
        if self.beans is not None and not 1 <= self.beans <= MAX_BEANS:
            raise InputError(
                f"The grid for '{self.outcome}' has {self.beans} beans. Use 1 to {MAX_BEANS}; 20 is usual."
            )

    def _require_edges(self) -> None:
        if sum(map(math.isfinite, self.edges)) < 2 or not _in_order(self.edges):
            raise InputError(
                f"The grid for '{self.outcome}' needs two or more edges, each larger than the last or each "
                f"smaller, but has {list(self.edges)}."
            )
        if self.columns and len(self.bins) != len(self.columns):
            raise InputError(
                f"The grid for '{self.outcome}' has {len(self.columns)} `columns` for {len(self.edges)} edges. "
                "Give one "
                "column fewer than edges or, with an open bin at each end, one more. For one open end, make that "
                "edge inf."
            )

    def _require_own_edges(self) -> None:
        bins = len(self.columns)
        if len(self.edges) or bins < 2 or len(self.edge_columns) not in (2, bins - 1, bins + 1, 2 * bins):
            raise InputError(
                f"The grid for '{self.outcome}' has {len(self.edge_columns)} `edge_columns` for {bins} `columns`. Give "
                "every edge, the inner ones alone, each bin's two in turn, or the two ends of equal bins; and no "
                "`edges`."
            )

    @property
    def bins(self) -> list[Bin]:
        """In the order of the edges. Any `columns` settle whether the ends are open."""
        is_open = len(self.columns) > len(self.edges) if self.columns else self.open_ends
        return _between(self.edges, is_open)

    def own_bins(self, edges: Sequence[float]) -> list[Bin]:
        """One respondent's, from the values of their `edge_columns`."""
        bins = len(self.columns)
        if len(edges) == 2 * bins:
            return [Bin(*sorted(ends)) for ends in zip(edges[::2], edges[1::2], strict=True)]
        if not _in_order(edges, strictly=False):
            raise InputError(f"the edges {listed(f'{edge:g}' for edge in edges)} neither rise nor fall. Correct them.")
        if len(edges) == 2 and (bins != 3 or not self.open_ends):
            return _between(np.linspace(edges[0], edges[1], bins + 1).tolist(), False)
        return _between(edges, len(edges) < bins)


def _in_order(edges: Sequence[float], strictly: bool = True) -> bool:
    steps = {(a < b) - (a > b) for a, b in pairwise(edges)}
    return steps in ({1}, {-1}) if strictly else not {1, -1} <= steps


def _between(edges: Sequence[float], open_ends: bool) -> list[Bin]:
    if len(edges) and open_ends and np.isfinite(edges).all():
        beyond = math.inf if edges[-1] >= edges[0] else -math.inf
        edges = [-beyond, *edges, beyond]
    return [Bin(*sorted(ends)) for ends in pairwise(edges)]


def suggest_edges(baseline: Outcome, units: str, better: str = "higher") -> list[float]:
    """Nine round edges, from a harm of about 0.3 baseline SDs to a benefit of 0.5, where most effects fall."""
    if not baseline.control_sd:
        raise InputError(f"'{baseline}' does not vary at baseline, so it suggests no bins. Give `edges`.")
    rough = 0.1 * baseline.control_sd / baseline.factor(units)
    power = 10.0 ** math.floor(math.log10(rough))
    step = min((power * k for k in (1, 2, 2.5, 5, 10)), key=lambda size: abs(math.log(size / rough)))
    return sorted(float(f"{step * (sign_of(better) * k):.6g}") for k in range(-3, 6))
