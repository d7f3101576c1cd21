"""A curve fitted to one group's beans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from bayesie.effect.messages import say
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.units import Outcome
from bayesie.elicitation.fitting import FAMILIES, QUICK, fit
from bayesie.elicitation.histogram import Answer, Histogram, pool
from bayesie.errors import InputError, one_of


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ElicitedPrior(Curve):
    """A curve fitted to pooled beans, in the units of the grid. It keeps the answers, without names."""

    family: str
    gap: float
    answers: tuple[Answer, ...]
    wide_tail: bool = False  # as the automatic fit has
    private: bool = False  # whether its group is so small that reports must not name it

    @property
    def elicited(self) -> bool:
        return True

    @cached_property
    def histogram(self) -> Histogram:
        return pool(self.answers)

    @property
    def description(self) -> str:
        points = len(self.histogram.points)
        components = len(self.parts.weight) - points - int(self.wide_tail)
        names = {
            "normal": say("normal"),
            "skew_normal": say("skew-normal"),
            "mixture": say("mixture of {components}", components=components),
        }
        curve = names.get(self.family, self.family)
        if points and self.wide_tail:
            return say("{curve} with a spike and a wide tail", curve=curve)
        if points:
            return say("{curve} with a spike", curve=curve)
        if self.wide_tail:
            return say("{curve} with a wide tail", curve=curve)
        return curve

    @property
    def thresholds(self) -> list[float]:
        """The smallest effects that respondents said would justify scaling up, in the grid's units."""
        return [answer.threshold for answer in self.answers if answer.threshold is not None]

    def thresholds_for(self, outcome: Outcome) -> list[float]:
        """Those in the outcome's units. Where lower is better, each is a fall, with or without its minus sign."""
        signed = [value if outcome.better == "higher" else -abs(value) for value in self.thresholds]
        return [self.referred(outcome).own(value, self.units) for value in signed]

    def refit(self, family: str = "auto", answers: Sequence[Answer] | None = None) -> "ElicitedPrior":
        """The prior under another family, or from other answers."""
        return fitted_prior(
            self.answers if answers is None else answers, family, family in ("auto", QUICK), self._about()
        )

    def with_answers(self, answers: Sequence[Answer]) -> "ElicitedPrior":
        """The same kind of curve, fitted to other answers."""
        return fitted_prior(answers, self.family, self.wide_tail, self._about())

    def _about(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Prior)} | {"private": self.private}


def fitted_prior(answers: Sequence[Answer], family: str, wide_tail: bool, about: Mapping[str, Any]) -> ElicitedPrior:
    try:
        histogram = pool(answers)
        fitted = fit(histogram, family, wide_tail)
    except InputError as error:
        where = f"For '{about['outcome']}' in the group '{about['group']}'" if about["outcome"] else "In these beans"
        raise InputError(f"{where}, {error}") from None
    has_tail = wide_tail and len(fitted.parts.weight) > len(histogram.points)
    return ElicitedPrior(
        fitted.parts, family=fitted.family, gap=fitted.gap, answers=tuple(answers), wide_tail=has_tail, **about
    )


def read_family(family: str) -> str:
    return one_of("family", str(family).replace("-", "_"), ("auto", *FAMILIES))
