"""A column of periods or dates, as numbers that keep their order and spacing."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.effect.arrays import Floats
from bayesie.errors import InputError
from bayesie.tables import columns

_SPANISH = {"ene": "jan", "abr": "apr", "ago": "aug", "dic": "dec", "set": "sep"}


class Times(NamedTuple):
    values: Floats  # NaN where blank; dates are in years if at most monthly, and else in days
    per_year: bool = False  # whether the values are years that came from dates


def read_times(data: pd.DataFrame, name: str) -> Times:
    column = data[columns.find(data, name)]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if not pd.api.types.is_datetime64_any_dtype(column):
        found = columns.categories(data, name)
        texts = [text.casefold() for text in found.all_labels()]
        if all(re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", text) for text in texts):
            return Times(_compact_months(np.array([*texts, "nan"], dtype=float))[found.codes])
        column = _dates(texts, name).reindex(found.codes)
    dates = pd.DatetimeIndex(column).tz_localize(None)
    distinct = dates.dropna().unique()
    if len(distinct.to_period("M").unique()) == len(distinct):
        return Times((dates.year + (dates.month - 1) / 12).to_numpy(dtype=float), per_year=True)
    return Times(((dates - distinct.min()) / pd.Timedelta(days=1)).to_numpy(dtype=float))


def _compact_months(values: Floats) -> Floats:
    """202012 and 202101 are a month apart, not 89."""
    known = values[:-1]
    if len(known) and ((known > 180000) & (known < 220000) & np.isin(known % 100, range(1, 13))).all():
        return np.asarray(values // 100 + (values % 100 - 1) / 12)
    return values


def _dates(texts: list[str], name: str) -> pd.Series:
    tidy = []
    for text in texts:
        if found := re.fullmatch(r"(\d{4})[- ]?[qt]([1-4])|[qt]([1-4])[- /]?(\d{4})", text):
            text = f"{found[1] or found[4]}-{3 * int(found[2] or found[3]) - 2:02d}"
        text = re.sub(r"^(\d{4})m(\d\d?)$", r"\1-\2", text).replace(" de ", " ")
        text = re.sub(r"([a-z]{3})[a-z]*", lambda month: _SPANISH.get(month[1], month[1]), text)
        tidy.append(text if re.search(r"\d{4}|\d+\W\w+\W\d+", text) else "")
    series = pd.Series(tidy)
    month_first, day_first = (
        pd.to_datetime(series, format="mixed", errors="coerce", dayfirst=first, utc=True) for first in (False, True)
    )
    if month_first.isna().any():
        raise InputError(
            f"'{name}' holds '{texts[int(month_first.isna().argmax())]}', which is not a period or a date. "
            "Use numbers, or dates such as 2026-03-01 or 2026Q1."
        )
    parts = series.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").astype(float)
    late_first, late_second = (parts > 12).any()
    if late_first == late_second and (parts[0] > parts[1]).any() | (parts[0] < parts[1]).any():
        example = texts[int(((parts[0] != parts[1]) & parts[0].notna()).argmax())]
        raise InputError(f"In '{name}', '{example}' could have its day or its month first. Write dates as 2026-03-01.")
    return month_first.where(parts[0].isna() | (not late_first), day_first)
