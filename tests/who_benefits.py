"""Simulated trials in which it matters, or does not, whom one treats."""

import numpy as np
import pandas as pd
from scipy.special import expit

import bayesie as bi

KNOWN = ["a", "b", "c"]


def enrolment(rng, n=1000, planted=0.0):
    """The effect is 0.3, plus `planted` for each unit by which a person is less likely than a half to enrol unaided."""
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=KNOWN).assign(d=rng.random(n) < 0.5)
    unaided = expit(1.5 * data.a - data.b)
    tau = 0.3 + planted * (0.5 - unaided)
    enrolled = rng.random(n) < np.where(data.d, 0.9, unaided)
    return data.assign(
        enrolled=enrolled,
        tau=tau,
        y=data.c + 0.5 * enrolled - 0.5 * data.d * (0.9 - unaided) + data.d * tau + rng.normal(size=n),
    )


def two_options(rng, n=1500, planted=0.0):
    """Both add 0.3. Visits add `planted` more where a is high, and texts where it is low."""
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=KNOWN).assign(arm=rng.choice(["none", "visits", "texts"], n))
    side = data.arm.map({"none": 0, "visits": 1, "texts": -1})
    return data.assign(y=data.c + 0.3 * side.abs() + planted * side * np.sign(data.a) + rng.normal(size=n))


def forests_of(data):
    return [
        bi.causal_forest(data, "y", "arm", treated=arm, control="none", covariates=KNOWN) for arm in ("visits", "texts")
    ]


def findings(seed, planted):
    """Whether each new way of choosing finds a gain."""
    rng = np.random.default_rng(seed)
    data = enrolment(rng, planted=planted)
    rules = bi.targeting(data, "y", "d", known=KNOWN, intermediate="enrolled").rules
    split = bi.causal_forest(data, "y", "d", covariates=KNOWN).compare("a < 0")
    return {
        "Least likely to enrol": rules["lowest predicted enrolled"].verdict.endswith("better than random"),
        "A named split": split.named.gap.lower > 0,
        "The forest's halves": split.forest.gap.lower > 0,
        "Each person's best arm": bi.best_arms(forests_of(two_options(rng, planted=planted / 4))).result.differs,
    }


def gain_share_is_covered(seed):
    """For the half with the lowest a."""
    rng = np.random.default_rng(seed)
    everyone = enrolment(rng, 200_000, 0.6)
    truth = everyone.tau[everyone.a < 0].sum() / everyone.tau.sum()
    data = enrolment(rng, 2000, 0.6).assign(score=lambda frame: -frame.a)
    half = bi.targeting(data, "y", "d", scores="score", covariates="c").rules["score"].curve.loc[0.5]
    return half.gain_share_lower < truth < half.gain_share_upper


def two_groups(rng, n=2000):
    """Observational. The score is uniform, and the effect is the score, plus a half in the group "b"."""
    data = pd.DataFrame({"score": rng.random(n), "group": rng.choice(["a", "b"], n)})
    d = rng.random(n) < 0.3 + 0.4 * data.score
    return data.assign(d=d, y=data.score + d * (data.score + 0.5 * (data.group == "b")) + rng.normal(size=n))


def rules_by_group(data, **options):
    return bi.evaluate_policy(
        data, "y", "d", covariates="score", score="score", groups="group", share=0.5, **options
    ).by_group


def one_standard_seems_costly(seed):
    """The effect is the same for everyone, in ten groups, so no cutoff is better than another."""
    rng = np.random.default_rng(seed)
    data = two_groups(rng, 1500).assign(group=rng.integers(10, size=1500))
    found = rules_by_group(data.assign(y=data.d + rng.normal(size=1500)))
    return found.costs["One cutoff for all"].lower > 0


def group_outcome_is_covered(seed):
    """Treating the upper half of "b" gives it 0.5 + 0.5 × 1.25."""
    found = rules_by_group(two_groups(np.random.default_rng(seed))).rules[2].groups[2].outcome
    return found.lower < 1.125 < found.upper
