"""An outcome's follow-ups, from a column for each or a row for each, as frames with a row for each unit."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.columns import Categories
from bayesie.data.remarks import with_history
from bayesie.effect.arrays import Ints
from bayesie.effect.messages import say
from bayesie.effect.units import POOLED
from bayesie.errors import InputError, listed, suggestion

MAX_ROUNDS = 60
RoundName = str | float
_BASELINE = re.compile(r"(\w+[ _]?)?(?<!\d)0|base[ _-]?line|base|bl|pre|pre[ _-]?test|before|línea (de )?base|basal")


class Round(NamedTuple):
    """`column` holds the outcome. `baseline` is the column of its baseline round, if the data have one."""

    name: str
    data: pd.DataFrame
    column: str
    baseline: str | None = None


def require_round_names(names: Sequence[str]) -> None:
    if not 0 < len(names) <= MAX_ROUNDS:
        raise InputError(f"There are {len(names):,} rounds. Give from 1 to {MAX_ROUNDS}.")
    if POOLED in map(key, names) or len(set(map(key, names))) < len(names):
        raise InputError(f"The rounds {listed(names)} need different names, and '{POOLED}' is taken. Rename one.")


def rounds_in_columns(data: pd.DataFrame, rounds: Mapping[Any, str]) -> list[Round]:
    require_round_names([str(name) for name in rounds])
    if len({columns.find(data, column) for column in rounds.values()}) < len(rounds):
        raise InputError(f"Two rounds have the same column, among {listed(rounds.values())}. Give each its own.")
    return [Round(str(name), data, column) for name, column in rounds.items()]


def for_round(given: Any, name: str, what: str) -> Any:
    """A setting that is one value for all rounds, or a dict by round."""
    if not isinstance(given, Mapping):
        return given
    for label, value in given.items():
        if key(label) == key(name):
            return value
    raise InputError(f"`{what}` is given by round, but not for the round '{name}'. {suggestion(name, given)}")


class LongData:
    """Data with a row for each unit and round. A unit that has no row in a round was lost from it."""

    def __init__(self, data: pd.DataFrame, id: str, round: str) -> None:
        self.data = data
        self.id = id
        self.round = round
        self.units = self._complete(id)
        self.rounds = self._complete(round)
        self.names = columns.named_values(data, round, self.rounds)
        require_round_names(self.names)
        cells = self.units.codes * len(self.names) + self.rounds.codes
        if (repeated := pd.Series(cells).duplicated().to_numpy()).any():
            again = int(repeated.argmax())
            raise InputError(
                f"{columns.place(data, again)}: {self._unit(again)} has a second row in the round "
                f"'{self.names[self.rounds.codes[again]]}', after "
                f"{columns.place(data, int(np.argmax(cells == cells[again])))}. "
                "Remove the duplicate, or correct the id."
            )
        self.row_of = np.full((len(self.units.labels), len(self.names)), -1)
        self.row_of[self.units.codes, self.rounds.codes] = np.arange(len(data))

    def _complete(self, name: str) -> Categories:
        categories = columns.categories(self.data, name)
        if (blanks := categories.codes < 0).any():
            raise InputError(
                f"{columns.place(self.data, int(blanks.argmax()))}: '{name}' is blank ({blanks.sum():,} such rows). "
                "Every row needs its id and its round: fill them in, or remove those rows."
            )
        return categories

    def _unit(self, position: int) -> str:
        return f"{self.id} {self.units.label(self.units.codes[position])}"

    def _first_filled(self, codes: Ints) -> Ints:
        """Each unit's first row with a value, or else its first row."""
        filled = (self.row_of >= 0) & (codes[self.row_of] >= 0)
        column = np.where(filled.any(axis=1), filled.argmax(axis=1), (self.row_of >= 0).argmax(axis=1))
        return np.asarray(self.row_of[np.arange(len(column)), column])

    def _lasting(self, name: str, must_last: bool) -> Ints | None:
        """For a column with one value for each unit, the row that has it."""
        codes = columns.categories(self.data, name).codes
        first = self._first_filled(codes)
        changed = (codes >= 0) & (codes != codes[first][self.units.codes])
        if changed.any() and must_last:
            position = int(changed.argmax())
            raise InputError(
                f"{columns.place(self.data, position)}: '{name}' changes between rounds for {self._unit(position)}, "
                f"from that of {columns.place(self.data, int(first[self.units.codes[position]]))}. Give every row of "
                "a unit the arm, stratum and cluster that it was assigned in, even if it later moved."
            )
        return None if changed.any() else first

    def _code(self, name: RoundName) -> int:
        return columns.code_of(self.data, self.round, self.rounds, name)

    def _follow_ups(self, outcome: str, chosen: Sequence[RoundName] | None, baseline: int | None) -> list[int]:
        if chosen is not None:
            codes = list(dict.fromkeys(map(self._code, chosen)))
            if not codes or baseline in codes:
                raise InputError("`rounds` must list one or more follow-ups, and not the baseline round.")
            return codes
        measured = self.rounds.codes[columns.categories(self.data, outcome).codes >= 0]
        codes = [code for code in np.unique(measured).tolist() if code != baseline]
        if not codes:
            raise InputError(f"'{outcome}' is blank in every follow-up round. Check the column.")
        for name in (self.names[code] for code in codes if baseline is None):
            if _BASELINE.fullmatch(key(name)):
                raise InputError(
                    f"The round '{name}' of '{self.round}' looks like the baseline, which must not be averaged with "
                    f'the follow-ups. If it is, say baseline_round = "{name}". If not, list the follow-ups as `rounds`.'
                )
        return codes

    def rounds_of(
        self,
        outcome: str,
        chosen: Sequence[RoundName] | None,
        baseline_round: RoundName | None,
        assigned: Sequence[str],
        carried: Sequence[str],
    ) -> list[Round]:
        """The `chosen` rounds, or else all in which the outcome was measured. Rows are labelled by their id.

        `assigned` columns must not change within a unit. They, and any `carried` ones that do not, need be filled in
        only one of its rows. Carried columns that do change are taken from the baseline round, if there is one.
        """
        baseline = None if baseline_round is None else self._code(baseline_round)
        sources = {name: self._lasting(name, must_last=name in assigned) for name in (*carried, *assigned)}
        if baseline is not None:
            sources = {name: self.row_of[:, baseline] if rows is None else rows for name, rows in sources.items()}
        any_row = self.row_of.max(axis=1)
        column = columns.find(self.data, outcome)
        history = say(
            "The data have {rows:,} rows for {units:,} units. Each round counts every unit, even one with no row "
            "in it.",
            rows=len(self.data),
            units=len(any_row),
        )
        rounds = []
        for code in self._follow_ups(outcome, chosen, baseline):
            rows = self.row_of[:, code]
            frame = with_history(self.data.take(np.where(rows >= 0, rows, any_row)), history)
            frame.index = pd.Index(self.units.all_labels(), name=self.id)
            for name, source in sources.items():
                if source is not None:
                    frame[columns.find(frame, name)] = self._at(name, source, frame)
            frame[column] = self._at(outcome, rows, frame)
            earlier = None
            if baseline is not None and (before := self._at(outcome, self.row_of[:, baseline], frame)).notna().any():
                earlier = f"{outcome}, {self.round} {self.names[baseline]}"
                frame[earlier] = before
            rounds.append(Round(self.names[code], frame, outcome, earlier))
        return rounds

    def _at(self, name: str, rows: Ints, frame: pd.DataFrame) -> pd.Series:
        """A column's values in these rows, and blanks where a row is −1."""
        values = self.data[columns.find(self.data, name)].take(rows).set_axis(frame.index)
        return values.mask(rows < 0) if (rows < 0).any() else values
