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
from bayesie.data.sample import select
from bayesie.designs.shared.combination import weighted_sum
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.trial import trial_evidence
from bayesie.designs.surrogate import estimators
from bayesie.designs.surrogate.evidence import FAILED, FAILS_BELOW, as_evidence
from bayesie.designs.surrogate.samples import OBSERVATIONAL, compare, pair_samples
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Exhibit, Intervals, Mark, Table, Text
from bayesie.effect.wording import p_value
from bayesie.errors import InputError, listed
from bayesie.regression.resampling import in_parallel, make_folds

SPLITS = 20
ROWS_WORTH_SPLITTING = 200_000  # over all the splits
ALL = "all surrogates"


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
    source: str

    @property
    def passed(self) -> bool:
        return self.failure is None

    @property
    def failure(self) -> str | None:
        failed = [trial.outcome for trial in self.trials if trial.surrogates == ALL and not trial.passed]
        return f"{FAILED} on {listed(failed)}." if failed else None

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

    @property
    def exhibits(self) -> list[Exhibit]:
        passed = (
            "The backtest passed: no gap is larger than chance would give. The intervals show how large a "
            "gap it could have missed."
        )
        exhibits: list[Exhibit] = [Text(text=self.failure or passed, alert=not self.passed)]
        for outcome in dict.fromkeys(trial.outcome for trial in self.trials):
            trials = [trial for trial in self.trials if trial.outcome == outcome]
            truth = trials[0].experimental
            rows = [truth.row("Experimental", -1)]
            rows += [
                one.row(f"{kind}: {t.surrogates}", colour)
                for t in trials
                for colour, (kind, one) in enumerate((("Index", t.by_index), ("Score", t.by_score)))
            ]
            marks = [Mark(at=0), Mark(at=rows[0].estimate, label="Experimental")]
            caption = f"The outcome was hidden, and predicted {self.source}. 95% intervals."
            exhibits.append(
                Intervals(
                    title=f"Backtest on {outcome}",
                    caption=caption,
                    x_label=truth.outcome.axis_label,
                    rows=rows,
                    marks=marks,
                )
            )
        cells = [
            [
                t.outcome,
                t.surrogates,
                t.by_index.in_words(),
                t.gap.in_words(),
                f"{'passes' if t.passed else 'fails'} ({p_value(t.gap.p_value)})",
            ]
            for t in self.trials
        ]
        caption = "A surrogate does the work if the gap closes when it is added, or opens without it."
        return [
            *exhibits,
            Table(
                title="Backtests",
                columns=["Outcome", "Surrogates", "Index", "Experimental less index", ""],
                rows=cells,
                caption=caption,
            ),
        ]

    def __repr__(self) -> str:
        return f"{self.failure or 'The backtest passed.'}\n{self.table.round(4).to_string(index=False)}"


def _sets(surrogates: list[str]) -> dict[str, list[str]]:
    """Growing sets in the order given, then the whole less each one."""
    growing = {f"{'up to' if k > 1 else 'only'} {surrogates[k - 1]}": surrogates[:k] for k in range(1, len(surrogates))}
    less_one = {f"without {name}": [s for s in surrogates if s != name] for name in surrogates[:-1]}
    return growing | {ALL: surrogates} | less_one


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
    """
    shorts = columns.names(surrogates)
    if not shorts or not columns.names(outcome):
        raise InputError("A backtest needs at least one outcome and one surrogate.")
    experiment = experiment if experiment.index.is_unique else experiment.reset_index(drop=True)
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
            pairs, units = [], independent_units(sample)[0]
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
            for samples in both if label == ALL and observational is not None else ():
                compare(samples)
            by_index, by_score = (
                _averaged([as_evidence(samples, estimator(samples)) for samples in both])
                for estimator in (lambda samples: estimators.index(samples, None, seed), estimators.score)
            )
            trials.append(Trial(name, label, truth, by_index, by_score, weighted_sum([truth, by_index], [1, -1])))
        return trials

    trials = [trial for found in in_parallel(wave, columns.names(outcome)) for trial in found]
    return Backtest(tuple(trials), "by cross-fitting" if observational is None else "from the other sample")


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
