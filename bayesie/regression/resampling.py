"""Folds, cross-fitting and the bootstrap. Work goes through joblib, seeded task by task, so that the result
does not depend on the number of workers."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import special

from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.errors import InputError, one_of
from bayesie.regression.least_squares import group_sums, least_squares
from bayesie.regression.logistic import logit

FLEXIBLE = "flexible"
LINEAR = "linear"
FOLDS = 5
# Each row helps to predict every other, so where there is nothing to find, each pair of rows enters a variance twice.
CROSS_FIT_INFLATION = 2.0
Result = TypeVar("Result")
Predictor = Callable[[Floats], Floats]


def in_parallel(task: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
    from joblib import Parallel, delayed

    return list(Parallel()(delayed(task)(item) for item in items))


def bootstrap(statistic: Callable[[Floats], Floats | float], units: Ints, draws: int, seed: int) -> Floats:
    """The statistic in each of `draws` resamples of the units. It is given how often each row was drawn."""
    size = int(units.max()) + 1

    def one(draw: int) -> Floats | float:
        drawn = np.random.default_rng([seed, draw]).integers(size, size=size)
        return statistic(np.bincount(drawn, minlength=size)[units].astype(float))

    return np.array(in_parallel(one, range(draws)))


def read_learner(learner: Any) -> Any:
    """A learner is "flexible", which is the default, "linear", or a scikit-learn model."""
    if learner is None:
        return FLEXIBLE
    return one_of("learner", learner, (FLEXIBLE, LINEAR)) if isinstance(learner, str) else learner


def content_order(x: Floats, *others: Floats | Bools | Ints) -> Ints:
    """The rows sorted by what they hold, so that nothing random depends on how the file was sorted."""
    if x.shape[1] and len(np.unique(x[:, -1])) == len(x):
        return np.argsort(x[:, -1])
    return np.asarray(np.lexsort([*others, *x.T]))


def make_folds(
    units: Ints, folds: int, seed: int | list[int], treated: Bools | None = None, shuffle: bool = False
) -> Ints:
    """Deal whole units into folds in turn. They are shuffled first if asked, or if treatment follows the deal."""
    size = int(units.max()) + 1
    if not 2 <= folds <= size / 2:
        raise InputError(f"{size} rows or clusters are too few to split into {folds} folds of two or more.")
    dealt = np.arange(size) % folds
    share = np.zeros(size) if treated is None else group_sums(treated * 1.0, units) / np.bincount(units)
    if not shuffle and share.std():
        gaps = group_sums(share - share.mean(), dealt) ** 2 / np.bincount(dealt) / share.var()
        shuffle = bool(special.chdtrc(folds - 1, gaps.sum()) < 1e-3)
    if shuffle:
        dealt[np.lexsort([np.random.default_rng(seed).random(size), share])] = np.arange(size) % folds
    return np.asarray(dealt[units])


def fit_model(
    x: Floats, y: Floats, weights: Floats | None = None, *, learner: Any = None, binary: bool = False, seed: int = 1
) -> Predictor:
    """Least squares, a logit for `binary`, or a fresh copy of any scikit-learn `learner`."""
    if learner is None or learner == LINEAR:
        return logit(y, x, weights).predict if binary else least_squares(y, x, None, weights).predict
    from sklearn.base import clone, is_classifier
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(learner, type) or not hasattr(learner, "get_params"):
        raise InputError(f"learner must be a scikit-learn model, such as RandomForestRegressor(), not {learner!r}.")
    model = clone(learner)
    model.set_params(**{k: seed for k, v in model.get_params().items() if k.endswith("random_state") and v is None})
    if is_classifier(model) and not np.isin(y, (0, 1)).all():
        raise InputError(f"{type(model).__name__} is a classifier, but the outcome is not 0/1. Use a regressor.")
    if weights is not None and not has_fit_parameter(model, "sample_weight"):
        raise InputError(f"{type(model).__name__} takes no sample weights. Use another learner, or no weights.")
    order = content_order(x, y)
    model.fit(x[order], y[order], **({} if weights is None else {"sample_weight": weights[order]}))
    return partial(_predictions, model)


def _predictions(model: Any, x: Floats) -> Floats:
    from joblib import parallel_config
    from sklearn.base import is_classifier

    with parallel_config(n_jobs=1):  # on several threads, a forest adds up its trees in whatever order they finish
        predicted = model.predict_proba(x) @ model.classes_ if is_classifier(model) else model.predict(x)
    return np.asarray(predicted, dtype=float)


def cross_fit(
    x: Floats, y: Floats, fold: Ints, weights: Floats | None = None, *, train: Bools | None = None, **model: Any
) -> tuple[Floats, list[Predictor]]:
    """Each row's prediction from a model fitted to the `train` rows of the other folds, and those models."""

    def one(k: int) -> Predictor:
        rows = (fold != k) & (True if train is None else train)
        if rows.sum() < 2:
            raise InputError("An arm has too few rows to split into folds. Use fewer folds, or more data.")
        return fit_model(x[rows], y[rows], None if weights is None else weights[rows], **model)

    predictors = in_parallel(one, range(int(fold.max()) + 1))
    predicted = np.empty(len(y))
    for k, predictor in enumerate(predictors):
        predicted[fold == k] = predictor(x[fold == k])
    return predicted, predictors
