"""A causal forest with defaults that do not mistake noise for heterogeneity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data.columns import Names
from bayesie.data.covariates import Encoding
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity import groups
from bayesie.designs.heterogeneity.growing import Grower, Half, forest_class
from bayesie.designs.heterogeneity.scores import Scored, score_trial
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Exhibit, Intervals, Mark, Text, series
from bayesie.effect.units import Estimand
from bayesie.effect.wording import p_value
from bayesie.errors import InputError

NEAR = 0.5  # how close the calibration test's z must be to its bar for more trees to be grown
# Each row helps to predict every other, so with no heterogeneity each pair of rows enters a test twice.
CROSS_FIT_INFLATION = 2.0


@dataclass(frozen=True, kw_only=True, repr=False)
class CausalForest(Printed):
    """`raw` are each row's predictions from the trees that never saw it, centred on zero.

    Predictions are the average effect plus `shrinkage` times those: the calibration slope, discounted for its noise.
    `heterogeneity_p` tests that the slope is above zero.
    """

    ate: Evidence
    heterogeneity_p: float
    calibration_slope: float
    shrinkage: float
    leaf_size: int
    raw: Floats
    scored: Scored
    encoding: Encoding
    forests: Sequence[tuple[Any, float]]  # each with its centre

    def ranking_score(self, frame: pd.DataFrame) -> Floats:
        """Unshrunk predictions, less the average. They order people even when `predict` is nearly constant."""
        x = self.encoding.matrix(frame, np.ones(len(frame), dtype=bool))
        return np.asarray(np.mean([forest.predict(x)[:, 0] - centre for forest, centre in self.forests], axis=0))

    def predict(self, frame: pd.DataFrame) -> Floats:
        """Each row's predicted effect. For the trial's own rows, use `predictions`."""
        return self.ate.estimate + self.shrinkage * self.ranking_score(frame)

    @property
    def predictions(self) -> pd.Series:
        rows = self.scored.sample.rows
        return pd.Series(self.ate.estimate + self.shrinkage * self.raw, rows.data.index[rows.kept], name="effect")

    @cached_property
    def _members(self) -> dict[str, Bools]:
        """Quartiles, from the lowest prediction up. Ties stay together."""
        rank = pd.Series(self.raw).rank(pct=True).to_numpy()
        quartile, arm = np.clip(np.ceil(4 * rank - 1e-9), 1, 4), self.scored.sample.treated
        members = {f"Quartile {q}": quartile == q for q in range(1, 5)}
        return {name: rows for name, rows in members.items() if min((rows & arm).sum(), (rows & ~arm).sum()) > 1}

    @cached_property
    def quartiles(self) -> Mapping[str, Evidence]:
        return {
            name: self.scored.effect(rows, "Quartile of cross-fitted predictions, AIPW")
            for name, rows in self._members.items()
        }

    @cached_property
    def quartile_differences(self) -> Mapping[str, Evidence]:
        """Each quartile's difference in means, weighted by the propensities where those vary."""
        scored, sample, found = self.scored, self.scored.sample, {}
        for name, rows in self._members.items():
            estimate, influence = 0.0, np.zeros(sample.n)
            for sign, w in ((1, sample.treated / scored.propensity), (-1, ~sample.treated / (1 - scored.propensity))):
                mean, errors = scored.mean_influence(sample.y, w * rows)
                estimate, influence = estimate + sign * mean, influence + sign * errors
            noise = scored.uncertainty(influence)
            found[name] = Evidence(
                estimate=estimate,
                se=max(noise.se, 1e-9 * self.ate.se),
                df=noise.df,
                n=int(rows.sum()),
                estimand=Estimand.CATE,
                outcome=sample.outcome,
                method="Quartile of cross-fitted predictions, difference in means",
            )
        return found

    @property
    def tests(self) -> pd.DataFrame:
        return groups.pairwise(self.scored, self._members, CROSS_FIT_INFLATION)

    @property
    def covariates(self) -> pd.DataFrame:
        return groups.covariate_means(self.scored, self._members)

    @property
    def verdict(self) -> str:
        test = f"calibration slope {self.calibration_slope:.2f}, {p_value(self.heterogeneity_p)}"
        if self.heterogeneity_p < 0.05:
            return f"The effect differs between people, in ways that the covariates predict ({test})."
        return (
            "The apparent differences in who benefits may be noise: the forest's predictions do not clearly "
            f"hold in held-out data ({test})."
        )

    @property
    def exhibits(self) -> list[Exhibit]:
        outcome = self.ate.outcome
        raw, shrunk = (outcome.reader_scale * (self.ate.estimate + factor * self.raw) for factor in (1, self.shrinkage))
        pad = outcome.reader_scale * self.ate.se / 10
        edges = np.linspace(min(raw.min(), shrunk.min()) - pad, max(raw.max(), shrunk.max()) + pad, 41)
        histogram = Chart(
            title="Cross-fitted predictions",
            caption=f"Leaves hold at least {self.leaf_size} rows. A forest's raw predictions spread out even "
            "when the effect is the same for all.",
            x_label=outcome.axis_label,
            y_label="Rows",
            series=[
                series(edges, np.histogram(values, edges)[0], label, style="bars", colour=colour)
                for label, values, colour in (("Raw", raw, -1), ("Shrunk", shrunk, 0))
            ],
        )
        rows = [
            row
            for name, one in self.quartiles.items()
            for row in (
                one.row(f"{name}: AIPW"),
                self.quartile_differences[name].row(f"{name}: difference in means", -1, True),
            )
        ]
        marks = [Mark(at=0), Mark(at=outcome.reader_scale * self.ate.estimate, label="Average")]
        return [
            Text(text=self.verdict, alert=self.heterogeneity_p >= 0.05),
            histogram,
            Intervals(
                title="Effects by quartile of predicted effect", x_label=outcome.axis_label, rows=rows, marks=marks
            ),
            groups.pairwise_table(
                self.tests, outcome.reader_scale, "Variances are doubled, as the same rows formed the quartiles."
            ),
            groups.heat_map(self.scored, self.covariates, "Covariates by quartile"),
        ]

    def __repr__(self) -> str:
        lines = [f"{name}: {one.in_words()}" for name, one in self.quartiles.items()]
        return "\n".join(
            [f"Average effect: {self.ate.in_words()} {self.ate.outcome.reader_units}", self.verdict, *lines]
        )


@takes(Randomised)
def causal_forest(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    propensity: str | float | None = None,
    learner: str = "flexible",
    seed: int = 1,
    **options: Unpack[Randomised],
) -> CausalForest:
    """Predict each person's effect with EconML's honest forest, cross-fitted, on the residualised outcome.

    The leaf size comes from the data. `propensity` is the known chance of treatment, or a column of them;
    otherwise it is each stratum's treated share, or is estimated if the covariates plainly predict treatment.
    `learner="linear"` then estimates it by a plain logit. Blank covariates are kept, as the median and an indicator.

    The result depends on the data alone: neither the order of the rows nor `seed` moves it.
    """
    forest_class()
    scored = score_trial(data, outcome, treatment, propensity, learner, covariates=covariates, **options)
    return grow_forest(scored, scored.sample.encoding)


def grow_forest(scored: Scored, encoding: Encoding) -> CausalForest:
    sample = scored.sample
    x = encoding.matrix(sample.rows.data, sample.rows.kept)
    if not x.size or not np.ptp(x, axis=0).any():
        raise InputError("A forest needs covariates that vary, to split on.")
    ate = scored.effect(np.ones(sample.n, dtype=bool), "Cross-fitted AIPW", Estimand.ATE, checks=scored.checks)
    grower = Grower(scored, x, ate.estimate)
    leaf = grower.best_leaf()
    halves: list[Half] = []
    for splits in (range(grower.splits), range(grower.splits, 4 * grower.splits)):
        halves += grower.grow(leaf, splits)
        raw = grower.held_out(halves)
        slope, z, df = _calibration(scored, raw, ate.estimate) if raw.any() else (0.0, 0.0, math.inf)
        if abs(z - special.stdtrit(min(df, 1e9), 0.95)) > NEAR:
            break
    return CausalForest(
        ate=ate,
        heterogeneity_p=float(special.stdtr(min(df, 1e9), -z)),
        calibration_slope=slope,
        shrinkage=min(slope, 2.0) * (1 - 1 / z**2) if z > 1 else 0.0,
        leaf_size=leaf,
        raw=raw,
        scored=scored,
        encoding=encoding,
        forests=[(half.forest, half.centre) for half in halves],
    )


def _calibration(scored: Scored, raw: Floats, average: float) -> tuple[float, float, float]:
    """The slope of the scores on the predictions (Chernozhukov, Demirer, Duflo and Fernández-Val 2018), and its z."""
    w = scored.sample.w * raw / np.mean(scored.sample.w * raw**2)
    slope = float(np.mean(w * (scored.scores - average)))
    noise = scored.uncertainty(w * (scored.scores - average - slope * raw))
    return slope, slope / (noise.se * math.sqrt(CROSS_FIT_INFLATION)), noise.df
