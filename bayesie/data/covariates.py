"""Covariates as a matrix: numbers as they are, text as indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.labelled import labels_of
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.messages import say
from bayesie.errors import InputError, listed

MAX_CATEGORIES = 500
MAX_CELLS = 200_000_000


def blank(data: pd.DataFrame, name: str) -> Bools:
    if columns.is_text(data, name):
        return columns.categories(data, name).codes < 0
    return np.isnan(columns.numbers(data, name))


def looks_coded(data: pd.DataFrame, name: str) -> bool:
    """Whether a numeric column has three or more values, each with a Stata or SPSS label."""
    labels = labels_of(data[columns.find(data, name)])
    if not labels or columns.is_text(data, name):
        return False
    values = set(pd.Series(columns.numbers(data, name)).dropna().unique())
    return len(values) > 2 and values <= labels.keys()


@dataclass(frozen=True)
class Term:
    """One covariate: its categories if it is text, and what stands in for a blank if blanks are kept."""

    name: str
    levels: tuple[str, ...] | None = None  # those that get an indicator
    base: str | None = None
    fill: float | None = None
    flag_blanks: bool = False

    @property
    def labels(self) -> list[str]:
        labels = [self.name] if self.levels is None else [f"{self.name} = {level}" for level in self.levels]
        if self.flag_blanks:
            labels.append(say("{column} is blank", column=self.name))
        return labels

    def values(self, data: pd.DataFrame, rows: Bools) -> list[Floats | Bools]:
        if self.levels is None:
            numbers = columns.numbers(data, self.name)[rows]
            missing = np.isnan(numbers)
            values: list[Floats | Bools] = [numbers if self.fill is None else np.where(missing, self.fill, numbers)]
        else:
            categories = columns.categories(data, self.name)
            codes = categories.codes[rows]
            missing = codes < 0
            here = {key(categories.label(code)): int(code) for code in np.unique(codes[~missing])}
            known = {key(level) for level in (*self.levels, self.base)}
            if new := [categories.label(code) for text, code in here.items() if text not in known]:
                raise InputError(
                    f"'{self.name}' has the categories {listed(new)}, which the data that the model was "
                    "fitted to lack. Use the same categories in both."
                )
            values = [codes == here.get(key(level), -2) for level in self.levels]
        if self.flag_blanks:
            values.append(missing)
        return values


@dataclass(frozen=True)
class Encoding:
    """How covariates became columns, so that other rows can be put through the same steps."""

    terms: tuple[Term, ...]

    @classmethod
    def learn(cls, data: pd.DataFrame, names: Sequence[str], rows: Bools, keep_blanks: bool = False) -> "Encoding":
        """With `keep_blanks`, a blank becomes the median with an indicator, and every category gets a column."""
        encoding = cls(tuple(_term(data, name, rows, keep_blanks) for name in names))
        if rows.sum() * len(encoding.labels) > MAX_CELLS:
            raise InputError(
                f"{rows.sum():,} rows by {len(encoding.labels):,} covariate columns is past the limit of "
                f"{MAX_CELLS:,} cells. Give the covariate with the most categories as strata instead."
            )
        return encoding

    @property
    def labels(self) -> list[str]:
        return [label for term in self.terms for label in term.labels]

    def matrix(self, data: pd.DataFrame, rows: Bools) -> Floats:
        values = [column for term in self.terms for column in term.values(data, rows)]
        return np.array(values, dtype=float).reshape(len(values), int(rows.sum())).T


def _term(data: pd.DataFrame, name: str, rows: Bools, keep_blanks: bool) -> Term:
    if not columns.is_text(data, name):
        if not keep_blanks:
            return Term(name)
        values = columns.numbers(data, name)[rows]
        missing = np.isnan(values)
        fill = 0.0 if missing.all() else float(np.median(values[~missing]))
        return Term(name, fill=fill, flag_blanks=bool(missing.any()))
    categories = columns.categories(data, name)
    levels = categories.within(rows & (categories.codes >= 0)).all_labels()
    if len(levels) > MAX_CATEGORIES:
        raise InputError(
            f"The covariate '{name}' has {len(levels):,} categories, and the limit is {MAX_CATEGORIES}. "
            "Give it as strata, or leave it out if it is an id."
        )
    if keep_blanks and len(levels) != 2:
        return Term(name, tuple(levels), flag_blanks=bool((categories.codes[rows] < 0).any()))
    return Term(name, tuple(levels[1:]), levels[0], flag_blanks=bool((categories.codes[rows] < 0).any()))
