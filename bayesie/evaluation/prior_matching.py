"""Which priors are about which targets."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bayesie.data.cells import key
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import FLAT, UNNAMED, Flat, Prior
from bayesie.effect.target import Arm, Part
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.priors import Priors
from bayesie.errors import InputError, listed
from bayesie.evaluation.gathering import Gathered
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.update import about_same_effect, prior_for, suited_to

GivenPriors = Prior | Priors | Mapping[str, Prior | Sequence[Prior]] | Sequence["GivenPriors"] | None


def named_priors(given: GivenPriors) -> list[Prior]:
    """Every prior, with its name as its `group`. A flat one is left out, as it is always reported."""
    if given is None or isinstance(given, Flat):
        return []
    if isinstance(given, Prior):
        if key(given.group) == FLAT:
            raise InputError(f"The name '{given.group}' is taken by the flat prior. Rename the group.")
        return [given if given.group else given.changed(group=UNNAMED)]
    if isinstance(given, Priors):
        return named_priors(given.everything)
    if isinstance(given, Mapping):
        renamed = [_renamed(prior, str(name)) for name, priors in given.items() for prior in _each(priors)]
        return named_priors(renamed)
    if isinstance(given, list | tuple):
        return [prior for inner in given for prior in named_priors(inner)]
    raise InputError(
        f"Expected a prior, a dict of them by name, or what bi.fit_priors returns, but got {type(given).__name__}."
    )


def _renamed(prior: Prior, name: str) -> Prior:
    """A new name is the analyst's own, and so may be published."""
    if name == prior.group:
        return prior
    return prior.changed(group=name, **({"private": False} if isinstance(prior, ElicitedPrior) else {}))


def _each(priors: Prior | Sequence[Prior]) -> Sequence[Prior]:
    several: list[Any] = list(priors) if isinstance(priors, list | tuple) else [priors]
    if others := [prior for prior in several if not isinstance(prior, Prior)]:
        raise InputError(f"Under each name, give one prior or a list of them, and not {type(others[0]).__name__}.")
    return several


def prior_files(given: GivenPriors) -> list[Priors]:
    """The sets of priors that came with notes and a provenance."""
    if isinstance(given, list | tuple):
        return [priors for inner in given for priors in prior_files(inner)]
    return [given] if isinstance(given, Priors) else []


class Scope(NamedTuple):
    """What a prior is about, read once. No outcome, or no arms, means all of them. No part means the whole sample."""

    prior: Prior
    outcome: str | None
    arms: tuple[Arm, ...]
    parts: tuple[Part, ...] | None

    def covers(self, evidence: Evidence) -> bool:
        """Whether it is about that outcome, round and arm."""
        if self.prior.round is not None and key(self.prior.round) != key(evidence.outcome.round):
            return False
        about_outcome = self.outcome is None or outcome_key(evidence.outcome) in (self.outcome, "")
        return about_outcome and (not self.arms or evidence.arm in self.arms)

    def prior_for(self, evidence: Evidence) -> Prior | None:
        if not self.covers(evidence):
            return None
        prior = self.prior
        if self.arms and evidence.arm:
            prior = prior.about(arms=evidence.arm.name)
        if self.parts is None and evidence.part is not None:
            return None
        if self.parts is not None:
            if evidence.part not in self.parts:
                return None
            prior = prior.changed(outcome=evidence.outcome.name, estimand=prior.estimand or evidence.estimand)
        return (
            prior if about_same_effect(evidence, prior) and (evidence.valued or prior.estimand or self.parts) else None
        )


class MatchedPriors:
    def __init__(self, priors: Sequence[Prior], gathered: Gathered) -> None:
        self.gathered = gathered
        self.scopes = [self._scope(prior) for prior in priors]

    def _scope(self, prior: Prior) -> Scope:
        arms = tuple(self.gathered.arm_named(name, f"The prior '{prior.group}'") for name in prior.arms)
        if len(self.gathered.arms) == 1:  # then no estimate names it
            arms = ()
        if prior.outcome is None:
            return Scope(prior, None, arms, None)
        outcome, round, part = self.gathered.address(prior.outcome)
        if round is not None:
            prior = prior.about(self.gathered.outcomes[outcome].name, round=round)
        return Scope(prior, outcome, arms, None if part is None else self._parts(prior, outcome, part))

    def _parts(self, prior: Prior, outcome: str, written: str) -> tuple[Part, ...]:
        """A part is written as its level or, where that leaves a choice, as column=level."""
        evidence = [estimate for estimate in self.gathered.evidence if outcome_key(estimate.outcome) == outcome]
        parts = dict.fromkeys(estimate.part for estimate in evidence if estimate.part)
        in_full = [part for part in parts if key(part) == re.sub(r"\s*=\s*", "=", written, count=1)]
        meant = in_full or [part for part in parts if key(part.level) == written and part.kind != "interaction"]
        if len(meant) > 1:
            choices = listed(f"{evidence[0].outcome}[{part}]" for part in meant)
            raise InputError(
                f"The prior for '{prior.outcome}' could be about any of {choices}. Name it as one of those."
            )
        return tuple(meant)

    def about(self, evidence: Evidence) -> dict[str, Prior]:
        """The priors for one target, by name."""
        priors: dict[str, Prior] = {}
        for scope in self.scopes:
            prior = scope.prior_for(evidence)
            if prior is None:
                continue
            if key(prior.group) in map(key, priors):
                raise InputError(
                    f"Two priors named '{prior.group}' are about {evidence.target}. Rename one, or say which "
                    f"outcome, round or arm each is about. {self.gathered.list_targets()}"
                )
            prior_for(evidence, prior)
            priors[str(prior.group)] = suited_to(evidence, prior)
        return priors

    def about_whole_outcome(self, evidence: Evidence) -> list[Prior]:
        """The priors about its outcome and arm, whatever their estimand."""
        return [scope.prior for scope in self.scopes if scope.parts is None and scope.covers(evidence)]

    def require_all_used(self) -> None:
        subjects = {scope.outcome for scope in self.scopes if scope.outcome}
        if "" in self.gathered.outcomes and len(subjects) > 1:
            raise InputError(
                f"The priors are about {listed(sorted(subjects))}, and the estimate does not say which of them it is "
                "of. Give from_estimate its `outcome`."
            )
        for scope in self.scopes:
            if not any(scope.prior_for(evidence) for evidence in self.gathered.evidence):
                raise InputError(f"{self._why_unused(scope)} {self.gathered.list_targets()}")

    def _why_unused(self, scope: Scope) -> str:
        prior = scope.prior
        for evidence in self.gathered.evidence:
            if scope.parts is None and evidence.part is None and scope.covers(evidence):
                try:
                    prior_for(evidence, prior)
                except InputError as error:
                    return str(error)
        about = [f"'{prior.outcome}'"] if prior.outcome else []
        if prior.round is not None:
            about.append(f"the round '{prior.round}'")
        subject = f" is about {' in '.join(about)}, and" if about else ""
        return f"The prior '{prior.group}'{subject} matches no target. Correct it, or add the analysis."
