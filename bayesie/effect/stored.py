"""Values that survive a round trip through JSON."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, SerializeAsAny, computed_field

from bayesie.effect.console import printable


def _ten_digits(values: Any) -> list[float]:
    try:
        return [float(f"{value:.10g}") for value in np.asarray(values, dtype=float).tolist()]
    except TypeError:
        raise ValueError("this is not a list of numbers") from None


Numbers = Annotated[Any, BeforeValidator(_ten_digits)]  # given as any array of numbers, and kept as a list
_KINDS: dict[str, type["Result"]] = {}


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings", defer_build=True)


class Result(Stored):
    """Numbers that the report has a view of, such as an event study. Effects are in the outcome's own units.

    A subclass is stored under its own name, as `kind`, so renaming one needs a migration.
    """

    takes_sides: ClassVar[bool] = False  # whether the numbers themselves depend on which direction is good

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        _KINDS[cls.__name__] = cls

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kind(self) -> str:
        return type(self).__name__

    def without_rows(self) -> Self:
        """What a record may keep of it: nothing that gives away one row of the data."""
        return self

    def __repr__(self) -> str:
        return f"{self.kind}: see it with bi.draw, or add it to a report with bi.evaluate"

    def __str__(self) -> str:
        return printable(repr(self))


def _by_kind(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    content = dict(stored)
    kind = str(content.pop("kind", None))
    if kind not in _KINDS:
        raise ValueError(f"this bayesie knows no result of the kind '{kind}'")
    return _KINDS[kind].model_validate(content)


AnyResult = Annotated[SerializeAsAny[Result], BeforeValidator(_by_kind)]
