"""All that is to be evaluated, with a target of its own for each estimate."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bayesie.data.cells import key
from bayesie.designs.iv.compliers import ComplierEvidence
from bayesie.designs.shared.subgroups import subgroup_estimates
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.designs.trials.contrasts import differences, rival_arms
from bayesie.designs.trials.family import Family
from bayesie.effect.evidence import Evidence, Reportable, Supplement
from bayesie.effect.stored import Result
from bayesie.effect.target import Arm, Target
from bayesie.effect.units import Outcome
from bayesie.effect.wording import with_aside
from bayesie.errors import InputError, listed
from bayesie.evaluation.backtests import with_backtests
from bayesie.evaluation.families import Batch, families_among, require_same_sides, with_members, with_q_value
from bayesie.evaluation.sides import good_sides, outcome_key, with_side
from bayesie.inference.subgroups import Subgroups


@dataclass(frozen=True)
class Gathered:
    """`arms` are all the treated arms. If there is only one, no evidence or supplement names it."""

    evidence: list[Evidence]
    supplements: list[Supplement]
    arms: list[Arm]
    families: Sequence[Family] = ()
    awaited: Sequence[Outcome] = ()  # outcomes that may be named, though nothing is about them yet

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        """By the key of each one's name."""
        items: list[Evidence | Supplement] = [*self.evidence, *self.supplements]
        outcomes = [item.outcome for item in items if item.outcome]
        by_key: dict[str, Outcome] = {}
        for outcome in (*outcomes, *self.awaited):
            by_key.setdefault(outcome_key(outcome), outcome)
        return by_key

    def list_targets(self) -> str:
        """For a message. Whole samples come first, as subgroups may be many."""
        targets = sorted((evidence.target for evidence in self.evidence), key=lambda target: target.part is not None)
        return f"The targets are {listed(targets, 30)}." if targets else "There are no targets."

    def address(self, written: str) -> tuple[str, str | None, str | None]:
        """The outcome's key, the round and the part, in a name such as "score[round=2][girl]".

        A round may also be written as "score[2]", or as its own column.
        """
        outcome, inside = outcome_and_part(written, self.outcomes)
        first, _, rest = (inside or "").partition("][")
        for described in (evidence.outcome for evidence in self.evidence if evidence.outcome.round):
            if outcome not in self.outcomes and key(described.column) == outcome and described.column:
                return outcome_key(described), described.round, None
            if outcome_key(described) == outcome and key(described.round) == re.sub(r"^round ?= ?", "", first):
                return outcome, described.round, rest or None
        return outcome, None, inside

    def arm_named(self, name: object, what: str) -> Arm:
        for spelling in ("name", "label"):
            for arm in self.arms:
                if key(getattr(arm, spelling)) == key(name):
                    return arm
        raise InputError(f"{what} names the arm '{name}', and no estimate is of that arm. {self.list_targets()}")

    def by_outcome(self, given: Any, what: str) -> dict[str, Any]:
        """A setting for each outcome's key, from a dict by outcome or from one value for all."""
        if not isinstance(given, Mapping):
            return {} if given is None else dict.fromkeys(self.outcomes, given)
        if unknown := [name for name in given if key(name) not in self.outcomes]:
            raise InputError(f"{what} names '{unknown[0]}', and no estimate is of that outcome. {self.list_targets()}")
        return {key(name): value for name, value in given.items() if value is not None}

    def by_arm(self, given: Any, what: str) -> dict[str | None, Any]:
        """A setting for each arm that a target may name, from a dict by arm or from one value for all."""
        if not isinstance(given, Mapping):
            return dict.fromkeys([None, *(arm.name for arm in self.arms)], given)
        values = {self.arm_named(name, what): value for name, value in given.items()}
        if absent := [arm.name for arm in self.arms if arm not in values]:
            raise InputError(f"{what} is given by arm, but not for {listed(absent)}. Add that.")
        return {arm.name if len(self.arms) > 1 else None: value for arm, value in values.items()}


def gather(given: object, better: str | Mapping[str, str] | None = None) -> Gathered:
    """`given` is whatever `evaluate` takes."""
    families = list(families_among(given))
    batches = with_members(list(_batches(given)), families)
    if not batches:
        raise InputError("There is nothing to evaluate. Give evidence, such as bi.itt returns, or a list of it.")
    everything = [item for batch in batches for item in batch]
    _require_names(everything)
    arms = _distinct_arms(everything)
    titles = _distinct_titles(everything)
    evidence: list[Evidence] = []
    supplements: list[Supplement] = []
    for batch in batches:
        named = [_named(with_q_value(item, families), arms, titles) for item in batch]
        evidence += _as_a_repeat([item for item in named if isinstance(item, Evidence)], evidence)
        for item in named:
            if isinstance(item, Supplement) and item not in supplements:
                supplements.append(item)
    gathered = Gathered(*with_backtests(evidence, supplements), list(arms.values()))
    sides = good_sides([*gathered.evidence, *gathered.supplements], gathered.by_outcome(better, "`better`"))
    for family in families:
        require_same_sides(family, sides)
    evidence = _with_subgroups([with_side(item, sides) for item in gathered.evidence])
    return replace(
        gathered,
        families=families,
        evidence=evidence + [difference for rivals in rival_arms(evidence) for difference in differences(rivals)],
        supplements=[with_side(item, sides) for item in gathered.supplements],
    )


def _batches(given: object) -> Iterator[Batch]:
    """What each call of a design gave."""
    if isinstance(given, Reportable):
        yield given.reported()
    elif isinstance(given, Supplement):
        yield [given]
    elif isinstance(given, Result):
        yield [Supplement(result=given)]
    elif isinstance(given, Mapping):  # as quantile_effects returns
        yield [item for batch in _batches(list(given.values())) for item in batch]
    elif isinstance(given, list | tuple):
        for inner in given:
            yield from _batches(inner)
    elif isinstance(given, Subgroups):
        raise InputError(f'To report subgroups under every prior, evaluate bi.itt(..., subgroups="{given.by}").')
    else:
        raise InputError(f"Expected evidence, such as bi.itt returns, or a list of it, but got {type(given).__name__}.")


def _require_names(items: Sequence[Evidence | Supplement]) -> None:
    outcomes = [item.outcome for item in items if isinstance(item, Evidence)]
    if not all(outcome.name for outcome in outcomes) and len({(o.name, o.label) for o in outcomes}) > 1:
        raise InputError("With several outcomes, each estimate needs a name. Give from_estimate its `outcome`.")


def _distinct_arms(items: Sequence[Evidence | Supplement]) -> dict[Arm, Arm]:
    """Each arm under its first name. Arms that share a name take whatever tells them apart."""
    arms = list(dict.fromkeys(item.arm for item in items if item.arm))
    return {arm: _told_apart(arm, [other for other in arms if key(other.name) == key(arm.name)]) for arm in arms}


def _told_apart(arm: Arm, namesakes: Sequence[Arm]) -> Arm:
    if len(namesakes) == 1:
        return arm
    if len({other.column for other in namesakes}) == len(namesakes):
        return replace(arm, name=f"{arm.column}={arm.name}", label=arm.column)
    if len({other.value for other in namesakes}) == len(namesakes):
        return replace(arm, name=arm.value, label=arm.value)
    name = f"{arm.column}: {arm.value} − {arm.control}"
    return replace(arm, name=name, label=name)


def _distinct_titles(items: Sequence[Evidence | Supplement]) -> dict[str, str]:
    """For outcomes that share a label, one that tells them apart."""
    outcomes = {outcome_key(item.outcome): item.outcome for item in items if item.outcome}
    uses = Counter(outcome.title for outcome in outcomes.values())
    return {
        name: with_aside(outcome.title, outcome.name)
        for name, outcome in outcomes.items()
        if uses[outcome.title] > 1 and outcome.title != outcome.name
    }


def _named(item: Evidence | Supplement, arms: Mapping[Arm, Arm], titles: Mapping[str, str]) -> Evidence | Supplement:
    changes: dict[str, Any] = {"arm": arms[item.arm] if item.arm and len(arms) > 1 else None}
    if item.outcome and outcome_key(item.outcome) in titles:
        changes["outcome"] = replace(item.outcome, label=titles[outcome_key(item.outcome)])
    return replace(item, **changes) if isinstance(item, Evidence) else item.model_copy(update=changes)


def _as_a_repeat(batch: Sequence[Evidence], earlier: Sequence[Evidence]) -> list[Evidence]:
    """Numbered after any earlier estimates of the same things by the same design."""

    def subject(evidence: Evidence) -> Target:
        return replace(evidence.target, estimand=None, repeat=1)

    subjects = Counter(map(subject, batch))
    if max(subjects.values(), default=1) > 1:  # a dict of separate calls
        numbered: list[Evidence] = []
        for evidence in batch:
            numbered += _as_a_repeat([evidence], [*earlier, *numbered])
        return numbered
    repeat = 1 + max((evidence.repeat for evidence in earlier if subject(evidence) in subjects), default=0)
    return [replace(evidence, repeat=repeat) for evidence in batch]


def _with_subgroups(whole: Sequence[Evidence]) -> list[Evidence]:
    """A trial's subgroups follow it and its compliers."""
    ordered: list[Evidence] = []
    waiting: list[Evidence] = []
    for evidence in whole:
        if not isinstance(evidence, ComplierEvidence):
            ordered += waiting
            waiting = []
        ordered.append(evidence)
        if isinstance(evidence, TrialEvidence):
            waiting = [part for by in evidence.subgroups for part in subgroup_estimates(evidence, by).unpooled.values()]
    return ordered + waiting


def outcome_and_part(written: str, outcomes: Collection[str]) -> tuple[str, str | None]:
    """The outcome's key, and the part in a name such as "score[girl]". An outcome's own name may have brackets."""
    for outcome in sorted(outcomes, key=len, reverse=True):
        if key(written) == outcome:
            return outcome, None
        if bracketed := re.fullmatch(rf"{re.escape(outcome)} ?\[(.*)\]", key(written)):
            return outcome, key(bracketed[1])
    return key(written), None
