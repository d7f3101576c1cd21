"""Covariates as a matrix: numbers as they are, text as indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.columns import Categories
from bayesie.data.labelled import labels_of
from bayesie.data.measurement import Measurement
from bayesie.data.outcomes import Winsorise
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


class FixedEffect(Term):
    """Categories that are adjusted for, but not compared between arms or interacted with them."""


@dataclass(frozen=True, kw_only=True)
class Baseline(Term):
    """An earlier measurement of the outcome. A blank keeps its row, with an indicator; so does a value with no log."""

    measurement: Measurement
    flag_zeros: bool

    @classmethod
    def learn(cls, data: pd.DataFrame, measurement: Measurement, winsorise: Winsorise, rows: Bools) -> "Baseline":
        raw = measurement.raw(data)[rows]
        blanks = np.isnan(raw)
        measurement = measurement.capped(raw[~blanks], winsorise)
        values = measurement.of(raw)
        usable = ~np.isnan(values)
        return cls(
            name=measurement.column,
            measurement=measurement,
            fill=float(np.median(values[usable])) if usable.any() else 0.0,
            flag_blanks=bool(blanks.any()),
            flag_zeros=bool((~usable & ~blanks).any()),
        )

    @property
    def labels(self) -> list[str]:
        zeros = [say("{column} is zero or less", column=self.name)] if self.flag_zeros else []
        return [*super().labels, *zeros]

    def values(self, data: pd.DataFrame, rows: Bools) -> list[Floats | Bools]:
        raw = self.measurement.raw(data)[rows]
        measured = self.measurement.of(raw)
        values: list[Floats | Bools] = [np.nan_to_num(measured, nan=self.fill or 0.0)]
        if self.flag_blanks:
            values.append(np.isnan(raw))
        if self.flag_zeros:
            values.append(np.isnan(measured) & ~np.isnan(raw))
        return values


@dataclass(frozen=True)
class Encoding:
    """How covariates became columns, so that other rows can be put through the same steps."""

    terms: tuple[Term, ...]

    @classmethod
    def learn(cls, data: pd.DataFrame, names: Sequence[str], rows: Bools, keep_blanks: bool = False) -> "Encoding":
        """With `keep_blanks`, a blank becomes the median with an indicator, and every category gets a column."""
        return cls(()).with_terms([_term(data, name, rows, keep_blanks) for name in names], rows)

    def with_terms(self, terms: Sequence[Term], rows: Bools) -> "Encoding":
        encoding = Encoding((*self.terms, *terms))
        if rows.sum() * len(encoding.labels) > MAX_CELLS:
            raise InputError(
                f"{rows.sum():,} rows by {len(encoding.labels):,} covariate columns is past the limit of "
                f"{MAX_CELLS:,} cells. Give the covariate with the most categories as strata instead."
            )
        return encoding

    @property
    def labels(self) -> list[str]:
        return [label for term in self.terms for label in term.labels]

    def columns_of(self, *kinds: type[Term]) -> list[int]:
        """The matrix's columns that come from terms of exactly these kinds."""
        owners = [type(covariate) for covariate in self.terms for _ in covariate.labels]
        return [column for column, owner in enumerate(owners) if owner in kinds]

    def names_of(self, *kinds: type[Term]) -> list[str]:
        return [covariate.name for covariate in self.terms if type(covariate) in kinds]

    def matrix(self, data: pd.DataFrame, rows: Bools) -> Floats:
        values = [column for term in self.terms for column in term.values(data, rows)]
        return np.array(values, dtype=float).reshape(len(values), int(rows.sum())).T


def fixed_effect(data: pd.DataFrame, name: str, rows: Bools) -> FixedEffect:
    base, *levels = _levels(name, columns.categories(data, name), rows)
    return FixedEffect(name, tuple(levels), base)


def _levels(name: str, categories: Categories, rows: Bools) -> list[str]:
    levels = categories.within(rows & (categories.codes >= 0)).all_labels()
    if len(levels) > MAX_CATEGORIES:
        raise InputError(
            f"The covariate '{name}' has {len(levels):,} categories, and the limit is {MAX_CATEGORIES}. "
            "Give it as strata, or leave it out if it is an id."
        )
    return levels


def _term(data: pd.DataFrame, name: str, rows: Bools, keep_blanks: bool) -> Term:
    if not columns.is_text(data, name):
        if not keep_blanks:
            return Term(name)
        values = columns.numbers(data, name)[rows]
        missing = np.isnan(values)
        fill = 0.0 if missing.all() else float(np.median(values[~missing]))
        return Term(name, fill=fill, flag_blanks=bool(missing.any()))
    categories = columns.categories(data, name)
    levels = _levels(name, categories, rows)
    if keep_blanks and len(levels) != 2:
        return Term(name, tuple(levels), flag_blanks=bool((categories.codes[rows] < 0).any()))
    return Term(name, tuple(levels[1:]), levels[0], flag_blanks=bool((categories.codes[rows] < 0).any()))
