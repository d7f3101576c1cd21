"""Backtests: hide a long-term outcome that the trial has, predict it, and compare."""

from dataclasses import dataclass, replace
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
from bayesie.designs.surrogate.evidence import FAILS_BELOW, as_evidence
from bayesie.designs.surrogate.samples import OBSERVATIONAL, pair_samples, surrogate_keys
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say, term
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
    by_index: Summary
    by_score: Summary
    gap: Summary
    p: float
    passed: bool


class Wave(Stored):
    column: str
    outcome: Outcome
    experimental: Summary
    predictions: list[Prediction]


class BacktestWaves(Result):
    waves: list[Wave]
    surrogates: tuple[str, ...]
    cross_fitted: bool
    failure: Words | None = None

    def applied_to(self, evidence: Evidence) -> Evidence:
        """The prediction that this is a test of, withheld if the test failed."""
        return replace(
            evidence,
            withheld=evidence.withheld or self.failure,
            results=(*evidence.results, self),
            checks=tuple(check for check in evidence.checks if "untested" not in check.values),
        )


class Trial(NamedTuple):
    """One wave and one set of surrogates."""

    outcome: str
    surrogates: str
    experimental: Evidence
    by_index: Evidence
    by_score: Evidence
    gap: Evidence

    @property
    def passed(self) -> bool:
        return self.gap.p_value >= FAILS_BELOW


@dataclass(frozen=True, repr=False)
class Backtest(Printed):
    """A wave passes if the index from all the surrogates is not significantly off the trial's own estimate."""

    trials: tuple[Trial, ...]
    surrogates: tuple[str, ...]
    cross_fitted: bool
    about: Outcome | None  # the prediction that it tests, if that was named

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def failure(self) -> str | None:
        failed = [trial.outcome for trial in self.trials if trial.surrogates == ALL and not trial.passed]
        if not failed:
            return None
        return say("The backtest failed: the surrogates do not carry the effect on {waves}.", waves=quoted(failed))

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (
                t.outcome,
                t.surrogates,
                t.experimental.estimate,
                t.by_index.estimate,
                t.by_score.estimate,
                t.gap.se,
                t.gap.p_value,
                t.passed,
            )
            for t in self.trials
        ]
        return pd.DataFrame(
            rows, columns=["outcome", "surrogates", "experimental", "index", "score", "gap_se", "p", "passed"]
        )

    def reported(self) -> list[Supplement]:
        waves: dict[str, Wave] = {}
        for trial in self.trials:
            truth = trial.experimental
            empty = Wave(column=trial.outcome, outcome=truth.outcome, experimental=truth.summary(), predictions=[])
            prediction = Prediction(
                surrogates=trial.surrogates,
                by_index=trial.by_index.summary(),
                by_score=trial.by_score.summary(),
                gap=trial.gap.summary(),
                p=trial.gap.p_value,
                passed=trial.passed,
            )
            waves.setdefault(trial.outcome, empty).predictions.append(prediction)
        result = BacktestWaves(
            waves=list(waves.values()), surrogates=self.surrogates, cross_fitted=self.cross_fitted, failure=self.failure
        )
        return [Supplement(outcome=self.about, arm=self.trials[0].experimental.arm, result=result)]

    def __repr__(self) -> str:
        return f"{self.failure or 'The backtest passed.'}\n{self.table.round(4).to_string(index=False)}"


def _sets(surrogates: list[str]) -> dict[str, list[str]]:
    """Growing sets in the order given, then the whole less each one."""
    sets: dict[str, list[str]] = {}
    for size, name in enumerate(surrogates[:-1], 1):
        label = say("only {surrogate}", surrogate=name) if size == 1 else say("up to {surrogate}", surrogate=name)
        sets[label] = surrogates[:size]
    sets[say(ALL)] = surrogates
    for name in surrogates[:-1]:
        sets[say("without {surrogate}", surrogate=name)] = [other for other in surrogates if other != name]
    return sets


@takes(Regressed)
def surrogate_backtest(
    experiment: pd.DataFrame,
    observational: pd.DataFrame | None = None,
    *,
    outcome: Names,
    treatment: str,
    surrogates: Names,
    covariates: Names = None,
    seed: int = 1,
    **options: Unpack[Regressed],
) -> Backtest:
    """Compare experimental, index and score estimates, for each `outcome` (a wave) and set of surrogates.

    `observational` is another site. Without it the trial is halved, and each half is predicted from the other's
    control group, so that a direct effect cannot leak into the index. The whole set, which gives the verdict, is
    averaged over up to 20 halvings. All sets use the same rows. Strata are plain dummies unless `weighting` is "size":
    both estimates get the same weights, and those are the most precise.

    In `evaluate`, a backtest that fails withholds the arm's predictions from the same surrogates. Given a
    `name`, it withholds only that of the outcome so called.

    Parameters:
        outcome: One later wave that the experiment has, or several.
    """
    shorts = columns.names(surrogates)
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
        for label, chosen in _sets(shorts).items():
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
            trials.append(Trial(name, label, truth, by_index, by_score, weighted_sum([truth, by_index], [1, -1])))
        return trials

    trials = [trial for of_wave in in_parallel(wave, columns.names(outcome)) for trial in of_wave]
    about = as_described(trials[-1].experimental.outcome, description) if description["name"] else None
    return Backtest(tuple(trials), surrogate_keys(shorts), cross_fitted=observational is None, about=about)


def _averaged(halves: list[Evidence]) -> Evidence:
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
