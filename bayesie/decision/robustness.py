"""Would someone with other beliefs agree? Every answer reuses the evidence's one likelihood."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize

from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.priors import Curve, Flat, Mixture, Normal, Prior
from bayesie.effect.summary import chance_beyond
from bayesie.effect.units import sign_of
from bayesie.effect.wording import number, p_value
from bayesie.elicitation.refits import Refits
from bayesie.errors import InputError
from bayesie.inference.exact import Density, multiply, tabulate
from bayesie.inference.model_likelihood import with_model_likelihood
from bayesie.inference.posterior import Posterior
from bayesie.inference.update import prior_for, suited_to

CONFLICT = 0.05
WIDE_SHARE = 0.2


@dataclass(frozen=True, repr=False)
class Robustness(Printed):
    """How one prior's result would change under other beliefs. Each part is computed when first asked for."""

    evidence: Evidence
    prior: Prior
    refits: Refits

    @cached_property
    def converted(self) -> Prior:
        return prior_for(self.evidence, self.prior)

    def _under(self, prior: Prior) -> Posterior:
        """Update a variant of the prior, which has passed the checks on units already."""
        converted = Curve(prior.parts_in(self.evidence.outcome), group=self.prior.group)
        return Posterior(
            evidence=self.evidence, prior=converted, distribution=multiply(self.evidence.likelihood, converted)
        )

    @cached_property
    def _flat(self) -> Density | None:
        return multiply(self.evidence.likelihood, Flat()) if self.evidence.likelihood.tail_df else None

    @cached_property
    def conflict_p(self) -> float | None:
        """The prior predictive chance of an estimate this far out, on either side (Box 1980).

        None if the evidence rules out no effect, as with a very weak instrument.
        """
        if self._flat is None:
            return None
        likelihood = self.evidence.likelihood
        effects, masses = tabulate(self.converted).nodes(likelihood.centre + likelihood.scale * np.arange(-8, 9))
        above = float(masses @ self._flat.cdf(effects))
        return max(2 * min(above, 1 - above), 0.0)

    @property
    def conflict(self) -> bool:
        return self.conflict_p is not None and self.conflict_p < CONFLICT

    @cached_property
    def log_score(self) -> float:
        """The log density that the prior gave to the result. Differences between priors are log Bayes factors."""
        return multiply(self.evidence.likelihood, self.converted).log_total - (
            self._flat.log_total if self._flat else 0
        )

    @property
    def participants(self) -> float | None:
        """How many participants in a study like this one would give the prior's precision."""
        return self.evidence.n * (self.evidence.se / self.converted.sd()) ** 2 if self.evidence.n else None

    @cached_property
    def robust(self) -> Posterior:
        """The posterior once a fifth of the prior is as vague as one observation (Schmidli et al. 2014)."""
        evidence = self.evidence
        mean = self.converted.mean()
        one_observation = evidence.outcome.control_sd or evidence.se * math.sqrt(evidence.n or 400) / 2
        wide = Normal(mean, max(one_observation, 3 * self.converted.sd(), abs(evidence.estimate - mean)))
        return self._under(Mixture([1 - WIDE_SHARE, WIDE_SHARE], [self.converted, wide]))

    @cached_property
    def families(self) -> Mapping[str, Posterior]:
        """The posterior under each family of curve fitted to the same beans."""
        return {name: self._under(prior) for name, prior in self.refits.by_family.result.items()}

    @cached_property
    def leave_one_out(self) -> Mapping[int, Posterior]:
        """The posterior without each respondent, by their number from 1."""
        return {place: self._under(prior) for place, prior in self.refits.without_each.result.items()}

    @cached_property
    def respondents(self) -> Mapping[int, Posterior]:
        """Each respondent's own posterior. One whose beans are all in an open bin has none."""
        return {place: self._under(prior) for place, prior in self.refits.each_alone.result.items()}

    def __repr__(self) -> str:
        verdict = "conflict" if self.conflict else "do not conflict"
        lines = [f"Prior and data {verdict}" + ("." if self.conflict_p is None else f" ({p_value(self.conflict_p)}).")]
        if self.participants is not None:
            lines.append(f"The prior is worth about {number(self.participants, self.participants)} participants.")
        return "\n".join([*lines, f"With a robust prior: {self.robust!r}".splitlines()[0]])


def robustness(evidence: Evidence, prior: Prior) -> Robustness:
    """Conflict with the data, worth in participants, and the result under other versions of a prior."""
    if isinstance(prior_for(evidence, prior), Flat):
        raise InputError("A flat prior has nothing to be robust to. Give an informative prior.")
    suited = suited_to(evidence, prior)
    return Robustness(with_model_likelihood(evidence), suited, Refits(suited))


def sceptical_prior(
    evidence: Evidence, threshold: float | str = 0.0, *, better: str | None = None, level: float = 0.5
) -> Normal | None:
    """The narrowest normal prior about zero under which the effect clears `threshold` with chance `level`.

    None if even a vague prior falls short. Compare Matthews (2001), the analysis of credibility.

    Parameters:
        threshold: Such as 0.2 or "5 pp".
        level: The chance of clearing it that the sceptic must end up with.
    """
    evidence = with_model_likelihood(evidence)
    better = better or evidence.outcome.better
    at = evidence.outcome.amount(threshold)
    if sign_of(better) * at <= 0 and level <= 0.5:
        raise InputError("No sceptic about zero doubts that threshold at even odds. Raise `level`, to 0.95 say.")

    def shortfall(log_sd: float) -> float:
        return chance_beyond(multiply(evidence.likelihood, Normal(0, math.exp(log_sd))), at, better) - level

    low = math.log(evidence.se) - 10
    high = math.log(evidence.se + abs(evidence.estimate)) + 8
    if shortfall(high) <= 0:
        return None
    return Normal(0, math.exp(low if shortfall(low) >= 0 else optimize.brentq(shortfall, low, high, xtol=1e-8)))
