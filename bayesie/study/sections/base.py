"""What a design's section is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from pydantic import Field

from bayesie.data.cells import key
from bayesie.designs.graphs.dag import Dag
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Section
from bayesie.effect.priors import Prior
from bayesie.errors import InputError, listed
from bayesie.inference.posterior import Posterior
from bayesie.study.outcome import DecisionSettings, OutcomeSettings
from bayesie.study.record import Variation
from bayesie.study.settings import Settings, Value
from bayesie.study.take_up import Costing


@dataclass(frozen=True)
class Finding:
    """Evidence to be taken through priors, decision and report.

    A `part`, such as one subgroup or quantile, takes only beans named "outcome[part]", and is reported in a
    table. `posteriors`, by prior, replace the usual update where a joint model has already made them.
    """

    analysis: str
    evidence: Evidence
    outcome: OutcomeSettings
    model: str = "gaussian"
    part: str | None = None
    posteriors: Mapping[str, Posterior] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    qualifier: str | None = None  # tells it from the arm's other findings on the same outcome
    arm: str | None = None  # named only if the trial has several
    arm_label: str | None = None
    in_trial: bool = False  # a trial's benefits are summed across analyses; another design's stand alone
    valued: bool = True  # whether the programme's cost, threshold and priors are about this effect
    years_included: bool = False  # the effect is already a discounted sum over time

    @property
    def label(self) -> str:
        within = ", ".join(filter(None, [self.arm_label, self.qualifier]))
        return self.evidence.outcome.title + f" ({within})" * bool(within)


@dataclass
class Results:
    findings: list[Finding] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    variation: list[Variation] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)  # further output, by file name


@dataclass(frozen=True)
class Context:
    """`load` reads the study's data file, or another by name. `priors` gives those that suit some evidence."""

    load: Callable[[str | None], pd.DataFrame]
    outcomes: Sequence[OutcomeSettings]
    priors: Callable[[Finding], Mapping[str, Prior]]
    threshold: Callable[[Finding], float | None]
    trial: Mapping[str | None, Mapping[str, Any]]  # the settings of [design] for each arm, if there is one
    arm_labels: Mapping[str | None, str]  # as the reader knows them, if there are several
    weighting: str  # of the trial's strata
    costing: Callable[[str | None], Costing]  # for each of its arms
    graph: Dag | None
    budget: DecisionSettings | None
    earlier: Sequence[Finding]  # from the sections already analysed
    engine: str | None
    seed: int

    def check_covariates(
        self, treatment: str, outcome: str, covariates: Sequence[str], randomised: bool
    ) -> list[Check]:
        """Refuse covariates that the study's graph forbids, or that leave a back door open."""
        if self.graph is None or (randomised and not (outcome in self.graph and treatment in self.graph)):
            return []
        self.graph.check(treatment, outcome, [name for name in covariates if name in self.graph], randomised)
        absent = [name for name in covariates if name not in self.graph]
        message = "The covariates suit the causal graph." + f" Not in it, so not checked: {listed(absent)}." * bool(
            absent
        )
        return [Check(name="graph", status="warning" if absent and not randomised else "ok", message=message)]

    def arms_for(self, section: str) -> list[tuple[str | None, dict[str, Any]]]:
        """Each treated arm's name, if there are several, and the arguments that compare it with the control."""
        if not self.trial:
            raise InputError(f"[{section}] builds on a trial, and the study file has no [design]. Add one.")
        return [(arm, dict(arguments)) for arm, arguments in self.trial.items()]

    def of_arm(self, arm: str | None) -> dict[str, Any]:
        """The fields that tie a finding to an arm."""
        return {"arm": arm, "arm_label": self.arm_labels.get(arm)}

    @property
    def data(self) -> pd.DataFrame:
        return self.load(None)

    def outcome(self, name: str) -> OutcomeSettings:
        return next(outcome for outcome in self.outcomes if key(outcome.name) == key(name))


def finding(analysis: str, evidence: Evidence, outcome: OutcomeSettings, *checks: Check, **options: Any) -> Finding:
    """A finding whose evidence carries the study's name, label and references for the outcome."""
    checked = replace(evidence, checks=(*evidence.checks, *checks))
    return Finding(analysis, _described(checked, outcome), outcome, **options)


def _described(evidence: Evidence, outcome: OutcomeSettings) -> Evidence:
    label = outcome.label or evidence.outcome.label
    return replace(
        evidence,
        outcome=replace(evidence.outcome, name=outcome.name, label=label, **outcome.references),
        for_money=evidence.for_money and _described(evidence.for_money, outcome),
        uncapped=evidence.uncapped and _described(evidence.uncapped, outcome),
    )


def for_arm(analysis: str, arm: str | None) -> str:
    return analysis if arm is None else f"{analysis}: {arm}"


def measured(outcome: OutcomeSettings) -> dict[str, Any]:
    """The arguments that tell any design which outcome to use, and how."""
    return {"outcome": outcome.source, **outcome.model_dump(include={"transform", "winsorise", "units", "event"})}


class DesignSection(Settings):
    def analyse(self, context: Context) -> Results:
        raise NotImplementedError


class OutcomeSection(DesignSection):
    """A section about one outcome."""

    outcome: str = Field(description="The `name` of an `[[outcome]]`.")

    def arguments(self, context: Context, *others: str) -> dict[str, Any]:
        """The outcome's arguments and this section's own, less `others`."""
        return measured(context.outcome(self.outcome)) | self.model_dump(exclude={"outcome", *others})


class Comparison(OutcomeSection):
    """A section that compares treated and untreated rows."""

    treatment: str = Field(description="The treatment column.")
    treated: Value | None = Field(default=None, description="Its value for the treated, unless it is coded 0/1.")
    control: Value | None = Field(default=None, description="Its value for the untreated.")
    cluster: str | None = Field(default=None, description="The column of clusters.")
    weights: str | None = Field(default=None, description="The column of sampling weights.")
