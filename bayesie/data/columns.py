"""One column of a data frame as validated numbers or categories."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.data.answers import blanks_among, is_blank, no_answers_among, yes_or_no
from bayesie.data.cells import key
from bayesie.data.floats import as_typed
from bayesie.data.labelled import labels_of
from bayesie.data.numbers import first_unclear, marks_shown, plain, typed_number
from bayesie.data.remarks import remarks_on
from bayesie.data.sentinels import REAL, sentinels
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.errors import InputError, listed, suggestion

Names = str | Sequence[str] | None
MAX_CODES = 50
_TRUTH = {"true": "1", "false": "0", "verdadero": "1", "falso": "0"}


def names(given: Names) -> list[str]:
    """One name, several or none, as a list without repeats."""
    return [] if given is None else [given] if isinstance(given, str) else list(dict.fromkeys(given))


def find(data: pd.DataFrame, name: str) -> Any:
    """The column label that `name` means, ignoring letter case unless that leaves a choice."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a data frame, not {type(data).__name__}. Read files with bi.read_data.")
    if not isinstance(name, str | int):
        raise InputError(f"Expected the name of one column, but got {type(name).__name__}.")
    labels = data.columns.tolist()
    matches = [label for label in labels if label == name] or [label for label in labels if key(label) == key(name)]
    if len(matches) == 1:
        return matches[0]
    remarks = remarks_on(data)
    source = remarks.source or "The data"
    if matches:
        raise InputError(f"{source} has {len(matches)} columns called '{name}'. Rename all but one.")
    others = [column for column in remarks.header if key(column) != key(name)]
    raise InputError(f"{source} has no column '{name}'. {suggestion(name, [*data.columns, *others])}")


def variable_label(data: pd.DataFrame, name: str) -> str | None:
    """A column's Stata or SPSS description, if it has one."""
    labels = remarks_on(data).variable_labels
    return labels.get(name) or next((label for column, label in labels.items() if key(column) == key(name)), None)


def has_values(data: pd.DataFrame, name: str | None) -> bool:
    return name is not None and any(key(column) == key(name) and data[column].notna().any() for column in data.columns)


def place(data: pd.DataFrame, position: int) -> str:
    unit = data.index.name if isinstance(data.index.name, str) else "row"
    source = remarks_on(data).source
    if source:
        return f"{source}, {unit} {data.index[position]}"
    return f"{'Row' if unit in ('line', 'row') else unit} {data.index[position]}"


def _distinct(data: pd.DataFrame, name: str) -> tuple[Ints, list[str]]:
    codes, values = pd.factorize(data[find(data, name)])
    return codes, [_label(value) for value in values]


def _label(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip()


def as_written(identifier: object) -> str | int:
    """An id for a CSV file, with every digit that it came with."""
    text = "" if pd.isna(identifier) else _label(identifier)
    return int(text) if re.fullmatch(r"-[1-9]\d*", text) else text


def _number(text: str) -> str | None:
    return "nan" if is_blank(text) else _TRUTH.get(text.casefold()) or plain(text, ".")


def is_text(data: pd.DataFrame, name: str) -> bool:
    """Whether a column holds categories. Numbers with stray text do not: `numbers` names the row."""
    column = data[find(data, name)]
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.is_numeric_dtype(column):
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
    labels = labels_of(column)
    values = _floats(column) if labels or pd.api.types.is_numeric_dtype(column) else _parsed(data, name)
    _refuse_infinities(data, name, values)
    _refuse_codes(data, name, values, sentinels(values, labels))
    return values


def answers(data: pd.DataFrame, name: str) -> Floats:
    """As `numbers`, but values labelled Yes and No are 1 and 0, whatever their codes."""
    values = numbers(data, name)
    meanings = {code: yes_or_no(label) for code, label in labels_of(data[find(data, name)]).items()}
    if not {0, 1} <= set(meanings.values()):
        return values
    recoded = np.asarray(pd.Series(values).map(meanings), dtype=float)
    return recoded if np.array_equal(np.isnan(recoded), np.isnan(values)) else values


def _floats(column: pd.Series | pd.Index) -> Floats:
    values = np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    return as_typed(values) if str(column.dtype).casefold() == "float32" else values


def _refuse_infinities(data: pd.DataFrame, name: str, values: Floats) -> None:
    if np.isinf(values).any():
        raise InputError(
            f"{place(data, int(np.isinf(values).argmax()))}: '{name}' is infinite, perhaps from the log of "
            "zero or a division by zero. Correct the value, or leave it blank."
        )


def _parsed(data: pd.DataFrame, name: str) -> Floats:
    codes, texts = _distinct(data, name)
    parsed = [_number(text) for text in texts]
    words = [text for text, number in zip(texts, parsed, strict=True) if number is None]
    unanswered = no_answers_among(words[:MAX_CODES])
    answered = [text for text in texts if text not in unanswered and not is_blank(text)]
    if all(yes_or_no(text) is not None for text in answered):
        return np.array([*(yes_or_no(text) if text in answered else None for text in texts), None], dtype=float)[codes]
    if len(marks_shown(texts)) != 1 and (unclear := first_unclear(texts, ".,")) is not None:
        unreadable = [text for text in words if typed_number(text) is None and text not in unanswered]
        if not unreadable:
            raise InputError(
                f"{place(data, int(np.argmax(codes == unclear)))}: '{texts[unclear]}' in '{name}' could have a decimal "
                'mark or a thousands separator. Set decimal = "." or decimal = "," where the file is read.'
            )
    parsed = ["nan" if text in unanswered else number for text, number in zip(texts, parsed, strict=True)]
    stray = np.isin(codes, [i for i, number in enumerate(parsed) if number is None])
    if stray.any():
        first = int(stray.argmax())
        others = f" (and {stray.sum() - 1:,} more rows hold text)" if stray.sum() > 1 else ""
        raise InputError(
            f"{place(data, first)}: '{name}' should be a number, but holds '{texts[codes[first]]}'{others}. "
            "Correct it, or list it under `missing` if it means no answer. If the column holds categories, list it "
            "under `categorical` (in Python, make it a pandas category) or, for an outcome, name the `event`."
        )
    return np.array([*parsed, "nan"], dtype=float)[codes]


def _refuse_codes(data: pd.DataFrame, name: str, values: Floats, codes: Sequence[float]) -> None:
    if not codes:
        return
    suspects = np.isin(values, codes)
    written = [f"{code:.15g}" for code in codes]
    declared = f"[{', '.join(written)}]"
    raise InputError(
        f"{place(data, int(suspects.argmax()))}: '{name}' holds {listed(written)} in {suspects.sum():,} rows, far "
        "from its other values. That looks like a code for no answer, which must not be averaged in. In the study "
        f"file or in bi.read_data, say missing = {declared} if it is one, or not_missing = {declared} if it is real."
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
        return _numeric_categories(data, name, column)
    codes, texts = _distinct(data, name)
    blanks = blanks_among(texts)
    keys = [None if text in blanks else _TRUTH.get(key(text), key(text)) for text in texts]
    merged, distinct = pd.factorize(np.array(keys, dtype=object), sort=True)
    spelling = dict(zip(reversed(keys), reversed(texts), strict=True))
    return Categories(np.append(merged, -1)[codes], [k if k in ("0", "1") else spelling[k] for k in distinct])


def _numeric_categories(data: pd.DataFrame, name: str, column: pd.Series) -> Categories:
    """Among many groups, one called 999 may be real. A negative code, or 99 beside a pair of values, is not."""
    whole = column.dtype.kind in "iu"
    codes, values = pd.factorize(column if whole else _floats(column), sort=True)
    distinct = np.asarray(values, dtype=float)
    by_row = np.append(distinct, np.nan)[codes]
    _refuse_infinities(data, name, by_row)
    labels = labels_of(column)
    suspects = [code for code in sentinels(by_row, labels) if code not in labels]
    if len(distinct) - len(suspects) > 2:
        suspects = [code for code in suspects if code < 0]
    _refuse_codes(data, name, by_row, [code for code in suspects if not 0 < code < 10])
    return Categories(codes, values.tolist())


def crossed(data: pd.DataFrame, columns: Iterable[str]) -> Categories:
    """One category for each combination of several columns."""
    first, *others = (categories(data, name) for name in columns)
    for other in others:
        pairs = np.where((first.codes < 0) | (other.codes < 0), np.nan, first.codes * len(other.labels) + other.codes)
        codes, seen = pd.factorize(pairs, sort=True)
        split = (divmod(int(pair), len(other.labels)) for pair in seen)
        first = Categories(codes, [f"{first.label(a)} / {other.label(b)}" for a, b in split])
    return first


def named_values(data: pd.DataFrame, name: str, groups: Categories) -> list[str]:
    """Each category's Stata or SPSS value label, or else its value."""
    column = find(data, name)
    labels = {_label(code): label for code, label in labels_of(data[column]).items() if label != REAL}
    labels = labels or remarks_on(data).text_labels.get(column, {})
    return [labels.get(text, text) for text in groups.all_labels()]


def code_of(data: pd.DataFrame, name: str, groups: Categories, value: object) -> int:
    """The category that `value` means: the value itself, its Stata or SPSS label, or a number such as 01 for 1."""
    wanted = _TRUTH.get(key(value), key(_label(value)))
    unpadded = [text.lstrip("0") or "0" if text.isdecimal() else text for text in groups.all_labels()]
    for spellings in (groups.all_labels(), named_values(data, name, groups), unpadded):
        codes = [code for code, text in enumerate(spellings) if key(text) == wanted]
        if len(codes) > 1:
            shared = listed(groups.label(code) for code in codes)
            raise InputError(f"In '{name}', '{value}' could mean any of the values {shared}. Give the value.")
        if codes:
            return codes[0]
    raise InputError(f"No row has '{name}' equal to '{value}'. {suggestion(value, named_values(data, name, groups))}")
