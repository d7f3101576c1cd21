"""The likelihood of a long-term effect that runs through surrogates, and perhaps past them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.likelihood import Student, critical
from bayesie.effect.messages import term
from bayesie.effect.priors import Curve, Normal, Prior

DIRECT_CHECK = term("prior on the direct effect")
PAST_ERROR_CHECK = term("past error")


@dataclass(frozen=True)
class Stage:
    """One regression's coefficients for the surrogates, and their robust covariance."""

    estimates: Floats
    covariance: Floats
    df: float


class Stages(Protocol):
    def stages(self) -> tuple[Stage, Stage]:
        """The trial's effects on the surrogates, and the surrogates' slopes in the observational sample."""


@dataclass(frozen=True)
class TwoStage(Student):
    """effect = (effects on the surrogates) · (their slopes) + direct effect.

    The exact engine uses the estimate's t likelihood, blurred by any prior on the direct effect and any past error.
    Stan samples both stages from their `source`, which only the linear index has.
    """

    source: Stages | None = field(default=None, compare=False)
    direct: Prior | None = None
    bias_sd: float = 0.0  # of the prediction, as backtests suggest

    @cached_property
    def bypass(self) -> Prior | None:
        """All that the surrogates may miss."""
        if not self.bias_sd:
            return self.direct
        return Curve(self.direct.parts.blurred(self.bias_sd)) if self.direct else Normal(0, self.bias_sd)

    @cached_property
    def _blurred(self) -> Prior | None:
        if self.bypass is None:
            return None
        blurred = self.bypass.parts.blurred(self.scale * critical(self.df) / critical(np.inf))
        return Curve(blurred._replace(loc=blurred.loc + self.centre))

    def __call__(self, effect: Floats) -> Floats:
        return super().__call__(effect) if self._blurred is None else self._blurred.logpdf(effect)

    @property
    def regular(self) -> bool:
        return self.bypass is None

    @property
    def unseen(self) -> tuple[float, float]:
        return (self.bypass.mean(), self.bypass.sd()) if self.bypass else (0.0, 0.0)
