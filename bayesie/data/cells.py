"""A text file or a sheet as rows of text, with the line that each row came from, and its header."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayesie.data.numbers import typed_number

HEADER_WITHIN = 30  # rows


def key(text: object) -> str:
    """A name without the differences people do not mean: letter case, spacing, a closing full stop."""
    tidy = " ".join(unicodedata.normalize("NFKC", str(text)).split()).casefold()
    return tidy[:-1] if tidy.endswith(".") and tidy[-2:-1].isalnum() and not tidy[:-1].isdecimal() else tidy


@dataclass(frozen=True)
class Cells:
    path: Path
    rows: list[list[str]]  # none is empty
    lines: list[int]
    separator: str | None = None  # None for a spreadsheet

    def place(self, row: int) -> str:
        return f"{self.path.name}, {'line' if self.separator else 'row'} {self.lines[row]}"

    def header_row(self, expected: Collection[str]) -> int:
        """The row holding the most expected names or, failing that, the first that is not a title."""
        top = self.rows[:HEADER_WITHIN]
        hits = [names_found(row, expected) for row in top]
        filled = [sum(map(bool, row)) for row in top]
        if max(hits):
            return max(range(len(top)), key=lambda i: (hits[i], filled[i] > max(filled) / 2))
        first_full = next(i for i, cells in enumerate(filled) if cells > max(filled) / 2)
        if first_full and filled[first_full - 1] > 1 and _is_data(top[first_full:]):
            return first_full - 1  # a header with many blank names
        return first_full


def _is_data(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first of these rows has numbers, and has them wherever the next row does."""
    first, *others = ({j for j, cell in enumerate(row) if typed_number(cell) is not None} for row in rows[:2])
    return bool(first) and all(j in first or not rows[0][j : j + 1] or not rows[0][j] for row in others for j in row)


def names_found(row: Iterable[str], expected: Collection[str]) -> int:
    if not expected:
        return 0
    return len({key(cell) for cell in set(row)} & {key(name) for name in expected})


def entry_for(given: Any, name: str | None) -> Any:
    """A setting that is either one value, or a table of them by arm or by outcome."""
    if not isinstance(given, Mapping):
        return given
    return next((value for label, value in given.items() if key(label) == key(name or "")), None)
