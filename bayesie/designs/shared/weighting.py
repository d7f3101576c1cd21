"""Whether strata dummies give the average effect, and the weights that do where they do not.

Dummies weight a stratum by n p (1 − p), and with several arms they mix the arms' effects (Goldsmith-Pinkham, Hull and
Kolesár 2024). Those weights depend on the design alone, so the choice is fixed before any outcome is seen.
"""

from dataclasses import replace

import numpy as np

from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.sample import Sample
from bayesie.effect.arrays import Bools, Floats
from bayesie.errors import one_of
from bayesie.regression.least_squares import group_sums, least_squares

WEIGHTINGS = ("auto", "size", "regression")
MAX_GAP = 0.05


def _weight_by_cell(sample: Sample) -> Floats:
    """The total weight in each stratum and arm."""
    assert sample.stratum is not None
    strata = int(sample.stratum.max()) + 1
    arms = int(sample.arm.max()) + 1
    return group_sums(sample.w, sample.stratum * arms + sample.arm, strata * arms).reshape(strata, arms)


def _comparable(cells: Floats) -> Bools:
    return np.asarray((cells[:, CONTROL] > 0) & (cells[:, TREATED] > 0))


def weighting_gap(sample: Sample) -> float:
    """Half the summed distance between the weights that dummies put on the strata's effects, and the strata's sizes.

    Weight on another arm's effects counts in full. Strata that lack the treated arm or the control are left out.
    """
    if sample.stratum is None:
        return 0.0
    cells = _weight_by_cell(sample)
    cells = cells[_comparable(cells)]
    if len(cells) < 2:
        return 0.0
    stratum, arm = np.nonzero(cells)
    order = [*range(TREATED + 1, cells.shape[1]), TREATED]
    fit = least_squares(np.zeros(len(arm)), (arm[:, None] == order) * 1.0, stratum, cells[stratum, arm])
    implied = fit.row_weights(len(order) - 1)
    sizes = cells.sum(axis=1) / cells.sum()
    return float(np.abs(implied[arm == TREATED] - sizes).sum() + np.abs(implied[arm > TREATED]).sum()) / 2


def weighted_for_strata(sample: Sample, weighting: str | None) -> Sample:
    """The sample as it is for "regression", or for "size" with each row weighted by the inverse of its arm's share
    of its stratum. "auto" chooses "size" where the gap is above 0.05.
    """
    choice = one_of("weighting", weighting or "auto", WEIGHTINGS)
    if sample.stratum is None or choice == "regression" or (choice == "auto" and weighting_gap(sample) <= MAX_GAP):
        return sample
    cells = _weight_by_cell(sample)
    comparable = _comparable(cells)[sample.stratum]
    if not comparable.any():
        return sample
    share = cells[sample.stratum, sample.arm] / cells.sum(axis=1)[sample.stratum]
    weights = np.where(comparable, sample.w / share, sample.w)
    weighted = replace(sample, weights=weights / weights.mean(), comparable=comparable)
    return replace(weighted, outcome=weighted.outcome_against(comparable & (sample.arm == CONTROL)))
