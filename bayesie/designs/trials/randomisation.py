"""Randomisation inference: how often a redrawn assignment gives a statistic as large as the real one does."""

from collections import defaultdict
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from bayesie.data.arms import TREATED
from bayesie.data.sample import Sample
from bayesie.designs.shared.trial import trial_behind
from bayesie.designs.trials.assignment import Assignment
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.errors import InputError
from bayesie.regression.least_squares import group_sums, least_squares

PERMUTATIONS = 2000
FEWEST = 199
MAX_PERMUTATIONS = 100_000
BUDGET = 40_000_000  # units times draws, past which the default has fewer draws
TIE = 1e-4  # the relative gap within which two statistics, in single precision, are the same


class Test(Protocol):
    assignment: Assignment

    def statistics(self, draws: Floats) -> Floats:
        """One for each column of draws. Large is extreme, and NaN is a draw that gives no comparison."""


class Redrawn(NamedTuple):
    p_value: float
    permutations: int


class _Regression:
    """A trial's regression, ready for any assignment, with a row for each unit that was assigned.

    The outcome's residuals on strata and covariates do not depend on the assignment, so they are found once, and
    summed within units as Y. With a the assignment's own residual and W a unit's weight, the effect is
    b = Σ a Y / Σ W a², and each unit's error a (Y − b W a) / Σ W a² (Frisch, Waugh and Lovell).
    """

    def __init__(self, sample: Sample, assignment: Assignment) -> None:
        pair = sample.arm <= TREATED
        units = assignment.unit_of_row[sample.rows.kept][pair]
        size = len(assignment.treated)
        strata = None if sample.strata is None else sample.strata.within(pair).codes
        weights = sample.sampling_weights[pair]
        weights = weights / weights.mean()
        fit = least_squares(sample.y[pair] / sample.y.std(), sample.x[pair], strata, weights)
        if sample.comparable is not None:  # so that strata count by their size, as in the estimate
            spread = (assignment.shares * (1 - assignment.shares))[units]
            fit = least_squares(fit.raw_residuals / np.where(spread > 0, spread, 1), sample.x[pair], strata, weights)
        unit_weights = group_sums(weights, units, size)
        loadings = group_sums(fit.basis * np.sqrt(weights)[:, None], units, size)
        block_weights = np.bincount(assignment.blocks, unit_weights)[assignment.blocks]
        shares = np.divide(unit_weights, block_weights, out=np.zeros(size), where=block_weights > 0)
        self.scale = float(sample.y.std())
        self.blocks = assignment.blocks
        self.block_means = sparse.csr_array((shares, (assignment.blocks, np.arange(size))), dtype=np.float32)
        self.weights = unit_weights.astype(np.float32)
        self.totals = group_sums(weights * fit.raw_residuals, units, size).astype(np.float32)
        self.loadings = loadings.T.astype(np.float32)
        self.mean_loadings = (loadings / np.where(unit_weights > 0, unit_weights, 1)[:, None]).astype(np.float32)

    def fitted(self, draws: Floats) -> tuple[Floats, Floats, Floats]:
        """For each draw: the effect, each unit's error before it is divided by the information, and that."""
        offsets = (self.block_means @ draws).take(self.blocks, axis=0)
        np.subtract(draws, offsets, out=offsets)  # in place, here and below: fresh arrays would double the time
        errors = np.dot(self.mean_loadings, self.loadings @ draws)
        offsets -= errors
        information = self.weights @ np.square(offsets, out=errors)
        information[information < 1e-6 * self.weights.sum()] = np.nan
        effects = self.totals @ draws / information
        np.dot(self.weights[:, None], effects[None], out=errors)
        errors *= offsets
        np.subtract(self.totals[:, None], errors, out=errors)
        errors *= offsets
        return effects, errors, information


class EffectTest:
    """The size of the t statistic of an effect, or of a weighted sum of effects, with robust errors.

    It is exact if the programme changed nobody's outcome. As it is studentised, in a large trial it also holds if the
    effect is zero only on average (Chung and Romano 2013; Zhao and Ding 2021).
    """

    def __init__(self, samples: Sequence[tuple[float, Sample]], assignment: Assignment) -> None:
        self.assignment = assignment
        regressions = [(weight, _Regression(sample, assignment)) for weight, sample in samples]
        total = sum(abs(weight) * regression.scale for weight, regression in regressions)
        self.regressions = [(weight * regression.scale / total, regression) for weight, regression in regressions]
        clusters = assignment.clusters
        self.cluster_sums = None
        if clusters is not None:
            self.cluster_sums = sparse.csr_array(
                (np.ones(len(clusters), np.float32), (clusters, np.arange(len(clusters))))
            )

    @classmethod
    def of(cls, evidence: Evidence) -> "EffectTest | None":
        """None unless it is one arm's effect in a trial, or a sum of such."""
        samples = _weighted_samples(evidence, 1.0)
        assignments = [Assignment.of(sample) for _, sample in samples]
        if evidence.part or len({assignment.fingerprint for assignment in assignments}) != 1:
            return None
        return cls(samples, assignments[0])

    def statistics(self, draws: Floats) -> Floats:
        (first_weight, first), *others = self.regressions
        effects, errors, information = first.fitted(draws)
        unit = first_weight / information  # what `errors` are in
        effects = first_weight * effects
        for weight, regression in others:
            further_effects, further_errors, information = regression.fitted(draws)
            effects += weight * further_effects
            errors += further_errors * (weight / information / unit)
        if self.cluster_sums is not None:
            errors = self.cluster_sums @ errors
        return np.asarray(np.abs(effects / unit) / np.sqrt(np.einsum("ij,ij->j", errors, errors) + 1e-20))


def _weighted_samples(evidence: Evidence, weight: float) -> list[tuple[float, Sample]]:
    if evidence.summands:
        parts = [_weighted_samples(summand, weight * share) for share, summand in evidence.summands]
        return [pair for part in parts for pair in part] if all(parts) else []
    trial = trial_behind(evidence)
    return [(weight, trial.trial.sample)] if trial and trial.valued else []


def require_permutations(permutations: int | None) -> None:
    usable = isinstance(permutations, Integral) and (permutations == 0 or 19 <= permutations <= MAX_PERMUTATIONS)
    if permutations is not None and not usable:
        raise InputError(f"permutations must be 0, or from 19 to {MAX_PERMUTATIONS:,}, but is {permutations!r}.")


def randomised(tests: Sequence[Test], permutations: int | None, seed: int) -> dict[Test, Redrawn]:
    """Each test's p-value, which counts the real assignment among the draws. Tests of one assignment share them."""
    by_assignment = defaultdict(list)
    for test in tests:
        by_assignment[test.assignment.fingerprint].append(test)
    results: dict[Test, Redrawn] = {}
    for sharing in by_assignment.values():
        assignment = sharing[0].assignment
        times = permutations or int(np.clip(BUDGET // len(assignment.treated), FEWEST, PERMUTATIONS))
        real = assignment.treated[:, None].astype(np.float32)
        observed = np.array([test.statistics(real) for test in sharing])
        chunks = assignment.redrawn(times, np.random.default_rng([seed, 16]))
        drawn = np.hstack([[test.statistics(draws) for test in sharing] for draws in chunks])
        as_large = (drawn >= observed * (1 - TIE) - TIE).sum(axis=1)
        usable = np.isfinite(drawn).sum(axis=1)
        for j in np.flatnonzero(np.isfinite(observed)):
            results[sharing[j]] = Redrawn(float((as_large[j] + 1) / (usable[j] + 1)), int(usable[j]))
    return results
