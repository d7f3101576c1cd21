"""Trial data from CSV, TSV, Excel, Stata, SPSS and Parquet files."""

from collections.abc import Callable, Collection
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from bayesie.data import remarks
from bayesie.data.floats import as_typed
from bayesie.data.missing import Codes, without_no_answers
from bayesie.data.request import Contents, Request
from bayesie.data.stata_and_spss import read_labelled
from bayesie.data.text import require_file
from bayesie.data.text_tables import read_text_table
from bayesie.errors import InputError

MAX_MEGABYTES = 2000
LABELLED = (".dta", ".sav", ".zsav")
PARQUET = (".parquet", ".pq")


def read_data(
    path: str | PathLike[str],
    *,
    missing: Codes = (),
    not_missing: Codes = (),
    decimal: str | None = None,
    sheet: str | None = None,
    expected: Collection[str] = (),
    columns: Collection[str] | None = None,
) -> pd.DataFrame:
    """Read a data file. Rows are labelled by their line in the file, so that errors can name it.

    `missing` lists codes that mean no answer, and `not_missing` values or labels that only look like them.
    `decimal` ("." or ",") is needed only where the numbers leave the mark in doubt. `expected` column names help
    to find the header below a title. Given `columns`, only those and any that look like ids are read.
    Numbers with Stata or SPSS value labels stay numbers, and their dtype keeps the labels.

    Parameters:
        path: A CSV, TSV, Excel, Stata, SPSS or Parquet file.
        missing: Codes for no answer, such as [-99].
        not_missing: Values or labels that look like such codes, but are real.
        expected: Names that the header holds.
        columns: The only columns wanted.
    """
    request = Request(expected=[*expected, *(columns or ())], only=columns, decimal=decimal, sheet=sheet)
    return without_no_answers(read_table(Path(path), request, missing), missing, not_missing)


def read_table(path: Path, request: Request, missing: Codes = ()) -> pd.DataFrame:
    """A file's columns, in which values labelled as no answer still stand."""
    require_file(path, MAX_MEGABYTES)
    if path.suffix.lower() in (*LABELLED, *PARQUET):
        contents = _read_binary(path, request.chooser())
    else:
        contents = read_text_table(path, request, [code for code in missing if isinstance(code, str)])
    if not len(contents.frame):
        raise InputError(f"{path.name} has a header but no rows of data.")
    contents.frame.attrs = {
        remarks.KEY: remarks.Remarks(
            source=path.name,
            header=contents.header,
            variable_labels=contents.variable_labels,
            text_labels=contents.text_labels,
        )
    }
    return contents.frame


def _read_binary(path: Path, wanted: Callable[[str], bool]) -> Contents:
    import pyarrow
    import pyreadstat

    try:
        contents = read_labelled(path, wanted) if path.suffix.lower() in LABELLED else _read_parquet(path, wanted)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix} file ({error}). Save it again, or as CSV."
        ) from None
    contents.frame.index = pd.RangeIndex(1, len(contents.frame) + 1, name="row")
    return contents


def _read_parquet(path: Path, wanted: Callable[[str], bool]) -> Contents:
    from pyarrow import parquet

    header = parquet.read_schema(path).names
    frame = pd.read_parquet(path, columns=[name for name in header if wanted(name)] or header[:1])
    frame = frame.reset_index(drop=frame.index.names == [None])
    for name in frame.select_dtypes("floating"):
        frame[name] = as_typed(frame[name].to_numpy(dtype=float, na_value=np.nan))
    return Contents(frame, header, {}, {})
