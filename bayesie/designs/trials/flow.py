"""The flow of rows from the data to each of a trial's analyses."""

from collections.abc import Sequence

import numpy as np

from bayesie.data.remarks import remarks_on
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.messages import Words
from bayesie.effect.stored import Result, Stored
from bayesie.effect.units import Outcome


class AnalysedRows(Stored):
    outcome: Outcome
    rows: int
    dropped: list[tuple[Words, int]]  # each row under its first reason
    by_arm: list[tuple[Words, int]]


class RowFlow(Result):
    """`history` says how the file's rows became those that the analyses start from."""

    history: list[Words]
    analyses: list[AnalysedRows]


def row_flow(trials: Sequence[TrialEvidence]) -> RowFlow:
    """The arms of one regression share a line."""
    history: dict[str, None] = {}
    analyses: dict[object, AnalysedRows] = {}
    for trial in trials:
        sample = trial.trial.sample
        history.update(dict.fromkeys(remarks_on(sample.rows.data).history))
        by_arm = list(zip(sample.arms.labels, np.bincount(sample.arm).tolist(), strict=False))
        line = AnalysedRows(
            outcome=trial.outcome, rows=len(sample.rows.kept), dropped=list(sample.rows.dropped.items()), by_arm=by_arm
        )
        analyses.setdefault((trial.outcome.name, trial.outcome.round, *line.dropped, frozenset(by_arm)), line)
    return RowFlow(history=list(history), analyses=list(analyses.values()))
