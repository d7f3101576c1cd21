"""Trials that cross two or three treatments.

Each combination is an arm, in the regression with every interaction (Muralidharan, Romero and Wüthrich 2025).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import read_arms
from bayesie.data.cells import key
from bayesie.designs.trials.contrasts import contrast
from bayesie.designs.trials.itt import itt
from bayesie.designs.trials.rounds import average
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import say
from bayesie.effect.target import Part
from bayesie.errors import InputError, listed

NEITHER = "control"
MAX_FACTORS = 3


@dataclass(frozen=True, repr=False)
class Factorial(Printed):
    """`arms` has each combination's effect against the control, under a name such as "cash + training".

    `main_effects` has each treatment's effect, averaged equally over the other treatments' presence and absence.
    `interactions` has, under "cash × training", how much more the two do together than the sum of each.
    """

    arms: Mapping[str, Evidence]
    main_effects: Mapping[str, Evidence]
    interactions: Mapping[str, Evidence]

    def reported(self) -> Sequence[Evidence | Supplement]:
        estimates = [*self.arms.values(), *self.main_effects.values(), *self.interactions.values()]
        return [item for evidence in estimates for item in evidence.reported()]

    def __repr__(self) -> str:
        lines = [f"{name}: {evidence.in_words()}" for name, evidence in self.arms.items()]
        lines += [f"Main effect of {name}: {evidence.in_words()}" for name, evidence in self.main_effects.items()]
        lines += [f"{name}: {evidence.in_words()}" for name, evidence in self.interactions.items()]
        return "\n".join(lines)


def cells(factors: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The treatments in each treated arm, by the arm's name."""
    if not 2 <= len(factors) <= MAX_FACTORS or NEITHER in map(key, factors):
        raise InputError(f"A factorial design takes 2 or {MAX_FACTORS} treatment columns, none called '{NEITHER}'.")
    sizes = range(1, len(factors) + 1)
    return {" + ".join(present): present for size in sizes for present in combinations(factors, size)}


def with_cells(data: pd.DataFrame, factors: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The data with a column of each row's combination, and that column's name."""
    codes = np.column_stack([read_arms(data, factor).codes for factor in factors])
    names = np.full(len(data), None, dtype=object)
    for name, present in {NEITHER: (), **cells(factors)}.items():
        in_cell = (codes == [factor in present for factor in factors]).all(axis=1)
        if not in_cell.any():
            raise InputError(
                f"No row is in the arm '{name}', so {listed(factors)} are not crossed. Give one as `treatment`, and "
                "the rest as `other_arms`."
            )
        names[in_cell] = name
    column = " × ".join(factors)
    crossed = data.copy(deep=False)
    crossed[column] = names
    return crossed, column


def factorial(data: pd.DataFrame, outcome: str, treatments: Sequence[str], **options: Any) -> Factorial:
    """Each combination's effect, and the treatments' main effects and interactions. Give the result to `evaluate`.

    Parameters:
        treatments: Two or three 0/1 columns, assigned independently.
        options: Any arguments of `itt`, but those that name arms.
    """
    if named := [name for name in ("treated", "control", "other_arms") if options.pop(name, None)]:
        raise InputError(f"A factorial design makes its own arms from 0/1 columns. Leave out `{named[0]}`.")
    factors = columns.names(treatments)
    present_in = cells(factors)
    crossed, column = with_cells(data, factors)
    arms = {name: itt(crossed, outcome, column, treated=name, control=NEITHER, **options) for name in present_in}

    def effect_of(*varied: str, design: str, part: Part, meaning: str) -> Evidence:
        others = len(factors) - len(varied)
        weights = [(-1) ** len(set(varied) - set(present)) / 2**others for present in present_in.values()]
        by_round = zip(*(arm.rounds.values() or [arm] for arm in arms.values()), strict=True)
        return average([contrast(in_round, weights, design, part, meaning) for in_round in by_round])

    main = say("A treatment's effect, averaged equally over having the others and not")
    joint = say("How much more two treatments do together than the sum of each")
    return Factorial(
        arms,
        {name: effect_of(name, design="main effect", part=Part("contrast", name), meaning=main) for name in factors},
        {
            f"{a} × {b}": effect_of(a, b, design="interaction", part=Part("contrast", f"{a} × {b}", b), meaning=joint)
            for a, b in combinations(factors, 2)
        },
    )
