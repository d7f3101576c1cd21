"""[[prior]]: a belief that is written in the study file."""

from typing import Any, Self

from pydantic import Field, model_validator

from bayesie.effect.benchmarks import benchmark_prior
from bayesie.effect.priors import UNNAMED, Normal, Prior
from bayesie.effect.units import Estimand, read_amount, read_units
from bayesie.errors import InputError, listed, one_of
from bayesie.evaluation.prior_matching import named_priors
from bayesie.study.settings import Settings, Value, Values


class PriorSettings(Settings):
    """A stated belief: a `mean` and `sd`; or `low` and `high`; or a `benchmark`."""

    name: str | None = Field(default=None, description="Whose belief it is. A benchmark needs none.")
    outcome: str | None = Field(default=None, description="The outcome's `name`. By default, each outcome.")
    mean: float | str | None = Field(default=None, description='The effect expected, such as `0` or `"5 pp"`.')
    sd: float | str | None = Field(default=None, description="Its standard deviation.")
    low: float | str | None = Field(default=None, description="The lower end of a range with a 90% chance.")
    high: float | str | None = Field(default=None, description="Its upper end.")
    benchmark: str | None = Field(
        default=None, description="`economics_trials`, `education_broad` or `education_narrow`."
    )
    units: str = Field(default="", description="`pp`, `percent`, `sd`, or the outcome's own units.")
    arms: Values = Field(default=[], description="The arms that it is about. By default, as under `[elicitation]`.")
    round: Value | None = Field(default=None, description="The round that it is about. By default, all.")
    estimand: str | None = Field(default=None, description="Whose effect it is about, such as `LATE`.")

    @model_validator(mode="after")
    def _usable(self) -> Self:
        given = self.model_fields_set & {"mean", "sd", "low", "high", "benchmark"}
        if given not in ({"mean", "sd"}, {"low", "high"}, {"benchmark"}):
            raise ValueError("give a `mean` and an `sd`; or `low` and `high`; or a `benchmark`.")
        if self.benchmark and self.units:
            raise ValueError("a benchmark has its own units. Remove `units`.")
        named_priors(self.prior(self.outcome))
        return self

    def prior(self, outcome: str | None) -> Prior:
        belief: Prior = benchmark_prior(self.benchmark, group=self.name) if self.benchmark else self._normal()
        estimand = one_of("estimand", self.estimand, Estimand) if self.estimand else None
        return belief.about(outcome, arms=self.arms, round=None if self.round is None else str(self.round)).changed(
            estimand=estimand
        )

    def _normal(self) -> Normal:
        (first, first_units), (second, second_units) = (
            read_amount(amount) for amount in (self.mean, self.sd, self.low, self.high) if amount is not None
        )
        units = {read_units(self.units), first_units, second_units} - {""}
        if len(units) > 1:
            raise InputError(f"its units are given as {listed(sorted(units))}. Keep one.")
        about: dict[str, Any] = {"units": min(units, default=""), "group": self.name or UNNAMED}
        return Normal.between(first, second, **about) if self.mean is None else Normal(first, second, **about)
