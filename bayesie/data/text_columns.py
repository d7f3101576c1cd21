"""A file's columns of text as numbers, where that is what they hold. Identifiers stay text."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data.answers import blanks_among, no_answers_among
from bayesie.data.cells import key
from bayesie.data.delimited import USUAL_BLANKS
from bayesie.data.floats import as_typed
from bayesie.data.numbers import first_unclear, marks_shown, plain
from bayesie.effect.arrays import Floats

FIRST_LOOK = 100  # cells of a column, from which its kind and its decimal mark are judged
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")  # a number would lose its leading zeros, or its last digits
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_][-_]?\d")


def holds_decimals(first_cells: Sequence[str], decimal: str | None) -> bool:
    """Whether a column begins with numbers whose point is plainly a decimal mark, so it needs no look as text."""
    written = [cell for cell in first_cells if cell not in USUAL_BLANKS]
    if decimal == "," or not all(plain(cell, ".") == cell for cell in written):
        return False
    return any(re.fullmatch(r"-?0?\.\d+|-?\d+\.\d{4,}|-\d+\.\d\d?", cell) for cell in written)


@dataclass(frozen=True)
class TextColumns:
    """`columns` are Arrow arrays. `other_cells` are some from the rest of the file, which may show its decimal mark."""

    columns: Mapping[str, Any]
    other_cells: Collection[str]
    separator: str | None
    decimal: str | None
    missing: Collection[str]

    def typed(self, name: str) -> Any:
        """The column as floats if every value is a number, and else as text."""
        import pyarrow
        import pyarrow.compute as pc

        texts = self.columns[name]
        if texts.type != "string":
            return as_typed(texts.to_numpy())
        first = texts[:FIRST_LOOK].to_pylist()
        if (numbers := self._plain_numbers(texts, first)) is not None:
            return numbers
        if not self.missing and len(set(filter(_WORD.match, first))) > FIRST_LOOK / 2:  # names or ids
            blank = pc.is_in(texts, pyarrow.array(USUAL_BLANKS))
            return _as_pandas(pc.if_else(blank, None, texts) if pc.any(blank).as_py() else texts)
        distinct = pc.unique(texts)
        written = distinct.to_pylist()
        values = self._typed_values(written)
        if values.dtype == object and values.tolist() == written:
            return _as_pandas(texts)
        codes = pc.index_in(texts, distinct)
        if values.dtype == object:
            return _as_pandas(pyarrow.array(values, "string").take(codes))
        return values[codes.to_numpy()]

    def as_written(self, name: str) -> Any:
        return self.columns[name].to_pandas().replace("", np.nan).array

    @cached_property
    def _marks_in_file(self) -> set[str]:
        import pyarrow.compute as pc

        if self.separator is None:
            return set()
        marks = marks_shown(set(self.other_cells))
        for texts in self.columns.values():
            if texts.type == "string":
                marked = texts.filter(pc.match_substring_regex(texts, r"\d[.,]\d"))
                marks |= marks_shown(marked[:FIRST_LOOK].to_pylist())
        return marks

    def _marks(self, values: Collection[str]) -> set[str]:
        if self.decimal:
            return {self.decimal}
        if first_unclear(values, ".,") is None:
            return marks_shown(values)
        return marks_shown(values) or self._marks_in_file

    def _plain_numbers(self, texts: Any, first: list[str]) -> Floats | None:
        """The usual case, without a step for each value: numbers as a program writes them, with either mark."""
        import pyarrow
        import pyarrow.compute as pc

        mark = "," if any("," in text for text in first) else "."
        if any(text not in USUAL_BLANKS and plain(text, mark) is None for text in first[:10]):
            return None
        if pc.all(pc.ascii_is_decimal(texts)).as_py():
            return _whole_numbers(texts)
        texts = pc.if_else(pc.is_in(texts, pyarrow.array(USUAL_BLANKS)), None, texts)
        dotted = texts.filter(pc.match_substring(texts, "."))
        if mark == ",":
            if len(dotted) or self._marks(first) != {","}:
                return None
            texts = pc.replace_substring(texts, ",", ".")
        elif not len(dotted):
            return _whole_numbers(texts)
        elif self._marks(dotted[:FIRST_LOOK].to_pylist()) != {"."} or _has_ids_that_would_merge(dotted):
            return None
        numbers = _cast(texts)
        return None if numbers is None else as_typed(numbers)

    def _typed_values(self, distinct: list[str]) -> Any:
        declared = {key(code) for code in self.missing}
        blanks = blanks_among(distinct) | {text for text in distinct if declared and key(text) in declared}
        values = ["" if text in blanks else text for text in distinct]
        marks = self._marks(values)
        as_text = np.array([value or None for value in values], dtype=object)
        if len(marks) != 1 and first_unclear(values, ".," if self.separator == ";" else ",") is not None:
            return as_text  # refused if it is used as numbers
        mark = "," if marks == {","} else "."
        numbers = [plain(value, mark) if value else "nan" for value in values]
        words = [value for value, number in zip(values, numbers, strict=True) if number is None]
        only_numbers = len(words) < len(values) - len(blanks) and len(no_answers_among(words[:50])) == len(words)
        if any(map(_IDENTIFIER.fullmatch, values)) or _would_merge_ids(values):
            return as_text
        if only_numbers or not words:
            return as_typed(np.array([number or "nan" for number in numbers], dtype=float))
        tidy = [(number or value) if value else None for value, number in zip(values, numbers, strict=True)]
        return np.array(tidy, dtype=object)


def _cast(texts: Any) -> Floats | None:
    import pyarrow

    try:
        return np.asarray(np.require(texts.cast("float64").to_numpy(), requirements="W"))
    except pyarrow.ArrowInvalid:
        return None


def _whole_numbers(texts: Any) -> Floats | None:
    """None if any is an identifier."""
    import pyarrow.compute as pc

    longest = pc.max(pc.binary_length(texts)).as_py() or 0
    if longest > 15:
        return None
    if longest > 1 and (pc.max(pc.binary_length(texts.filter(pc.starts_with(texts, "0")))).as_py() or 0) > 1:
        return None
    return _cast(texts)


def _has_ids_that_would_merge(dotted: Any) -> bool:
    """As `_would_merge_ids`, looking only at values such as 1.10 and at those that would equal them."""
    import pyarrow.compute as pc

    with_a_zero = dotted.filter(pc.ends_with(dotted, "0"))
    with_a_zero = with_a_zero.filter(pc.match_substring_regex(with_a_zero, r"^\d+\.0*[1-9]0$"))
    if not len(with_a_zero):
        return False
    return bool(pc.any(pc.is_in(dotted, pc.utf8_rtrim(with_a_zero, "0").unique())).as_py())


def _as_pandas(texts: Any) -> Any:
    return texts.to_pandas().array


def _would_merge_ids(values: list[str]) -> bool:
    """Whether distinct ids such as 1.1 and 1.10 would become one number."""
    ids = [value for value in values if re.fullmatch(r"\d+\.0*[1-9]\d?", value)]
    return len(pd.unique(np.array(ids, dtype=float))) < len(ids)
