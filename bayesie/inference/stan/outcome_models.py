"""The logistic, count and two-part models of a trial: what each needs, and what each would generate."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.propensity import stratum_shares
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.checks import Check
from bayesie.effect.messages import say, term
from bayesie.errors import InputError
from bayesie.inference.stan.group_effects import Groups, Guide
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.logistic import logit

AMPLE = 100  # events in an arm
Draw = Mapping[str, Floats]


def _tamed(name: str, x: Floats) -> dict[str, Floats]:
    """A long-tailed covariate, such as baseline sales, in logs. In levels, a log link would exponentiate its tail."""
    if len(np.unique(x)) < 4 or abs(np.mean((x - x.mean()) ** 3)) < x.std() ** 3:
        return {name: x}
    if x.min() < 0:
        spread = np.abs(x - np.median(x))
        return {f"asinh of {name}": np.arcsinh((x - np.median(x)) / np.median(spread[spread > 0]))}
    return {f"log of {name}": np.log(np.where(x > 0, x, np.median(x[x > 0]))), f"{name} is zero": (x == 0) * 1.0}


class OutcomeModel(ABC):
    """A trial's treated and control rows, controls first. Priors are centred on the outcome as first given.

    Sampling weights multiply each row's log likelihood. They sum to Kish's effective number of rows, so that uneven
    weights leave the model as unsure as they leave a mean.
    """

    name: str
    bounds = (-math.inf, math.inf)  # on the effect
    parts: tuple[str, ...] = ("",)  # how the names of each part's coefficients and group effects end

    def __init__(self, sample: Sample) -> None:
        if sample.outcome.units in ("log", "asinh"):
            raise InputError(f"The {self.name} model needs '{sample.outcome}' untransformed. Remove its transform.")
        self.sample = sample
        self.rows = np.concatenate([np.flatnonzero(sample.arm == arm) for arm in (CONTROL, TREATED)])
        self.y = sample.y[self.rows]
        self.treated = sample.treated[self.rows]
        weights = sample.sampling_weights[self.rows]
        self.weights = weights * weights.sum() / (weights @ weights)
        stratum, cluster = (
            np.zeros(len(self.y), dtype=int) if groups is None else groups.within(self.rows).codes
            for groups in (sample.strata, sample.clusters)
        )
        self.groups = Groups(stratum, cluster, self.weights)
        named = {"stratum's treated share": stratum_shares(self.treated, stratum, self.weights)}
        for name, values in zip(sample.encoding.labels, sample.x[self.rows].T, strict=True):
            named |= _tamed(name, values)
        x = np.column_stack(list(named.values()))
        kept = least_squares(self.y, x).kept
        self.covariates = [list(named)[j] for j in kept] or ["(none)"]
        x = x[:, kept]
        self.x = (x - x.mean(axis=0)) / x.std(axis=0) if kept else np.zeros((len(x), 1))
        self._require()

    def _refuse(self, wrong: np.ndarray, needs: str, cure: str) -> None:
        if wrong.any():
            position = int(np.flatnonzero(self.sample.rows.kept)[self.rows[wrong].min()])
            raise InputError(
                f"{columns.place(self.sample.rows.data, position)}: the {self.name} model needs {needs}, but "
                f"'{self.sample.outcome}' is {self.sample.y[self.rows[wrong].min()]:g} here ({wrong.sum():,} "
                f"such rows). {cure}"
            )

    def _shared(self, *guides: Guide, rows: Ints | slice = slice(None)) -> dict[str, Any]:
        sizes = {"N": len(self.y[rows]), "N0": int((~self.treated[rows]).sum()), "P": self.x.shape[1]}
        return sizes | {"x": self.x[rows]} | self.groups.data(rows, self.x, self.treated * 1.0, guides)

    def _linear(self, draw: Draw, part: str = "") -> Floats:
        return np.asarray(self.x @ draw[f"b{part}"] + self.groups.by_row(draw[f"group_effect{part}"]))

    def _separation(self, event: Floats, what: str) -> list[Check]:
        fitted = logit(event, np.column_stack([self.x, self.treated])).fitted
        if not (perfect := int((np.minimum(fitted, 1 - fitted) < 1e-7).sum())):
            return []
        message = say(
            "Treatment and covariates predict {what} perfectly for {rows:,} rows (separation). The weak priors on the "
            "coefficients keep the answer finite, and it leans on them.",
            what=what,
            rows=perfect,
        )
        return [Check(name=term("separation"), status="warning", message=message, values={"rows": perfect})]

    @abstractmethod
    def _require(self) -> None: ...

    @abstractmethod
    def data(self, y: Floats) -> dict[str, Any]:
        """Stan's data for these outcomes."""

    @abstractmethod
    def generate(self, draw: Draw, rng: np.random.Generator) -> Floats:
        """New outcomes from one draw of the parameters."""

    def checks(self) -> list[Check]:
        return []

    def has_ample_counts(self) -> bool:
        """Whether the arms hold so many events, and so short a tail, that robust errors cannot be missing much."""
        return False


class Logistic(OutcomeModel):
    name = "logistic"
    bounds = (-1 + 1e-4, 1 - 1e-4)

    def _require(self) -> None:
        self._refuse(~np.isin(self.y, (0, 1)), "an outcome of 0 or 1", "Recode it, or use another model.")

    def checks(self) -> list[Check]:
        return self._separation(self.y, say("the outcome"))

    def data(self, y: Floats) -> dict[str, Any]:
        patterns = np.column_stack([self.treated, self.groups.stratum, self.groups.cluster, self.x])
        _, first, cell = np.unique(patterns, axis=0, return_index=True, return_inverse=True)
        mean = (self.y.sum() + 0.5) / (len(y) + 1)
        counts = {"trials": group_sums(self.weights, cell), "failures": group_sums(self.weights * (1 - y), cell)}
        return self._shared(self.groups.shares(y), rows=first) | counts | {"level_centre": special.logit(mean)}

    def generate(self, draw: Draw, rng: np.random.Generator) -> Floats:
        eta = self._linear(draw)
        return np.asarray(rng.random(len(eta)) < special.expit(eta + draw["intercept"][self.treated * 1]), dtype=float)


class Count(OutcomeModel):
    name = "count"

    def _require(self) -> None:
        wrong = (self.y < 0) | (self.y != np.round(self.y)) | (self.y > 1e9)
        self._refuse(
            wrong, "whole numbers from zero to a billion", 'For amounts, use model = "two_part" or the Gaussian model.'
        )

    def has_ample_counts(self) -> bool:
        arms = [self.y[rows] for rows in (self.treated, ~self.treated)]
        return all(y.sum() >= AMPLE and y.std() < y.mean() for y in arms)

    def data(self, y: Floats) -> dict[str, Any]:
        distinct, which = np.unique(y, return_inverse=True)
        times = [group_sums(self.weights * (self.treated == arm), which) for arm in (False, True)]
        counts = {"y": y, "weight": self.weights, "D": len(distinct), "distinct": distinct, "times": np.array(times)}
        return self._shared(self.groups.counts(y)) | counts | {"level_centre": math.log(self.y.mean())}

    def generate(self, draw: Draw, rng: np.random.Generator) -> Floats:
        arm = self.treated * 1
        mean = np.exp(self._linear(draw) + draw["intercept"][arm])
        shape = np.exp(draw["log_shape"])[arm]
        return np.asarray(rng.poisson(np.minimum(rng.gamma(shape, mean / shape), 1e9)).astype(float))


class TwoPart(OutcomeModel):
    name = "two_part"
    parts = ("_whether", "_amount")

    def _require(self) -> None:
        self._refuse(
            self.y < 0,
            "amounts of zero or more",
            "For an outcome that can be negative, such as profit, use the Gaussian model.",
        )
        if min(len(np.unique(self.y[(self.y > 0) & (self.treated == arm)])) for arm in (False, True)) < 3:
            raise InputError(
                f"The two_part model needs three or more different positive amounts of '{self.sample.outcome}' "
                "in each arm. Use another model."
            )

    def checks(self) -> list[Check]:
        return self._separation((self.y > 0) * 1.0, say("whether the amount is zero")) if (self.y == 0).any() else []

    def data(self, y: Floats) -> dict[str, Any]:
        share = ((self.y > 0).sum() + 0.5) / (len(y) + 1)
        log_sd = float(np.log(self.y[self.y > 0]).std())
        positive = np.flatnonzero(y > 0)
        return self._shared(self.groups.shares((y > 0) * 1.0), self.groups.amounts(y)) | {
            "none": (y == 0) * 1,
            "weight": self.weights,
            "M": len(positive),
            "M0": int((~self.treated[positive]).sum()),
            "positive": positive + 1,
            "log_amount": np.log(y[positive]),
            "any_centre": special.logit(share),
            "log_sd": log_sd,
            "level_centre": math.log(self.y.mean()),
        }

    def generate(self, draw: Draw, rng: np.random.Generator) -> Floats:
        arm = self.treated * 1
        whether, amount = (self._linear(draw, part) for part in self.parts)
        positive = rng.random(len(arm)) < special.expit(whether + draw["any_intercept"][arm])
        return np.asarray(positive * rng.lognormal(amount + draw["intercept"][arm], np.exp(draw["log_sigma"])[arm]))


MODELS: dict[str, type[Logistic | Count | TwoPart]] = {model.name: model for model in (Logistic, Count, TwoPart)}
