"""A predicted long-term effect, and the backtests that widen it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from bayesie.designs.surrogate.contributions import contributions
from bayesie.designs.surrogate.estimators import Estimate
from bayesie.designs.surrogate.past_error import bias_sd
from bayesie.designs.surrogate.samples import Samples
from bayesie.designs.surrogate.verdict import Gap
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import say, say_counted, term
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number
from bayesie.regression.two_stage import PAST_ERROR_CHECK, TwoStage
from bayesie.regression.variance import satterthwaite

BACKTEST_CHECK = term("backtest")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SurrogateEvidence(Evidence):
    """`past_gaps` has the gaps of each trial in which the surrogates were tested.

    `own_gap` is that for this very outcome, if the trial has it. It measures the bias itself, so it alone then counts.
    """

    se_trial_only: float
    n_observational: int
    samples: Samples = field(repr=False)
    past_gaps: tuple[tuple[Gap, ...], ...] = field(default=(), repr=False)
    own_gap: Gap | None = field(default=None, repr=False)

    @property
    def contributions(self) -> pd.DataFrame:
        """Each surrogate's part in the linear index's prediction, and the prediction without it."""
        return contributions(self.samples).table

    def reported(self) -> Sequence[Evidence | Supplement]:
        if len(self.samples.surrogates) == 1:
            return [self]
        return [self, Supplement(outcome=self.outcome, arm=self.arm, result=contributions(self.samples))]

    def widened_by(self, gaps: Sequence[Gap]) -> "SurrogateEvidence":
        """With one more trial's gaps."""
        past_gaps = (*self.past_gaps, tuple(gaps))
        own = self.own_gap
        sd = math.hypot(own.size.estimate, own.size.sd) if own else bias_sd(self, past_gaps)
        message = say_counted(
            "Posteriors and money allow for a bias with an SD of {sd}, judged from the backtest of {n} trial.",
            "Posteriors and money allow for a bias with an SD of {sd}, judged from the backtests of {n} trials.",
            1 if own else len(past_gaps),
            sd=self.outcome.with_units(number(sd * self.outcome.reader_scale)),
        )
        checks = [check for check in self.checks if check.name != PAST_ERROR_CHECK and "untested" not in check.values]
        checks.append(Check(name=PAST_ERROR_CHECK, status="note", message=message, values={"sd": sd}))
        assert isinstance(self.likelihood, TwoStage)
        return replace(
            self,
            past_gaps=past_gaps,
            checks=tuple(checks),
            given_likelihood=replace(self.likelihood, bias_sd=sd),
            for_money=_widened(self.for_money, gaps),
            uncapped=_widened(self.uncapped, gaps),
            scale_free=_widened(self.scale_free, gaps),
        )


def _widened(other_scale: Evidence | None, gaps: Sequence[Gap]) -> Evidence | None:
    return other_scale.widened_by(gaps) if isinstance(other_scale, SurrogateEvidence) else other_scale


def as_evidence(samples: Samples, estimate: Estimate) -> SurrogateEvidence:
    variances = [(float(part.values @ part.values), df) for part, df in estimate.parts]
    method = say(
        "{method}, with the errors of both samples ({rows:,} observational rows)",
        method=estimate.method,
        rows=samples.observed.n,
    )
    return SurrogateEvidence(
        estimate=float(estimate.value),
        se=math.sqrt(sum(variance for variance, _ in variances)),
        df=satterthwaite(*variances),
        n=samples.trial.n,
        estimand=Estimand.ITT,
        outcome=samples.outcome(estimate.predicted),
        arm=samples.trial.arms.treated,
        design="surrogate",
        in_trial=True,
        method=method,
        influence=tuple(part for part, _ in estimate.parts),
        se_trial_only=math.sqrt(variances[0][0]),
        n_observational=samples.observed.n,
        samples=samples,
    )
