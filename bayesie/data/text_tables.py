"""A CSV file or a sheet as a data frame: its header, the columns chosen, and each row's line."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.data.cells import HEADER_WITHIN, Cells, key
from bayesie.data.delimited import Delimited
from bayesie.data.request import Contents, Request
from bayesie.data.text import SPREADSHEETS
from bayesie.data.text_columns import TextColumns, holds_decimals
from bayesie.data.workbooks import read_workbook
from bayesie.errors import InputError, listed, one_of

SAMPLED_CELLS = 5000  # from the top of a file, which may show its decimal mark


def read_cells(path: Path, expected: Collection[str] = (), sheet: str | None = None) -> Cells:
    """Every row that is not empty. `expected` column names choose among sheets and separators."""
    if path.suffix.lower() in SPREADSHEETS:
        return _not_empty(read_workbook(path, expected, sheet))
    return _not_empty(Delimited(path, expected).cells())


def _not_empty(cells: Cells) -> Cells:
    if not cells.rows:
        raise InputError(f"{cells.path.name} is empty. It needs a header row and at least one row of values.")
    return cells


class _Body(NamedTuple):
    """The rows below a header: an Arrow array of text for each column chosen, and each row's line."""

    columns: list[Any]
    lines: Any


def read_text_table(path: Path, request: Request, missing: Collection[str]) -> Contents:
    import pyarrow.compute as pc

    file = None if path.suffix.lower() in SPREADSHEETS else Delimited(path, request.expected)
    cells = _not_empty(file.cells(HEADER_WITHIN + 1)) if file else read_cells(path, request.expected, request.sheet)
    top = cells.header_row(request.expected)
    header = cells.rows[top]
    names = [name or f"column {j + 1}" for j, name in enumerate(header)]
    wanted = request.chooser()
    chosen = [j for j, name in enumerate(names) if wanted(name)] or [0]
    if twice := [name for name, times in Counter(names[j] for j in chosen).items() if times > 1]:
        raise InputError(f"{cells.place(top)}: the column {listed(twice)} appears twice. Rename one.")
    decimal = request.decimal and one_of("decimal", request.decimal, ".,")
    written = {key(name) for name in request.as_written}
    text_only = [j for j in chosen if key(names[j]) in written or not header[j]]
    body = _regular_body(file, cells, top, _arrow_types(cells, top, chosen, text_only, decimal)) if file else None
    body = body or _checked_body(file.cells() if file else cells, top, chosen)
    columns = {
        names[j]: texts
        for j, texts in zip(chosen, body.columns, strict=True)
        if header[j] or pc.any(pc.not_equal(texts, "")).as_py()
    }
    sampled = [cell for row in cells.rows[top + 1 : HEADER_WITHIN] for cell in row][:SAMPLED_CELLS]
    table = TextColumns(columns, sampled, cells.separator, decimal, missing)
    values = {name: table.as_written(name) if key(name) in written else table.typed(name) for name in columns}
    index = pd.Index(body.lines, name="line" if file else "row")
    return Contents(pd.DataFrame(values, index=index, copy=False), [name for name in header if name], {}, {})


def _arrow_types(head: Cells, top: int, chosen: list[int], text_only: list[int], decimal: str | None) -> dict[int, str]:
    first_rows = [row for row in head.rows[top + 1 :] if len(row) == len(head.rows[top])]
    types = {j: "float64" if holds_decimals([row[j] for row in first_rows], decimal) else "string" for j in chosen}
    return types | dict.fromkeys(text_only, "string")


def _regular_body(file: Delimited, head: Cells, top: int, types: dict[int, str]) -> _Body | None:
    """The quick way, for a file with one full row on each line."""
    import pyarrow.compute as pc

    if len(head.rows) <= top + 1 or head.rows[top + 1] == head.rows[top]:
        return None
    first_line = head.lines[top + 1]
    columns = file.regular_columns(first_line, len(head.rows[top]), types)
    if columns is None and "float64" in types.values():  # text further down
        columns = file.regular_columns(first_line, len(head.rows[top]), dict.fromkeys(types, "string"))
    if columns is None:
        return None
    lines = np.arange(first_line, first_line + len(columns[0]))
    seem_empty = np.ones(len(lines), dtype=bool)
    for texts in columns:
        seem_empty &= (pc.equal(texts, "") if texts.type == "string" else texts.is_null()).to_numpy()
        if not seem_empty.any():
            return _Body(columns, lines)
    filled = ~seem_empty
    filled[seem_empty] = file.hold_values(set(lines[seem_empty].tolist()))
    return _Body([texts.filter(filled.tolist()) for texts in columns], lines[filled])


def _checked_body(cells: Cells, top: int, chosen: list[int]) -> _Body:
    import pyarrow

    header = cells.rows[top]
    named = max(j for j, name in enumerate(header) if name) + 1
    rows: list[list[str]] = []
    lines = []
    for i, row in enumerate(cells.rows[top + 1 :], top + 1):
        if any(row[len(header) :]) or (1 < len(row) < named):
            raise InputError(
                f"{cells.place(i)} has {len(row)} values, but the header has {named}. Look for a missing "
                f"value, or for a '{cells.separator}' inside a value that has no quotation marks."
            )
        if rows or row != header:  # headings merged down two rows stand in both
            rows.append(row + [""] * (len(header) - len(row)))
            lines.append(cells.lines[i])
    return _Body([pyarrow.chunked_array([[row[j] for row in rows]], "string") for j in chosen], lines)
