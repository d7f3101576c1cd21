"""[design]: a randomised trial, analysed for every outcome."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from bayesie.data.cells import key
from bayesie.data.columns import has_values
from bayesie.designs.itt import itt
from bayesie.designs.iv.compliers import compliers
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import DesignSection
from bayesie.study.settings import Columns, Value, Values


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

    def prepare(self, context: Context) -> None:
        shared = self.model_dump(include={"treatment", "control", "other_arms", "strata", "cluster", "weights"})
        context.arms = [shared | {"treated": arm} for arm in self.treated] or [shared]
        context.weighting = self.weighting

    def analyse(self, context: Context) -> Sequence[object]:
        estimates = []
        for outcome in context.outcomes:
            if key(outcome.name) in context.supplied and not has_values(context.data, outcome.source):
                continue
            checks = context.covariate_checks(self.treatment, outcome.source, outcome.covariates, randomised=True)
            for arm in context.arms:
                shared = arm | outcome.arguments
                shared.update(covariates=outcome.covariates, weighting=self.weighting)
                offer = itt(
                    context.data, **shared, se=self.se, lin=self.lin, model=outcome.model, subgroups=outcome.subgroups
                )
                estimates.append(offer.with_checks(*checks))
                if self.take_up:
                    estimates.append(compliers(context.data, **shared, take_up=self.take_up))
        return estimates
