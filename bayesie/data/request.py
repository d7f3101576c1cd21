"""What the reader of any kind of file is asked for, and what it gives back."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from bayesie.data.cells import key
from bayesie.data.identifiers import looks_like_an_id


@dataclass(frozen=True)
class Request:
    """What to read from a file. Columns in `as_written` are never taken for numbers."""

    expected: Collection[str] = ()
    only: Collection[str] | None = None
    as_written: Collection[str] = ()
    decimal: str | None = None
    sheet: str | None = None

    def chooser(self) -> Callable[[str], bool]:
        if self.only is None:
            return lambda name: True
        keys = {key(name) for name in self.only}
        return lambda name: key(name) in keys or looks_like_an_id(name)


class Contents(NamedTuple):
    frame: pd.DataFrame
    header: list[str]  # with the columns that were not read
    variable_labels: dict[str, str]
    text_labels: dict[str, dict[str, str]]  # SPSS may label codes that are text
