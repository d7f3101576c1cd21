"""[design]: a randomised trial, analysed for every outcome."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from bayesie.decision.joint import rank_arms
from bayesie.designs.itt import itt
from bayesie.designs.iv import iv
from bayesie.effect.exhibits import Section, Table, Text
from bayesie.effect.priors import Flat
from bayesie.effect.wording import chance
from bayesie.errors import InputError
from bayesie.inference.predictive import predictive_check
from bayesie.inference.subgroups import subgroups
from bayesie.inference.update import update
from bayesie.study.outcome import OutcomeSettings
from bayesie.study.record import FLAT
from bayesie.study.sections.base import Context, DesignSection, Finding, Results, finding, measured
from bayesie.study.settings import Columns, Value, Values
from bayesie.tables import columns
from bayesie.tables.arms import CONTROL, TREATED, read_arms


class Trial(DesignSection):
    """A randomised trial. Every outcome gets its intention-to-treat effect."""

    treatment: str = Field(description="The column of assigned arms.")
    treated: Values = Field(
        default=[], description="The treated arm, unless it is coded 0/1. List several to rank them."
    )
    control: Value | None = Field(default=None, description="The control arm.")
    other_arms: Columns = Field(
        default=[], description="0/1 columns that mark further arms, for data with one column an arm."
    )
    strata: Columns = Field(default=[], description="The column, or columns, of randomisation strata.")
    cluster: str | None = Field(default=None, description="The column of clusters, if groups were assigned.")
    weights: str | None = Field(default=None, description="The column of sampling weights.")
    se: str | None = Field(
        default=None, description="`HC2`, or `CR2` with clusters. Also `HC1`, `HC3`, `CR1`, `classical`."
    )
    lin: bool = Field(default=False, description="Interact centred covariates with each arm (Lin 2013).")

    take_up: str | None = Field(
        default=None, description="The 0/1 column of who took part. Adds the effect on compliers."
    )

    def shared(self) -> dict[str, Any]:
        """What other sections take from the trial. With several treated arms, they use the first."""
        fields = {"treatment", "control", "other_arms", "strata", "cluster", "weights"}
        return self.model_dump(include=fields) | {"treated": self._arms()[0]}

    def _arms(self) -> list[Value | None]:
        return [*self.treated] or [None]

    def analyse(self, context: Context) -> Results:
        results = Results()
        for outcome in context.outcomes:
            arms = {str(arm): self._one_arm(context, outcome, arm) for arm in self._arms()}
            results.findings += [one for findings in arms.values() for one in findings]
            if len(arms) > 1:
                results.sections.append(_ranking(context, {name: found[0] for name, found in arms.items()}))
        return results

    def _one_arm(self, context: Context, outcome: OutcomeSettings, arm: Value | None) -> list[Finding]:
        arguments: dict[str, Any] = (
            self.shared() | measured(outcome) | {"treated": arm, "covariates": outcome.covariates}
        )
        several = len(self.treated) > 1
        checks = context.check_covariates(self.treatment, outcome.source, outcome.covariates, True)
        evidence = itt(context.data, **arguments, se=self.se, lin=self.lin)
        name, qualifier = (f"itt: {arm}", str(arm)) if several else ("itt", None)
        main = finding(name, evidence, outcome, *checks, qualifier=qualifier, model=outcome.model)
        others = self._compliers(context, main, arguments) if self.take_up else []
        for column in outcome.subgroups:
            main, parts = _subgroups(context, main, column)
            others += parts
        return [main, *others]

    def _compliers(self, context: Context, main: Finding, arguments: dict[str, Any]) -> list[Finding]:
        """Assignment as an instrument for taking part, among the treated and control arms."""
        arms = read_arms(context.data, self.treatment, arguments["treated"], self.control, self.other_arms).codes
        data = context.data.copy(deep=False)
        data[columns.find(data, self.treatment)] = np.where(np.isin(arms, (CONTROL, TREATED)), arms, np.nan)
        shared = {
            key: value
            for key, value in arguments.items()
            if key not in ("treatment", "treated", "control", "other_arms")
        }
        evidence = iv(data, treatment=str(self.take_up), instruments=self.treatment, **shared)
        whose = "those who took part" + (f", {main.qualifier}" if main.qualifier else "")
        return [
            finding(main.analysis.replace("itt", "compliers", 1), evidence, main.outcome, qualifier=whose, valued=False)
        ]


def _subgroups(context: Context, main: Finding, column: str) -> tuple[Finding, list[Finding]]:
    if context.engine == "exact":
        raise InputError(
            "Subgroups need Stan: the exact engine cannot do them. Leave the engine unset, or choose stan."
        )
    priors = {FLAT: Flat(), **context.priors(main)}
    fits = {name: subgroups(main.evidence, prior, by=column, seed=context.seed) for name, prior in priors.items()}
    exhibits = fits[FLAT].exhibits(context.threshold(main), main.outcome.better)
    fit_check = predictive_check(list(fits.values())[-1].overall, context.seed)
    exhibits += [Text(text=fit_check.message), *filter(None, [fit_check.table])]
    parts = [
        finding(
            f"{main.analysis} by {column}",
            evidence,
            main.outcome,
            part=name,
            qualifier=main.qualifier,
            posteriors={f"{prior}, pooled": fit.effects[name] for prior, fit in fits.items()},
        )
        for name, evidence in fits[FLAT].unpooled.items()
    ]
    section = Section(title=f"By {column}, on the data alone", exhibits=exhibits)
    return replace(main, sections=[*main.sections, section]), parts


def _ranking(context: Context, arms: dict[str, Finding]) -> Section:
    first = next(iter(arms.values()))
    rankings = {
        name: rank_arms(
            {arm: update(one.evidence, prior) for arm, one in arms.items()},
            better=first.outcome.better,
            seed=context.seed,
        )
        for name, prior in {"data alone": Flat(), **context.priors(first)}.items()
    }
    table = Table(
        title="Chance that each arm is the best",
        columns=["Arm", "Effect (95% interval)", *rankings],
        rows=[
            [arm, one.evidence.in_words(), *(chance(ranking.loc[arm, "prob_best"]) for ranking in rankings.values())]
            for arm, one in arms.items()
        ],
        caption="The arms share a control group, so their errors are correlated, and that is counted. "
        "Each group's prior is applied to every arm separately.",
    )
    return Section(title=f"Which arm is best: {first.evidence.outcome.title}", exhibits=[table])
