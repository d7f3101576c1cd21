"""What a reader should know before trusting a result."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple

from bayesie.effect.console import printable
from bayesie.effect.messages import Words
from bayesie.effect.stored import AnyResult, Result, Stored

Status = Literal["ok", "note", "warning", "failed"]


class Check(Stored):
    """One thing a reader should know before trusting a result, with its numbers.

    `name` is its id, in English. `status` is "ok", "note", "warning" or "failed". `message` says what was found, and
    `values` has the main numbers by name. `result` holds any more, such as a gap for each covariate.
    """

    name: str
    status: Status
    message: Words
    values: Mapping[str, float] = {}
    result: AnyResult | None = None

    @property
    def passed(self) -> bool:
        return self.status in ("ok", "note")

    def __repr__(self) -> str:
        return f"[{self.status}] {self.name}: {self.message}"

    def __str__(self) -> str:
        return printable(repr(self))


class Caveat(NamedTuple):
    """What must be said wherever a result is stated, such as the bias that would reverse it."""

    text: str
    results: tuple[Result, ...] = ()


class Assumption(ABC):
    """What a design rests on, and the data cannot confirm."""

    @abstractmethod
    def caveat(self, threshold: float) -> Caveat:
        """How far it must fail to move the estimate to `threshold`."""
