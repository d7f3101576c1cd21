"""Backtests, targeting rules and rules by group, in seeded simulations."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from long_run import backtest_verdict, covered_after_backtests
from scenarios import SHORT, confounded, two_samples
from validate import markdown, verdict
from who_benefits import findings, gain_share_is_covered, group_outcome_is_covered, one_standard_seems_costly

import bayesie as bi

RUNS = 200


def repeated(simulation, *arguments, runs=RUNS):
    return Parallel(-1)(delayed(simulation)(seed, *arguments) for seed in range(runs))


def backtests():
    rows = []
    for name, n, times in (
        ("Three times the truth", 600, 3),
        ("Three times the truth", 4000, 3),
        ("Valid", 600, 1),
        ("Valid", 4000, 1),
    ):
        found = np.array(repeated(backtest_verdict, n, times))
        shares = [np.mean(found == word) for word in ("supported", "too weak to tell", "contradicted")]
        target = verdict(shares[0] < 0.05) if times > 1 else verdict(shares[0] > 0.8) if n > 1000 else ""
        rows.append([name, f"{n:,}", *(f"{share:.1%}" for share in shares), target])
    header = ["Prediction", "Rows in each sample", "Supported", "Too weak", "Contradicted", "Under 5%, or over 80%"]
    return markdown(header, rows)


def widening():
    rows = []
    for count, bias_sd in ((1, 0), (1, 0.1), (1, 0.25), (3, 0), (3, 0.1), (3, 0.25)):
        plain, widened, ratio = np.array(repeated(covered_after_backtests, count, bias_sd)).T
        rows.append(
            [
                count,
                bias_sd,
                f"{plain.mean():.1%}",
                f"{widened.mean():.1%}",
                f"{np.median(ratio):.1f}",
                verdict(widened.mean() >= 0.9),
            ]
        )
    header = ["Backtests", "SD of the bias", "Plain interval covers", "Widened covers", "Times as wide", "90% or more"]
    return markdown(header, rows)


def rules():
    in_noise = pd.DataFrame(repeated(findings, 0.0)).mean()
    planted = pd.DataFrame(repeated(findings, 1.2, runs=RUNS // 10)).mean()
    rows = [[name, f"{rate:.1%}", f"{planted[name]:.0%}", verdict(rate <= 0.07)] for name, rate in in_noise.items()]
    return markdown(["Rule", "Finds a gain in noise", "Finds a planted gain", "7% or less"], rows)


def errors_of_levels(seed):
    """Each design's error in the mean without treatment."""
    data = confounded(np.random.default_rng(seed), binary=True)
    designs = (bi.response_surface, bi.aipw, bi.match)
    return [
        design(data, "y", "d", covariates=["x1", "x2"], estimand="ate").without_treatment - 0.5 for design in designs
    ]


def part_is_covered(seed):
    trial, other = two_samples(np.random.default_rng(seed))
    first = bi.surrogate_index(trial.drop(columns="y"), other, **SHORT).contributions.loc["s1"]
    return abs(first.part - 0.3) < 1.96 * first.part_se


def measure():
    bias = np.abs(np.mean(repeated(errors_of_levels), axis=0)).max()
    part = np.mean(repeated(part_is_covered))
    costly = np.mean(repeated(one_standard_seems_costly))
    share = np.mean(repeated(gain_share_is_covered))
    group = np.mean(repeated(group_outcome_is_covered))
    return "\n\n".join(
        [
            f"Each figure is from {RUNS} simulated trials, or {RUNS // 10} for planted gains. The surrogates "
            "carry an effect of 0.4.",
            backtests(),
            "Here each trial, past or new, has a bias of its own.",
            widening(),
            rules(),
            f"The 95% interval for a ranking's share of the gain covers {share:.1%}. That for one group's "
            f"outcome under a rule covers {group:.1%}, and that for a surrogate's part {part:.1%}. "
            f"Where one standard for ten groups costs nothing, a cost is found in {costly:.1%}. "
            f"For adjustment and matching, the mean without treatment is biased by at most {100 * bias:.1f} points.",
        ]
    )
