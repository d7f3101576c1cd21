"""Columns that are made from others, and which columns they came from."""

from collections.abc import Iterable, Mapping

import pandas as pd

from bayesie.data.cells import key
from bayesie.data.expressions import Expression
from bayesie.data.remarks import KEY, Remarks, remarks_on
from bayesie.errors import InputError

MAX_VARIABLES = 500


def read_variables(variables: Mapping[str, str]) -> dict[str, Expression]:
    if not isinstance(variables, Mapping) or len(variables) > MAX_VARIABLES:
        raise InputError(f'Give up to {MAX_VARIABLES} variables by name, such as {{"adult": "age >= 18"}}.')
    return {name: Expression(text, f"The variable {name}") for name, text in variables.items()}


def derive(data: pd.DataFrame, variables: Mapping[str, str]) -> pd.DataFrame:
    """A copy of the data with further columns, made in order, as under `[variables]` in a study file.

    Parameters:
        variables: An expression for each new name, such as {"age": "fill(agetest, r2_age - 1)"}.
    """
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a data frame, not {type(data).__name__}. Read files with bi.read_data.")
    remarks = remarks_on(data)
    made_from = dict(remarks.made_from)
    derived = data.copy(deep=False)
    for name, expression in read_variables(variables).items():
        if key(name) in map(key, [*derived.columns, *remarks.header]):
            raise InputError(f"{expression.place}: there is already a column '{name}'. Give the variable another name.")
        derived = pd.concat([derived, pd.DataFrame({name: expression.values(derived)}, derived.index)], axis=1)
        made_from[key(name)] = [key(column) for column in expression.columns]
        derived.attrs = {KEY: Remarks(**(remarks | {"made_from": made_from}))}
    return derived


def _ancestors(data: pd.DataFrame, name: str) -> set[str]:
    """The keys of a column, and of all that it was made from."""
    made_from = remarks_on(data).made_from
    ancestors = {key(name)}
    for variable in reversed(made_from):
        if variable in ancestors:
            ancestors.update(made_from[variable])
    return ancestors


def refuse_after_treatment(data: pd.DataFrame, roles: Mapping[str, Iterable[str]], outcomes: Iterable[str]) -> None:
    """Refuse a column in any role that is an outcome, or was made from one.

    An outcome that was made from a single column, such as its log, stands for that column too.
    """
    made_from = remarks_on(data).made_from
    afterwards: dict[str, str] = {}
    for outcome in outcomes:
        sources = _ancestors(data, outcome) - made_from.keys()
        afterwards |= dict.fromkeys([key(outcome), *sources] if len(sources) == 1 else [key(outcome)], outcome)
    for role, names in roles.items():
        for name in names:
            if shared := _ancestors(data, name) & afterwards.keys():
                outcome = afterwards[min(shared)]
                used = f"'{name}'" if key(name) == key(outcome) else f"'{name}', and so '{outcome}'"
                raise InputError(
                    f"{role} uses {used}, which is measured after treatment. Selecting or adjusting on an outcome "
                    "biases the effect. Use a baseline column instead."
                )
