"""Ways to rank people for treatment."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.covariates import Encoding
from bayesie.data.events import outcome_values
from bayesie.designs.heterogeneity.forest import CausalForest, grow_forest
from bayesie.designs.heterogeneity.scores import MIN_PER_ARM, Scored, predict_outcome
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.messages import say, term
from bayesie.effect.units import sign_of
from bayesie.effect.wording import quoted
from bayesie.errors import InputError
from bayesie.regression.resampling import CROSS_FIT_INFLATION

BASELINE_INFLATION = 1.5  # as CROSS_FIT_INFLATION, but only the controls are used twice
RANDOM = term("at random")
BY_EFFECT = term("predicted effect")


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
    scored: Scored,
    known: Sequence[str],
    intermediate: Sequence[str],
    scores: Sequence[str],
    forest: CausalForest | None,
) -> dict[str, Priority]:
    """By predictions from the `known` covariates, by the user's own `scores`, and at random."""
    sample = scored.sample
    priorities: dict[str, Priority] = {}
    if known:
        encoding = Encoding(tuple(covariate for covariate in scored.encoding.terms if covariate.name in known))
        grown = forest if forest and forest.encoding == encoding else grow_forest(scored, encoding)
        sign = sign_of(sample.outcome.better)
        priorities[say(BY_EFFECT)] = Priority(grown.raw, grown.ranking_score, sign, CROSS_FIT_INFLATION)

        highest = _by_prediction(scored, encoding, sample.y)
        priorities[say("lowest predicted outcome")] = highest._replace(sign=-1)
        priorities[say("highest predicted outcome")] = highest
        for name in intermediate:
            highest = _by_prediction(scored, encoding, _intermediate_values(scored, name))
            column = quoted([name]) if name == "outcome" else name  # apart from the outcome's own rules
            priorities[say("lowest predicted {column}", column=column)] = highest._replace(sign=-1)
            priorities[say("highest predicted {column}", column=column)] = highest
    for name in scores:
        if not np.ptp(sample.extra[name]):
            raise InputError(f"The score '{name}' is the same for everyone, so it ranks nobody. Use another column.")
        priorities[name] = Priority(sample.extra[name], partial(columns.answers, name=name))
    priorities[say(RANDOM)] = Priority(np.zeros(sample.n), _all_equal)
    return priorities


def _by_prediction(scored: Scored, encoding: Encoding, values: Floats) -> Priority:
    """By the value that each person would have without the programme, learnt from the other folds' controls."""
    sample = scored.sample
    x = encoding.matrix(sample.rows.data, sample.rows.kept)
    train = ~sample.treated & ~np.isnan(values)
    predicted, models = predict_outcome(x, np.nan_to_num(values), sample, scored.fold, train=train)
    return Priority(_ranks_within(predicted, scored.fold), _Baseline(encoding, models).predict, 1, BASELINE_INFLATION)


def _intermediate_values(scored: Scored, name: str) -> Floats:
    """Blanks stay: everyone is ranked by a prediction, and only controls with a value teach it."""
    sample = scored.sample
    values = outcome_values(sample.rows.data, name, None)[sample.rows.kept]
    of_controls = values[~sample.treated & ~np.isnan(values)]
    if len(of_controls) < MIN_PER_ARM:
        raise InputError(
            f"Only {len(of_controls)} controls have a value of '{name}': too few to predict it from. It needs "
            f"{MIN_PER_ARM}."
        )
    if not np.ptp(of_controls):
        raise InputError(
            f"'{name}' is the same for every control, so its prediction ranks nobody. Use a column that varies "
            "without the programme."
        )
    return values


def _all_equal(frame: pd.DataFrame) -> Floats:
    return np.zeros(len(frame))


def _ranks_within(values: Floats, fold: Ints) -> Floats:
    """Ranks pooled across folds would mislead: a fold whose outcomes are low by chance gets high predictions."""
    by_fold = pd.Series(values).groupby(fold)
    return np.asarray((by_fold.rank() - 0.5) / by_fold.transform("size"))
