"""Joining backtests to the predictions that they test."""

from collections.abc import Sequence

from bayesie.designs.persistence import DiscountedSum
from bayesie.designs.surrogate.backtest import BacktestWaves
from bayesie.designs.surrogate.contributions import Contributions
from bayesie.designs.surrogate.prediction import SurrogateEvidence
from bayesie.designs.surrogate.samples import surrogate_keys
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.units import Outcome
from bayesie.evaluation.sides import outcome_key


def with_backtests(
    estimates: Sequence[Evidence], supplements: Sequence[Supplement]
) -> tuple[list[Evidence], list[Supplement]]:
    """A backtest that tests none of the estimates stays a supplement. A withheld prediction loses its parts."""
    estimates = list(estimates)
    alone = []
    for supplement in supplements:
        if isinstance(backtest := supplement.result, BacktestWaves):
            estimates = [
                _tested(evidence, backtest, supplement.outcome) if evidence.arm == supplement.arm else evidence
                for evidence in estimates
            ]
        if not any(supplement.result in evidence.results for evidence in estimates):
            alone.append(supplement)
    withheld = [(evidence.outcome, evidence.arm) for evidence in estimates if evidence.withheld]
    return estimates, [
        item for item in alone if not (isinstance(item.result, Contributions) and (item.outcome, item.arm) in withheld)
    ]


def _tested(evidence: Evidence, backtest: BacktestWaves, about: Outcome | None) -> Evidence:
    if isinstance(evidence, DiscountedSum):
        return evidence.with_waves([_tested(wave, backtest, about) for _, wave in evidence.summands])
    if not isinstance(evidence, SurrogateEvidence):
        return evidence
    same_outcome = about is None or outcome_key(about) == outcome_key(evidence.outcome)
    same_surrogates = backtest.surrogates == surrogate_keys(evidence.samples.surrogates)
    return backtest.applied_to(evidence) if same_outcome and same_surrogates else evidence
