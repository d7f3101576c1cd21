"""Ways to rank people for treatment."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.covariates import Encoding
from bayesie.designs.heterogeneity.forest import CROSS_FIT_INFLATION, CausalForest, grow_forest
from bayesie.designs.heterogeneity.scores import Scored, predict_outcome
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.messages import say, term
from bayesie.effect.units import sign_of

BASELINE_INFLATION = 1.5  # as CROSS_FIT_INFLATION, but only the controls are used twice
RANDOM = term("at random")


class Priority(NamedTuple):
    """Held-out `values` in the trial, and the same for new people. Times `sign`, the highest goes first."""

    values: Floats
    for_new: Callable[[pd.DataFrame], Floats]
    sign: int = 1
    inflation: float = 1.0  # of the variance, where the trial's own outcomes made the ranking


class _Baseline(NamedTuple):
    encoding: Encoding
    models: list[Callable[[Floats], Floats]]

    def predict(self, frame: pd.DataFrame) -> Floats:
        x = self.encoding.matrix(frame, np.ones(len(frame), dtype=bool))
        return np.asarray(np.mean([model(x) for model in self.models], axis=0))


def ways_to_rank(
    scored: Scored, known: Sequence[str], scores: Sequence[str], forest: CausalForest | None
) -> dict[str, Priority]:
    """By predictions from the `known` covariates, by the user's own `scores`, and at random."""
    sample = scored.sample
    priorities: dict[str, Priority] = {}
    if known:
        encoding = Encoding(tuple(covariate for covariate in sample.encoding.terms if covariate.name in known))
        grown = forest if forest and forest.encoding == encoding else grow_forest(scored, encoding)
        sign = sign_of(sample.outcome.better)
        priorities[say("predicted effect")] = Priority(grown.raw, grown.ranking_score, sign, CROSS_FIT_INFLATION)

        x = encoding.matrix(sample.rows.data, sample.rows.kept)
        predicted, models = predict_outcome(x, sample.y, sample, scored.fold, train=~sample.treated)
        ranks = _ranks_within(predicted, scored.fold)
        for_new = _Baseline(encoding, models).predict
        priorities[say("lowest predicted outcome")] = Priority(ranks, for_new, -1, BASELINE_INFLATION)
        priorities[say("highest predicted outcome")] = Priority(ranks, for_new, 1, BASELINE_INFLATION)
    for name in scores:
        priorities[name] = Priority(sample.extra[name], partial(columns.answers, name=name))
    priorities[say(RANDOM)] = Priority(np.zeros(sample.n), _all_equal)
    return priorities


def _all_equal(frame: pd.DataFrame) -> Floats:
    return np.zeros(len(frame))


def _ranks_within(values: Floats, fold: Ints) -> Floats:
    """Ranks pooled across folds would mislead: a fold whose outcomes are low by chance gets high predictions."""
    by_fold = pd.Series(values).groupby(fold)
    return np.asarray((by_fold.rank() - 0.5) / by_fold.transform("size"))
