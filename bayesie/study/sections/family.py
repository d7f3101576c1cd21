"""[[family]]: a trial's outcomes that are tested together."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from bayesie.data.cells import key
from bayesie.designs.trials.family import family
from bayesie.designs.trials.sites import at_scale
from bayesie.errors import InputError, suggestion
from bayesie.study.outcome import GridSettings, OutcomeSettings, Stated
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import DesignSection
from bayesie.study.settings import Columns


class FamilySection(DesignSection):
    """Outcomes that get an index and sharpened q-values. The index is an outcome, in SDs, with the family's name."""

    name: str = Field(description="The index's name, in the beans too.")
    outcomes: Columns = Field(min_length=2, description="The `name` of each `[[outcome]]` in it.")
    index: Literal["mean", "inverse_covariance", "none"] = Field(
        default="mean", description="The `mean` of z-scores, Anderson's weights, or `none` for q-values alone."
    )
    label: str | None = Field(default=None, description="The name to show.")
    threshold: float | str | dict[str, float | str] | None = Field(default=None, description="As for an outcome.")
    value_per_unit: Stated | None = Field(default=None, description="The yearly money value of one SD.")
    subgroups: Columns = Field(default=[], description="As for an outcome.")
    interactions: Columns = Field(default=[], description="As for an outcome.")
    grid: GridSettings | None = Field(default=None, description="The bean grid, as `[family.grid]`.")

    def as_outcome(self) -> OutcomeSettings:
        return OutcomeSettings(**self.model_dump(exclude={"outcomes", "index"}, exclude_unset=True), standardise=True)

    def prepare(self, context: Context) -> None:
        if self.index != "none":
            context.indices.add(key(self.name))

    def analyse(self, context: Context) -> Sequence[object]:
        context.trial_arms("family")
        if unknown := [name for name in self.outcomes if key(name) not in context.offers]:
            raise InputError(
                f"The family '{self.name}' lists '{unknown[0]}', which is no [[outcome]] of the trial. "
                f"{suggestion(unknown[0], context.offers)}"
            )
        members = [offer for name in self.outcomes for offer in context.offers[key(name)]]
        tested = family(self.name, members, **self.model_dump(include={"index", "label", "subgroups", "interactions"}))
        return [tested, *(at_scale(index, context.sites) for index in tested.indices if context.sites)]
