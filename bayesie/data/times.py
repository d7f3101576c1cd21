"""A column of periods or dates, as numbers that keep their order and spacing."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.effect.arrays import Floats, Ints
from bayesie.errors import InputError

FIRST_YEAR = 1800
LAST_YEAR = 2200
_SPANISH = {"ene": "jan", "abr": "apr", "ago": "aug", "dic": "dec", "set": "sep"}


class Times(NamedTuple):
    values: Floats  # NaN where blank; dates are in years if at most monthly, and else in days
    per_year: bool = False  # whether the values are years that came from dates


def read_times(data: pd.DataFrame, name: str) -> Times:
    column = data[columns.find(data, name)]
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if pd.api.types.is_datetime64_any_dtype(column):
        return _from_dates(column)
    categories = columns.categories(data, name)
    labels = [label.casefold() for label in columns.named_values(data, name, categories)]
    if all(re.fullmatch(r"\d{4}[mqh]\d\d?", label) for label in labels):  # Stata's periods
        return _from_dates(_dates(labels, name).reindex(categories.codes))
    texts = [text.casefold() for text in categories.all_labels()]
    if not all(re.fullmatch(r"-?\d+(\.\d+)?(e-?\d+)?", text) for text in texts):
        return _from_dates(_dates(texts, name).reindex(categories.codes))
    numbers = np.array(texts, dtype=float)
    if (dates := _coded_dates(numbers)) is not None:
        return _from_dates(dates.reindex(categories.codes))
    return Times(np.append(_coded_weeks(numbers), np.nan)[categories.codes])


def _from_dates(column: pd.Series) -> Times:
    dates = pd.DatetimeIndex(column).tz_localize(None)
    distinct = dates.dropna().unique()
    if len((12 * distinct.year + distinct.month).unique()) == len(distinct):
        return Times((dates.year + (dates.month - 1) / 12).to_numpy(dtype=float), per_year=True)
    return Times(((dates - distinct.min()) / pd.Timedelta(days=1)).to_numpy(dtype=float))


def _year_and_part(codes: Floats) -> tuple[Ints, Ints] | None:
    """Codes such as 201501, 2015.01, 20151 and 2015.1 as a year, and a period in it counted from one."""
    for multiplier, parts in ((1, 100), (1, 10), (10, 10), (100, 100)):
        whole = np.rint(codes * multiplier)
        year, part = np.divmod(whole.astype(np.int64), parts)
        most = 53 if parts == 100 else 4
        is_code = (np.abs(codes * multiplier - whole) < 0.02) & (part >= 1) & (part <= most)
        if len(codes) > 1 and (is_code & (year >= FIRST_YEAR) & (year <= LAST_YEAR)).all():
            return year, part
    return None


def _coded_dates(codes: Floats) -> pd.Series | None:
    """The dates that codes for days, months or quarters stand for. December to January is one step, not 89."""
    if ((codes > FIRST_YEAR * 10_000) & (codes < LAST_YEAR * 10_000) & (codes % 1 == 0)).all():
        days = pd.to_datetime(pd.Series(codes.astype(int).astype(str)), format="%Y%m%d", errors="coerce")
        return None if days.isna().any() else days
    split = _year_and_part(codes)
    if split is None or split[1].max() > 12:
        return None
    year, part = split
    months_each = {2: 6, 4: 3}.get(int(part.max()), 1) if year.min() < year.max() else 1
    return pd.to_datetime(pd.DataFrame({"year": year, "month": (part - 1) * months_each + 1, "day": 1}))


def _coded_weeks(codes: Floats) -> Floats:
    """Codes such as 201552 and 201601 as a count of weeks. Any other numbers are left as they are."""
    split = _year_and_part(codes)
    if split is None or split[1].max() < 52:
        return codes
    year, week = split
    long_years = np.unique(year[week == 53])
    return np.asarray(52.0 * (year - year.min()) + np.searchsorted(long_years, year) + week)


def _dates(texts: list[str], name: str) -> pd.Series:
    tidy = []
    for text in texts:
        if quarter := re.fullmatch(r"(\d{4})[- ]?[qt]([1-4])|[qt]([1-4])[- /]?(\d{4})", text):
            text = f"{quarter[1] or quarter[4]}-{3 * int(quarter[2] or quarter[3]) - 2:02d}"
        text = re.sub(r"^(\d{4})[- ]?[hs]([12])$", lambda half: f"{half[1]}-{6 * int(half[2]) - 5:02d}", text)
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
