"""A decision's beliefs and inputs as short tables, from which a page can weigh it again at other prices."""

import numpy as np
from scipy import special

from bayesie.decision.terms import Terms
from bayesie.effect.arrays import Floats
from bayesie.effect.stored import Numbers, Stored

SCORES = np.linspace(-4, 4, 41)
SHARES = special.ndtr(SCORES)  # at which every quantile here is taken


class GainBeliefs(Stored):
    """Each counted outcome's gain, after the data."""

    quantiles: list[Numbers]
    means: Numbers
    covariance: list[Numbers]

    @classmethod
    def of(cls, quantiles: Floats, table: Floats, chances: Floats) -> "GainBeliefs":
        covariance = np.atleast_2d(np.cov(table, aweights=chances, ddof=0))
        return cls(quantiles=list(np.sort(quantiles)), means=table @ chances, covariance=list(covariance))


class UnsureInput(Stored):
    name: str
    outcome: int  # the place of the benefit that a value is of
    quantiles: Numbers


def unsure_inputs(terms: Terms) -> list[UnsureInput]:
    return [
        UnsureInput(name=entry.name, outcome=entry.outcome, quantiles=terms.inputs[entry].at(SHARES))
        for entry in terms.uncertain
    ]
