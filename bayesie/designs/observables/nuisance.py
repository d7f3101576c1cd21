"""Held-out predictions of treatment and of the outcome in each arm, for doubly robust estimates."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from bayesie.data.sample import Sample
from bayesie.designs.shared.independence import independent_units
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.messages import say, together
from bayesie.regression.flexible import fit_flexible
from bayesie.regression.resampling import FLEXIBLE, FOLDS, LINEAR, cross_fit, make_folds

MOST_SPLITS = 500
MOST_REFITTED_SPLITS = 25


class Predictions(NamedTuple):
    propensity: Floats
    control: Floats
    treated: Floats


class CrossFitting:
    """The default models leave out each row or cluster in turn. Others, or a given number of `folds`, need splits."""

    def __init__(self, sample: Sample, learner: Any, propensity_learner: Any, folds: int | None, seed: int) -> None:
        self.sample = sample
        self.seed = seed
        self.linear = learner == propensity_learner == LINEAR
        self.flexible = learner == propensity_learner == FLEXIBLE
        self.folds = FOLDS if folds is None and not self.flexible else folds
        self._models = [
            self._model(sample.treated * 1.0, None, True, propensity_learner),
            self._model(sample.y, ~sample.treated, sample.outcome.binary, learner),
            self._model(sample.y, sample.treated, sample.outcome.binary, learner),
        ]

    def _model(self, y: Floats, train: Bools | None, binary: bool, learner: Any) -> Callable[[Ints], Floats]:
        sample = self.sample
        if learner == FLEXIBLE:
            fit = fit_flexible(sample.x, y, sample.w, binary=binary, train=train, clusters=sample.cluster)
            if self.folds is not None:
                return fit.held_out
            held_out = fit.held_out(sample.cluster)  # at once, so that the fit's memory is freed
            return lambda fold: held_out
        options = {"learner": learner, "binary": binary, "seed": self.seed}
        return lambda fold: cross_fit(sample.x, y, fold, sample.weights, train=train, **options)[0]

    def _splits(self) -> Iterator[Ints]:
        sample = self.sample
        in_file_order = np.arange(sample.n) if sample.cluster is None else sample.cluster
        if self.folds is None:
            yield in_file_order
        elif self.linear:  # as other tools can be told to, so that their results can be matched
            yield make_folds(in_file_order, self.folds, self.seed, sample.treated)
        else:
            units = independent_units(sample)[0]
            for split in range(MOST_SPLITS if self.flexible else MOST_REFITTED_SPLITS):
                yield make_folds(units, self.folds, [self.seed, split], sample.treated, shuffle=True)

    def __iter__(self) -> Iterator[Predictions]:
        for fold in self._splits():
            yield Predictions(*(model(fold) for model in self._models))

    def method(self, splits: int) -> str:
        parts = ["AIPW"]
        if self.flexible:
            parts.append(say("flexible models"))
        if self.linear:
            parts.append(say("linear models"))
        if self.folds is not None:
            parts.append(say("cross-fitted in {folds} folds", folds=self.folds))
        elif self.sample.cluster is None:
            parts.append(say("each row held out in turn"))
        else:
            parts.append(say("each cluster held out in turn"))
        if splits > 1:
            parts.append(say("over {splits} splits", splits=splits))
        return together(parts, ", ")
