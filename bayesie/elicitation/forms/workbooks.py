"""The XLSForm for SurveyCTO, ODK and Kobo, and the Excel sheet into which paper cards are typed."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bayesie.effect.units import RELATIVE_UNITS
from bayesie.elicitation.forms.questionnaire import Question, Questionnaire, fill
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.headings import field_name
from bayesie.elicitation.labels import Bin
from bayesie.errors import InputError

ENTRY_ROWS = 200
_SURVEY = (
    "type",
    "name",
    "label",
    "hint",
    "required",
    "relevant",
    "constraint",
    "constraint_message",
    "calculation",
    "appearance",
)


@contextmanager
def _workbook(buffer: io.BytesIO) -> Iterator[Any]:
    import xlsxwriter

    with xlsxwriter.Workbook(
        buffer, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    ) as book:
        yield book


def _inert(text: str) -> str:
    """Text that a survey app will not take for markup, HTML or a reference to a field."""
    return re.sub(r"([*_#\\])", r"\\\1", text).replace("${", "$\u200b{").replace("<", "＜").replace("](", "] (")


def _units_hint(form: Questionnaire, question: Question) -> list[str]:
    return [fill(form.words["units"], units=question.units_in_words)] if question.units_in_words else []


def xlsform(form: Questionnaire) -> bytes:
    words = {name: _inert(text) for name, text in form.words.items()}
    stems = [field_name(grid.outcome) for grid in form.grids]
    if len({stem.casefold() for stem in stems}) < len(stems):
        raise InputError(
            "Two outcome names differ only in accents or punctuation, which a survey form drops. Rename one."
        )
    rows = [
        {"type": "end", "name": "submitted"},
        {"type": "note", "name": "welcome", "label": words["welcome"], "hint": _inert(form.note)},
        {"type": "text", "name": "respondent", "label": words["respondent"], "required": "yes"},
        {
            "type": "select_one groups" if form.groups else "text",
            "name": "group",
            "label": words["group"],
            "required": "yes",
        },
    ]
    for stem, question in zip(stems, form.questions, strict=True):
        fields = [f"{stem}_{k}" for k in range(1, len(question.bins) + 1)]
        beans = question.beans
        limits = {
            "constraint": f". >= 0 and . <= {beans}",
            "constraint_message": fill(words["not_negative"], beans=beans),
        }
        rows += [
            {
                "type": "begin group",
                "name": f"{stem}_grid",
                "label": _inert(question.label),
                "appearance": "field-list",
            },
            {
                "type": "note",
                "name": f"{stem}_question",
                "label": _inert(question.text),
                "hint": _inert(" ".join([*question.hints, question.how])),
            },
            *(
                {"type": "integer", "name": name, "label": _inert(label), **limits}
                for name, label in zip(fields, question.bins, strict=True)
            ),
            {"type": "end group"},
            {
                "type": "calculate",
                "name": f"{stem}_total",
                "calculation": " + ".join(f"coalesce(${{{name}}}, 0)" for name in fields),
            },
            {
                "type": "note",
                "name": f"{stem}_check",
                "label": fill(words["wrong_total"], beans=beans, placed=f"${{{stem}_total}}"),
                "relevant": f"${{{stem}_total}} != {beans}",
                "required": "yes",  # a required note cannot be answered, so the form stops here
            },
            {
                "type": "decimal",
                "name": f"{stem}_threshold",
                "label": words["threshold"],
                "hint": _inert(" ".join([form.words["threshold_hint"], *_units_hint(form, question)])),
            },
        ]
    title = form.title.replace("${", "$\u200b{")
    sheets: dict[str, list[Any]] = {
        "survey": [_SURVEY, *([row.get(column) for column in _SURVEY] for row in rows)],
        "choices": [
            ("list_name", "name", "label"),
            *(("groups", g.replace("${", "$ {"), _inert(g)) for g in form.groups),
        ],
        "settings": [("form_title", "form_id"), (title, f"beans_{field_name(form.title)[:40].lower()}")],
    }
    buffer = io.BytesIO()
    with _workbook(buffer) as book:
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.set_column(0, 3, 28)
            for i, row in enumerate(table):
                sheet.write_row(i, 0, row)
    return buffer.getvalue()


def _heading(grid: Grid, interval: Bin) -> str:
    """A heading that Excel will not turn into a date, and that says enough to be read without the grid."""
    units = f" {grid.units}" if grid.units in RELATIVE_UNITS else ""
    if math.isinf(interval.upper - interval.lower):
        return f"{grid.outcome}: {interval}{units}"
    return f"{grid.outcome}: {interval.lower:.12g} to {interval.upper:.12g}{units}"


def entry_sheet(form: Questionnaire) -> bytes:
    """A row for each respondent. A total turns red when it is wrong."""
    from xlsxwriter.utility import xl_range, xl_rowcol_to_cell

    buffer = io.BytesIO()
    with _workbook(buffer) as book:
        sheet = book.add_worksheet("beans")
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "top", "bottom": 1})
        wrong, grey = book.add_format({"bg_color": "#F8C9B0"}), book.add_format({"bg_color": "#EEEEEE"})
        sheet.set_column(0, 1, 18, book.add_format({"num_format": "@"}))
        sheet.set_row(0, 48)
        sheet.freeze_panes(1, 2)
        sheet.write_row(0, 0, ["respondent", "group"], heading)
        first = 2
        for question in form.questions:
            grid = question.grid
            total = first + len(grid.bins)
            extras = [f"{grid.outcome}: total", f"{grid.outcome}: threshold"]
            sheet.write_row(0, first, [*(_heading(grid, interval) for interval in grid.bins), *extras], heading)
            sheet.set_column(first, total + 1, 14)
            rule = {"validate": "integer", "criteria": "between", "minimum": 0, "maximum": question.beans}
            sheet.data_validation(1, first, ENTRY_ROWS, total - 1, rule)
            for row in range(1, ENTRY_ROWS + 1):
                cells = xl_range(row, first, row, total - 1)
                sheet.write_formula(row, total, f'=IF(COUNT({cells}),SUM({cells}),"")', grey, "")
            top = xl_rowcol_to_cell(1, total)
            off = {"type": "formula", "criteria": f'=AND({top}<>"",{top}<>{question.beans})', "format": wrong}
            sheet.conditional_format(1, total, ENTRY_ROWS, total, off)
            first = total + 2
    return buffer.getvalue()
