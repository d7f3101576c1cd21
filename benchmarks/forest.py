"""The causal forest's accuracy, speed and false alarms."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from scenarios import aid_trial
from validate import machine, markdown, verdict
from workloads import seconds

import bayesie as bi

X = [f"x{j}" for j in range(20)]
DRAWS = 5
PEER_DRAWS = 2
NULL_TRIALS = {200: 300, 5000: 100}


def one_draw(gap, seed):
    from econml.dml import CausalForestDML

    warnings.simplefilter("ignore")
    rng = np.random.default_rng(17755 + seed)
    train, test = aid_trial(rng, 17755, gap), aid_trial(rng, 5918, gap)
    our_time, ours = seconds(lambda: bi.causal_forest(train, "y", "d", covariates=X), 1)
    their_time = by_peer = np.nan
    if seed < PEER_DRAWS:
        default = CausalForestDML(discrete_treatment=True, n_jobs=1, random_state=1)
        their_time, theirs = seconds(lambda: default.fit(train.y * 1.0, train.d * 1, X=train[X]), 1)
        by_peer = theirs.effect(test[X])
    predictions = [ours.predict(test), train.groupby("d").y.mean().diff().iloc[1], by_peer]
    return [*(np.sqrt(np.mean((p - test.tau.to_numpy()) ** 2)) for p in predictions), our_time, their_time]


def claims(rows, seed):
    data = aid_trial(np.random.default_rng([rows, seed]), rows, 0, 5)
    return bi.causal_forest(data, "y", "d", covariates=X[:5]).heterogeneity_p < 0.05


def measure():
    rows = []
    for gap, target in ((0.04, 1.05), (0.15, 0.25)):
        ours, constant, theirs, our_time, their_time = np.nanmean(
            Parallel(n_jobs=-1)(delayed(one_draw)(gap, s) for s in range(DRAWS)), axis=0
        )
        name = f"{100 * gap:.0f}-point gap"
        rows += [
            [
                f"{name}: RMSE",
                f"{ours:.4f}",
                f"a constant: {constant:.4f}",
                f"ratio ≤ {target}",
                verdict(ours <= target * constant),
            ],
            [f"{name}: RMSE", f"{ours:.4f}", f"EconML's defaults: {theirs:.4f}", "lower", verdict(ours < theirs)],
            [
                f"{name}: time",
                f"{our_time:.1f} s",
                f"EconML's defaults: {their_time:.0f} s",
                "ratio ≤ 0.1",
                verdict(our_time <= their_time / 10),
            ],
        ]
        print(rows[-3:], flush=True)
    for size, trials in NULL_TRIALS.items():
        share = np.mean(Parallel(n_jobs=-1)(delayed(claims)(size, seed) for seed in range(trials)))
        rows.append(
            [
                f"Constant effect, {size:,} rows, 5 covariates: heterogeneity claimed",
                f"{share:.1%} of {trials}",
                "",
                "≤ 8%",
                verdict(share <= 0.08),
            ]
        )
    return (
        markdown(["Measure", "bayesie", "Peer", "Target", "Result"], rows) + f"\n\n{machine()} Each fit had one core."
    )
