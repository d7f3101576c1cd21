"""Trial data from CSV, TSV, Excel, Stata, SPSS and Parquet files."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from bayesie.errors import InputError, listed, one_of
from bayesie.tables.cells import Cells, key, read_cells, require_file
from bayesie.tables.numbers import BLANKS, marks_shown, plain

MAX_MEGABYTES = 2000
LABELLED = (".dta", ".sav", ".zsav")


def read_data(
    path: str | PathLike[str],
    *,
    missing: Sequence[float | str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    expected: Collection[str] = (),
) -> pd.DataFrame:
    """Read a data file. Rows are labelled by their line in the file, so that errors can name it.

    `missing` lists codes that mean no answer. `decimal` ("." or ",") is needed only where the numbers
    leave the mark in doubt. `expected` column names help to find the header below a title.
    """
    path = Path(path)
    require_file(path, MAX_MEGABYTES)
    if path.suffix.lower() in (*LABELLED, ".parquet", ".pq"):
        frame = read_binary(path)
    else:
        mark = decimal and one_of("decimal", decimal, ".,")
        frame = _from_cells(read_cells(path, expected, sheet), expected, mark, missing)
    if frame.empty:
        raise InputError(f"{path.name} has a header but no rows of data.")
    frame.attrs["source"] = path.name
    for name in frame.columns if missing else ():
        codes = frame[name].isin([*missing, *map(str, missing)])
        if codes.any():
            frame[name] = frame[name].mask(codes)
    return frame


def read_binary(path: Path) -> pd.DataFrame:
    """Stata, SPSS or Parquet. Labels go into `attrs`: a labelled number stays a number."""
    import pyarrow
    import pyreadstat

    try:
        if path.suffix.lower() not in LABELLED:
            frame = pd.read_parquet(path)
            frame = frame.reset_index(drop=frame.index.names == [None])
        else:
            read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
            frame, about = read(str(path))
            frame.attrs["labels"] = {name: text for name, text in about.column_names_to_labels.items() if text}
            frame.attrs["value_labels"] = about.variable_value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix} file ({error}). Save it again, or as CSV."
        ) from None
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return frame


def _from_cells(
    cells: Cells, expected: Collection[str], decimal: str | None, missing: Sequence[float | str]
) -> pd.DataFrame:
    top = cells.header_row(expected)
    header, body = cells.rows[top], cells.rows[top + 1 :]
    named = max(i for i, name in enumerate(header) if name) + 1
    if twice := [name for name, times in Counter(filter(None, header)).items() if times > 1]:
        raise InputError(f"{cells.place(top)}: the column {listed(twice)} appears twice. Rename one.")
    for i, row in enumerate(body, top + 1):
        if any(row[len(header) :]) or (1 < len(row) < named):
            raise InputError(
                f"{cells.place(i)} has {len(row)} values, but the header has {named}. Look for a missing "
                f"value, or for a '{cells.separator}' inside a value that has no quotation marks."
            )
    index = pd.Index(cells.lines[top + 1 :], name="line" if cells.separator else "row")
    text = pd.DataFrame(body, dtype=object).reindex(columns=range(len(header))).fillna("")
    blanks = BLANKS | {key(code) for code in missing if isinstance(code, str)}
    columns = {}
    for j, name in enumerate(header):
        codes, values = pd.factorize(text[j].to_numpy())
        if name or any(values):
            columns[name or f"column {j + 1}"] = codes, ["" if v.casefold() in blanks else v for v in values]
    shown = {name: marks_shown(values) for name, (_, values) in columns.items()}
    in_file = set().union(*shown.values()) if cells.separator else set()
    frame, doubts = {}, {}
    for name, (codes, values) in columns.items():
        marks = {decimal} if decimal else shown[name] or in_file
        typed, doubt = _typed(values, marks, cells.separator)
        frame[name] = typed[codes]
        if doubt is not None:
            doubts[name] = (
                f"{cells.place(top + 1 + int(np.argmax(codes == doubt)))}: '{values[doubt]}' in '{name}' could "
                'have a decimal mark or a thousands separator. Set decimal = "." or decimal = ",".'
            )
    result = pd.DataFrame(frame, index=index)
    result.attrs["doubts"] = doubts
    return result


def _typed(values: list[str], marks: set[str], separator: str | None) -> tuple[np.ndarray, int | None]:
    """A column's distinct values as numbers if they all are, and the first whose meaning is in doubt."""
    mark = "," if marks == {","} else "."
    numbers = [plain(value, mark) if value else "nan" for value in values]
    doubt = None
    if len(marks) != 1:
        unsure = re.compile(r"\D{0,2}[1-9]\d{0,2}" + ("[.,]" if separator == ";" else ",") + r"\d{3}\D{0,2}")
        doubt = next((i for i, value in enumerate(values) if unsure.fullmatch(value)), None)
    if doubt is None and None not in numbers:
        floats = np.array(numbers, dtype=float)
        if not _would_merge_ids(values, floats):
            return floats, None
    tidy = [(number or value) if value else None for value, number in zip(values, numbers, strict=True)]
    return np.array(tidy if doubt is None else [value or None for value in values], dtype=object), doubt


def _would_merge_ids(values: list[str], floats: np.ndarray) -> bool:
    """Whether distinct ids such as 1.1 and 1.10, or very long ones, would become one number."""
    ids = [i for i, value in enumerate(values) if re.fullmatch(r"\d{16,}|\d+\.0*[1-9]\d?", value)]
    return len(np.unique(floats[ids])) < len(ids)
