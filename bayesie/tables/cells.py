"""A text file or a spreadsheet as rows of text, with the line that each row came from."""

import csv
import datetime
import io
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from bayesie.errors import InputError, listed, suggestion

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MEGABYTE = 1_000_000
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
        hits = [_hits(row, expected) for row in top]
        filled = [sum(map(bool, row)) for row in top]
        if max(hits):
            return max(range(len(top)), key=lambda i: (hits[i], filled[i] > max(filled) / 2))
        return next(i for i, cells in enumerate(filled) if cells > max(filled) / 2)


def _hits(row: Iterable[str], expected: Collection[str]) -> int:
    return len({key(cell) for cell in row} & {key(name) for name in expected})


def require_file(path: Path, megabytes: int) -> None:
    """Refuse a missing or oversized file before any of it is read."""
    if not path.is_file():
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the path of a file.")
        nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby) if nearby else "Check the path."
        raise InputError(f"There is no file {path}. {hint}")
    size = path.stat().st_size
    if path.suffix.lower() in SPREADSHEETS and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > megabytes * MEGABYTE:
        raise InputError(
            f"{path.name} holds {size / MEGABYTE:,.0f} MB, and the limit for this kind of file is "
            f"{megabytes:,} MB. Check that it is the right file, or keep only the columns needed."
        )


def read_text(path: Path) -> str:
    match = charset_normalizer.from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=10
    ).best()
    text = str(match).lstrip("\ufeff").rstrip("\x1a") if match is not None else "\0"
    if "\0" in text:
        raise InputError(f"{path.name} is not text that can be read. Save it as UTF-8 text (CSV UTF-8).")
    return text


def read_cells(path: Path, expected: Collection[str] = (), sheet: str | None = None) -> Cells:
    """Read every non-empty row. `expected` column names choose among sheets and separators."""
    spreadsheet = path.suffix.lower() in SPREADSHEETS
    cells = _spreadsheet(path, expected, sheet) if spreadsheet else _delimited(path, expected)
    if not cells.rows:
        raise InputError(f"{path.name} is empty. It needs a header row and at least one row of values.")
    return cells


def _delimited(path: Path, expected: Collection[str]) -> Cells:
    text = read_text(path)
    declared = re.match(r'"?sep=(.)"?[^\S\r\n]*(?=[\r\n])', text, re.IGNORECASE)
    if declared:
        text = text[declared.end() :]
    separator = declared[1] if declared else max(",;\t|", key=lambda mark: _fit(text[:65536], mark, expected))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, lines, start = [], [], 1
    try:
        for raw in reader:
            row = [cell.strip() for cell in raw]
            if reader.line_num > start and any(
                cell.count(separator) >= len(row) - 1 and "\n" in cell and cell.count(separator) > 2 * cell.count(" ")
                for cell in row
            ):
                raise csv.Error("a quotation mark is never closed")
            if any(row):
                rows.append(row)
                lines.append(start)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path.name}, line {start}: cannot be read ({error}). Check the quotation marks on that line."
        ) from None
    return Cells(path, rows, lines, separator)


def _fit(sample: str, separator: str, expected: Collection[str]) -> tuple[int, int, int]:
    """How well a separator splits the first lines: expected names found, rows of one width, that width."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(reader)[:100]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width, regular = widths.most_common(1)[0] if widths else (1, 0)
    return max((_hits(row, expected) for row in rows[:HEADER_WITHIN]), default=0), regular, width


def _spreadsheet(path: Path, expected: Collection[str], sheet: str | None) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(str(path)) as book:
            names = [name for name in book.sheet_names if sheet is None or key(name) == key(sheet)]
            if not names:
                raise InputError(f"{path.name} has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}")
            grids = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
            }
    except CalamineError as error:
        raise InputError(f"{path.name} cannot be opened as a workbook ({error}). Save it again.") from None
    sheets = {}
    for name, grid in grids.items():
        numbered = [(line, [_text(cell) for cell in row]) for line, row in enumerate(grid, 1)]
        if kept := [(line, row) for line, row in numbered if any(row)]:
            sheets[name] = Cells(path, [row for _, row in kept], [line for line, _ in kept])
    hits = {name: max(_hits(row, expected) for row in s.rows[:HEADER_WITHIN]) for name, s in sheets.items()}
    best = [name for name in sheets if hits[name] == max(hits.values())]
    if len(best) > 1:
        raise InputError(
            f"{path.name} has several sheets that could hold the table: {listed(best)}. "
            "Name one with `sheet`, or save it as a file of its own."
        )
    return sheets[best[0]] if best else Cells(path, [], [])


def _text(cell: object) -> str:
    """A cell as text. A number gets an exponent where it could be misread as grouped thousands."""
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() else repr(cell)
        return text + "e0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text) else text
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).strip()
