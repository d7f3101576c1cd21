"""One good direction for each outcome, wherever it was said."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from bayesie.data.cells import key
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.units import Better, Outcome, read_better
from bayesie.errors import InputError

Item = TypeVar("Item", Evidence, Supplement)


def outcome_key(outcome: Outcome) -> str:
    return key(outcome.name or "")


def good_sides(items: Sequence[Evidence | Supplement], given: Mapping[str, str]) -> dict[str, Better]:
    """By each outcome's key, from the designs and from what `evaluate` was `given`."""
    sides = {name: read_better(better) for name, better in given.items()}
    for outcome in (item.outcome for item in items if item.outcome):
        if outcome.good_side and sides.setdefault(outcome_key(outcome), outcome.good_side) != outcome.good_side:
            raise InputError(f'`better` for \'{outcome}\' is given both as "higher" and as "lower". Keep one.')
    return sides


def with_side(item: Item, sides: Mapping[str, Better]) -> Item:
    side = sides.get(outcome_key(item.outcome)) if item.outcome else None
    if item.outcome is None or side is None:
        return item
    outcome = replace(item.outcome, good_side=side)
    if isinstance(item, Evidence):
        return replace(item, outcome=outcome)
    if item.result.takes_sides and side != item.outcome.better:
        raise InputError(
            f"{side.capitalize()} is better for '{outcome}', but the rules for whom to treat were worked out the other "
            f'way. Give that call better="{side}" too.'
        )
    return item.model_copy(update={"outcome": outcome})
