"""What is known of a frame's file, for messages and headings. No estimate depends on it, as pandas may drop it."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

KEY = "bayesie"


class Remarks(dict[str, Any]):
    """Kept in `DataFrame.attrs`, which pandas copies at every step, and saves as JSON in Parquet files."""

    def __init__(self, **known: Any) -> None:
        blank: dict[str, Any] = {
            "source": None,
            "header": [],
            "variable_labels": {},
            "text_labels": {},
            "no_answers": {},
            "made_from": {},
            "history": [],
        }
        super().__init__(blank | known)

    def __deepcopy__(self, memo: object) -> "Remarks":
        return self

    def only(self, names: Iterable[str]) -> "Remarks":
        """What is known of some columns, with no trace of the others."""
        kept = set(names)
        by_column = ("variable_labels", "text_labels", "no_answers")
        known = {topic: {name: self[topic][name] for name in self[topic] if name in kept} for topic in by_column}
        return Remarks(source=self.source, history=self.history, **known)

    @property
    def source(self) -> str | None:
        return self["source"]  # type: ignore[no-any-return]

    @property
    def header(self) -> list[str]:
        """Every column of the file, whether it was read or not."""
        return list(self["header"])

    @property
    def variable_labels(self) -> dict[str, str]:
        return self["variable_labels"]  # type: ignore[no-any-return]

    @property
    def text_labels(self) -> dict[str, dict[str, str]]:
        """SPSS's labels for codes that are text."""
        return self["text_labels"]  # type: ignore[no-any-return]

    @property
    def no_answers(self) -> dict[str, int]:
        """How many of each column's blanks were labelled as no answer."""
        return self["no_answers"]  # type: ignore[no-any-return]

    @property
    def made_from(self) -> dict[str, list[str]]:
        """For each derived column in turn, the columns that its expression names. All are keys."""
        return self["made_from"]  # type: ignore[no-any-return]

    @property
    def history(self) -> list[str]:
        """Sentences on how the file's rows became the frame's."""
        return list(self["history"])


def with_history(frame: pd.DataFrame, *sentences: str) -> pd.DataFrame:
    remarks = remarks_on(frame)
    noted = frame.copy(deep=False)
    noted.attrs = {KEY: Remarks(**(remarks | {"history": [*remarks.history, *sentences]}))}
    return noted


def remarks_on(frame: pd.DataFrame) -> Remarks:
    return Remarks(**frame.attrs.get(KEY, {}))
