"""What a direct effect needs to be held fixed, and why."""

from collections.abc import Collection
from typing import Any

from bayesie.designs.graphs.paths import open_path
from bayesie.effect.stored import Result, Stored


class Adjustment(Stored):
    """One adjustment set, by each variable's role."""

    mediators: list[str]
    mediator_outcome_confounders: list[str]
    others: list[str]

    @classmethod
    def of(
        cls,
        variables: set[str],
        indirect: Any,
        ends: tuple[str, str],
        mediators: Collection[str],
        selected: frozenset[str],
    ) -> "Adjustment":
        """`indirect` is the graph without the direct arrow. Such a confounder would be needed in a trial too."""
        start, end = ends
        randomised = indirect.copy()
        randomised.remove_edges_from(list(indirect.in_edges(start)))
        rest = sorted(name for name in variables if name not in mediators)
        needed = [name for name in rest if open_path(randomised, start, end, (variables | selected) - {name, start})]
        return cls(
            mediators=sorted(variables.difference(rest)),
            mediator_outcome_confounders=needed,
            others=[name for name in rest if name not in needed],
        )


class DirectEffectSets(Result):
    treatment: str
    outcome: str
    sets: list[Adjustment]

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.sets))
