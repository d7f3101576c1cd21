"""CSV and its kin: finding the separator, and splitting the text into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from bayesie.data.cells import HEADER_WITHIN, Cells, names_found
from bayesie.data.text import read_utf8
from bayesie.errors import InputError

SAMPLE = 65536  # bytes, from which the separator is judged
USUAL_BLANKS = ("", ".", "NA")
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Delimited:
    def __init__(self, path: Path, expected: Collection[str]) -> None:
        self.path = path
        self.content = read_utf8(path)
        declared = re.match(rb'"?sep=([\t -~])"?[^\S\r\n]*(?=[\r\n])', self.content, re.IGNORECASE)
        if declared:
            self.content = self.content[declared.end() :]
            self.separator = declared[1].decode()
        else:
            sample = self.content[:SAMPLE].decode(errors="ignore")
            marks = [mark for mark in ",;\t|" if mark in sample]
            self.separator = max(marks, key=lambda mark: _fit(sample, mark, expected), default=",")

    def _lines(self) -> Iterator[bytes]:
        return (line[0] for line in _LINE.finditer(self.content))

    def cells(self, most: int | None = None) -> Cells:
        """Every row that is not empty, or the first few."""
        numbered = list(islice(self._numbered_rows(), most))
        return Cells(self.path, [row for _, row in numbered], [line for line, _ in numbered], self.separator)

    def _numbered_rows(self) -> Iterator[tuple[int, list[str]]]:
        lines = (line.decode() for line in self._lines())
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        start = 1
        try:
            for raw in reader:
                row = [cell.strip() for cell in raw]
                if reader.line_num > start and any(self._swallowed_rows(cell, len(row)) for cell in row):
                    raise csv.Error("a quotation mark is never closed")
                if any(row):
                    yield start, row
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.path.name}, line {start}: cannot be read ({error}). Check the quotation marks on that line."
            ) from None

    def _swallowed_rows(self, cell: str, width: int) -> bool:
        separators = cell.count(self.separator)
        return "\n" in cell and separators >= width - 1 and separators > 2 * cell.count(" ")

    def regular_columns(self, first_line: int, width: int, types: Mapping[int, str]) -> list[Any] | None:
        """Some columns as Arrow arrays of these types, if every line from `first_line` on is one full row. Else None.

        It is many times quicker than `cells`, which can say what is wrong with any other file.
        """
        import pyarrow
        import pyarrow.compute
        import pyarrow.csv

        start = sum(map(len, islice(self._lines(), first_line - 1)))
        end = len(self.content)
        while self.content[end - 1] in b"\r\n":
            end -= 1
        chosen = {str(j): kind for j, kind in types.items()}
        try:
            table = pyarrow.csv.read_csv(
                pyarrow.py_buffer(self.content)[start:end],
                pyarrow.csv.ReadOptions(column_names=[str(j) for j in range(width)]),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    include_columns=list(chosen), column_types=chosen, null_values=USUAL_BLANKS, check_utf8=False
                ),
            )
        except pyarrow.ArrowInvalid:
            return None
        if self.content.find(b'"', start) >= 0:
            spans_lines = table.num_rows != self.content.count(b"\n", start, end) + 1
            if spans_lines or f'{self.separator} "'.encode() in self.content:
                return None
        columns = list(table.columns)
        if any(self.content.find(space, start) >= 0 for space in (b" ", b"\t", b"\xa0")):
            trim = pyarrow.compute.utf8_trim_whitespace
            columns = [trim(column) if column.type == "string" else column for column in columns]
        return columns

    def hold_values(self, lines: Collection[int]) -> list[bool]:
        """Whether each of these lines, numbered from one, has anything but separators."""
        numbered = enumerate(islice(self._lines(), max(lines)), 1)
        nothing = f'{self.separator}" \t\r\n'.encode()
        return [bool(line.strip(nothing)) for number, line in numbered if number in lines]


def _fit(sample: str, separator: str, expected: Collection[str]) -> tuple[int, int, int]:
    """How well a separator splits the first lines: expected names found, rows of one width, that width."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice(reader, 100))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, regular = widths.most_common(1)[0] if widths else (1, 0)
    return max((names_found(row, expected) for row in rows[:HEADER_WITHIN]), default=0), regular, width
