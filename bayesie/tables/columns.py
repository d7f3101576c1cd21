"""One column of a data frame as validated numbers or categories."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.errors import InputError, listed, suggestion
from bayesie.tables.cells import key
from bayesie.tables.numbers import BLANKS, plain

Names = str | Sequence[str] | None
NEGATIVE_CODES = (-66, -77, -88, -97, -98, -99, -666, -777, -888, -997, -998, -999, -8888, -9999, -99999)
CODES_BESIDE_0_AND_1 = (88, 98, 99, 888, 998, 999, 9999)
MAX_CODES = 50
_TRUTH = {"true": "1", "false": "0", "verdadero": "1", "falso": "0"}
_ANSWERS = {"yes": "1", "no": "0", "sí": "1", "si": "1", "y": "1", "n": "0"}


def names(given: Names) -> list[str]:
    """One name, several or none, as a list without repeats."""
    return [] if given is None else [given] if isinstance(given, str) else list(dict.fromkeys(given))


def find(data: pd.DataFrame, name: str) -> Any:
    """The column label that `name` means, ignoring letter case unless that leaves a choice."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a data frame, not {type(data).__name__}. Read files with bi.read_data.")
    if not isinstance(name, str | int):
        raise InputError(f"Expected the name of one column, but got {type(name).__name__}.")
    found = [c for c in data.columns if c == name] or [c for c in data.columns if key(c) == key(name)]
    source = data.attrs.get("source", "The data")
    if not found:
        raise InputError(f"{source} has no column '{name}'. {suggestion(name, data.columns)}")
    if len(found) > 1:
        raise InputError(f"{source} has {len(found)} columns called '{name}'. Rename all but one.")
    return found[0]


def has_values(data: pd.DataFrame, name: str | None) -> bool:
    return name is not None and any(key(column) == key(name) and data[column].notna().any() for column in data.columns)


def place(data: pd.DataFrame, position: int) -> str:
    unit = data.index.name if data.index.name in ("line", "row") else "row"
    source = data.attrs.get("source")
    return f"{source}, {unit} {data.index[position]}" if source else f"Row {data.index[position]}"


def _distinct(data: pd.DataFrame, name: str) -> tuple[Ints, list[str]]:
    codes, values = pd.factorize(data[find(data, name)])
    return codes, [_label(value) for value in values]


def _label(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def _number(text: str) -> str | None:
    return "nan" if text.casefold() in BLANKS else _TRUTH.get(text.casefold()) or plain(text, ".")


def is_text(data: pd.DataFrame, name: str) -> bool:
    """Whether a column holds categories. Numbers with stray text do not: `numbers` names the row."""
    column = data[find(data, name)]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.is_numeric_dtype(column) or column.name in data.attrs.get("doubts", {}):
        return False
    codes, values = _distinct(data, name)
    if (
        len(values) <= MAX_CODES
        and all(value.isdecimal() for value in values)
        and column.dropna().map(type).eq(str).all()
    ):
        return True  # codes stored as text
    rows = np.bincount(codes[codes >= 0], minlength=len(values))
    kinds = [_number(value) or plain(value.rstrip("% "), ",") or plain(value.rstrip("% "), ".") for value in values]
    words = np.array([kind is None for kind in kinds], dtype=bool)
    digits = np.array([kind not in (None, "nan") for kind in kinds], dtype=bool)
    return bool(rows[words].sum() > rows[digits].sum() and words.sum() * 3 > digits.sum())


def numbers(data: pd.DataFrame, name: str) -> Floats:
    """A column as floats, NaN where blank. Stray text, infinities and undeclared codes are refused."""
    column = data[find(data, name)]
    if doubt := data.attrs.get("doubts", {}).get(column.name):
        raise InputError(doubt)
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _parsed(data, name)
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    if np.isinf([low, high]).any():
        raise InputError(
            f"{place(data, int(np.isinf(values).argmax()))}: '{name}' is infinite, perhaps from the log of "
            "zero or a division by zero. Correct the value, or leave it blank."
        )
    if low in NEGATIVE_CODES or high in CODES_BESIDE_0_AND_1:
        _refuse_codes(data, name, values)
    return np.asarray(values)


def _parsed(data: pd.DataFrame, name: str) -> Floats:
    codes, texts = _distinct(data, name)
    parsed = [_number(text) for text in texts]
    if all(text.casefold() in _ANSWERS or text.casefold() in BLANKS for text in texts):
        parsed = [_ANSWERS.get(text.casefold(), "nan") for text in texts]
    stray = np.isin(codes, [i for i, number in enumerate(parsed) if number is None])
    if stray.any():
        first = int(stray.argmax())
        others = f" (and {stray.sum() - 1:,} more rows hold text)" if stray.sum() > 1 else ""
        raise InputError(
            f"{place(data, first)}: '{name}' should be a number, but holds '{texts[codes[first]]}'{others}. "
            "Correct it, or list it under `missing` if it means no answer. If the column holds categories, "
            "list it under `categorical` (in Python, make it a pandas category)."
        )
    return np.array([*parsed, "nan"], dtype=float)[codes]


def _refuse_codes(data: pd.DataFrame, name: str, values: Floats) -> None:
    """Refuse -99 and its kin where nothing else is negative, and 99 where all else is 0 or 1."""
    negative = values[values < 0]
    suspects: Floats = negative
    if not len(negative) or not np.isin(negative, NEGATIVE_CODES).all():
        suspects = negative[negative < -10]
        small_index = len(suspects) and np.isin(suspects, NEGATIVE_CODES).all() and np.nanmax(values) <= 10
        if not small_index:
            suspects = values[values > 1]
            if not len(suspects) or suspects.min() < 88 or not np.isin(suspects, CODES_BESIDE_0_AND_1).all():
                return
            if not (values == 1).any() or len(negative):
                return
    codes = [int(code) for code in np.unique(suspects)]
    raise InputError(
        f"{place(data, int(np.isin(values, codes).argmax()))}: '{name}' holds {listed(codes)} in "
        f"{len(suspects):,} rows, which is plainly a code for no answer and must not be averaged in. "
        f"Declare it with missing = {codes} in the study file or in bi.read_data, or blank those values."
    )


class Categories(NamedTuple):
    codes: Ints  # -1 where blank
    labels: Sequence[Any]

    def label(self, code: int) -> str:
        return _label(self.labels[code])

    def all_labels(self) -> list[str]:
        return [_label(label) for label in self.labels]

    def within(self, rows: Bools | Ints) -> "Categories":
        """The categories of some rows, none of them blank, numbered again from zero."""
        codes = self.codes[rows]
        present = np.bincount(codes, minlength=len(self.labels)) > 0
        return Categories((np.cumsum(present) - 1)[codes], np.asarray(self.labels, dtype=object)[present].tolist())


def categories(data: pd.DataFrame, name: str) -> Categories:
    """A column as sorted categories. Spellings that differ only in case or spacing are one category."""
    column = data[find(data, name)]
    if pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column.astype(float) if column.dtype.kind == "b" else column, sort=True)
        if values.dtype.kind == "f" or (len(values) and values[0] < 0):
            numbers(data, name)
        return Categories(codes, values.tolist())
    codes, texts = _distinct(data, name)
    keys = [None if key(text) in BLANKS else _TRUTH.get(key(text), key(text)) for text in texts]
    merged, distinct = pd.factorize(np.array(keys, dtype=object), sort=True)
    spelling = dict(zip(reversed(keys), reversed(texts), strict=True))
    return Categories(np.append(merged, -1)[codes], [spelling[k] if k not in "01" else k for k in distinct])


def crossed(data: pd.DataFrame, columns: Iterable[str]) -> Categories:
    """One category for each combination of several columns."""
    first, *others = (categories(data, name) for name in columns)
    for other in others:
        pairs = np.where((first.codes < 0) | (other.codes < 0), np.nan, first.codes * len(other.labels) + other.codes)
        codes, seen = pd.factorize(pairs, sort=True)
        split = (divmod(int(pair), len(other.labels)) for pair in seen)
        first = Categories(codes, [f"{first.label(a)} / {other.label(b)}" for a, b in split])
    return first


def named_values(data: pd.DataFrame, name: str, found: Categories) -> list[str]:
    """Each category's Stata or SPSS value label, or else its value."""
    labels = data.attrs.get("value_labels", {}).get(find(data, name), {})
    return [str(labels.get(value, text)) for value, text in zip(found.labels, found.all_labels(), strict=True)]


def code_of(data: pd.DataFrame, name: str, found: Categories, value: object) -> int:
    """The category that `value` means: the value itself, or its Stata or SPSS label."""
    wanted = _TRUTH.get(key(value), key(_label(value)))
    for spellings in (found.all_labels(), named_values(data, name, found)):
        codes = [code for code, text in enumerate(spellings) if key(text) == wanted]
        if len(codes) > 1:
            shared = listed(found.label(code) for code in codes)
            raise InputError(f"In '{name}', the label '{value}' is on the values {shared}. Give the value.")
        if codes:
            return codes[0]
    raise InputError(f"No row has '{name}' equal to '{value}'. {suggestion(value, named_values(data, name, found))}")
