"""How strong an unseen confounder would have to be to reverse a decision."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy import optimize

from bayesie.designs.shared.assumptions import turning_point
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.checks import Assumption, Caveat
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import laid_out, say, together
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.least_squares import Fit

PREVALENCES = (0.1, 0.3, 0.5, 0.7, 0.9)
STRONGEST = 100.0
SEARCH_ROWS = 2000


class BiasSurface(Result):
    """The estimate under a confounder that explains each pair of `shares`: a row for each share of the outcome."""

    shares: Numbers
    estimates: list[Numbers]
    threshold: float


class TraitSurface(Result):
    """The estimate under a trait with each pair of odds `ratios`: a row for each ratio on the outcome."""

    prevalence: float
    raises_outcome: bool
    ratios: Numbers
    estimates: list[Numbers]
    threshold: float
    ranges: list[tuple[float, float, float]]  # a strength, and the lowest and highest estimate up to it


@dataclass(frozen=True, repr=False)
class OmittedVariable(Printed, Assumption):
    """Cinelli and Hazlett (2020): bias = sqrt(R²y R²d / (1 - R²d)) × classical SE × sqrt(df)."""

    point: float
    unit: float  # classical SE × sqrt(df)
    outcome: Outcome

    @classmethod
    def of(cls, fit: Fit, contrast: int | Floats, point: float, outcome: Outcome) -> "OmittedVariable":
        return cls(point, math.sqrt(fit.rss) * float(np.linalg.norm(fit.direction(contrast))), outcome)

    def bias(self, r2_treatment: float, r2_outcome: float) -> float:
        """From a confounder that explains these shares of what the covariates leave unexplained."""
        if not (0 <= r2_treatment < 1 and 0 <= r2_outcome <= 1):
            raise InputError("Each R² must be a fraction between 0 and 1, such as 0.05.")
        return self.unit * math.sqrt(r2_outcome * r2_treatment / (1 - r2_treatment))

    def robustness_value(self, threshold: float = 0.0) -> float:
        """The share of both that would move the estimate to `threshold`."""
        gap = abs(self.point - threshold)
        return 2 * gap / (gap + math.hypot(gap, 2 * self.unit)) if gap else 0.0

    def share_in_words(self, threshold: float) -> str:
        value = 100 * self.robustness_value(threshold)
        return laid_out("{share}%", share=number(value, value))

    def caveat(self, threshold: float) -> Caveat:
        shares = np.linspace(0, min(max(2.5 * self.robustness_value(threshold), 0.05), 0.95), 40)
        side = math.copysign(1, threshold - self.point)
        estimates = [[self.point + side * self.bias(d, y) for d in shares] for y in shares]
        text = say(
            "Treatment was not randomised. An unseen confounder explaining {share} of the remaining variance of both "
            "treatment and outcome would move the estimate {where}.",
            share=self.share_in_words(threshold),
            where=turning_point(threshold),
        )
        return Caveat(text, (BiasSurface(shares=shares, estimates=estimates, threshold=threshold),))

    def __repr__(self) -> str:
        return self.caveat(0.0).text


class Confounder(NamedTuple):
    """A 0/1 trait: its prevalence, and the odds ratios that it puts on treatment and on each potential outcome."""

    prevalence: float
    treatment: float
    control_outcome: float
    treated_outcome: float


def _split(p: Floats, q: Floats | float, ratio: float) -> tuple[Floats, Floats]:
    """The chances without and with the trait that average to p: the root of a quadratic in the odds."""
    p = np.clip(p, 1e-12, 1 - 1e-12)
    a = ratio * (1 - p)
    b = 1 - q + q * ratio - p * (1 + ratio)
    root = np.sqrt(b**2 + 4 * a * p)
    odds = np.where(b > 0, 2 * p / (np.abs(b) + root), (np.abs(b) + root) / (2 * a))
    return odds / (1 + odds), ratio * odds / (1 + ratio * odds)


def adjusted(treated: Bools, propensity: Floats, p0: Floats, p1: Floats, trait: Confounder) -> tuple[Floats, Floats]:
    """Each row's chance of the outcome under control and under treatment (Rosenbaum and Rubin 1983).

    A row keeps the fitted chance for its own arm. The other is reweighted to its own arm's mix of the trait.
    """
    q = trait.prevalence
    if not 0 < q < 1 or min(trait[1:]) <= 0:
        raise InputError(f"The prevalence must lie between 0 and 1, and odds ratios above zero: {trait}.")
    without, with_it = _split(propensity, q, trait.treatment)
    in_treated = q * with_it / (q * with_it + (1 - q) * without)
    in_control = q * (1 - with_it) / (q * (1 - with_it) + (1 - q) * (1 - without))
    low0, high0 = _split(p0, in_control, trait.control_outcome)
    low1, high1 = _split(p1, in_treated, trait.treated_outcome)
    return (
        np.where(treated, low0 + in_treated * (high0 - low0), p0),
        np.where(treated, p1, low1 + in_control * (high1 - low1)),
    )


def confounders_up_to(strength: float) -> list[Confounder]:
    """The corners: each prevalence, with each outcome's odds multiplied or divided by `strength`."""
    both = (strength, 1 / strength)
    return [Confounder(q, strength, a, b) for q, a, b in product(PREVALENCES, both, both)]


@dataclass(frozen=True, repr=False, eq=False)
class BinaryConfounding(Printed, Assumption):
    """Rosenbaum and Rubin's analysis for a 0/1 outcome. `target` weights the rows whose effect is meant."""

    point: float
    outcome: Outcome
    treated: Bools
    propensity: Floats
    p0: Floats
    p1: Floats
    target: Floats

    def _shift(self, trait: Confounder, rows: np.ndarray | slice) -> float:
        p0, p1 = adjusted(self.treated[rows], self.propensity[rows], self.p0[rows], self.p1[rows], trait)
        return float(np.average(p1 - p0 - (self.p1 - self.p0)[rows], weights=self.target[rows]))

    def estimate(self, prevalence: float, treatment: float, control_outcome: float, treated_outcome: float) -> float:
        """The estimate if a trait this common multiplied the odds of treatment and of each outcome so."""
        return self.point + self._shift(
            Confounder(prevalence, treatment, control_outcome, treated_outcome), slice(None)
        )

    @cached_property
    def _spread_rows(self) -> np.ndarray:
        """Evenly spaced rows, enough for searching."""
        order = np.lexsort([self.p0, self.treated])
        order = order[self.target[order] > 0]
        return np.asarray(order[:: 1 + len(order) // SEARCH_ROWS])

    def _quickly(self, trait: Confounder) -> float:
        return self.point + self._shift(trait, self._spread_rows)

    def range(self, strength: float) -> tuple[float, float]:
        """The lowest and highest estimate over confounders whose odds ratios reach `strength`."""
        estimates = [self._quickly(trait) for trait in confounders_up_to(strength)]
        return min(estimates), max(estimates)

    def weakest(self, threshold: float = 0.0) -> Confounder | None:
        """The confounder with the smallest odds ratios that moves the estimate to `threshold`, if any up to 100."""
        side = math.copysign(1, self.point - threshold)

        def worst(log_strength: float) -> tuple[float, Confounder]:
            strength = math.exp(log_strength)
            traits = [Confounder(q, strength, strength**side, strength**side) for q in PREVALENCES]
            return min((side * (self._quickly(trait) - threshold), trait) for trait in traits)

        if worst(math.log(STRONGEST))[0] > 0:
            return None
        return worst(
            optimize.brentq(lambda x: worst(x)[0], 0, math.log(STRONGEST), xtol=1e-5) if worst(0)[0] > 0 else 0
        )[1]

    def caveat(self, threshold: float) -> Caveat:
        trait = self.weakest(threshold)
        side = math.copysign(1, self.point - threshold)
        prevalence = trait.prevalence if trait else 0.5
        ratios = np.linspace(1, max(2 * trait.treatment, 4) if trait else 10, 20)
        surface = TraitSurface(
            prevalence=prevalence,
            raises_outcome=side > 0,
            ratios=ratios,
            estimates=[[self._quickly(Confounder(prevalence, d, y**side, y**side)) for d in ratios] for y in ratios],
            threshold=threshold,
            ranges=[(strength, *self.range(strength)) for strength in (1.5, 2, 3, 5)],
        )
        if trait:
            reversal = say(
                "An unseen trait, held by {share:.0%} of people, that changed the odds of both treatment and outcome "
                "{ratio}-fold would move the estimate {where}.",
                share=prevalence,
                ratio=number(trait.treatment, trait.treatment - 0.99),
                where=turning_point(threshold),
            )
        else:
            reversal = say(
                "No unseen trait with odds ratios up to {ratio:g} would move the estimate {where}.",
                ratio=STRONGEST,
                where=turning_point(threshold),
            )
        return Caveat(together([say("Treatment was not randomised."), reversal]), (surface,))

    def __repr__(self) -> str:
        return self.caveat(0.0).text


@runtime_checkable
class Confounded(Protocol):
    @property
    def confounding(self) -> BinaryConfounding | OmittedVariable: ...


def sensitivity(evidence: Evidence) -> BinaryConfounding | OmittedVariable:
    """What an unseen confounder could do to evidence from `response_surface`, `aipw`, `match` or a surrogate.

    For a 0/1 outcome, Rosenbaum and Rubin's analysis: `.estimate(prevalence, treatment, control_outcome,
    treated_outcome)`, `.range(strength)` and `.weakest(threshold)`. Otherwise Cinelli and Hazlett's:
    `.robustness_value(threshold)` and `.bias(r2_treatment, r2_outcome)`.
    """
    if not isinstance(evidence.assumption, Confounded):
        raise InputError(f"This evidence ({evidence.method}) does not rest on adjusting for confounders.")
    return evidence.assumption.confounding
