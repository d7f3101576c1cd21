"""An estimate or a distribution in a few numbers."""

from bayesie.effect.distribution import Distribution
from bayesie.effect.likelihood import critical
from bayesie.effect.stored import Stored
from bayesie.effect.units import Outcome, sign_of
from bayesie.effect.wording import with_interval

LIKELY = 0.9  # the chance from which a verdict is confident


class Summary(Stored):
    """A mean or estimate, its SD or standard error, and a 95% interval, in the outcome's own units."""

    estimate: float
    sd: float
    lower: float
    upper: float
    prob_cost_effective: float | None = None  # absent without a threshold
    prob_benefit: float | None = None

    @classmethod
    def of(cls, belief: Distribution, better: str | None = None, threshold: float | None = None) -> "Summary":
        """Given which side is `better`, it has the chances too."""
        lower, upper = belief.interval()
        chances = {}
        if better:
            chances["prob_benefit"] = chance_beyond(belief, 0.0, better)
        if better and threshold is not None:
            chances["prob_cost_effective"] = chance_beyond(belief, threshold, better)
        return cls(estimate=belief.mean(), sd=belief.sd(), lower=lower, upper=upper, **chances)

    @classmethod
    def of_t(cls, estimate: float, se: float, df: float) -> "Summary":
        half = critical(df) * se
        return cls(estimate=estimate, sd=se, lower=estimate - half, upper=estimate + half)

    def in_words(self, outcome: Outcome) -> str:
        """The estimate and its interval, in the reader's units."""
        scale = outcome.reader_scale
        return with_interval(scale * self.estimate, (scale * self.lower, scale * self.upper), scale * self.sd)


def chance_beyond(distribution: Distribution, threshold: float, better: str) -> float:
    """The chance that the effect is on the good side of the threshold."""
    return distribution.prob_above(threshold) if sign_of(better) > 0 else distribution.cdf(threshold)
