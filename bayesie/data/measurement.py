"""From a column to the numbers that are analysed: capped, transformed and standardised, in that order."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import Level
from bayesie.data.events import outcome_values
from bayesie.data.outcomes import Winsorise, caps
from bayesie.effect.arrays import Bools, Floats
from bayesie.errors import InputError

Standardise = bool | tuple[float, float] | None


@dataclass(frozen=True)
class Measurement:
    """The steps, with the figures that they learnt from some rows, so that any row can be put through them."""

    column: str
    event: Level = None
    transform: str | None = None  # a ratio is taken later, of means
    limits: tuple[float, float] | None = None
    standard: tuple[float, float] | None = None  # the mean and SD

    def raw(self, data: pd.DataFrame) -> Floats:
        if self.event is None:
            return columns.answers(data, self.column)
        return outcome_values(data, self.column, self.event)

    def of(self, raw: Floats) -> Floats:
        """NaN where a value is blank, or has no log."""
        values = raw if self.limits is None else np.clip(raw, *self.limits)
        if self.transform == "asinh":
            values = np.arcsinh(values)
        if self.transform == "log":
            values = np.log(np.where(values > 0, values, np.nan))
        return values if self.standard is None else (values - self.standard[0]) / self.standard[1]

    def values(self, data: pd.DataFrame) -> Floats:
        return self.of(self.raw(data))

    def capped(self, raw: Floats, winsorise: Winsorise) -> Self:
        """At the quantiles of these values, whatever their arm, by Stata's default definition, as `winsor2` does."""
        quantiles = caps(self.column, winsorise)
        if quantiles is None or not len(raw):
            return self
        low, high = np.quantile(raw, quantiles, method="averaged_inverted_cdf")
        return replace(self, limits=(float(low), float(high)))

    def standardised(self, of_controls: Floats, standardise: Standardise) -> Self:
        """By the mean and SD that are given, or else by the unweighted ones of these raw values."""
        if not standardise:
            return self
        if self.transform == "ratio":
            raise InputError(f"'{self.column}' cannot be both standardised and a ratio of means. Keep one.")
        if isinstance(standardise, tuple):
            return replace(self, standard=standardise)
        values = self.of(of_controls)
        values = values[~np.isnan(values)]
        if len(values) < 2 or not np.ptp(values):
            raise InputError(
                f"'{self.column}' does not vary among the controls, so it cannot be standardised. Analyse it as it is."
            )
        return replace(self, standard=(float(values.mean()), float(values.std(ddof=1))))

    def require_logs(self, data: pd.DataFrame, rows: Bools, values: Floats) -> None:
        """`values` are those of the `rows`, none of which is blank."""
        if (without := np.isnan(values)).any():
            raise InputError(
                f"{columns.place(data, int(np.flatnonzero(rows)[without.argmax()]))}: '{self.column}' is zero or "
                f'negative here and in {without.sum() - 1:,} more rows, so it has no log. Use transform = "ratio", or '
                'model = "two_part".'
            )
