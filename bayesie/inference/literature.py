"""A prior from earlier studies: the predictive distribution of a Bayesian random-effects meta-analysis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesie.data.cells import key
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.components import Parts
from bayesie.effect.messages import Words, say, term
from bayesie.effect.priors import Curve, Prior
from bayesie.effect.stored import Result
from bayesie.effect.summary import Summary
from bayesie.effect.units import Estimand
from bayesie.effect.wording import p_value
from bayesie.errors import InputError, one_of
from bayesie.inference.earlier_findings import Studies, Trend, by_study, clear_trend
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
    without_trend: Summary | None = None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LiteraturePrior(Curve):
    """The true effect in a new study. `pooled` is the mean effect; `between_sd` is a posterior mean.

    If less precise studies have clearly larger estimates, `trend` says by how much, and `without_trend` is the prior
    for a study with no such bias.
    """

    pooled: Prior
    between_sd: float
    between_sd_scale: float
    studies: tuple[tuple[str, float, float], ...]
    diagnostics: Diagnostics | None = None
    trend: Trend | None = None
    trendless: Parts | None = None

    @property
    def without_trend(self) -> Prior | None:
        if self.trendless is None:
            return None
        return Curve(self.trendless, **{field.name: getattr(self, field.name) for field in fields(Prior)})

    def __repr__(self) -> str:
        if self.trend is None or self.without_trend is None:
            return super().__repr__()
        return (
            f"{super().__repr__()}\nEstimates grow with their standard errors ({p_value(self.trend.p_value)}), a "
            f"sign of publication bias. `without_trend` has a mean of {self.without_trend.mean():.4g}."
        )

    def forest(self) -> EarlierStudies:
        """The studies, their average and this prior, for `bi.draw`."""
        return EarlierStudies(
            units=self.units,
            studies=list(self.studies),
            pooled=Summary.of(self.pooled),
            prior=Summary.of(self),
            without_trend=Summary.of(self.without_trend) if self.without_trend else None,
        )


def literature_prior(
    estimates: ArrayLike,
    ses: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    studies: Sequence[object] | None = None,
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
        estimates: One for each earlier finding.
        ses: Their standard errors.
        names: The studies' names.
        studies: Each finding's study. Those of one study are dependent, and count as one. By default, its name.
        between_sd_scale: The scale of the prior on the SD between studies.
        units: "pp", "percent", "sd", or by default the outcome's own.
        outcome: The outcome that it is about. By default, any.
        estimand: Whose effect it is about, such as "LATE".
    """
    names = None if names is None else [str(name) for name in names]
    findings = _validated(estimates, ses, names)
    study, labels = _study_of_each(studies, names, len(findings[0]))
    combined = by_study(*findings, study)
    y = combined.estimates
    se = combined.ses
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
        diagnostics = run.diagnostics.model_copy(update={"mcse": scale * run.diagnostics.mcse})
    else:
        sds, weights = _grid(y, se, scale)
    centres, variances, _ = _given(sds, y, se)
    flat = np.zeros(len(sds))
    trend = clear_trend(combined, float(weights @ sds))
    trendless = None
    if trend:
        trendless = _for_a_new_study(*_grid(y - trend.slope * combined.typical_ses, se, scale), combined, trend)
    return LiteraturePrior(
        _for_a_new_study(sds, weights, combined),
        trend=trend,
        trendless=trendless,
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


def _for_a_new_study(sds: Floats, weights: Floats, studies: Studies, removed: Trend | None = None) -> Parts:
    slope, _, added_variance = removed or (0.0, 1.0, 0.0)
    centres, variances, _ = _given(sds, studies.estimates - slope * studies.typical_ses, studies.ses)
    spreads = np.sqrt(variances + added_variance + sds**2 + studies.within_sd**2)
    return Parts(weights, centres, spreads, np.zeros(len(sds)))


def _study_of_each(
    studies: Sequence[object] | None, names: Sequence[str] | None, findings: int
) -> tuple[Ints, list[str]]:
    """Each finding's study, by number, and each study's label. A finding with no study or name is one of its own."""
    ids = (names or [""] * findings) if studies is None else ["" if pd.isna(given) else str(given) for given in studies]
    if len(ids) != findings:
        raise InputError(f"There are {findings} estimates and {len(ids)} `studies`. Give each estimate's study.")
    study = pd.factorize(np.array([key(given) or number for number, given in enumerate(ids)], dtype=object))[0]
    firsts = np.unique(study, return_index=True)[1]
    if len(firsts) < 2:
        raise InputError(
            "All the findings are from one study. A meta-analysis needs two or more, to learn how much they differ."
        )
    return study, [
        (names or ids)[first] or say("Study {number}", number=number) for number, first in enumerate(firsts, 1)
    ]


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
