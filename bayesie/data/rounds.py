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
_FOR_AN_ASSIGNMENT = "Give every row of a unit the arm, stratum and cluster that it was assigned in, even if it moved."
_FOR_A_CONDITION = (
    "`where` chooses units, so give it a column of baseline values. To choose rounds use `rounds`, and to leave out "
    "single interviews use `keep` or `drop`."
)
_BASELINE = re.compile(r"base[ _-]?line|línea (de )?base|\b(base|bl|basal|before|antes|pre)\b|^pre(test|treat|interv)")
_ZERO_OR_LESS = re.compile(r"[^\d]*0|-\d+")


class Round(NamedTuple):
    """`column` holds the outcome. `baseline` is the column of its baseline round, if the data have one."""

    name: str
    data: pd.DataFrame
    column: str
    baseline: str | None = None


class Roles(NamedTuple):
    """The columns that an analysis uses, by what it means if they change within a unit."""

    assigned: Sequence[str]  # refused
    conditions: Sequence[str]  # refused
    from_before: Sequence[str]  # taken from the baseline round, if there is one
    others: Sequence[str]  # taken from each round's own row


def require_round_names(names: Sequence[str]) -> None:
    if not 0 < len(names) <= MAX_ROUNDS:
        raise InputError(f"There are {len(names):,} rounds. Give from 1 to {MAX_ROUNDS}.")
    if POOLED in map(key, names) or len(set(map(key, names))) < len(names):
        raise InputError(f"The rounds {listed(names)} need different names, and '{POOLED}' is taken. Rename one.")


def rounds_in_columns(data: pd.DataFrame, rounds: Mapping[Any, str]) -> list[Round]:
    require_round_names([str(name) for name in rounds])
    if len({columns.find(data, column) for column in rounds.values()}) < len(rounds):
        raise InputError(f"Two rounds have the same column, among {listed(rounds.values())}. Give each its own.")
    if before := [name for name in rounds if _BASELINE.search(key(name).replace("_", " "))]:
        raise InputError(
            f"The round '{before[0]}' looks like the baseline, which must not be averaged with the follow-ups. "
            "Give its column as `baseline_outcome`, or rename the round."
        )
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

    def _lasting(self, name: str, cure: str | None = None) -> Ints | None:
        """For a column with one value for each unit, the row that has it. Given a `cure`, any other is refused."""
        codes = columns.categories(self.data, name).codes
        first = self._first_filled(codes)
        changed = (codes >= 0) & (codes != codes[first][self.units.codes])
        if changed.any() and cure:
            position = int(changed.argmax())
            raise InputError(
                f"{columns.place(self.data, position)}: '{name}' changes between rounds for {self._unit(position)}, "
                f"from that of {columns.place(self.data, int(first[self.units.codes[position]]))}. {cure}"
            )
        return None if changed.any() else first

    def _from_before(self, name: str, baseline: int | None) -> Ints | None:
        """The row that has each unit's value from before the programme, if that can be told."""
        lasting = self._lasting(name)
        if baseline is None:
            return lasting
        if (columns.categories(self.data, name).codes[self.rounds.codes == baseline] < 0).all():
            raise InputError(
                f"'{name}' is blank throughout the baseline round, so it was measured after treatment. Leave it "
                "out or, if the programme cannot have changed it, fill it in at baseline."
            )
        return self.row_of[:, baseline] if lasting is None else lasting

    def _may_be_earlier(self, code: int, baseline: int | None) -> bool:
        name = key(self.names[code]).replace("_", " ")
        if baseline is None:
            return bool(_BASELINE.search(name) or _ZERO_OR_LESS.fullmatch(name))
        return code < baseline and not columns.is_text(self.data, self.round)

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
        for code in codes:
            if self._may_be_earlier(code, baseline):
                cure = "Otherwise" if baseline is None else "To leave it out, or to keep it,"
                first = (
                    f'If it is the baseline, say baseline_round = "{self.names[code]}". ' if baseline is None else ""
                )
                raise InputError(
                    f"The round '{self.names[code]}' of '{self.round}' looks like the baseline or earlier, and "
                    "so must not "
                    f"be averaged with the follow-ups. {first}{cure} list the follow-ups as the outcome's `rounds`."
                )
        return codes

    def rounds_of(
        self, outcome: str, chosen: Sequence[RoundName] | None, baseline_round: RoundName | None, roles: Roles
    ) -> list[Round]:
        """The `chosen` rounds, or else all in which the outcome was measured. Rows are labelled by their id.

        A column that does not change within a unit need be filled in only one of its rows.
        """
        baseline = None if baseline_round is None else self._code(baseline_round)
        sources = {name: self._lasting(name) for name in roles.others}
        sources |= {name: self._from_before(name, baseline) for name in roles.from_before}
        sources |= {name: self._lasting(name, _FOR_A_CONDITION) for name in roles.conditions}
        sources |= {name: self._lasting(name, _FOR_AN_ASSIGNMENT) for name in roles.assigned}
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
