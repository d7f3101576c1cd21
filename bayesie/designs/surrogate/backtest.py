"""Backtests: hide a long-term outcome that the trial has, predict it, and compare."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import CONTROL
from bayesie.data.columns import Names
from bayesie.data.covariates import blank
from bayesie.data.options import Regressed, takes
from bayesie.data.outcomes import Described, as_described
from bayesie.data.sample import select
from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.trial import trial_evidence
from bayesie.designs.surrogate import estimators
from bayesie.designs.surrogate.comparability import compare
from bayesie.designs.surrogate.prediction import BACKTEST_CHECK, SurrogateEvidence, as_evidence
from bayesie.designs.surrogate.samples import (
    OBSERVATIONAL,
    Surrogates,
    by_round,
    pair_samples,
    surrogate_keys,
    trial_fingerprint,
)
from bayesie.designs.surrogate.verdict import Gap, Margin, Verdict, gap_of
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say, term, together
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import quoted
from bayesie.errors import InputError
from bayesie.regression.resampling import in_parallel, make_folds

SPLITS = 20
ROWS_WORTH_SPLITTING = 200_000  # over all the splits
ALL = term("all surrogates")


class Prediction(Stored):
    """One set of surrogates against the trial's own estimate."""

    surrogates: Words
    whole: bool
    by_index: Summary
    by_score: Summary
    gap: Gap


class Wave(Stored):
    column: str
    outcome: Outcome
    experimental: Summary
    predictions: list[Prediction]

    @property
    def gap(self) -> Gap:
        """That of all the surrogates together."""
        return next(prediction.gap for prediction in self.predictions if prediction.whole)


class BacktestWaves(Result):
    waves: list[Wave]
    surrogates: tuple[str, ...]
    cross_fitted: bool

    @property
    def verdict(self) -> Verdict:
        """That of the worst wave."""
        verdicts = {wave.gap.verdict for wave in self.waves}
        if verdicts == {"supported"}:
            return "supported"
        return "contradicted" if "contradicted" in verdicts else "too weak to tell"

    @property
    def failure(self) -> str | None:
        failed = [wave.column for wave in self.waves if wave.gap.verdict == "contradicted"]
        if not failed:
            return None
        return say("The backtest failed: the surrogates do not carry the effect on {waves}.", waves=quoted(failed))

    @property
    def is_reassuring(self) -> bool:
        return self.verdict == "supported" and not any(wave.gap.has_little_to_predict for wave in self.waves)

    def in_words(self) -> str:
        return together(
            say("Backtest on {wave}. {verdict}", wave=wave.column, verdict=wave.gap.in_words()) for wave in self.waves
        )

    def carried_into(self, evidence: SurrogateEvidence) -> SurrogateEvidence:
        """A prediction from the same surrogates, widened by these gaps."""
        if self in evidence.results:
            return evidence
        widened = evidence.widened_by([wave.gap for wave in self.waves])
        check = Check(name=BACKTEST_CHECK, status="ok" if self.is_reassuring else "warning", message=self.in_words())
        return replace(widened.with_checks(check), results=(*evidence.results, self))

    def applied_to(self, evidence: SurrogateEvidence) -> SurrogateEvidence:
        """The prediction that this is a test of: widened, and withheld if the test failed."""
        return replace(self.carried_into(evidence), withheld=evidence.withheld or self.failure)


class Trial(NamedTuple):
    """One wave and one set of surrogates."""

    outcome: str
    surrogates: str
    experimental: Evidence
    by_index: Evidence
    by_score: Evidence
    gap: Evidence
    margin: Margin

    @property
    def judged(self) -> Gap:
        return gap_of(self.experimental, self.gap, self.margin)

    @property
    def passed(self) -> bool:
        return self.judged.verdict == "supported"


@dataclass(frozen=True, repr=False)
class Backtest(Printed):
    """Its `verdict` is "supported", "too weak to tell" or "contradicted": the worst, with all the surrogates."""

    trials: tuple[Trial, ...]
    result: BacktestWaves
    about: Outcome | None  # the prediction that it tests, if that was named
    fingerprint: int  # of its trial

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def passed(self) -> bool:
        return self.verdict == "supported"

    @property
    def failure(self) -> str | None:
        return self.result.failure

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "outcome": trial.outcome,
                "surrogates": trial.surrogates,
                "experimental": trial.experimental.estimate,
                "index": trial.by_index.estimate,
                "score": trial.by_score.estimate,
                "gap_se": trial.gap.se,
                "p": trial.gap.p_value,
                "passed": trial.passed,
                "margin": trial.judged.margin,
                "verdict": trial.judged.verdict,
            }
            for trial in self.trials
        )

    def reported(self) -> list[Supplement]:
        return [Supplement(outcome=self.about, arm=self.trials[0].experimental.arm, result=self.result)]

    def __repr__(self) -> str:
        return f"{self.result.in_words()}\n{self.table.round(4).to_string(index=False)}"


def _wave(trials: list[Trial]) -> Wave:
    truth = trials[0].experimental
    predictions = [
        Prediction(
            surrogates=trial.surrogates,
            whole=trial.surrogates == ALL,
            by_index=trial.by_index.summary(),
            by_score=trial.by_score.summary(),
            gap=trial.judged,
        )
        for trial in trials
    ]
    return Wave(column=trials[0].outcome, outcome=truth.outcome, experimental=truth.summary(), predictions=predictions)


def _sets(rounds: dict[str, list[str]]) -> dict[str, list[str]]:
    """Growing sets, round by round, then the whole less each surrogate."""
    sets: dict[str, list[str]] = {}
    so_far: list[str] = []
    for name, of_round in list(rounds.items())[:-1]:
        label = say("up to {surrogate}", surrogate=name) if so_far else say("only {surrogate}", surrogate=name)
        so_far = [*so_far, *of_round]
        sets[label] = so_far
    sets[say(ALL)] = list(chain(*rounds.values()))
    for name in sets[ALL]:
        others = [other for other in sets[ALL] if other != name]
        if others and others != so_far:
            sets[say("without {surrogate}", surrogate=name)] = others
    return sets


@takes(Regressed)
def surrogate_backtest(
    experiment: pd.DataFrame,
    observational: pd.DataFrame | None = None,
    *,
    outcome: Names,
    treatment: str,
    surrogates: Surrogates,
    covariates: Names = None,
    margin: Margin = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Backtest:
    """Compare experimental, index and score estimates, for each `outcome` (a wave) and set of surrogates.

    `observational` is another site. Without it the trial is halved, and each half is predicted from the other's
    control group, so that a direct effect cannot leak into the index. The whole set, which gives the verdict, is
    averaged over up to 20 halvings. All sets use the same rows. Strata are plain dummies unless `weighting` is "size":
    both estimates get the same weights, and those are the most precise.

    In `evaluate`, a backtest widens the arm's predictions from the same surrogates, and withholds them if it
    is contradicted. Given a `name`, it applies only to that of the outcome so called.

    Parameters:
        outcome: One later wave that the experiment has, or several.
    """
    rounds = by_round(surrogates)
    shorts = list(chain(*rounds.values()))
    if not shorts or not columns.names(outcome):
        raise InputError("A backtest needs at least one outcome and one surrogate.")
    experiment = experiment if experiment.index.is_unique else experiment.reset_index(drop=True)
    description: Described = {"name": options.pop("name", None), "label": options.pop("label", None)}  # not the waves'
    design: dict[str, Any] = dict(options)
    weighting = options["weighting"] = "size" if design.pop("weighting", None) == "size" else "regression"

    def wave(name: str) -> list[Trial]:
        sample = select(
            experiment,
            outcome=name,
            treatment=treatment,
            covariates=covariates,
            required=shorts,
            two_arms=True,
            **design,
        )
        truth = trial_evidence(sample, weighting=weighting)
        used = experiment[sample.rows.kept]
        if observational is None:
            pairs = []
            units = independent_units(sample)[0]
            for split in range(max(min(SPLITS, ROWS_WORTH_SPLITTING // sample.n), 1)):
                half = make_folds(units, 2, [seed, split], sample.treated, shuffle=True)
                pairs += [(used[half == k], used[(half != k) & (sample.arm == CONTROL)]) for k in (0, 1)]
        else:
            pairs = [(used, observational[~np.any([blank(observational, s) for s in shorts], axis=0)])]
        trials = []
        for label, chosen in _sets(rounds).items():
            counted = pairs if label == ALL else pairs[:2]
            both = [
                pair_samples(ours, theirs, name, treatment, chosen, covariates, options) for ours, theirs in counted
            ]
            if label == ALL and observational is not None:
                compare(both[0])
            by_index, by_score = (
                _averaged([as_evidence(samples, estimator(samples)) for samples in both])
                for estimator in (lambda samples: estimators.index(samples, None, seed), estimators.score)
            )
            gap = weighted_sum([truth, by_index], [1, -1])
            trials.append(Trial(name, label, truth, by_index, by_score, gap, margin))
        return trials

    by_wave = in_parallel(wave, columns.names(outcome))
    trials = tuple(chain(*by_wave))
    about = as_described(trials[-1].experimental.outcome, description) if description["name"] else None
    result = BacktestWaves(
        waves=list(map(_wave, by_wave)), surrogates=surrogate_keys(shorts), cross_fitted=observational is None
    )
    return Backtest(trials, result, about, trial_fingerprint(experiment, treatment, shorts))


def _averaged(halves: Sequence[Evidence]) -> Evidence:
    """The mean of pairs of halves, in which the rows of each are the other's observational sample."""
    if len(halves) == 1:
        return halves[0]
    same_rows = [
        replace(
            half,
            influence=tuple(
                part._replace(source="data") if part.source == OBSERVATIONAL else part for part in half.influence
            ),
        )
        for half in halves
    ]
    return weighted_sum([weighted_sum([half], [1]) for half in same_rows], np.full(len(halves), 1 / len(halves)))
