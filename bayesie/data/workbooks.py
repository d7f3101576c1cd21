"""The sheet of a workbook that holds a table, as cells of text."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from bayesie.data.cells import HEADER_WITHIN, Cells, key, names_found
from bayesie.errors import InputError, listed, suggestion

SMALL_AREA = 1_000_000  # cells, which cost nothing to walk through
_LAST_CELL = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')


class Merged(NamedTuple):
    """A cell that spans several rows, numbered from one."""

    column: int
    first: int
    last: int


class Sheet(NamedTuple):
    rows: dict[int, list[Any]]  # by their number from one, without the empty ones
    merged: list[Merged]


def read_workbook(path: Path, expected: Collection[str], sheet: str | None) -> Cells:
    """The sheet called `sheet`, or else the one with the most of the `expected` column names."""
    from python_calamine import CalamineError

    try:
        read = _scattered_sheets if _is_mostly_empty(path) else _full_sheets
        sheets = {name: _as_cells(path, content) for name, content in read(path, sheet).items() if content.rows}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} cannot be opened as a workbook ({error}). Save it again.") from None
    sheets = {name: cells for name, cells in sheets.items() if cells.rows}
    hits = {
        name: max(names_found(row, expected) for row in cells.rows[:HEADER_WITHIN]) for name, cells in sheets.items()
    }
    best = [name for name in sheets if hits[name] == max(hits.values())]
    if len(best) > 1:
        raise InputError(
            f"{path.name} has several sheets that could hold the table: {listed(best)}. "
            "Name one with `sheet`, or save it as a file of its own."
        )
    return sheets[best[0]] if best else Cells(path, [], [])


def _is_mostly_empty(path: Path) -> bool:
    """Whether a stray cell stretches some sheet over more cells than it has bytes. Calamine would hold them all."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.filename.startswith("xl/worksheets/"):
                continue
            with archive.open(member) as file:
                last = _LAST_CELL.search(file.read(4096))
            if last and _column_number(last[1]) * int(last[2]) > max(member.file_size, SMALL_AREA):
                return True
    return False


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _chosen(path: Path, names: Iterable[str], sheet: str | None) -> list[str]:
    chosen = [name for name in names if sheet is None or key(name) == key(sheet)]
    if not chosen:
        raise InputError(f"{path.name} has no sheet '{sheet}'. {suggestion(sheet, names)}")
    return chosen


def _unpacked(path: Path) -> io.BytesIO:
    """The workbook with fresh zip headers. Calamine refuses those of some exporters, which Excel accepts."""
    if not zipfile.is_zipfile(path) or path.suffix.lower() == ".xls":
        return io.BytesIO(path.read_bytes())
    buffer = io.BytesIO()
    with zipfile.ZipFile(path) as packed, zipfile.ZipFile(buffer, "w") as unpacked:
        for name in dict.fromkeys(packed.namelist()):
            unpacked.writestr(name, packed.read(name))
    buffer.seek(0)
    return buffer


def _full_sheets(path: Path, sheet: str | None) -> dict[str, Sheet]:
    from python_calamine import CalamineWorkbook

    has_merges = path.suffix.lower() != ".ods"
    sheets = {}
    with CalamineWorkbook.from_filelike(_unpacked(path)) as book:
        for name in _chosen(path, book.sheet_names, sheet):
            content = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            numbered = enumerate(content.to_python(skip_empty_area=False), 1)
            rows = {number: row for number, row in numbered if row.count("") < len(row)}
            ranges = content.merged_cell_ranges if has_merges else []
            sheets[name] = Sheet(rows, [Merged(start[1], start[0] + 1, end[0] + 1) for start, end in ranges])
    return sheets


def _scattered_sheets(path: Path, sheet: str | None) -> dict[str, Sheet]:
    """As `_full_sheets`, through openpyxl: slower, but it holds only the cells that exist."""
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions that it does not keep
        book = openpyxl.load_workbook(path, data_only=True)
    sheets = {}
    for name in _chosen(path, [content.title for content in book.worksheets], sheet):
        filled = {place: cell.value for place, cell in book[name]._cells.items() if cell.value is not None}
        position = {column: j for j, column in enumerate(sorted({column for _, column in filled}))}
        rows: dict[int, list[Any]] = defaultdict(lambda: [""] * len(position))  # noqa: B023
        for (number, column), value in filled.items():
            rows[number][position[column]] = value
        ranges = [span for span in book[name].merged_cells.ranges if span.min_col in position]
        merged = [Merged(position[span.min_col], span.min_row, span.max_row) for span in ranges]
        sheets[name] = Sheet(dict(sorted(rows.items())), merged)
    return sheets


def _as_cells(path: Path, sheet: Sheet) -> Cells:
    """A cell merged down several rows is in each of them, as it appears to be."""
    for column, first, last in sheet.merged:
        if column >= len(sheet.rows.get(first, ())):
            continue
        for number in range(first + 1, last + 1):
            if number in sheet.rows:
                sheet.rows[number][column] = sheet.rows[first][column]
    texts = {number: [_text(cell) for cell in row] for number, row in sheet.rows.items()}
    kept = {number: row for number, row in texts.items() if any(row)}
    return Cells(path, list(kept.values()), list(kept))


def _text(cell: object) -> str:
    """A cell as text. A number gets an exponent where it could be misread as grouped thousands."""
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        text = repr(cell)
        return text + "e0" if text[-4:-3] == "." and 1 <= abs(cell) < 1000 else text
    if isinstance(cell, datetime.date):
        return cell.isoformat().removesuffix("T00:00:00")
    return str(cell).strip()
