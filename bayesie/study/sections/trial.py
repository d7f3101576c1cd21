"""[design]: a randomised trial, analysed for every outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import pandas as pd
from pydantic import Field, model_validator

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.columns import has_values
from bayesie.data.expressions import Expression
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.iv.compliers import compliers
from bayesie.designs.trials.factorial import NEITHER, Factorial, cells, factorial, with_cells
from bayesie.designs.trials.itt import itt
from bayesie.designs.trials.randomisation import require_permutations
from bayesie.designs.trials.rounds import Layout
from bayesie.designs.trials.sites import at_scale
from bayesie.effect.evidence import Evidence
from bayesie.study.outcome import OutcomeSettings
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import DesignSection
from bayesie.study.settings import Columns, Value, Values


class Trial(DesignSection):
    """A randomised trial. Every outcome gets its intention-to-treat effect."""

    treatment: Columns = Field(
        min_length=1, description="The column of assigned arms. For a factorial design, two or three 0/1 columns."
    )
    treated: Values = Field(
        default=[], description="The treated arm, unless it is coded 0/1. List several to rank them."
    )
    control: Value | None = Field(default=None, description="The control arm.")
    other_arms: Columns = Field(
        default=[], description="0/1 columns that mark further arms, for data with one column an arm."
    )
    strata: Columns = Field(default=[], description="The column, or columns, of randomisation strata.")
    cluster: str | None = Field(default=None, description="The column of clusters, if groups were assigned.")
    weights: str | dict[str, str] | None = Field(
        default=None, description="The column of sampling weights, or one by round."
    )
    covariates: Columns = Field(default=[], description="Baseline covariates for every outcome.")
    fixed_effects: Columns = Field(
        default=[], description="Columns of categories, each added on its own. Several `strata` are crossed."
    )
    balance: Columns = Field(
        default=[], description="Baseline columns for Table 1, beside the covariates and baseline outcomes."
    )
    id: str | None = Field(default=None, description="For data with a row for each round, the column of units.")
    round: str | None = Field(default=None, description="For such data, the column of rounds.")
    baseline_round: Value | None = Field(
        default=None, description="For such data, the round before the programme. It gives each baseline outcome."
    )
    sites: Columns = Field(
        default=[], description="The column of sites. Decisions then use the average effect over sites like these."
    )
    permutations: int | None = Field(
        default=None,
        description="Draws for each randomisation p-value, or 0 for none. By default 2,000, and fewer past "
        "20,000 units.",
    )
    se: str | None = Field(
        default=None, description="`HC2`, or `CR2` with clusters. Also `HC1`, `HC3`, `CR1`, `classical`."
    )
    lin: bool = Field(default=False, description="Interact centred covariates with each arm (Lin 2013).")
    weighting: Literal["auto", "size", "regression"] = Field(
        default="auto", description="Count strata by their `size`, or as dummies do in a `regression`."
    )
    take_up: str | None = Field(
        default=None, description="The 0/1 column of who took part. Adds the effect on compliers."
    )

    @model_validator(mode="after")
    def _usable(self) -> Self:
        require_permutations(self.permutations)
        others = {"treated", "control", "other_arms", "take_up"} & self.model_fields_set
        if self.is_factorial and self.arms and others:
            raise ValueError(f"a factorial design makes its own arms from 0/1 columns. Remove `{min(others)}`.")
        return self

    @property
    def is_factorial(self) -> bool:
        return len(self.treatment) > 1

    @property
    def arms(self) -> list[str]:
        """The treated arms that are named."""
        return list(cells(self.treatment)) if self.is_factorial else [str(arm) for arm in self.treated]

    def prepare(self, context: Context) -> None:
        shared = self.model_dump(include={"control", "other_arms", "strata", "cluster", "weights"})
        shared["treatment"] = self.treatment[0]
        if self.is_factorial:
            context.crossed, shared["treatment"] = with_cells(context.data, self.treatment)
            shared["control"] = NEITHER
        context.arms = [shared | {"treated": arm} for arm in self.treated or self.arms] or [shared]
        context.weighting = self.weighting
        context.sites = self.sites
        context.layout = Layout(None, self.id, self.round, self.baseline_round)

    def analyse(self, context: Context) -> Sequence[object]:
        outcomes = [outcome for outcome in context.outcomes if _is_measured(outcome, context)]
        for outcome in outcomes:
            self._require_baseline_columns(outcome, outcomes, context.data)
        estimates: list[object] = []
        for outcome in outcomes:
            offers = context.offers[key(outcome.name)] = self._offers(outcome, context)
            for offer, arm in zip(offers, context.arms, strict=False):
                estimates.append(offer)
                if self.sites:
                    of_arms = offer.arms.values() if isinstance(offer, Factorial) else [offer]
                    estimates += [at_scale(evidence, self.sites) for evidence in of_arms]
                if self.take_up:
                    arguments = arm | self._specification(outcome) | {"take_up": self.take_up}
                    estimates += context.rounds_of(outcome).each_round(compliers, context.data, arguments)
        return estimates

    def _specification(self, outcome: OutcomeSettings) -> dict[str, Any]:
        """What the effect of the offer and that on compliers share."""
        return outcome.arguments | {
            "covariates": self.covariates + outcome.covariates,
            "fixed_effects": self.fixed_effects + outcome.fixed_effects,
            "baseline_outcome": outcome.baseline_outcome,
            "weights": outcome.weights or self.weights,
            "weighting": self.weighting,
        }

    def _offers(self, outcome: OutcomeSettings, context: Context) -> list[Evidence | Factorial]:
        arguments = self._specification(outcome) | context.rounds_of(outcome)._asdict()
        arguments |= self.model_dump(include={"se", "lin", "balance", "strata", "cluster"})
        arguments |= outcome.model_dump(include={"model", "subgroups", "interactions"})
        checks = [
            check
            for treatment in self.treatment
            for check in context.covariate_checks(treatment, outcome.source, arguments["covariates"], randomised=True)
        ]
        if not self.is_factorial:
            return [itt(context.data, **(arm | arguments)).with_checks(*checks) for arm in context.arms]
        crossed = factorial(context.data, treatments=self.treatment, **arguments)
        return [replace(crossed, arms={name: arm.with_checks(*checks) for name, arm in crossed.arms.items()})]

    def _require_baseline_columns(
        self, outcome: OutcomeSettings, outcomes: Sequence[OutcomeSettings], data: pd.DataFrame
    ) -> None:
        roles = {f"[design]: `{role}`": getattr(self, role) for role in ("covariates", "fixed_effects", "balance")}
        place = f"The outcome '{outcome.name}'"
        for role in ("covariates", "fixed_effects", "baseline_outcome", "interactions"):
            roles[f"{place}: `{role}`"] = getattr(outcome, role)
        if outcome.where:
            roles[f"{place}: `where`"] = Expression(outcome.where, "where").columns
        afterwards = [column for other in outcomes for column in other.columns] + columns.names(self.take_up)
        refuse_after_treatment(data, roles, afterwards)


def _is_measured(outcome: OutcomeSettings, context: Context) -> bool:
    """Whether the trial has it, and it is not an index, a prediction or a sum."""
    if key(outcome.name) in context.indices:
        return False
    is_supplied = key(outcome.name) in context.supplied
    return not is_supplied or any(has_values(context.data, column) for column in outcome.columns)
