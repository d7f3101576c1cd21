"""Sections for instruments, differences, interrupted series and discontinuities."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from bayesie.data.cells import key
from bayesie.designs.did.estimator import did
from bayesie.designs.interrupted_series import interrupted_series
from bayesie.designs.iv.estimator import iv
from bayesie.designs.rd.estimator import rd
from bayesie.errors import InputError
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import Comparison, OutcomeSection
from bayesie.study.settings import Columns, Value


class Instruments(Comparison):
    """Instrumental variables. The outcome's `covariates` are the controls."""

    instruments: Columns = Field(description="Columns that shift treatment and nothing else.")
    strata: Columns = Field(default=[], description="Fixed effects.")
    se: str | None = Field(default=None, description="`HC1`; with clusters `CR1`, or `CR2` if they are few.")

    def analyse(self, context: Context) -> Sequence[object]:
        outcome = context.outcome(self.outcome)
        if graph := context.graph:
            given = [name for name in (*outcome.covariates, *self.strata) if name in graph]
            valid = graph.instruments(self.treatment, outcome.source, given)
            for name in self.instruments:
                if key(name) not in map(key, valid):
                    raise InputError(
                        f"In the graph, '{name}' is no instrument given these covariates: it must move "
                        f"'{self.treatment}', and "
                        f"reach '{outcome.source}' in no other way. Correct the graph, the instrument or the "
                        "covariates."
                    )
        return [iv(context.data, **self.arguments(context), covariates=outcome.covariates)]


class Differences(Comparison):
    """Difference in differences. `treatment` is 1 from each unit's adoption onwards."""

    unit: str = Field(description="The column of units.")
    time: str = Field(description="The column of periods or dates.")
    covariates: Columns = Field(
        default=[], description="Baseline traits, given which trends are parallel. By default, the outcome's."
    )
    comparison: Literal["not_yet_treated", "never_treated"] = Field(
        default="not_yet_treated", description="Whom to compare with."
    )

    def analyse(self, context: Context) -> Sequence[object]:
        covariates = self.covariates or context.outcome(self.outcome).covariates
        return [did(context.data, **self.arguments(context, "covariates"), covariates=covariates)]


class InterruptedSeries(OutcomeSection):
    """One series, with a row for each period. Priors, threshold and money are about its average effect."""

    treatment: str = Field(description="The column that is 1 from the programme's start onwards.")
    time: str = Field(description="The column of periods or dates.")
    season: int | None = Field(
        default=None, description="Periods in a cycle. Monthly and quarterly dates set it themselves."
    )
    lags: int | None = Field(default=None, description="Newey-West lags. By default, 4(n/100)^(2/9).")
    se: Literal["corrected", "newey_west"] = Field(
        default="corrected", description="Whether to correct their small-sample bias."
    )

    def analyse(self, context: Context) -> Sequence[object]:
        outcome = context.outcome(self.outcome)
        return [interrupted_series(context.data, **self.arguments(context), covariates=outcome.covariates)]


class Discontinuity(OutcomeSection):
    """Regression discontinuity. Needs the `rd` extra."""

    running: str = Field(description="The column that the cutoff applies to.")
    cutoff: float = Field(description="The cutoff.")
    treatment: str | None = Field(default=None, description="Who was treated. Leave it out for a sharp design.")
    treated: Value | None = Field(default=None, description="Its value for the treated, unless it is coded 0/1.")
    control: Value | None = Field(default=None, description="Its value for the untreated.")
    treated_side: Literal["above", "below", ">=", ">", "<", "<="] | None = Field(
        default=None, description="Required if there is no `treatment`."
    )
    bandwidth: float | None = Field(default=None, description="By default, chosen from the data.")
    bias_bandwidth: float | None = Field(default=None, description="The same, for the bias correction.")
    kernel: Literal["triangular", "uniform", "epanechnikov"] = Field(default="triangular", description="The kernel.")
    cluster: str | None = Field(default=None, description="The column of clusters.")
    weights: str | None = Field(default=None, description="The column of sampling weights.")

    def analyse(self, context: Context) -> Sequence[object]:
        outcome = context.outcome(self.outcome)
        if not self.treatment and not self.treated_side:
            raise InputError(
                '[rd] does not say who was treated. Add treated_side = "above" or "below", or a `treatment` column.'
            )
        return [rd(context.data, **self.arguments(context), covariates=outcome.covariates)]
