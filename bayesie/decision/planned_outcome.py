"""What is known of an outcome before a trial, and so how well the trial would measure its effect."""

import math
from typing import NamedTuple

from bayesie.decision.amounts import Price
from bayesie.decision.total_benefit import Measured, trial_variance
from bayesie.decision.trial_plan import TrialPlan
from bayesie.effect.limits import positive, share
from bayesie.effect.priors import Prior
from bayesie.effect.units import Outcome, read_units
from bayesie.errors import InputError
from bayesie.inference.exact import tabulate
from bayesie.inference.posterior import Posterior

Beliefs = Prior | Posterior


class PlannedOutcome(NamedTuple):
    """`value` is the yearly value of one unit."""

    belief: Beliefs
    better: str = "higher"
    value: Price | None = None
    binary: bool = False
    units: str = ""
    control_mean: float | None = None
    control_sd: float | None = None
    baseline: float | None = None

    def measured(self, trial: TrialPlan, alone: bool) -> Measured:
        """A finished study that stands `alone` is repeated whole. Among several, a second sample is not."""
        if isinstance(self.belief, Prior):
            outcome = _outcome(self.belief, self.binary, self.units, self.control_mean, self.control_sd)
            one_person = positive("control_sd", outcome.control_sd or 0) * trial.design_factor()
            return Measured(outcome, tabulate(self.belief.converted(outcome)), one_person, trial.rates(outcome))
        evidence = self.belief.evidence
        if self.control_sd is not None:
            one_person = positive("control_sd", self.control_sd) * trial.design_factor()
            return Measured(evidence.outcome, self.belief.distribution, one_person, trial.rates(evidence.outcome))
        if trial != trial.without_design():
            raise InputError("To value a trial with another design than the finished one's, give bi.plan a control_sd.")
        if not evidence.n:
            raise InputError("The size of the finished study is unknown. Give control_sd, or n in from_estimate.")
        variance = evidence.as_t.scale**2 if alone else trial_variance(evidence)
        return Measured(evidence.outcome, self.belief.distribution, math.sqrt(variance * evidence.n))

    def cluster_size(self, trial: TrialPlan) -> float:
        """The plan's, or else the mean in the finished study that it repeats."""
        if isinstance(self.belief, Prior) or self.control_sd is not None:
            return trial.cluster_size
        evidence = self.belief.evidence
        clusters = [len(part.values) for part in evidence.influence if part.clustered_by and part.source == "data"]
        return evidence.n / clusters[0] if clusters and evidence.n else 1.0


def _outcome(prior: Prior, binary: bool, units: str, mean: float | None, sd: float | None) -> Outcome:
    units = read_units(units)
    binary = binary or (prior.units == "pp" and not units and sd is None)
    if binary and sd is None and mean is not None:
        sd = math.sqrt(share("control_mean", mean) * (1 - mean))
    if sd is None and prior.units == "sd":
        sd = 1.0
        units = "sd"
    if sd is None:
        raise InputError(
            f"Give control_sd, the SD of {Outcome(name=prior.outcome)}. Only a 0/1 outcome, with priors in pp, can do "
            "with control_mean alone."
        )
    if units == "log" and sd > 10:
        raise InputError(
            f"control_sd = {sd:g} is too large for logs. Give the SD of the log of {Outcome(name=prior.outcome)}: "
            "roughly its SD divided by its mean."
        )
    is_share = binary or (prior.units == "pp" and not units and sd <= 0.5)
    outcome = Outcome(name=prior.outcome, units=units, binary=binary, share=is_share, control_mean=mean, control_sd=sd)
    return prior.referred(outcome)
