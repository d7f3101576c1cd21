"""[design]: a randomised trial, analysed for every outcome."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED, read_arms
from bayesie.data.sample import select
from bayesie.decision.joint import rank_arms
from bayesie.designs.itt import itt
from bayesie.designs.iv import iv
from bayesie.designs.shared.arms import regress_on_arms
from bayesie.designs.shared.trial import SUBGROUP_CHECK, WEIGHTING_CHECK
from bayesie.designs.shared.weighting import weighted_for_strata
from bayesie.effect.exhibits import Check, Section, Table, Text
from bayesie.effect.priors import Flat
from bayesie.effect.units import Estimand, sign_of
from bayesie.effect.wording import chance
from bayesie.errors import InputError
from bayesie.inference.predictive import predictive_check
from bayesie.inference.subgroups import subgroups
from bayesie.inference.update import update
from bayesie.study.outcome import OutcomeSettings
from bayesie.study.record import FLAT, Variation
from bayesie.study.sections.base import Context, DesignSection, Finding, Results, finding, for_arm, measured
from bayesie.study.settings import Columns, Value, Values
from bayesie.study.views import shown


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
    weighting: Literal["auto", "size", "regression"] = Field(
        default="auto", description="Count strata by their `size`, or as dummies do in a `regression`."
    )
    take_up: str | None = Field(
        default=None, description="The 0/1 column of who took part. Adds the effect on compliers."
    )

    def by_arm(self) -> dict[str | None, dict[str, Any]]:
        """The arguments that compare each treated arm with the control. A lone arm goes unnamed."""
        shared = self.model_dump(include={"treatment", "control", "other_arms", "strata", "cluster", "weights"})
        if len(self.treated) > 1:
            return {str(arm): shared | {"treated": arm} for arm in self.treated}
        return {None: shared | {"treated": next(iter(self.treated), None)}}

    def arm_labels(self, data: pd.DataFrame) -> dict[str | None, str]:
        """Each treated arm's Stata or SPSS label, or else its name in the study file."""
        found = columns.categories(data, self.treatment)
        named = columns.named_values(data, self.treatment, found)
        labels: dict[str | None, str] = {}
        for arm in self.treated:
            code = columns.code_of(data, self.treatment, found, arm)
            labels[str(arm)] = (
                named[code] if named[code] != found.label(code) and named.count(named[code]) == 1 else str(arm)
            )
        return labels

    def take_up_in(self, data: pd.DataFrame, arm: str | None) -> float | None:
        """The share of people whom the offer makes take part: the arm's rate, less the control's."""
        if self.take_up is None:
            return None
        sample = select(data, outcome=self.take_up, **self.by_arm()[arm])
        if not sample.outcome.share:
            return None
        return min(regress_on_arms(weighted_for_strata(sample, self.weighting)).estimate, 1.0)

    def analyse(self, context: Context) -> Results:
        results = Results()
        for outcome in context.outcomes:
            arms = {str(arm): self._one_arm(context, outcome, arm, given) for arm, given in self.by_arm().items()}
            for one in arms.values():
                results.findings += one.findings
                results.variation += one.variation
            if len(arms) > 1:
                results.sections.append(_ranking(context, {name: one.findings[0] for name, one in arms.items()}))
        return results

    def _one_arm(self, context: Context, outcome: OutcomeSettings, arm: str | None, given: dict[str, Any]) -> Results:
        arguments: dict[str, Any] = given | measured(outcome) | {"covariates": outcome.covariates}
        checks = context.check_covariates(self.treatment, outcome.source, outcome.covariates, True)
        evidence = itt(context.data, **arguments, se=self.se, lin=self.lin, weighting=self.weighting)
        main = finding(
            for_arm("itt", arm), evidence, outcome, *checks, **context.of_arm(arm), in_trial=True, model=outcome.model
        )
        if evidence.estimand == Estimand.CATE:
            main = _of_a_subgroup(context, main)
        variation = []
        others = self._compliers(context, main, arguments) if self.take_up else []
        for column in outcome.subgroups:
            main, parts, differs = _subgroups(context, main, column)
            others += parts
            variation.append(differs)
        return Results([main, *others], variation=variation)

    def _compliers(self, context: Context, main: Finding, arguments: dict[str, Any]) -> list[Finding]:
        """Assignment as an instrument for taking part, among the treated and control arms."""
        arms = read_arms(context.data, self.treatment, arguments["treated"], self.control, self.other_arms).codes
        data, others = context.data.copy(deep=False), arms > TREATED
        data[columns.find(data, self.treatment)] = np.where(arms < CONTROL, np.nan, arms)
        message = f"{others.sum():,} rows in other arms are not used."
        checks = [Check(name="other arms", status="note", message=message)] * bool(others.any())
        shared = {
            key: value
            for key, value in arguments.items()
            if key not in ("treatment", "treated", "control", "other_arms")
        }
        by_size = any(check.name == WEIGHTING_CHECK for check in main.evidence.checks)
        shared["weighting"] = "size" if by_size else "regression"
        if shared["transform"] == "ratio":  # compliers have no control mean to divide by
            shared["transform"] = None
        evidence = iv(data[~others], treatment=str(self.take_up), instruments=self.treatment, **shared)
        name, whose = for_arm("compliers", main.arm), "those who took part"
        return [
            finding(name, evidence, main.outcome, *checks, qualifier=whose, **context.of_arm(main.arm), valued=False)
        ]


def _of_a_subgroup(context: Context, main: Finding) -> Finding:
    """Refused if the study would take the subgroup's effect for everyone's."""
    outcome = main.outcome
    about_everyone = context.priors(replace(main, evidence=replace(main.evidence, estimand=Estimand.ITT)))
    if about_everyone or outcome.threshold is not None or outcome.value_per_unit is not None:
        raise InputError(
            f"The priors, threshold or value of '{outcome.name}' are about its overall effect. "
            + main.evidence.check(SUBGROUP_CHECK).message
        )
    return replace(main, qualifier="one subgroup only", valued=False)


def _subgroups(context: Context, main: Finding, column: str) -> tuple[Finding, list[Finding], Variation]:
    if context.engine == "exact":
        raise InputError(
            "Subgroups need Stan: the exact engine cannot do them. Leave the engine unset, or choose stan."
        )
    priors = {FLAT: Flat(), **context.priors(main)}
    fits = {name: subgroups(main.evidence, prior, by=column, seed=context.seed) for name, prior in priors.items()}
    exhibits = fits[FLAT].exhibits(context.threshold(main), main.outcome.better)
    if main.model == "gaussian":
        fit_check = predictive_check(list(fits.values())[-1].overall, context.seed)
        exhibits += [Text(text=fit_check.message), *filter(None, [fit_check.table])]
    else:
        exhibits.append(Text(text="Subgroups are pooled from least-squares estimates, whatever the outcome's model."))
    parts = [
        finding(
            f"{main.analysis} by {column}",
            evidence,
            main.outcome,
            part=name,
            **context.of_arm(main.arm),
            posteriors={f"{prior}, pooled": fit.effects[name] for prior, fit in fits.items()},
        )
        for name, evidence in fits[FLAT].unpooled.items()
    ]
    section = Section(title=f"By {column}, on the data alone", exhibits=exhibits)
    pooled, sign = fits[FLAT], sign_of(main.outcome.better)
    least, *_, most = sorted(pooled.effects, key=lambda name: sign * pooled.effects[name].mean())
    lower, upper = pooled.difference(most, least).interval()
    by = columns.variable_label(context.data, column) or column
    differs = Variation(label=main.label, differs=lower * upper > 0, by=by, most=most, least=least)
    return replace(main, sections=[*main.sections, section]), parts, differs


def _ranking(context: Context, arms: dict[str, Finding]) -> Section:
    first = next(iter(arms.values()))
    priors = {arm: context.priors(one) for arm, one in arms.items()}
    rankings = {
        shown(name): rank_arms(
            {arm: update(one.evidence, priors[arm].get(name, Flat())) for arm, one in arms.items()},
            better=first.outcome.better,
            seed=context.seed,
        )
        for name in dict.fromkeys([FLAT, *(name for groups in priors.values() for name in groups)])
    }
    table = Table(
        title="Chance that each arm has the best effect",
        columns=["Arm", "Effect (95% interval)", *rankings],
        rows=[
            [
                str(one.arm_label),
                one.evidence.in_words(),
                *(chance(ranking.loc[arm, "prob_best"]) for ranking in rankings.values()),
            ]
            for arm, one in arms.items()
        ],
        caption="The arms share a control group, so their errors are correlated, and that is counted. "
        "Costs are not counted here.",
    )
    return Section(title=f"Which arm does most: {first.evidence.outcome.title}", exhibits=[table])
