"""Priors for those who have no experts: what many earlier studies found."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from bayesie.effect.components import Parts
from bayesie.effect.messages import term
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.units import Outcome, sign_of
from bayesie.errors import InputError, one_of

ECONOMICS = "economics_trials"
# Each component's weight, mean and SD.
MIXTURES = {
    # Of the effect over its standard error, in 15,917 estimates from economics trials (Brodeur and others), allowing
    # for selective reporting. From Więcek's BEAR, by the method of van Zwet and Gelman (2022).
    ECONOMICS: [(0.220462, 0, 1.26365), (0.605779, 0, 1.26357), (0.144621, 0, 5.9387), (0.0291383, 0, 19.5747)],
    # Of gains in SDs on independent tests, in US studies that the What Works Clearinghouse reviewed, as compiled by
    # Wolf and Harbatkin (2023). benchmarks/education.py fits them.
    "education_broad": [(0.79, 0.05, 0.048), (0.21, 0.281, 0.331)],
    "education_narrow": [(0.761, 0.125, 0.085), (0.239, 0.375, 0.427)],
}
NAMES = {
    ECONOMICS: term("economics trials"),
    "education_broad": term("education studies, broad tests"),
    "education_narrow": term("education studies, narrow tests"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BenchmarkPrior(Curve):
    """Its components are of an improvement, in SDs or, for economics trials, in the estimate's standard errors."""

    benchmark: str

    def for_estimate(self, se: float, better: str) -> Prior:
        about = {field.name: getattr(self, field.name) for field in fields(Prior)}
        parts = self.parts.scaled(se) if self.benchmark == ECONOMICS else self.parts
        return Curve(parts._replace(loc=sign_of(better) * parts.loc), **about)

    def parts_in(self, outcome: Outcome) -> Parts:
        if self.benchmark == ECONOMICS:
            raise InputError(
                f"The benchmark '{ECONOMICS}' is in an estimate's standard errors, so it needs a finished study. To "
                "plan one, state a prior, or use a benchmark for education."
            )
        return self.for_estimate(1, outcome.better).parts_in(outcome)

    def __repr__(self) -> str:
        units = "standard errors" if self.benchmark == ECONOMICS else "SDs"
        return f"Benchmark ({self.benchmark}): mean {self.mean():.3g}, SD {self.sd():.3g}, in {units}"


def benchmark_prior(name: str, *, outcome: str | None = None, group: str | None = None) -> BenchmarkPrior:
    """What earlier studies of a whole field suggest, for a study with no beliefs of its own.

    "economics_trials" is about the effect over its standard error, so it suits any units. It shrinks an estimate
    towards zero, and most if it is imprecise. The education benchmarks are in SDs, for a test that its developers did
    not write: a broad one such as a state's, or a narrow one of particular skills.

    Parameters:
        name: "economics_trials", "education_broad" or "education_narrow".
        outcome: The outcome that it is about. By default, any.
    """
    name = one_of("benchmark", str(name).replace(" ", "_").replace("-", "_"), MIXTURES)
    weight, mean, sd = np.array(MIXTURES[name], dtype=float).T
    parts = Parts(weight / weight.sum(), mean, sd, np.zeros(len(sd)))
    about: dict[str, Any] = {"units": "" if name == ECONOMICS else "sd", "outcome": outcome}
    return BenchmarkPrior(parts, benchmark=name, group=group or NAMES[name], **about)
