"""A bean file or a data frame, as rows of text."""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bayesie.data.cells import Cells, key
from bayesie.data.files import LABELLED, read_table
from bayesie.data.labelled import labels_of
from bayesie.data.remarks import remarks_on
from bayesie.data.request import Request
from bayesie.data.text_tables import read_cells
from bayesie.data.writing import sha256
from bayesie.elicitation.headings import HEADINGS, plain_heading
from bayesie.errors import InputError

MAX_FRAME_CELLS = 10_000_000


class BeanCells(NamedTuple):
    cells: Cells
    questions: list[str]  # each column's variable label
    digest: str


def cells_of_file(path: Path, expected: Collection[str], sheet: str | None) -> BeanCells:
    if path.suffix.lower() in (*LABELLED, ".parquet"):
        return BeanCells(*_as_text(read_table(path, Request()), path), sha256(path))
    return BeanCells(read_cells(path, expected, sheet), [], sha256(path))


def cells_of_frame(frame: pd.DataFrame) -> BeanCells:
    """An index that has a name, or that holds text, is read as a column: pandas users keep respondents there."""
    if not 0 < frame.size <= MAX_FRAME_CELLS:
        raise InputError(f"The data frame has {frame.size:,} cells. Give from 1 to {MAX_FRAME_CELLS:,}.")
    if frame.columns.nlevels > 1:
        raise InputError("The data frame has several levels of column names. Give it one, or use the long form.")
    if any(name not in (None, "line", "row", *frame.columns) for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    elif frame.index.inferred_type == "string" and not set(map(key, frame.columns)) & set(HEADINGS["respondent"]):
        frame = frame.reset_index(names="respondent")
    cells, questions = _as_text(frame, Path("the data frame"))
    return BeanCells(cells, questions, hashlib.sha256(json.dumps(cells.rows).encode()).hexdigest())


def _as_text(frame: pd.DataFrame, path: Path) -> tuple[Cells, list[str]]:
    """Value labels name groups and bins; variable labels may name a wide file's bins."""
    remarks = remarks_on(frame)
    named = {name for role in ("group", "outcome", "units", "bin") for name in HEADINGS[role]}
    labels: dict[str, Mapping[Any, str]] = {
        name: labels_of(column) or remarks.text_labels.get(name, {})
        for name, column in frame.items()
        if plain_heading(str(name)) in named
    }

    def text(name: str, value: object) -> str:
        if pd.isna(value):
            return ""
        value = labels.get(name, {}).get(value, value)
        if not isinstance(value, float):
            return str(value).strip()
        return str(int(value)) if value.is_integer() else f"{value:.12g}"

    header = [str(name) for name in frame.columns]
    rows = [
        [text(name, value) for name, value in zip(header, row, strict=True)] for row in frame.itertuples(index=False)
    ]
    questions = [remarks.variable_labels.get(name, "") for name in header]
    filled = {number: row for number, row in enumerate(rows, 1) if any(row)}
    return Cells(path, [header, *filled.values()], [0, *filled]), questions
