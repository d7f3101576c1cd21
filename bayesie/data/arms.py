"""Which rows are treated, which are controls, and which are in other arms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.answers import yes_or_no
from bayesie.data.cells import key
from bayesie.effect.arrays import Ints
from bayesie.effect.messages import say
from bayesie.effect.target import Arm
from bayesie.errors import InputError, listed

CONTROL = 0
TREATED = 1
MAX_ARMS = 30
Level = str | float | bool | None


class Arms(NamedTuple):
    codes: Ints  # CONTROL, TREATED, then any other arms; -1 where blank
    labels: list[str]
    treated: Arm | None = None


def read_arms(
    data: pd.DataFrame, treatment: str, treated: Level = None, control: Level = None, others: Sequence[str] = ()
) -> Arms:
    """Arms from a treatment column. Only 0/1 and yes/no speak for themselves: a sign is never guessed.

    `others` are 0/1 columns that mark further arms, for data with one indicator an arm.
    """
    if isinstance(treated, list | tuple) or isinstance(control, list | tuple):
        raise InputError("`treated` and `control` each name one arm. Estimate each arm in turn, then use bi.rank_arms.")
    categories = columns.categories(data, treatment)
    values = categories.all_labels()
    shown = columns.named_values(data, treatment, categories)
    if len(values) < 2:
        raise InputError(
            f"'{treatment}' has a single arm ({listed(values) or 'all blank'}). An effect needs both "
            "treated and control rows: check the column, and any rows left out."
        )
    if len(values) > MAX_ARMS:
        raise InputError(
            f"'{treatment}' has {len(values):,} different values, and the limit is {MAX_ARMS} arms. "
            "Give the column that holds the assigned arm."
        )
    named_as = treated
    if treated is None and control is None:
        treated, control = _obvious_arms(values, shown)
    chosen = [None if v is None else columns.code_of(data, treatment, categories, v) for v in (control, treated)]
    rest = [code for code in range(len(values)) if code not in chosen]
    if chosen == [None, None] or (None in chosen and len(rest) > 1):
        rows = [
            f"'{value}'{'' if label == value else f' = {label!r}'} (first at "
            f"{columns.place(data, int((categories.codes == c).argmax()))})"
            for c, (value, label) in enumerate(zip(values, shown, strict=True))
        ]
        raise InputError(
            f"'{treatment}' has the values {', '.join(rows[:8])}, so it is not clear which arm is treated and "
            "which is the control. Say so with `treated` and `control`, or correct any stray value."
        )
    if chosen[0] == chosen[1]:
        raise InputError(f"`treated` and `control` are both '{treated}'. Name two different arms.")
    order = [rest.pop() if code is None else code for code in chosen] + rest
    codes = np.append(np.argsort(order), -1)[categories.codes]
    labels = [shown[code] for code in order]
    if labels == ["0", "1"]:
        labels = [say("control"), say("treated")]
    arm = _treated_arm(treatment, named_as, order[TREATED], values, shown)
    arm = replace(arm, control=key(values[order[CONTROL]]))
    for name in others:
        marked = columns.answers(data, name)
        clash = ((marked == 1) & (codes > CONTROL)) | ~(np.isin(marked, (0, 1)) | np.isnan(marked))
        if clash.any():
            raise InputError(
                f"{columns.place(data, int(clash.argmax()))}: '{name}' should be 0 or 1, and 1 only for rows "
                "that are in no other arm. Correct it, or give overlapping treatments as covariates."
            )
        codes = np.where(np.isnan(marked) | (codes < 0), -1, np.where(marked == 1, len(labels), codes))
        labels.append(name)
    return Arms(codes, labels, arm)


def _treated_arm(column: str, named_as: Level, code: int, values: Sequence[str], labels: Sequence[str]) -> Arm:
    """It is called what the user called it, or else after its column. Readers see its Stata or SPSS label, if any."""
    if named_as is None:
        return Arm(key(column), key(values[code]), name=column, label=column)
    has_label = labels[code] != values[code] and labels.count(labels[code]) == 1
    return Arm(key(column), key(values[code]), name=str(named_as), label=labels[code] if has_label else str(named_as))


def _obvious_arms(values: Sequence[str], labels: Sequence[str]) -> tuple[Level, Level]:
    """The treated value and the control, if the column leaves no doubt."""
    meanings = [yes_or_no(label) for label in labels]
    if len(values) == 2 and set(meanings) == {0, 1}:
        return values[meanings.index(1)], values[meanings.index(0)]
    return (1, 0) if sorted(values) == ["0", "1"] else (None, None)
