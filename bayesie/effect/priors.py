"""Priors. Every proper one is a mixture of skew-normals, so one formula and one Stan program serve all."""

import copy
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
from scipy import special

from bayesie.effect.arrays import Floats
from bayesie.effect.components import Parts, joined, percent_as_logs, times_a_noisy_unit
from bayesie.effect.distribution import Distribution
from bayesie.effect.messages import term
from bayesie.effect.stored import Numbers, Stored
from bayesie.effect.units import Estimand, Outcome, read_amount, read_units, require_references
from bayesie.errors import InputError, one_of

FLAT = "flat"  # the name of the flat prior
UNNAMED = term("prior")  # and of a lone prior that has no group
LONG_TAIL = 7  # chosen so that intervals cover on resamples of real profits, whose SD a few firms make


@dataclass(frozen=True, kw_only=True, repr=False)
class Prior(Distribution):
    """Beliefs about an effect before the data, in `units` (the outcome's own unless given).

    "percent" is of `reference_mean` and "sd" of `reference_sd`: the figures that its holders had in mind. Without them
    it is converted by the control group's, and widened by the uncertainty in those.
    """

    units: str = ""
    outcome: str | None = None
    estimand: Estimand | None = None
    group: str | None = None
    arms: tuple[str, ...] = ()  # those that it is about, if not all
    round: str | None = None  # the one that it is about, if not all
    reference_mean: float | None = None
    reference_sd: float | None = None

    def __post_init__(self) -> None:
        require_references(self.reference_mean, self.reference_sd)
        object.__setattr__(self, "units", read_units(self.units))
        object.__setattr__(self, "arms", _arm_names(self.arms))
        if self.estimand is not None:
            object.__setattr__(self, "estimand", one_of("estimand", self.estimand, Estimand))

    def about(
        self, outcome: str | None = None, *, arms: str | Sequence[object] | None = None, round: str | int | None = None
    ) -> Self:
        """The same beliefs, about this `outcome`, or only these `arms` or this `round`, which may be "pooled".

        A subgroup is written as "score[sex=girl]".
        """
        changes: dict[str, object] = {}
        if outcome is not None:
            changes["outcome"] = outcome
        if arms is not None:
            changes["arms"] = _arm_names(arms)
        if round is not None:
            changes["round"] = str(round)
        return self.changed(**changes)

    def changed(self, **values: object) -> Self:
        # `replace` cannot make this copy, as `Normal` takes other arguments than its fields.
        prior = copy.copy(self)
        vars(prior).update(values)
        return prior

    @abstractmethod
    def _parts(self) -> Parts: ...

    @cached_property
    def parts(self) -> Parts:
        return self._parts()

    @property
    def elicited(self) -> bool:
        """Whether people stated it, so that it is held to stricter checks than a vague prior by hand."""
        return False

    def for_estimate(self, se: float, better: str) -> "Prior":
        # Only a benchmark depends on the estimate's precision, or on which way is good.
        return self

    def _amount(self, text: str) -> float:
        value, units = read_amount(text)
        if units.casefold() not in ("", self.units.casefold()):
            expected = f"'{self.units}'" if self.units else "the outcome's own units"
            raise InputError(f"This prior is in {expected}, and cannot convert '{text}' without data. Use its units.")
        return value

    def logpdf(self, x: Floats) -> Floats:
        return self.parts.logpdf(x)

    def _pdf(self, x: Floats) -> Floats:
        return np.exp(self.logpdf(np.clip(x, -1e100, 1e100)))

    def _cdf(self, x: Floats) -> Floats:
        return self.parts.cdf(x)

    def _quantile(self, p: Floats) -> Floats:
        _, loc, scale, _ = self.parts
        low, high = np.full(len(p), (loc - 9 * scale).min()), np.full(len(p), (loc + 9 * scale).max())
        for _ in range(56):
            middle = (low + high) / 2
            below = self._cdf(middle) < p
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return np.where(p == 0, -np.inf, np.where(p == 1, np.inf, (low + high) / 2))

    def part_moments(self) -> tuple[Floats, Floats]:
        """Each component's mean and variance (Azzalini 1985)."""
        _, loc, scale, shape = self.parts
        pull = math.sqrt(2 / math.pi) * shape / np.sqrt(1 + shape**2)
        return loc + scale * pull, scale**2 * (1 - pull**2)

    def mean(self) -> float:
        return float(self.parts.weight @ self.part_moments()[0])

    def sd(self) -> float:
        means, variances = self.part_moments()
        return math.sqrt(self.parts.weight @ (variances + (means - self.mean()) ** 2))

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        weight, loc, scale, shape = self.parts
        k = rng.choice(len(weight), size=size, p=weight)
        z = shape[k] * np.abs(rng.standard_normal(size)) + rng.standard_normal(size)
        return np.asarray(loc[k] + scale[k] * z / np.sqrt(1 + shape[k] ** 2))

    def referred(self, outcome: Outcome) -> Outcome:
        """The outcome, with this prior's own reference values if it has any."""
        return replace(
            outcome,
            reference_mean=self.reference_mean or outcome.reference_mean,
            reference_sd=self.reference_sd or outcome.reference_sd,
        )

    def parts_in(self, outcome: Outcome) -> Parts:
        """The components, in the outcome's own units."""
        outcome = self.referred(outcome)
        if self.units == "percent" and outcome.units == "log":
            return percent_as_logs(self.parts)
        parts = self.parts.scaled(outcome.factor(self.units))
        if self.units == "sd" and outcome.units != "sd" and not outcome.reference_sd:
            return times_a_noisy_unit(parts, outcome.sd_error, LONG_TAIL * outcome.tail_variance)
        if self.units == "percent" and not outcome.reference_mean:
            return times_a_noisy_unit(parts, outcome.mean_error)
        return parts

    def converted(self, outcome: Outcome) -> "Prior":
        """This prior in the outcome's own units. Refused if it cannot be about that outcome."""
        who = f"The prior of '{self.group}'" if self.group else "The prior"
        if self.outcome and outcome.name and self.outcome.casefold() != outcome.name.casefold():
            raise InputError(
                f"{who} is about '{self.outcome}', but the evidence is about '{outcome}'. "
                "Use the prior for that outcome, or give both the same name."
            )
        allowed = 0.05 if self.elicited else 1 / 3
        if self.units == "percent" and outcome.units == "log" and (impossible := self.cdf(-100.0)) > allowed:
            raise InputError(
                f"{who} gives a {impossible:.0%} chance that {outcome} falls by more than 100 percent, which is "
                "impossible. Check its units, or narrow it."
            )
        converted = Curve(self.parts_in(outcome), outcome=self.outcome, estimand=self.estimand, group=self.group)
        if not self.units:
            outcome.require_plausible_in_sds(converted.mean(), f"The mean of {who[0].lower()}{who[1:]}")
        if outcome.share:
            impossible = converted.cdf(-1.0) + converted.prob_above(1.0)
            if impossible > allowed:
                raise InputError(
                    f"{who} gives a {impossible:.0%} chance to effects beyond ±1, which are impossible "
                    f"for {outcome}: it lies between 0 and 1. If the numbers are percentage points, set "
                    "their units to 'pp'."
                )
        return converted

    def _suffix(self) -> str:
        return f" in {self.units}" if self.units else ""


def _arm_names(arms: object) -> tuple[str, ...]:
    return tuple(map(str, arms)) if isinstance(arms, list | tuple) else (str(arms),)


def _finite(family: str, **parameters: float) -> None:
    for name, value in parameters.items():
        if not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{family}: {name} must be a finite number, but is {value!r}.")
        if name in ("sd", "scale") and float(value) <= 0:
            raise InputError(f"{family}: {name} must be above zero, but is {value}.")


@dataclass(frozen=True, repr=False)
class SkewNormal(Prior):
    """Azzalini's skew-normal, with SciPy's parameters. A positive `shape` lengthens the right tail.

    Parameters:
        loc: Its location.
        scale: Its scale, above zero.
        shape: Its skew. Zero gives a normal.
    """

    loc: float
    scale: float
    shape: float

    def __post_init__(self) -> None:
        super().__post_init__()
        _finite("SkewNormal", loc=self.loc, scale=self.scale, shape=self.shape)

    def _parts(self) -> Parts:
        return Parts(*np.array([[1.0], [self.loc], [self.scale], [self.shape]]))

    def __repr__(self) -> str:
        return f"SkewNormal({self.loc:.4g}, {self.scale:.4g}, {self.shape:.4g}){self._suffix()}"


class Normal(SkewNormal):
    """A normal prior.

    Parameters:
        mean: The effect expected.
        sd: Its standard deviation.
    """

    def __init__(
        self,
        mean: float,
        sd: float,
        *,
        units: str = "",
        outcome: str | None = None,
        estimand: Estimand | None = None,
        group: str | None = None,
        arms: tuple[str, ...] = (),
        round: str | None = None,
        reference_mean: float | None = None,
        reference_sd: float | None = None,
    ) -> None:
        _finite("Normal", mean=mean, sd=sd)
        super().__init__(
            mean,
            sd,
            0.0,
            units=units,
            outcome=outcome,
            estimand=estimand,
            group=group,
            arms=arms,
            round=round,
            reference_mean=reference_mean,
            reference_sd=reference_sd,
        )

    @classmethod
    def between(cls, low: float, high: float, **about: Any) -> "Normal":
        """The normal prior that gives a 90% chance to effects from `low` to `high`."""
        if not (isinstance(low, Real) and isinstance(high, Real) and low < high):
            raise InputError(
                f"A range needs a number for `low`, and a larger for `high`, but has {low!r} and {high!r}."
            )
        return cls((low + high) / 2, (high - low) / 2 / float(special.ndtri(0.95)), **about)

    def __repr__(self) -> str:
        return f"Normal({self.loc:.4g}, {self.scale:.4g}){self._suffix()}"


@dataclass(frozen=True, repr=False)
class Mixture(Prior):
    """A weighted mixture of priors. The weights are scaled to add up to one.

    Parameters:
        weights: One for each component.
        components: Proper priors, in the same units.
    """

    weights: Sequence[float]
    components: Sequence[Prior]

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = np.asarray(self.weights, dtype=float)
        if weights.shape != (len(self.components),):
            raise InputError(f"Mixture: {weights.size} weights for {len(self.components)} components.")
        if not np.isfinite(weights).all() or (weights < 0).any() or weights.sum() <= 0:
            raise InputError(f"Mixture: weights must be zero or more, and not all zero: {self.weights}.")
        if any(not isinstance(part, Prior) or isinstance(part, Flat) for part in self.components):
            raise InputError("Mixture: each component must be a proper prior, such as Normal(0, 1).")
        if any(part.for_estimate(1, "higher") is not part for part in self.components):
            raise InputError("Mixture: a benchmark depends on the estimate, and cannot be mixed. Report it on its own.")
        for field in ("units", "outcome", "estimand", "arms", "round", "reference_mean", "reference_sd"):
            stated = {getattr(part, field) for part in self.components}
            mine = getattr(self, field)
            if len(stated) > 1 and (field == "units" or len(stated - {None}) > 1):
                raise InputError(f"Mixture: the components differ in their {field}. Make them the same.")
            theirs = next((value for value in stated if value), mine)
            if mine and theirs != mine:
                raise InputError(f"Mixture: its {field} and its components' differ. Make them the same.")
            object.__setattr__(self, field, theirs)
        object.__setattr__(self, "weights", tuple((weights / weights.sum()).tolist()))
        object.__setattr__(self, "components", tuple(self.components))

    def _parts(self) -> Parts:
        scaled = [
            part.parts._replace(weight=weight * part.parts.weight)
            for weight, part in zip(self.weights, self.components, strict=True)
            if weight > 0
        ]
        return joined(scaled)

    def __repr__(self) -> str:
        return " + ".join(f"{w:.2f} × {part!r}" for w, part in zip(self.weights, self.components, strict=True))


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Prior):
    """A prior given by its components: what fitting, pooling and unit conversion produce."""

    given: Parts

    def _parts(self) -> Parts:
        return self.given

    def __eq__(self, other: object) -> bool:
        return (isinstance(other, Curve) and super().__eq__(other) and np.array_equal(self.given, other.given)) is True

    def __hash__(self) -> int:
        return hash(self.given.loc.tobytes())

    def __repr__(self) -> str:
        about = ", ".join(name for name in (self.outcome, self.group) if name)
        return f"Prior{f' ({about})' if about else ''}: mean {self.mean():.4g}, SD {self.sd():.4g}{self._suffix()}"


@dataclass(frozen=True, repr=False)
class Flat(Prior):
    """No prior information: the posterior is the likelihood."""

    def _parts(self) -> NoReturn:
        raise InputError("A flat prior has no mean, spread or probabilities. Update it with evidence first.")

    def logpdf(self, x: Floats) -> Floats:
        return np.zeros_like(x)

    def converted(self, outcome: Outcome) -> Prior:
        return self

    def __repr__(self) -> str:
        return "Flat()"


class Components(Stored):
    """A proper prior's curve, for a record."""

    weight: Numbers
    loc: Numbers
    scale: Numbers
    shape: Numbers

    @classmethod
    def of(cls, prior: Prior) -> "Components":
        return cls(**prior.parts._asdict())

    def prior(self) -> Prior:
        return Curve(Parts(*np.array([self.weight, self.loc, self.scale, self.shape])))
