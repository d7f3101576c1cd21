"""The path of an effect over several waves, and its discounted sum."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Unpack

import numpy as np

from bayesie.data.options import takes
from bayesie.data.outcomes import Described, as_described
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.combination import weighted_sum
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.limits import MAX_YEARS, share
from bayesie.effect.messages import say
from bayesie.effect.priors import Normal
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.errors import InputError
from bayesie.regression.two_stage import DIRECT_CHECK, PAST_ERROR_CHECK, TwoStage


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class DiscountedSum(Evidence):
    weights: Mapping[float, float]  # of each wave, by its year
    from_waves: tuple[Check, ...] = ()  # those of its checks that change with them
    years_included: ClassVar[bool] = True

    def with_waves(self, waves: Sequence[Evidence]) -> "DiscountedSum":
        """With what these versions of its waves may miss. Their biases are taken to move together."""
        summands = tuple(zip(self.weights.values(), waves, strict=True))
        mean, sd = np.sum([weight * np.array(wave.likelihood.unseen) for weight, wave in summands], axis=0)
        checks = [check for wave in waves for check in wave.checks if not check.passed]
        stated = any(isinstance(wave.likelihood, TwoStage) and wave.likelihood.direct for wave in waves)
        missed: dict[str, Any] = {"direct": Normal(mean, sd)} if stated else {"bias_sd": float(sd)}
        if sd:
            values = {"mean": float(mean), "sd": float(sd)}
            message = say("Posteriors allow for a direct effect, with mean {mean:.3g} and SD {sd:.3g}.", **values)
            if not stated:
                message = say(
                    "Posteriors and money allow for the waves' past error, a bias with an SD of {sd:.3g}.", sd=sd
                )
            checks.append(
                Check(name=DIRECT_CHECK if stated else PAST_ERROR_CHECK, status="note", message=message, values=values)
            )
        own_checks = [check for check in self.checks if check not in self.from_waves]
        return replace(
            self,
            summands=summands,
            checks=(*checks, *own_checks),
            from_waves=tuple(checks),
            given_likelihood=TwoStage(self.estimate, self.se, self.df, **missed) if sd else None,
            withheld=next((wave.withheld for wave in waves if wave.withheld), None),
        )


class WavePath(Result):
    """`outcome` is the first wave's, whose units differ from the sum's."""

    outcome: Outcome
    years: Numbers
    effects: list[Summary]


@takes(Described)
def persistence(
    waves: Mapping[float, Evidence], *, discount: float = 0.0, **description: Unpack[Described]
) -> Evidence:
    """The discounted sum of an effect measured at several times, given as {year: evidence}.

    It sums every year from the first wave to the last, on straight lines between waves, and discounts to year 0.
    Nothing is assumed beyond the last wave. The waves' errors keep their correlation. In `decide`, `years` and `decay`
    do not apply to it. If lower is better in every wave, it is in their sum.

    Parameters:
        waves: Evidence by whole years since the programme.
    """
    years = sorted(waves)
    if len(years) < 2 or not all(0 <= year <= MAX_YEARS and year == int(year) for year in years):
        raise InputError(f"Give two or more waves, keyed by whole years since the programme, from 0 to {MAX_YEARS}.")
    evidences = [waves[year] for year in years]
    first = evidences[0].outcome
    if len({e.units for e in evidences}) > 1 or first.units in ("log", "asinh"):
        raise InputError(
            "The waves must be in the same units, and in levels: effects in logs cannot be summed over time."
        )
    if not all(e.likelihood.regular or isinstance(e.likelihood, TwoStage) for e in evidences):
        raise InputError("A sum over waves uses each one's estimate and standard error. Remove any model.")
    rate = share("discount", discount, 0.5)
    every = np.arange(years[0], years[-1] + 1)
    weights = [float(np.interp(every, years, indicator) @ (1 + rate) ** -every) for indicator in np.eye(len(years))]
    total = weighted_sum(evidences, weights)
    outcome = Outcome(
        name=f"discounted sum of {first}",
        label=None if description.get("name") else say("discounted sum of {outcome}", outcome=first.title),
        units="years a person" if first.share else first.units,
        good_side="lower" if all(evidence.outcome.better == "lower" for evidence in evidences) else None,
        zero_or_hundred=first.zero_or_hundred,
        capped=next((evidence.outcome.capped for evidence in evidences if evidence.outcome.capped), None),
    )
    outcome = as_described(outcome, description)
    assumption = None
    if any(evidence.assumption for evidence in evidences):
        claim = say("all that each wave's estimate assumes, such as no direct effect")
        assumption = Untestable(claim, total.estimate, outcome)
    uncapped = None
    if any(evidence.uncapped for evidence in evidences):
        raw_waves = {year: evidence.uncapped or evidence for year, evidence in waves.items()}
        uncapped = persistence(raw_waves, discount=discount, **description)
    method = say(
        "Sum over years {first:g} to {last:g}, discounted at {rate:g}%, from {waves} correlated waves",
        first=years[0],
        last=years[-1],
        rate=100 * rate,
        waves=len(years),
    )
    summed = DiscountedSum.of(
        total,
        outcome=outcome,
        design="persistence",
        method=method,
        results=(WavePath(outcome=first, years=years, effects=[evidence.summary() for evidence in evidences]),),
        assumption=assumption,
        uncapped=uncapped,
        weights=dict(zip(years, weights, strict=True)),
    )
    return summed.with_waves(evidences)
