"""A prior from a grid that is typed into a script."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, cast

import numpy as np
import pandas as pd

from bayesie.effect.arrays import Floats
from bayesie.effect.units import Estimand
from bayesie.elicitation.elicited import ElicitedPrior, fitted_prior, read_family
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.histogram import Answer
from bayesie.errors import InputError

Counts = Sequence[float]


def from_beans(
    edges: Sequence[float],
    counts: Counts | Sequence[Counts] | Mapping[object, Counts],
    *,
    units: str = "",
    outcome: str | None = None,
    group: str | None = None,
    estimand: Estimand | None = None,
    family: str = "auto",
    reference_mean: float | None = None,
    reference_sd: float | None = None,
) -> ElicitedPrior:
    """The prior fitted to beans in bins, exactly as if they had been read from a file.

    With one more count than edges, the first and last bins are open-ended. With one fewer, all are closed.

    Parameters:
        edges: The bins' edges, in the order of the counts.
        counts: The beans in each bin. A list of such lists, or a dict of them by respondent, is pooled, and each
            respondent counts equally.
        units: "pp", "percent", "sd", or by default the outcome's own.
        outcome: The outcome that it is about. By default, any.
        estimand: Whose effect it is about, such as "LATE".
    """
    grid_edges = _numbers(edges, "The edges")
    answers = [_answer(grid_edges, beans, whose) for whose, beans in _by_respondent(counts)]
    if len({len(answer.beans) for answer in answers}) > 1:
        raise InputError(
            "The respondents have different numbers of counts. Give each a count for every bin, with zeros."
        )
    about = {
        "units": units,
        "outcome": outcome,
        "group": group,
        "estimand": estimand,
        "reference_mean": reference_mean,
        "reference_sd": reference_sd,
    }
    family = read_family(family)
    return fitted_prior(answers, family, family == "auto", about)


def _by_respondent(counts: Any) -> list[tuple[str, Any]]:
    """Each list of counts, after the words that name it in an error."""
    if isinstance(counts, pd.DataFrame):
        raise InputError("from_beans cannot tell a data frame's bins by their headings. Give it to bi.read_beans.")
    if not isinstance(counts, Sized) or isinstance(counts, str) or not len(counts):
        raise InputError("There are no beans. Give a count for each bin, such as [1, 4, 9, 5, 1].")
    if isinstance(counts, Mapping):
        return [(f"The counts of '{name}'", beans) for name, beans in counts.items()]
    rows = list(cast(Iterable[Any], counts))
    if all(isinstance(row, Sized) and not isinstance(row, str) for row in rows):
        return [(f"The counts of respondent {number}", beans) for number, beans in enumerate(rows, 1)]
    return [("The counts", rows)]


def _numbers(given: Any, what: str) -> Floats:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.nan)
    if numbers.ndim != 1 or np.isnan(numbers).any():
        raise InputError(f"{what} must be a list of plain numbers, with none left blank.")
    return numbers


def _answer(edges: Floats, counts: Any, whose: str) -> Answer:
    beans = _numbers(counts, whose)
    bins = Grid("these beans", edges.tolist(), open_ends=len(beans) > len(edges)).bins
    if len(bins) != len(beans):
        with_open_ends = f", or {len(edges) + 1} with open ends" if np.isfinite(edges).all() else ""
        raise InputError(f"{whose} are {len(beans)}, but {len(edges)} edges need {len(edges) - 1}{with_open_ends}.")
    if (beans < 0).any() or not 0 < beans.sum() < math.inf:
        raise InputError(f"{whose} must be zero or more, and not all zero, but are {beans.tolist()}.")
    return Answer.of(dict(zip(bins, beans.tolist(), strict=True)))
