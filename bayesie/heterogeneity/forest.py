"""A causal forest with defaults that do not mistake noise for heterogeneity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import special

from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Chart, Exhibit, Intervals, Mark, Text, series
from bayesie.effect.units import Estimand
from bayesie.effect.wording import p_value
from bayesie.errors import InputError, needs_extra
from bayesie.heterogeneity import groups
from bayesie.heterogeneity.scores import FOLDS, Scored, score_trial
from bayesie.regression.least_squares import group_sums
from bayesie.regression.resampling import in_parallel
from bayesie.tables.columns import Names
from bayesie.tables.covariates import Encoding
from bayesie.tables.options import Randomised, takes

TREES = 44  # for each fold
TUNING_TREES = 20
# Each fold helps to predict every other, so with no heterogeneity each pair of rows enters a test twice.
CROSS_FIT_INFLATION = 2.0


@dataclass(frozen=True, kw_only=True, repr=False)
class CausalForest(Printed):
    """`raw` are each row's predictions from forests that never saw it, centred within folds.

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
        """Quartiles within folds, from the lowest prediction up. Ties stay together."""
        rank = pd.Series(self.raw).groupby(self.scored.fold).rank(pct=True).to_numpy()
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
    seed: int = 1,
    **options: Unpack[Randomised],
) -> CausalForest:
    """Predict each person's effect with EconML's honest forest, cross-fitted, on the residualised outcome.

    The leaf size comes from the data. `propensity` is the known chance of treatment, or a column of them;
    otherwise it is each stratum's treated share. Blank covariates are kept, as the median and an indicator.
    """
    _forest_class()
    scored = score_trial(data, outcome, treatment, propensity, seed, covariates=covariates, **options)
    return grow_forest(scored, scored.sample.encoding, seed)


def _forest_class() -> Any:
    with needs_extra("forest", "The causal forest"):
        from econml.grf import CausalForest as Forest
    return Forest


def grow_forest(scored: Scored, encoding: Encoding, seed: int) -> CausalForest:
    sample, fold, forest_class = scored.sample, scored.fold, _forest_class()
    x = encoding.matrix(sample.rows.data, sample.rows.kept)
    if not x.size or not np.ptp(x, axis=0).any():
        raise InputError("A forest needs covariates that vary, to split on.")
    w = sample.w
    surprise: Floats = sample.treated - scored.propensity
    ate = scored.effect(np.ones(sample.n, dtype=bool), "Cross-fitted AIPW", Estimand.ATE, checks=scored.checks)
    spare = scored.residuals - ate.estimate * surprise
    unit = float(spare.std())

    def held_out(k: int, leaf: int, trees: int) -> tuple[Any, Floats]:
        train = fold != k
        forest = forest_class(
            n_estimators=trees, min_samples_leaf=leaf, max_samples=0.5, inference=False, n_jobs=1, random_state=seed + k
        )
        forest.fit(x[train], surprise[train], spare[train], sample_weight=w[train])
        return forest, forest.predict(x[~train])[:, 0]

    def out_of_bag_fit(leaf: int) -> float:
        """How well out-of-bag predictions track the scores, whatever their scale."""
        forest = forest_class(
            n_estimators=TUNING_TREES,
            min_samples_leaf=leaf,
            max_samples=0.5,
            inference=False,
            n_jobs=1,
            random_state=seed,
        )
        predicted = np.nan_to_num(forest.fit(x, surprise, spare, sample_weight=w).oob_predict(x)[:, 0])
        predicted -= np.average(predicted, weights=w)
        return float((w * predicted) @ scored.scores / (math.sqrt(w @ predicted**2) + 1e-9 * unit))

    rarer = min(sample.treated.mean(), 1 - sample.treated.mean())
    leaves = sorted({max(sample.n // share, int(5 / rarer)) for share in (40, 100, 250)}, reverse=True)
    leaf = leaves[int(np.argmax(in_parallel(out_of_bag_fit, leaves)))] if len(leaves) > 1 else leaves[0]
    fitted = in_parallel(lambda k: held_out(k, leaf, TREES), range(FOLDS))
    raw = np.empty(sample.n)
    for k, (_, predicted) in enumerate(fitted):
        raw[fold == k] = predicted
    centres = group_sums(w * raw, fold) / group_sums(w, fold)
    raw -= centres[fold]
    slope, z, df = _calibration(scored, raw, ate.estimate) if raw.std() > 1e-9 * unit else (0.0, 0.0, math.inf)
    return CausalForest(
        ate=ate,
        heterogeneity_p=float(special.stdtr(min(df, 1e9), -z)),
        calibration_slope=slope,
        shrinkage=min(slope, 2.0) * (1 - 1 / z**2) if z > 1 else 0.0,
        leaf_size=leaf,
        raw=raw,
        scored=scored,
        encoding=encoding,
        forests=[(forest, float(centre)) for (forest, _), centre in zip(fitted, centres, strict=True)],
    )


def _calibration(scored: Scored, raw: Floats, average: float) -> tuple[float, float, float]:
    """The slope of the scores on the predictions (Chernozhukov, Demirer, Duflo and Fernández-Val 2018), and its z."""
    w = scored.sample.w * raw / np.mean(scored.sample.w * raw**2)
    slope = float(np.mean(w * (scored.scores - average)))
    noise = scored.uncertainty(w * (scored.scores - average - slope * raw))
    return slope, slope / (noise.se * math.sqrt(CROSS_FIT_INFLATION)), noise.df
