"""What every design's table has in common."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from bayesie.errors import InputError
from bayesie.study.sections.context import Context
from bayesie.study.settings import Settings, Value


class DesignSection(Settings):
    def analyse(self, context: Context) -> Sequence[object]:
        """What a script would give to `evaluate`."""
        raise NotImplementedError

    def prepare(self, context: Context) -> None:
        """Put into the context whatever other sections need, before any is analysed."""

    def further_files(self) -> list[str]:
        """The names of any files that it adds to `context.files`."""
        return []


class OutcomeSection(DesignSection):
    """A section about one outcome."""

    outcome: str = Field(description="The `name` of an `[[outcome]]`.")
    takes_rounds: ClassVar[bool] = False

    def prepare(self, context: Context) -> None:
        if context.outcome(self.outcome).rounds and not self.takes_rounds:
            raise InputError(
                f"'{self.outcome}' has `rounds`, and a section about it takes one column. List that round as an "
                "[[outcome]] of its own, with another `name` and its `column`."
            )

    def arguments(self, context: Context, *others: str) -> dict[str, Any]:
        """The outcome's arguments and this section's own, less `others`."""
        return context.outcome(self.outcome).arguments | self.model_dump(exclude={"outcome", *others})


class Comparison(OutcomeSection):
    """A section that compares treated and untreated rows."""

    treatment: str = Field(description="The treatment column.")
    treated: Value | None = Field(default=None, description="Its value for the treated, unless it is coded 0/1.")
    control: Value | None = Field(default=None, description="Its value for the untreated.")
    cluster: str | None = Field(default=None, description="The column of clusters.")
    weights: str | None = Field(default=None, description="The column of sampling weights.")
