"""`results.json`."""

from os import PathLike
from pathlib import Path

from bayesie.data.stored import read_stored
from bayesie.errors import InputError
from bayesie.evaluation.migration import from_formats_1_and_2
from bayesie.evaluation.record import Record

FILE = "results.json"


def read_record(path: str | PathLike[str]) -> Record:
    """Open `results.json`, or the folder that holds it, as any release of bayesie wrote it.

    Parameters:
        path: The file, or its folder.
    """
    path = Path(path)
    if path.is_dir() and not (path / FILE).exists():
        raise InputError(f"{path} holds no {FILE}. Give the folder that `bayesie run` wrote to.")
    return read_stored(path / FILE if path.is_dir() else path, Record, "record of results", from_formats_1_and_2)
