"""Sections for long-term effects: surrogates, their backtests, and persistence."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from bayesie.data.cells import key
from bayesie.data.columns import has_values
from bayesie.designs.persistence import persistence
from bayesie.designs.surrogate.backtest import surrogate_backtest
from bayesie.designs.surrogate.evidence import surrogate_index, surrogate_score
from bayesie.effect.exhibits import Check, Section
from bayesie.effect.priors import Normal
from bayesie.errors import InputError, suggestion
from bayesie.study.sections.base import Context, Finding, OutcomeSection, Results, finding, for_arm, measured
from bayesie.study.settings import Columns, Settings


class DirectEffect(Settings):
    """A normal prior on the effect that bypasses the surrogates."""

    mean: float = Field(default=0, description="Its mean.")
    sd: float = Field(description="Its standard deviation.")
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")


class Surrogate(OutcomeSection):
    """A long-term outcome, predicted for the trial of `[design]`. The outcome's `covariates` must be in both
    samples.
    """

    surrogates: Columns = Field(description="Short-term outcomes that both samples have.")
    observational: str | None = Field(
        default=None,
        description="The file with the long-term outcome. Without it, only a cross-fitted backtest is run.",
    )
    method: Literal["index", "score", "doubly_robust"] = Field(default="index", description="The estimator.")
    direct_effect: DirectEffect | None = Field(default=None, description="Such as `{ mean = 0, sd = 0.05 }`.")
    backtest: Columns = Field(
        default=[], description="Later waves that the trial does have. The outcome itself is tested if it is there."
    )

    def analyse(self, context: Context) -> Results:
        arms = [self._one_arm(context, arm, trial) for arm, trial in context.arms_for("surrogate")]
        return Results([found for one in arms for found in one.findings], [s for one in arms for s in one.sections])

    def _one_arm(self, context: Context, arm: str | None, trial: dict[str, Any]) -> Results:
        outcome = context.outcome(self.outcome)
        arguments = trial | measured(outcome)
        arguments |= {"surrogates": self.surrogates, "covariates": outcome.covariates, "seed": context.seed}
        arguments["weighting"] = context.weighting
        other = context.load(self.observational) if self.observational else None
        waves = self.backtest + [outcome.source] * has_values(context.data, outcome.source)
        backtest = surrogate_backtest(context.data, other, **{**arguments, "outcome": waves}) if waves else None
        if other is None:
            if backtest is None:
                raise InputError(
                    f"The trial lacks '{outcome.source}', so [surrogate] needs `observational`: a file that has it."
                )
            title = f"Backtest: {outcome.label or outcome.name}" + f" ({context.arm_labels.get(arm)})" * bool(arm)
            return Results(sections=[Section(title=title, exhibits=backtest.exhibits)])
        if direct := self.direct_effect:
            arguments["direct_effect"] = Normal(direct.mean, direct.sd, units=direct.units)
        if self.method == "index":
            evidence = surrogate_index(context.data, other, **arguments)
        else:
            evidence = surrogate_score(context.data, other, **arguments, doubly_robust=self.method == "doubly_robust")
        untested = Check(
            name="backtest",
            status="note",
            message="None was run: the trial has no later outcome to test the surrogates on.",
        )
        if backtest:
            evidence = replace(evidence, withheld=evidence.withheld or backtest.failure)
        sections = [Section(title="Backtest", exhibits=backtest.exhibits)] if backtest else []
        checks = [] if backtest else [untested]
        about = {"qualifier": "predicted from surrogates", "in_trial": True, **context.of_arm(arm)}
        return Results([finding(for_arm("surrogate", arm), evidence, outcome, *checks, sections=sections, **about)])


class Persistence(OutcomeSection):
    """The discounted sum of an effect over several waves. Its `outcome` is an `[[outcome]]` with no column."""

    waves: dict[str, int] = Field(
        description="Each wave's outcome and its year: `{ income_1 = 1, income_5 = 5 }`. "
        "Costs fall in year 0, which is not discounted."
    )
    discount: float | None = Field(
        default=None, description="The yearly rate. By default, that of `[decision]`, or zero."
    )

    def analyse(self, context: Context) -> Results:
        if len(set(self.waves.values())) < len(self.waves):
            raise InputError("Two waves in [persistence] have the same year. Give each its own.")
        outcome = context.outcome(self.outcome)
        twice = [
            o.name for o in context.outcomes if o.value_per_unit is not None and key(o.name) in map(key, self.waves)
        ]
        if twice and outcome.value_per_unit is not None:
            raise InputError(
                f"'{outcome.name}' sums the wave '{twice[0]}', and both have a value_per_unit, so that benefit would "
                "count twice. Remove the wave's."
            )
        return Results([self._one_arm(context, arm) for arm in context.trial or [None]])

    def _one_arm(self, context: Context, arm: str | None) -> Finding:
        earlier = [found for found in context.earlier if found.part is None and found.arm in (arm, None)]
        whole = {key(found.outcome.name): found for found in reversed(earlier)}
        for name in self.waves:
            if key(name) not in whole:
                raise InputError(f"The wave '{name}' is not an analysed [[outcome]]. {suggestion(name, whole)}")
        rate = self.discount if self.discount is not None else context.budget.discount if context.budget else 0.0
        waves = {year: whole[key(name)] for name, year in self.waves.items()}
        return finding(
            for_arm("persistence", arm),
            persistence({year: found.evidence for year, found in waves.items()}, discount=rate),
            context.outcome(self.outcome),
            qualifier="discounted sum",
            **context.of_arm(arm),
            in_trial=all(found.in_trial for found in waves.values()),
            years_included=True,
        )
