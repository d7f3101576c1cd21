"""Simulated trials with rounds, families and attrition, and what to measure over many of them."""

import numpy as np
import pandas as pd
from real_data import r_data

import bayesie as bi
from bayesie.designs.trials.lee_bounds import lee_bounds
from bayesie.evaluation.referee import randomisation_tests

ROUNDS = {1: "y1", 2: "y2"}


def shuffled_within(rng, blocks, pattern):
    return rng.permuted(np.tile(pattern, (blocks, 1)), axis=1).ravel()


def strata_of_four(rng):
    return pd.DataFrame({"d": shuffled_within(rng, 50, [0, 0, 1, 1]), "s": np.repeat(np.arange(50), 4)}), {
        "strata": "s"
    }


def pairs(rng):
    return pd.DataFrame({"d": shuffled_within(rng, 30, [0, 1]), "s": np.repeat(np.arange(30), 2)}), {"strata": "s"}


def uneven_clusters(rng):
    cluster = np.repeat(np.arange(36), rng.integers(3, 25, 36))
    data = pd.DataFrame({"d": shuffled_within(rng, 4, [0] * 6 + [1] * 3)[cluster], "s": cluster // 9, "c": cluster})
    return data, {"strata": "s", "cluster": "c"}


def uneven_strata(rng):
    treated = np.append(rng.permutation(200) < 100, rng.permutation(200) < 40)
    return pd.DataFrame({"d": treated * 1, "s": np.repeat([0, 1], 200)}), {"strata": "s"}


DESIGNS = [strata_of_four, pairs, uneven_clusters, uneven_strata]


def normal(rng, size):
    return rng.normal(size=size)


def real_wages(rng, size):
    wages = r_data("AER", "CPS1985").wage.to_numpy()
    return rng.choice((wages - wages.mean()) / wages.std(), size)


def followed_up(rng, design=strata_of_four, effects=(0.2, 0.4), noise=normal, lost=0.1):
    """A baseline y0 and an outcome for each effect, all correlated within a unit. The last loses some at random."""
    data, arguments = design(rng)
    size = len(data)
    lasting = noise(rng, size) + 0.5 * rng.normal(size=size)[data.s]
    if "c" in data:
        lasting += 0.5 * rng.normal(size=size)[data.c]
    for number, effect in enumerate((0, *effects)):
        data[f"y{number}"] = lasting + 0.7 * noise(rng, size) + effect * data.d
    data[f"y{len(effects)}"] = data[f"y{len(effects)}"].mask(rng.random(size) < lost)
    return data, arguments


def covers(evidence, truth):
    lower, upper = evidence.interval()
    return lower <= truth <= upper


def pooled_covers(rng, design, noise):
    data, arguments = followed_up(rng, design, noise=noise)
    return covers(bi.itt(data, "y", "d", rounds=ROUNDS, **arguments), 0.3)


def index_covers(rng, design, noise, index):
    """Each of three outcomes moves by 0.25, and has a variance of 0.49 beside what they share."""
    data, arguments = followed_up(rng, design, (0.25, 0.25, 0.25), noise, lost=0)
    members = [bi.itt(data, name, "d", **arguments) for name in ("y1", "y2", "y3")]
    shared = 1.5 if "c" in data else 1.25
    return covers(bi.family("all", members, index=index).index, 0.25 / np.sqrt(shared + 0.49 / 3))


def p_by_randomisation(rng, design, noise):
    """Of the average over two rounds, with a baseline and no effect."""
    data, arguments = followed_up(rng, design, (0, 0), noise)
    evidence = bi.itt(data, "y", "d", rounds=ROUNDS, baseline_outcome="y0", **arguments)
    return randomisation_tests([evidence], 199, int(rng.integers(10**6)))[evidence].p_value


def share_of_false_discoveries(rng, design, real):
    """Among eight outcomes, the first `real` of which have an effect, at q of 0.1."""
    data, arguments = followed_up(rng, design, [0.6] * real + [0] * (8 - real))
    members = [bi.itt(data, f"y{number}", "d", **arguments) for number in range(1, 9)]
    found = np.array(list(bi.family("all", members, index="none").q_values.values())) <= 0.1
    return found[real:].sum() / max(found.sum(), 1)


def bounds_cover(rng, design):
    """No effect, but the lowest of the treated leave: the truth sits on the lower bound."""
    data, arguments = followed_up(rng, design, (0,))
    data["y1"] = data.y1.mask((data.d == 1) & (data.y1 < -1.2))
    lower, upper = lee_bounds(bi.itt(data, "y1", "d", **arguments)).interval()
    return lower <= 0 <= upper
