"""The tables as an Excel workbook, whose cells are the unrounded numbers."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from bayesie.effect.messages import say, together
from bayesie.evaluation.record import Record
from bayesie.report.paper.model import Cell, Line, PaperTable

TOP = 4  # rows above the numbers


def excel(record: Record, tables: Sequence[PaperTable]) -> bytes:
    import xlsxwriter

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        style = cache(lambda **properties: book.add_format(properties))
        if not tables:
            book.add_worksheet(say("Results")).write_string(0, 0, record.title)
        for table in tables:
            name = f"{table.name} {len(book.worksheets())}" if book.get_worksheet_by_name(table.name) else table.name
            _fill(book.add_worksheet(name), table, record.note, style)
    return buffer.getvalue()


def _fill(sheet: Any, table: PaperTable, note: str, style: Callable[..., Any]) -> None:
    sheet.set_column(0, 0, 32)
    sheet.set_column(1, len(table.headings), 18)
    sheet.freeze_panes(TOP, 1)
    sheet.write_string(0, 0, table.title, style(bold=True))
    sheet.write_string(1, 0, note)
    for column, (heading, number) in enumerate(zip(table.headings, table.numbers, strict=True), 1):
        sheet.write_string(2, column, heading, style(bold=True, text_wrap=True, align="right"))
        sheet.write_string(3, column, number, style(align="right", bottom=1))
    lines = [single for line in table.lines for single in _one_number_each(line)]
    for row, line in enumerate(lines, TOP):
        sheet.write_string(row, 0, line.label, style(bold=not line.cells, indent=int(line.beneath)))
        for column, cell in enumerate(line.cells, 1):
            if cell and math.isfinite(cell.values[0]):
                sheet.write_number(row, column, cell.values[0], style(num_format=_number_format(cell)))
            elif cell:
                sheet.write_string(row, column, say("unbounded"), style(align="right"))
    sheet.write_string(TOP + len(lines) + 1, 0, table.note)


def _one_number_each(line: Line) -> Iterator[Line]:
    """An interval takes two rows."""
    if all(len(cell.values) == 1 for cell in line.cells if cell):
        yield line
        return
    for end, name in enumerate([say("lower"), say("upper")]):
        cells = tuple(cell._replace(values=(cell.values[end],)) if cell else None for cell in line.cells)
        yield Line(together([line.label, name], ", "), cells)


def _number_format(cell: Cell) -> str:
    if cell.kind == "chance":
        return '[<0.005]"<1%";[>=0.995]">99%";0%'
    digits = "#,##0" + ("." + "0" * cell.places if cell.places > 0 else "")
    return f'"("{digits}")"' if cell.kind == "error" else digits
