"""Narrowing a frame to its usable rows, with an account of the rest."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.columns import Categories, Names
from bayesie.data.expressions import Expression
from bayesie.data.remarks import KEY, remarks_on
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.checks import Check
from bayesie.effect.messages import say, term, together
from bayesie.effect.wording import quoted
from bayesie.errors import InputError

Weights = str | Mapping[Any, str] | None  # by round, in a trial that has rounds


class Rows:
    """Counts each dropped row under its first reason. It keeps the whole frame, but pickles only the columns `used`."""

    def __init__(self, data: pd.DataFrame, used: Sequence[str]) -> None:
        self.data = data.copy(deep=False)
        self.used = tuple(used)
        self.kept: Bools = np.ones(len(data), dtype=bool)
        self.dropped: dict[str, int] = {}
        self.eligible: Bools = np.ones(len(data), dtype=bool)  # rows that the analysis is about, whatever they lack
        self.unobserved: Bools = np.zeros(
            len(data), dtype=bool
        )  # rows with no outcome or weight, whatever else they lack
        self.labelled = ""  # how covariates that look like codes for categories were used

    def __getstate__(self) -> dict[str, Any]:
        wanted = {key(name) for name in self.used}
        narrowed = self.data.loc[:, [key(column) in wanted for column in self.data.columns]]
        narrowed.attrs = {KEY: remarks_on(self.data).only(narrowed.columns)}
        return vars(self) | {"data": narrowed}

    def __copy__(self) -> "Rows":
        twin = Rows(self.data, self.used)
        vars(twin).update(vars(self), dropped=dict(self.dropped))
        return twin

    def drop(self, reason: str, unusable: Bools) -> None:
        if lost := int((self.kept & unusable).sum()):
            self.dropped[reason] = self.dropped.get(reason, 0) + lost
            self.kept = self.kept & ~unusable
        if not self.kept.any():
            raise InputError(f"No rows are left to analyse: {self._reasons() or 'the data are empty'}.")

    def narrow(self, where: Expression, text: str) -> None:
        """Keep the rows in which a condition holds."""
        holds = where.values(self.data)
        if not np.isin(holds[~np.isnan(holds)], (0, 1)).all():
            raise InputError(
                f'{where.place} is not true or false in every row. Write a comparison, such as "age >= 18".'
            )
        self.eligible = holds == 1
        if not self.eligible.any():
            raise InputError(
                f"{where.place} keeps nobody: it is false in {(holds == 0).sum():,} rows, and blank in "
                f"{np.isnan(holds).sum():,}. Check the values that it compares."
            )
        self.drop(say("“{condition}” false", condition=text), holds == 0)
        self.drop(say("“{condition}” unknown, from a blank", condition=text), np.isnan(holds))

    def numbers(self, name: str) -> Floats:
        values = columns.answers(self.data, name)
        self.drop_blanks(name, np.isnan(values))
        return values

    def drop_blanks(self, name: str, blanks: Bools) -> None:
        reason = say("'{column}' blank", column=name)
        if labelled := remarks_on(self.data).no_answers.get(columns.find(self.data, name)):
            reason = say("{blank} (the file has {rows:,} labelled as no answer)", blank=reason, rows=labelled)
        self.drop(reason, blanks)

    def groups(self, given: Names) -> Categories | None:
        if not (wanted := columns.names(given)):
            return None
        groups = columns.crossed(self.data, wanted)
        if len(wanted) == 1:
            reason = say("'{column}' blank", column=wanted[0])
        else:
            reason = say("one of {columns} blank", columns=quoted(wanted))
        self.drop(reason, groups.codes < 0)
        return groups

    def weights(self, name: str | None) -> Floats | None:
        if name is None:
            return None
        values = self.numbers(name)
        self.unobserved = self.unobserved | np.isnan(values)  # weights often come after the follow-up
        if (values < 0).any():
            where = columns.place(self.data, int((values < 0).argmax()))
            raise InputError(f"{where}: the weight '{name}' is negative. Sampling weights are zero or more.")
        self.drop(say("a weight of zero"), values == 0)
        return values

    def _reasons(self) -> str:
        counted = [say("{rows:,} with {reason}", rows=lost, reason=reason) for reason, lost in self.dropped.items()]
        return together(counted, "; ")

    def check(self, name: str = term("rows")) -> Check:
        used = int(self.kept.sum())
        total = len(self.kept)
        if used == total:
            message = say("All {total:,} rows used.", total=total)
        else:
            message = say(
                "{used:,} of {total:,} rows used. Dropped: {reasons}.", used=used, total=total, reasons=self._reasons()
            )
        values = {"used": used, "dropped": total - used}
        if self.labelled:
            values["labelled"] = 1
        return Check(
            name=name,
            status="ok" if used == total and not self.labelled else "note",
            message=together([message, self.labelled]),
            values=values,
        )
