"""Stata and SPSS files, with what their labels and formats say kept in the values and dtypes."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data.floats import as_typed
from bayesie.data.labelled import with_labels
from bayesie.data.request import Contents
from bayesie.data.text import decoded
from bayesie.effect.arrays import Floats

EVERY_BYTE = "iso-8859-1"  # gives each byte a character, so that reading cannot fail on a stray one
STATA_ORIGIN = np.datetime64("1960-01-01", "s")
SPSS_ORIGIN = np.datetime64("1582-10-14", "s")
DAY = 86_400  # seconds
PERIODS_A_YEAR = {"m": 12, "q": 4, "h": 2}


def read_labelled(path: Path, wanted: Callable[[str], bool]) -> Contents:
    """The `wanted` columns of a .dta, .sav or .zsav file."""
    import pyreadstat

    is_stata = path.suffix.lower() == ".dta"
    read: Any = pyreadstat.read_dta if is_stata else pyreadstat.read_sav
    options = {"disable_datetime_conversion": True, "encoding": EVERY_BYTE if is_stata else None}
    mend = _as_meant if is_stata else str
    stored_names = read(str(path), metadataonly=True, output_format="dict", **options)[1].column_names
    names = {stored: mend(stored) for stored in stored_names}
    chosen = [stored for stored, name in names.items() if wanted(name)] or stored_names[:1]
    stored_frame, about = read(str(path), usecols=chosen, **options)
    columns = {}
    variable_labels = {}
    text_labels = {}
    for stored, column in stored_frame.items():
        name = names[stored]
        labels = {code: mend(label) for code, label in about.variable_value_labels.get(stored, {}).items()}
        if variable_label := about.column_names_to_labels.get(stored):
            variable_labels[name] = mend(variable_label)
        if about.readstat_variable_types[stored] != "string":
            columns[name] = _numbers(column, labels, about.original_variable_types[stored] or "")
        elif _is_coded_pair(column, labels):
            numbers = pd.to_numeric(column.replace("", None)).to_numpy(dtype=float)
            columns[name] = with_labels(numbers, {float(code): label for code, label in labels.items()})
        else:
            columns[name] = column.map({text: mend(text) for text in column.dropna().unique()})
            text_labels[name] = labels
    return Contents(pd.DataFrame(columns), list(names.values()), variable_labels, text_labels)


def _as_meant(text: str) -> str:
    return text if text.isascii() else decoded(text.encode(EVERY_BYTE))


def _is_coded_pair(column: pd.Series, labels: Mapping[Any, str]) -> bool:
    """Whether text holds codes such as "1" for Yes and "2" for No."""
    if not labels or not all(re.fullmatch(r"[1-9]\d?|0", str(code)) for code in labels):
        return False
    codes = set(column.dropna()) - {""}
    return len(codes) == 2 and codes <= labels.keys()


def _numbers(column: pd.Series, labels: Mapping[Any, str], display_format: str) -> Any:
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    if re.match(r"%-?t?d", display_format):
        return _dates(STATA_ORIGIN, numbers * DAY)
    if re.match(r"%-?t[cC]", display_format):
        return _dates(STATA_ORIGIN, numbers / 1000)
    if re.match(r"[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS", display_format):
        return _dates(SPSS_ORIGIN, numbers)
    if period := re.match(r"%-?t([mqh])", display_format):
        return with_labels(numbers, _period_labels(numbers, period[1]))
    known = {float(code): label for code, label in labels.items() if not isinstance(code, str)}
    if not known and column.dtype.kind in "iu":
        return column.to_numpy()
    return with_labels(as_typed(numbers), known)


def _dates(origin: np.datetime64, seconds: Floats) -> Any:
    """To the second, which reaches far past the year 9999."""
    return origin + np.rint(np.clip(seconds, -1e15, 1e15)).astype("timedelta64[s]")


def _period_labels(numbers: Floats, letter: str) -> dict[float, str]:
    """Stata counts months, quarters and halves from 1960. They stay numbers, labelled as it shows them: 2015m1."""
    labels = {}
    for number in np.unique(numbers[np.isfinite(numbers)]).tolist():
        year, within = divmod(int(number), PERIODS_A_YEAR[letter])
        labels[number] = f"{1960 + year}{letter}{within + 1}"
    return labels
