"""Outcomes that are tested together: their index, and q-values that allow for their number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesie.data.cells import key
from bayesie.data.columns import Names
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.trials.factorial import Factorial
from bayesie.designs.trials.index import index_of
from bayesie.designs.trials.rounds import average
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Arm
from bayesie.effect.units import Outcome
from bayesie.errors import InputError, listed, one_of
from bayesie.regression.false_discoveries import sharpened_q

INDICES = ("mean", "inverse_covariance", "none")


class FamilyTest(Stored):
    outcome: Outcome
    arm: str | None = None  # its label, if there are several
    effect: Summary
    p_value: float
    q_value: float
    weight: float | None = None  # in the index


class FamilyTests(Result):
    name: str
    index: str
    tests: list[FamilyTest]


@dataclass(frozen=True, repr=False, eq=False)
class Family(Printed):
    """`indices` has the effect on the index for each arm, and `q_values` one for each member in each round."""

    members: Sequence[Evidence]
    indices: Sequence[Evidence]
    q_values: Mapping[Evidence, float]
    table: FamilyTests

    @property
    def index(self) -> Evidence:
        """The effect on the index, where there is one arm."""
        if len(self.indices) != 1:
            raise InputError(f"This family has {len(self.indices)} indices, one for each arm. Use its `indices`.")
        return self.indices[0]

    def reported(self) -> Sequence[Evidence | Supplement]:
        """Without its members, which `evaluate` adds unless it has them already."""
        return [*(item for index in self.indices for item in index.reported()), Supplement(result=self.table)]

    def __repr__(self) -> str:
        lines = [f"{index.target}: {index.in_words()}" for index in self.indices]
        lines += [f"{test.target}: {test.in_words()}, q = {q:.3f}" for test, q in self.q_values.items()]
        return "\n".join(lines)


def family(
    name: str,
    outcomes: Sequence[Evidence | Factorial],
    *,
    index: str = "mean",
    label: str | None = None,
    subgroups: Names = None,
    interactions: Names = None,
) -> Family:
    """The effect on an index of several outcomes, and a sharpened q-value for each. Give the result to `evaluate`.

    The index is in SDs of the controls, and is an outcome like any other, called `name`. Higher is better in it: tell
    `itt` of any outcome for which lower is. Q-values are within each round, over all the outcomes and arms.

    Parameters:
        name: What priors, thresholds and values call the index.
        outcomes: What `itt` or `factorial` returned for each outcome, and for each arm, from one data frame.
        index: "mean" of the z-scores, "inverse_covariance" for Anderson's weights, or "none" for q-values alone.
        subgroups: As in `itt`, for the index.
        interactions: As in `itt`, for the index.
    """
    index = one_of("index", index, INDICES)
    by_arm = _by_arm(name, outcomes)
    members = [member for of_arm in by_arm.values() for member in of_arm]
    options = {"label": label, "subgroups": subgroups, "interactions": interactions}
    indices = []
    weights: dict[Evidence, float] = {}
    if index != "none":
        for of_arm in by_arm.values():
            by_round = []
            for in_round in _by_round(name, of_arm):
                trials = [trial for trial in map(trial_behind, in_round) if trial]
                made = index_of(name, trials, index == "inverse_covariance", options)
                by_round.append(made.evidence)
                weights.update(zip(in_round, made.weights.tolist(), strict=True))
            indices.append(average(by_round))
    q_values = _q_values(members)
    tests = [
        FamilyTest(
            outcome=test.outcome,
            arm=test.arm.label if test.arm and len(by_arm) > 1 else None,
            effect=test.summary(),
            p_value=test.p_value,
            q_value=q_value,
            weight=weights.get(test),
        )
        for test, q_value in q_values.items()
    ]
    return Family(members, indices, q_values, FamilyTests(name=label or name, index=index, tests=tests))


def _each_round(evidence: Evidence) -> list[Evidence]:
    return list(evidence.rounds.values()) or [evidence]


def _by_arm(name: str, outcomes: Any) -> dict[Arm | None, list[Evidence]]:
    by_arm: dict[Arm | None, list[Evidence]] = defaultdict(list)
    if not isinstance(name, str) or not isinstance(outcomes, list | tuple):
        raise InputError('Give a name and a list of estimates, as in bi.family("business", [profit, assets]).')
    for given in outcomes:
        for member in given.arms.values() if isinstance(given, Factorial) else [given]:
            if not isinstance(member, Evidence) or not all(map(trial_behind, _each_round(member))):
                raise InputError(f"The family '{name}' takes what bi.itt returns, for each of its outcomes.")
            by_arm[member.arm].append(member)
    for members in by_arm.values() or [[]]:
        names = [name, *(member.outcome.name for member in members)]
        if len(members) < 2 or len(set(map(key, names))) < len(names):
            raise InputError(
                f"The family '{name}' needs two or more different outcomes for each arm, and a name that none of them "
                f"has. It has {listed(names[1:]) or 'none'}."
            )
    return by_arm


def _by_round(name: str, members: Sequence[Evidence]) -> list[list[Evidence]]:
    if len({bool(member.rounds) for member in members}) > 1:
        without = [member.outcome for member in members if not member.rounds]
        raise InputError(
            f"In the family '{name}', {listed(without)} has no `rounds` and others have, so it is not clear which "
            "round's index it belongs in. Give it `rounds`, even if it has only one."
        )
    by_round: dict[str, list[Evidence]] = defaultdict(list)
    for member in members:
        for evidence in _each_round(member):
            by_round[key(evidence.outcome.round)].append(evidence)
    if alone := [in_round[0].outcome for in_round in by_round.values() if len(in_round) == 1]:
        raise InputError(
            f"In the family '{name}', only '{alone[0]}' has a round '{alone[0].round}', which is too few for an index. "
            'Name the rounds alike, leave that one out, or say index = "none".'
        )
    return list(by_round.values())


def _q_values(members: Sequence[Evidence]) -> dict[Evidence, float]:
    by_round: dict[str, list[Evidence]] = defaultdict(list)
    for test in dict.fromkeys([*(evidence for member in members for evidence in _each_round(member)), *members]):
        by_round[key(test.outcome.round)].append(test)
    q_values: dict[Evidence, float] = {}
    for tests in by_round.values():
        q_values.update(zip(tests, sharpened_q(np.array([test.p_value for test in tests])).tolist(), strict=True))
    return q_values
