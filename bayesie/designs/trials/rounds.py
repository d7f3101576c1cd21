"""A trial's outcome in each of several rounds, and the average of the rounds' effects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.expressions import Expression
from bayesie.data.rounds import LongData, Roles, Round, RoundName, for_round, rounds_in_columns
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.shared.combination import weighted_sum
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.units import POOLED, Outcome
from bayesie.errors import InputError, listed

Returned = TypeVar("Returned")
_ASSIGNED = ("treatment", "other_arms", "strata", "cluster")
_FROM_BEFORE = ("covariates", "baseline_outcome", "fixed_effects", "subgroups", "interactions", "balance")


class Layout(NamedTuple):
    """Where the rounds are: the arguments of `itt` that have these names."""

    rounds: Mapping[Any, str] | Sequence[RoundName] | None = None
    id: str | None = None
    round: str | None = None
    baseline_round: RoundName | None = None

    def each_round(
        self, design: Callable[..., Returned], data: pd.DataFrame, arguments: Mapping[str, Any]
    ) -> list[Returned]:
        """A design's result in each round. With no rounds, its one result."""
        if self == Layout():
            return [design(data, **arguments)]
        results = []
        for follow_up in self._split(data, arguments):
            baselines = [*columns.names(arguments.get("baseline_outcome")), *columns.names(follow_up.baseline)]
            changes = {
                "outcome": follow_up.column,
                "name": arguments.get("name") or arguments["outcome"],
                "in_round": follow_up.name,
                "weights": for_round(arguments.get("weights"), follow_up.name, "weights"),
            }
            if "baseline_outcome" in arguments:  # only some designs take it
                changes["baseline_outcome"] = baselines
            try:
                results.append(design(follow_up.data, **{**arguments, **changes}))
            except InputError as error:
                raise InputError(f"In round {follow_up.name} of '{changes['name']}': {error}") from None
        return results

    def _split(self, data: pd.DataFrame, arguments: Mapping[str, Any]) -> list[Round]:
        from_before = {f"`{role}`": columns.names(arguments.get(role)) for role in _FROM_BEFORE}
        if arguments.get("where") is not None:
            from_before["`where`"] = Expression(arguments["where"], "where").columns
        if isinstance(self.rounds, Mapping):
            if self.id or self.round or self.baseline_round is not None:
                raise InputError(
                    "`rounds` names a column for each round, while `id` and `round` say that there is a row for each. "
                    "Keep the one that the data have."
                )
            refuse_after_treatment(data, from_before, self.rounds.values())
            return rounds_in_columns(data, self.rounds)
        if not (self.id and self.round) or isinstance(self.rounds, str | int):
            raise InputError(
                "For data with a row for each round, give both `id` and `round`, and any `rounds` as a list. For data "
                'with a column for each, give only those, such as rounds = { 1 = "profit_1", 2 = "profit_2" }.'
            )
        assigned = [name for role in _ASSIGNED for name in columns.names(arguments.get(role))]
        carried = [name for role in _FROM_BEFORE for name in columns.names(arguments.get(role))]
        roles = Roles(assigned, from_before.get("`where`", []), carried, columns.names(arguments.get("take_up")))
        refuse_after_treatment(data, from_before, [arguments["outcome"]])
        long_data = LongData(data, self.id, self.round)
        return long_data.rounds_of(arguments["outcome"], self.rounds, self.baseline_round, roles)


def average(rounds: Sequence[Evidence]) -> Evidence:
    """The mean of the rounds' effects. Their errors covary through the units, or clusters, that they share."""
    if len(rounds) == 1:
        return rounds[0]
    pooled = _mean(rounds)
    method = say("The average of {rounds} rounds, with robust errors that allow for the same units", rounds=len(rounds))
    shared_parts = [name for name in rounds[0].interactions if all(name in other.interactions for other in rounds)]
    interactions = [_mean([evidence.interactions[name] for evidence in rounds]) for name in shared_parts]
    return replace(pooled, method=method, checks=tuple(_checks(rounds)), companions=(*rounds, *interactions))


def _mean(rounds: Sequence[Evidence]) -> Evidence:
    first = rounds[0]
    total = weighted_sum(rounds, np.full(len(rounds), 1 / len(rounds)))
    on_other_scales: dict[str, Any] = {}
    for scale in ("for_money", "uncapped", "scale_free"):
        others = [getattr(evidence, scale) for evidence in rounds]
        if all(others) and len({other.outcome.units for other in others}) == 1:
            on_other_scales[scale] = _mean(others)
    return replace(
        total,
        outcome=_over_rounds([evidence.outcome for evidence in rounds]),
        design=first.design,
        part=first.part,
        valued=all(evidence.valued for evidence in rounds),
        **on_other_scales,
    )


def _over_rounds(outcomes: Sequence[Outcome]) -> Outcome:
    """Its control mean is the mean of the rounds', and its SD the root of their mean variance."""
    first = outcomes[0]
    if len({(outcome.units, outcome.share) for outcome in outcomes}) > 1:
        shares = [outcome.round for outcome in outcomes if outcome.share]
        raise InputError(
            f"'{first}' lies between 0 and 1 in round {listed(shares)} but not in the others, so they cannot be "
            "averaged. Put all rounds in the same units or, if they already are, name its `units`."
        )

    def mean(field: str, power: int = 1) -> Any:
        values = [getattr(outcome, field) for outcome in outcomes]
        return None if None in values else float(np.mean(np.power(values, power)) ** (1 / power))

    return replace(
        first,
        round=POOLED,
        column=None,
        label=first.label if len({outcome.label for outcome in outcomes}) == 1 else None,
        binary=all(outcome.binary for outcome in outcomes),
        has_zeros=any(outcome.has_zeros for outcome in outcomes),
        **{field: mean(field, 2) for field in ("control_sd", "raw_sd")},
        **{
            field: mean(field) for field in ("control_mean", "control_level", "mean_error", "sd_error", "tail_variance")
        },
    )


def _checks(rounds: Sequence[Evidence]) -> list[Check]:
    """Each doubt about a round is one about the average."""
    checks = []
    for evidence in rounds:
        for check in evidence.checks:
            if not check.passed:
                message = say("Round {round}: {message}", round=evidence.outcome.round, message=check.message)
                checks.append(check.model_copy(update={"message": message, "result": None}))
    if any(evidence.outcome.round == "0" for evidence in rounds):
        message = say("Round 0 is in the average. If it came before the programme, make it the baseline instead.")
        checks.append(Check(name=term("rounds"), status="warning", message=message))
    if rounds[0].model != "gaussian":
        message = say("The average is of the rounds' least-squares estimates, whatever the outcome's model.")
        checks.append(Check(name=term("model fit"), status="note", message=message))
    return checks
