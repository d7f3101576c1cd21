"""The first example in the vignette of the R package voi (Jackson and Heath): a benefit N(1, 1) and a cost N(0, 2).

Here both are raised by 20, as a cost cannot be negative. That changes no net benefit.
"""

import bayesie as bi

# The vignette's own figures, from 10,000 draws and a regression.
PUBLISHED = {"EVPI": 0.4760, "EVPPI of the benefit": 0.0821, "EVPPI of the cost": 0.3903}
# By the normal loss function. The vignette gives the first too.
EXACT = {"EVPI": 0.4798107, "EVPPI of the benefit": 0.0833155, "EVPPI of the cost": 0.3955931}


def from_bayesie():
    decision = bi.decide(bi.update(bi.from_estimate(21, 1), bi.Flat()), value_per_unit=1, cost=bi.Normal(20, 2))
    return dict(zip(EXACT, [decision.evpi, decision.evppi["effect"], decision.evppi["cost"]], strict=True))
