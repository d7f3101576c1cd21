"""What a trial of each size would do for the choice: of one arm or none, or among several."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesie.decision.amounts import even_shares
from bayesie.decision.joint import matrix_root, shared_correlation
from bayesie.decision.preposterior import decision_after
from bayesie.decision.scale_up import INPUT_DRAWS, ScaleUp
from bayesie.effect.arrays import Floats

DRAWS_OF_ARMS = 2**15
SHARED_CONTROL = 0.5  # the correlation of two arms' errors, when all arms are the same size


class Outlook(NamedTuple):
    """For one participant. `after` has, for each size, the chance of a wrong decision and the gain on deciding now."""

    prob_wrong_now: float
    evpi: float
    after: list[dict[str, float]]


def outlook_for_one(choice: ScaleUp, sizes: Sequence[float]) -> Outlook:
    values, chances = choice.nodes()
    expected = choice.benefits(values) - choice.price
    nets = choice.nets(values)
    pays = (nets > 0).mean(axis=1)
    deciding_now = max(float(chances @ expected), 0)
    after = [decision_after(values, chances, expected, pays, choice.gain.sign, choice.se(size)) for size in sizes]
    return Outlook(
        prob_wrong_now=float(chances @ (1 - pays if deciding_now else pays)),
        evpi=float(chances @ np.maximum(nets, 0, out=nets).mean(axis=1)) - deciding_now,
        after=[row | {"evsi": max(row["evsi"] - deciding_now, 0)} for row in after],
    )


def outlook_for_several(choices: Sequence[ScaleUp], sizes: Sequence[float], linked: float, seed: int) -> Outlook:
    """The choice is of one arm, or none. Beliefs about the arms have the correlation `linked`.

    After the trial, each arm's net benefit is predicted by a straight line in all the estimates, which is exact for
    normal beliefs. With other beliefs, it understates what the trial is worth.
    """
    arms = len(choices)
    scores = special.ndtri(even_shares(2 * arms, DRAWS_OF_ARMS, seed))
    shares = special.ndtr(matrix_root(shared_correlation(linked, [1] * arms)) @ scores[:arms]).clip(1e-9, 1 - 1e-9)
    noise = matrix_root(shared_correlation(SHARED_CONTROL, [1] * arms)) @ scores[arms:]
    effects = np.array([choice.belief.quantile(row) for choice, row in zip(choices, shares, strict=True)])
    benefits = np.array([choice.benefits(row) for choice, row in zip(choices, effects, strict=True)])
    expected = benefits - np.array([[choice.price] for choice in choices])
    rng = np.random.default_rng([seed, 3])
    for_values = rng.integers(INPUT_DRAWS, size=DRAWS_OF_ARMS)  # which the arms share, as they do not their costs
    nets = [
        benefit * choice.value_ratios.take(for_values, mode="wrap") - rng.choice(choice.prices, DRAWS_OF_ARMS)
        for choice, benefit in zip(choices, benefits, strict=True)
    ]
    truth = _with_doing_nothing(np.array(nets))
    best = truth.argmax(axis=0)
    means = _with_doing_nothing(expected).mean(axis=1)
    after = []
    for size in sizes:
        estimates = effects + np.array([[choice.se(size)] for choice in choices]) * noise
        seen = np.vstack(
            [np.ones(DRAWS_OF_ARMS), (estimates - estimates.mean(axis=1)[:, None]) / estimates.std(axis=1)[:, None]]
        ).T
        predicted = _with_doing_nothing((seen @ np.linalg.lstsq(seen, expected.T)[0]).T)
        chosen = predicted.argmax(axis=0)
        gain = _with_doing_nothing(expected)[chosen, np.arange(DRAWS_OF_ARMS)].mean() - means.max()
        after.append({"prob_wrong_decision": float(np.mean(chosen != best)), "evsi": max(float(gain), 0)})
    loss_now = truth.max(axis=0) - truth[means.argmax()]
    return Outlook(float(np.mean(best != means.argmax())), float(loss_now.mean()), after)


def _with_doing_nothing(nets: Floats) -> Floats:
    return np.vstack([np.zeros(nets.shape[1]), nets])
