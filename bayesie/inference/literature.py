"""A prior from earlier studies: the predictive distribution of a Bayesian random-effects meta-analysis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.components import Parts
from bayesie.effect.messages import Words, say, term
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.stored import Result
from bayesie.effect.summary import Summary
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, one_of
from bayesie.inference.posterior import Diagnostics
from bayesie.inference.stan.sampler import sample
from bayesie.inference.update import ENGINES

GROUP = term("literature")
MAX_STUDIES = 5000
COMPONENTS = 64


class EarlierStudies(Result):
    units: str
    studies: list[tuple[Words, float, float]]  # name, estimate and standard error
    pooled: Summary
    prior: Summary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LiteraturePrior(Curve):
    """The true effect in a new study. `pooled` is the mean effect; `between_sd` is a posterior mean."""

    pooled: Prior
    between_sd: float
    between_sd_scale: float
    studies: tuple[tuple[str, float, float], ...]
    diagnostics: Diagnostics | None = None

    def forest(self) -> EarlierStudies:
        """The studies, their average and this prior, for `bi.draw`."""
        return EarlierStudies(
            units=self.units, studies=list(self.studies), pooled=Summary.of(self.pooled), prior=Summary.of(self)
        )


def literature_prior(
    estimates: ArrayLike,
    ses: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    units: str = "",
    outcome: str | None = None,
    estimand: Estimand | None = None,
    between_sd_scale: float | None = None,
    engine: str = "exact",
    seed: int = 1,
) -> LiteraturePrior:
    """The prior for a new study's effect, with the uncertainty in the between-study SD carried through.

    Given that SD the prediction is normal, so the prior is a mixture of normals over a grid of SDs (Gelman et
    al., Bayesian Data Analysis, section 5.4). The mean has a flat prior. The SD's is half-normal, by default
    with scale 2 × sqrt(DerSimonian-Laird variance + median variance), which keeps two studies usable.

    Parameters:
        estimates: One for each earlier study.
        ses: Their standard errors.
        names: The studies' names.
        between_sd_scale: The scale of the prior on the SD between studies.
        units: "pp", "percent", "sd", or by default the outcome's own.
        outcome: The outcome that it is about. By default, any.
        estimand: Whose effect it is about, such as "LATE".
    """
    y, se = _validated(estimates, ses, names)
    scale = _default_scale(y, se) if between_sd_scale is None else between_sd_scale
    if not 0 < scale < math.inf:
        raise InputError(f"between_sd_scale must be above zero, but is {scale}.")
    diagnostics = None
    if one_of("engine", engine, ENGINES) == "stan":
        data = {"J": len(y), "estimate": (y - y.mean()) / scale, "se": se / scale}
        run = sample("literature", data, watch=["new_study", "between_sd"], seed=seed)
        draws = scale * np.sort(run.draws["between_sd"], axis=None)
        sds = np.array([math.sqrt(np.mean(part**2)) for part in np.array_split(draws, 200)])
        weights = np.full(len(sds), 1 / len(sds))
        diagnostics = run.rescaled(scale)
    else:
        sds, weights = _grid(y, se, scale)
    centres, variances, _ = _given(sds, y, se)
    flat = np.zeros(len(sds))
    given = [""] * len(y) if names is None else [str(name) for name in names]
    labels = [name or say("Study {number}", number=number) for number, name in enumerate(given, 1)]
    return LiteraturePrior(
        Parts(weights, centres, np.sqrt(variances + sds**2), flat),
        pooled=Curve(Parts(weights, centres, np.sqrt(variances), flat), units=units),
        between_sd=float(weights @ sds),
        between_sd_scale=scale,
        studies=tuple(zip(labels, y.tolist(), se.tolist(), strict=True)),
        diagnostics=diagnostics,
        units=units,
        outcome=outcome,
        estimand=estimand,
        group=GROUP,
    )


def _validated(estimates: ArrayLike, ses: ArrayLike, names: Sequence[str] | None) -> tuple[Floats, Floats]:
    try:
        y = np.asarray(estimates, dtype=float).ravel()
        se = np.asarray(ses, dtype=float).ravel()
    except (TypeError, ValueError):
        raise InputError("The estimates and standard errors must be plain numbers, in one unit.") from None
    if len(y) != len(se) or (names is not None and len(names) != len(y)):
        raise InputError(
            f"There are {len(y)} estimates and {len(se)} standard errors. Give one of each, and one name, a study."
        )
    if not 2 <= len(y) <= MAX_STUDIES:
        raise InputError(f"A meta-analysis needs from 2 to {MAX_STUDIES:,} studies, to learn how much they differ.")
    unusable = ~(np.isfinite(y) & np.isfinite(se) & (se > 0))
    if unusable.any():
        j = int(unusable.argmax())
        raise InputError(
            f"{(names and names[j]) or f'Study {j + 1}'} has the estimate {y[j]:g} and the standard error {se[j]:g}. "
            "Both must be numbers, and the standard error above zero."
        )
    return y, se


def _default_scale(y: Floats, se: Floats) -> float:
    w = se**-2.0
    q = w @ (y - w @ y / w.sum()) ** 2
    return 2 * math.sqrt(max((q - len(y) + 1) / (w.sum() - w @ w / w.sum()), 0) + np.median(se**2))


def _given(sds: Floats, y: Floats, se: Floats) -> tuple[Floats, Floats, Floats]:
    """For each between-study SD: the mean's centre and variance, and the log likelihood."""
    w = 1 / (se**2 + sds[:, None] ** 2)
    total = w.sum(axis=1)
    centres = w @ y / total
    return (
        centres,
        1 / total,
        (np.log(w).sum(axis=1) - np.log(total) - (w * (y - centres[:, None]) ** 2).sum(axis=1)) / 2,
    )


def _grid(y: Floats, se: Floats, scale: float) -> tuple[Floats, Floats]:
    """The midpoint rule in asinh(SD), over the range that a first, wider pass finds to hold the posterior."""
    unit = min(se.min(), scale) / 2
    low = 0.0
    high = math.asinh(max(10 * scale, np.ptp(y)) / unit)
    for points in (1000, COMPONENTS):
        step = (high - low) / points
        u = low + step * (np.arange(points) + 0.5)
        sds = unit * np.sinh(u)
        logs = _given(sds, y, se)[2] - (sds / scale) ** 2 / 2 + np.log(np.cosh(u))
        held = u[logs > logs.max() - 20]
        low = held[0] - step / 2
        high = held[-1] + step / 2
    weights = np.exp(np.maximum(logs - logs.max(), -100))
    return sds, weights / weights.sum()
