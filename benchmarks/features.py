"""Each feature as users call it: a study file, the same analysis in a script, and a peer in R. All is simulated."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from calibration import outcomes
from scenarios import confounded, panel, series, two_samples

TRIAL = '[design]\ntreatment = "d"\nstrata = "s"\n'
BINS = ["<-0.2", "-0.2 to 0", "0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", ">=0.6"]
ITT = 'bi.itt(data, "{}", "d", strata="s", covariates="x")'


class Feature(NamedTuple):
    """`tables` follow the outcome's in the study file. `peer` is a package and its call."""

    name: str
    rows: int
    data: Callable
    outcome: str
    tables: str
    script: str
    peer: tuple[str, str] | None = None


def trial(rng, rows):
    return outcomes(rows, 20, seed=int(rng.integers(1000))) * 1


def observed(rng, rows):
    return confounded(rng, rows).assign(z=lambda data: data.d + rng.normal(size=rows)) * 1


def made_up_beans(names, rng):
    """Three groups of six respondents, for each outcome."""
    rows = []
    for name in names:
        for group, number in np.ndindex(3, 6):
            heights = np.exp(-((np.arange(6) - rng.normal(2.7, 0.6)) ** 2) / 2.4)
            counts = rng.multinomial(20, heights / heights.sum())
            rows += [(f"R{group}{number}", f"G{group}", name, *cell) for cell in zip(BINS, counts, strict=True)]
    return pd.DataFrame(rows, columns=["respondent", "group", "outcome", "bin", "beans"])


def outcome_model(name, peer=None):
    script = f'bi.update({ITT.format(name)}, bi.Flat(), model="{name}")'
    return Feature(f"The {name} model", 400, trial, name, f'covariates = "x"\nmodel = "{name}"\n{TRIAL}', script, peer)


def design(name, rows, data, settings, function=None, tables=""):
    """One whose table has the same keys as its function's arguments."""
    keys = "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    script = f'bi.{function or name}(data, "y", **{settings | ({"treatment": "d"} if tables else {})!r})'
    return Feature(f"`{name}`", rows, data, "y", f'{tables}[[{name}]]\noutcome = "y"\n{keys}', script)


ADJUSTED = {"treatment": "d", "covariates": ["x1", "x2"]}
FEATURES = [
    Feature(
        "A trial",
        3000,
        trial,
        "y",
        f'covariates = "x"\n{TRIAL}',
        f"bi.update({ITT.format('y')}, bi.Normal(0, 1))",
        ("estimatr", "lm_robust(y ~ d + x, data, fixed_effects = ~s)"),
    ),
    Feature(
        "A decision and a plan",
        3000,
        trial,
        "y",
        f"value_per_unit = 100\n{TRIAL}[decision]\ncost = {{ mean = 30, sd = 5 }}\nparticipants = "
        "1000\n[plan]\nsizes = [100, 1000]",
        f"bi.plan(bi.update({ITT.format('y')}, bi.Flat()), value_per_unit=100, cost=30, participants=1000)",
    ),
    Feature("Subgroups", 3000, trial, "y", f'subgroups = "s"\n{TRIAL}', f'bi.subgroups({ITT.format("y")}, by="s")'),
    outcome_model("logistic", ("glmmTMB", "glmmTMB(logistic ~ d + x + (1 | s), data, binomial)")),
    outcome_model("count", ("glmmTMB", "glmmTMB(count ~ d + x + (1 | s), data, nbinom2)")),
    outcome_model("two_part"),
    design("quantiles", 2000, trial, {}, "quantile_effects", TRIAL),
    design("heterogeneity", 600, trial, {"covariates": ["x"]}, "causal_forest", TRIAL),
    Feature(
        "`surrogate`",
        3000,
        lambda rng, rows: two_samples(rng, rows)[0],
        "y",
        '[design]\ntreatment = "d"\n'
        '[[surrogate]]\noutcome = "y"\nobservational = "data.csv"\nsurrogates = ["s1", "s2"]',
        'bi.surrogate_index(data, data, "y", "d", surrogates=["s1", "s2"])',
    ),
    design("aipw", 3000, observed, ADJUSTED),
    design("response_surface", 3000, observed, ADJUSTED),
    design("match", 3000, observed, ADJUSTED),
    design("policy", 3000, observed, ADJUSTED | {"score": "x1"}, "evaluate_policy"),
    design("iv", 3000, observed, {"treatment": "d", "instruments": "z"})._replace(
        peer=("estimatr", "iv_robust(y ~ d | z, data)")
    ),
    design(
        "did",
        3000,
        lambda rng, rows: panel(rng, rng.choice([3, 5, 99], rows // 8)) * 1,
        {"treatment": "d", "unit": "unit", "time": "t"},
    ),
    design("interrupted_series", 100, lambda rng, rows: series(rng, n=rows) * 1, {"treatment": "d", "time": "t"}),
    design("rd", 3000, observed, {"running": "x1", "cutoff": 0, "treated_side": "above"}),
]
