"""Families among what is evaluated: their members, and the q-values that they give them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from bayesie.designs.trials.family import Family
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.units import Better
from bayesie.errors import InputError
from bayesie.evaluation.sides import outcome_key

Batch = Sequence[Evidence | Supplement]  # what one call of a design gave


def families_among(given: object) -> Iterator[Family]:
    if isinstance(given, Family):
        yield given
    elif isinstance(given, Mapping | list | tuple):
        for inner in given.values() if isinstance(given, Mapping) else given:
            yield from families_among(inner)


def with_members(batches: list[Batch], families: Sequence[Family]) -> list[Batch]:
    """A family's outcomes are reported once, whether or not they were also given on their own."""
    given = {item for batch in batches for item in batch if isinstance(item, Evidence)}
    members = dict.fromkeys(member for family in families for member in family.members)
    return [member.reported() for member in members if member not in given] + batches


def with_q_value(item: Evidence | Supplement, families: Sequence[Family]) -> Evidence | Supplement:
    """In several families, the largest."""
    if not isinstance(item, Evidence):
        return item
    q_values = [family.q_values[item] for family in families if item in family.q_values]
    return replace(item, q_value=max(q_values)) if q_values else item


def require_same_sides(family: Family, sides: Mapping[str, Better]) -> None:
    for outcome in (member.outcome for member in family.members if family.indices):
        if sides.get(outcome_key(outcome), outcome.better) != outcome.better:
            raise InputError(
                f"Lower is better for '{outcome}', but the index of '{family.table.name}' was made without knowing "
                'that. Give its bi.itt better="lower".'
            )
