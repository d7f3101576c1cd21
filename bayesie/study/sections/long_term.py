"""Sections for long-term effects: surrogates, their backtests, and persistence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from bayesie.data.cells import key
from bayesie.data.columns import has_values
from bayesie.decision.amounts import amount_of
from bayesie.designs.persistence import persistence
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.surrogate.backtest import surrogate_backtest
from bayesie.designs.surrogate.evidence import surrogate_index, surrogate_score
from bayesie.designs.trials.sites import at_scale
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Normal
from bayesie.effect.target import Arm
from bayesie.errors import InputError, suggestion
from bayesie.evaluation.gathering import Gathered, gather
from bayesie.evaluation.sides import outcome_key
from bayesie.study.outcome import as_price
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import OutcomeSection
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

    surrogates: Columns | dict[str, Columns] = Field(
        description="Short-term outcomes that both samples have, earliest first, or by round: "
        '`{ 1 = ["a1", "b1"], 2 = "a2" }`.'
    )
    observational: str | None = Field(
        default=None,
        description="The file with the long-term outcome. Without it, only a cross-fitted backtest is run.",
    )
    method: Literal["index", "score", "doubly_robust"] = Field(default="index", description="The estimator.")
    direct_effect: DirectEffect | None = Field(default=None, description="Such as `{ mean = 0, sd = 0.05 }`.")
    backtest: Columns = Field(
        default=[], description="Later waves that the trial does have. The outcome itself is tested if it is there."
    )
    margin: float | str | dict[str, float | str] | None = Field(
        default=None,
        description="The largest gap in a backtest that would not matter, or one by wave. By default, half the "
        "trial's own estimate.",
    )
    earlier_trials: Columns = Field(
        default=[],
        description="Files of other trials with this one's columns and the long-term outcome. Each is backtested, and "
        "its gap widens the prediction.",
    )

    def analyse(self, context: Context) -> Sequence[object]:
        if context.layout.round:
            raise InputError("[surrogate] needs data with one row for each unit. Give each round a column of its own.")
        arms = context.in_trial("surrogate", context.outcome(self.outcome))
        return [result for trial in arms for result in self._one_arm(context, trial)]

    def _one_arm(self, context: Context, trial: dict[str, Any]) -> Iterator[object]:
        outcome = context.outcome(self.outcome)
        arguments: dict[str, Any] = trial | {"surrogates": self.surrogates, "covariates": outcome.covariates}
        arguments |= {"seed": context.seed, "weighting": context.weighting, "margin": self.margin}
        other = context.load(self.observational) if self.observational else None
        waves = list(self.backtest)
        if has_values(context.data, outcome.source):
            waves.append(outcome.source)
        if waves:
            of_waves: dict[str, Any] = {**arguments, "outcome": waves}
            yield surrogate_backtest(context.data, other, **of_waves)
        elif other is None:
            raise InputError(
                f"The trial lacks '{outcome.source}', so [surrogate] needs `observational`: a file that has it."
            )
        if other is None and self.earlier_trials:
            raise InputError("`earlier_trials` test a prediction, so [surrogate] needs `observational` too.")
        if other is None:
            return
        arguments["backtests"] = [
            surrogate_backtest(context.load(file), other, **arguments) for file in self.earlier_trials
        ]
        if direct := self.direct_effect:
            arguments["direct_effect"] = Normal(direct.mean, direct.sd, units=direct.units)
        if self.method == "index":
            yield surrogate_index(context.data, other, **arguments)
        else:
            yield surrogate_score(context.data, other, **arguments, doubly_robust=self.method == "doubly_robust")


class Persistence(OutcomeSection):
    """The discounted sum of an effect over several waves. Its `outcome` is an `[[outcome]]` with no column."""

    waves: dict[str, int] = Field(
        description="Each wave's outcome and its year: `{ income_1 = 1, income_5 = 5 }`. "
        'A round is written as its column, or as `"income[1]"`. '
        "Costs fall in year 0, which is not discounted."
    )
    discount: float | None = Field(
        default=None, description="The yearly rate. By default, the mean of that in `[decision]`, or zero."
    )

    def analyse(self, context: Context) -> Sequence[object]:
        if len(set(self.waves.values())) < len(self.waves):
            raise InputError("Two waves in [persistence] have the same year. Give each its own.")
        outcome = context.outcome(self.outcome)
        earlier = gather(context.results) if context.results else Gathered([], [], [])
        valued = [wave.name for wave in context.outcomes if wave.value_per_unit is not None]
        twice = [name for name in valued if key(name) in [earlier.address(wave)[0] for wave in self.waves]]
        if twice and outcome.value_per_unit is not None:
            raise InputError(
                f"'{outcome.name}' sums the wave '{twice[0]}', and both have a value_per_unit, so that benefit would "
                "count twice. Remove the wave's."
            )
        discount = self.discount
        if discount is None:
            discount = amount_of("discount", as_price(context.decision.discount)).mean if context.decision else 0.0
        arms: list[Arm | None] = [*earlier.arms] or [None]
        sums = [persistence(self._waves(earlier, arm), discount=discount, **outcome.description) for arm in arms]
        measured = [total for total in sums if all(trial_behind(wave) for _, wave in total.summands)]
        return [*sums, *(at_scale(total, context.sites) for total in measured if context.sites)]

    def _waves(self, earlier: Gathered, arm: Arm | None) -> dict[float, Evidence]:
        """Each wave's first estimate for that arm."""
        whole = [evidence for evidence in earlier.evidence if evidence.part is None and evidence.arm in (arm, None)]
        waves: dict[float, Evidence] = {}
        for name, year in self.waves.items():
            outcome, round, part = earlier.address(name)
            of_wave = [e for e in whole if (outcome_key(e.outcome), e.outcome.round) == (outcome, round) and not part]
            if not of_wave:
                known = [f"{e.outcome}[{e.outcome.round}]" if e.outcome.round else e.outcome for e in whole]
                raise InputError(
                    f"The wave '{name}' is not an analysed [[outcome]], or one round of it. "
                    f"{suggestion(name, dict.fromkeys(known))}"
                )
            waves[year] = replace(of_wave[0], arm=arm)
        return waves
