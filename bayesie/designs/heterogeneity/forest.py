"""A causal forest with defaults that do not mistake noise for heterogeneity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data.columns import Names, names
from bayesie.data.covariates import Encoding
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity import groups
from bayesie.designs.heterogeneity.groups import GroupComparison
from bayesie.designs.heterogeneity.growing import Grower, Half
from bayesie.designs.heterogeneity.scores import Scored, score_trial
from bayesie.designs.heterogeneity.split import SplitComparison, compare_split
from bayesie.designs.shared.variation import Variation
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import AnyResult, Numbers, Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Part
from bayesie.effect.units import Estimand
from bayesie.effect.wording import p_value
from bayesie.errors import InputError
from bayesie.regression.honest_trees import Binning, HonestForest
from bayesie.regression.resampling import CROSS_FIT_INFLATION

NEAR = 0.5  # how close the calibration test's z must be to its bar for more trees to be grown


class Quartile(Stored):
    name: Words
    doubly_robust: Summary
    difference_in_means: Summary


class ForestSummary(Result):
    """`raw_counts` and `shrunk_counts` are histograms of the predictions, over `edges`."""

    verdict: Words
    heterogeneity_p: float
    calibration_slope: float
    average: float
    leaf_size: int
    edges: Numbers
    raw_counts: Numbers
    shrunk_counts: Numbers
    quartiles: list[Quartile]
    comparison: GroupComparison
    checks: list[Check]
    overlap: AnyResult | None = None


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
    ranks: Floats
    scored: Scored
    encoding: Encoding
    binning: Binning
    forests: Sequence[tuple[HonestForest, float]]  # each with its centre
    splits: Sequence[SplitComparison] = ()

    def ranking_score(self, frame: pd.DataFrame) -> Floats:
        """Unshrunk predictions, less the average. They order people even when `predict` is nearly constant."""
        x = self.binning.placed(self.encoding.matrix(frame, np.ones(len(frame), dtype=bool)))
        return np.asarray(np.mean([forest.predict(x) - centre for forest, centre in self.forests], axis=0))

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
        rank = pd.Series(self.ranks).rank(pct=True).to_numpy()
        quartile = np.clip(np.ceil(4 * rank - 1e-9), 1, 4)
        members = {say("Quartile {number}", number=q): quartile == q for q in range(1, 5)}
        return {name: rows for name, rows in members.items() if self.scored.sample.in_smaller_arm(rows) > 1}

    @cached_property
    def quartiles(self) -> Mapping[str, Evidence]:
        return {
            name: self.scored.effect(
                rows, say("Quartile of cross-fitted predictions, AIPW"), design="forest", part=Part("forest", name)
            )
            for name, rows in self._members.items()
        }

    @cached_property
    def quartile_differences(self) -> Mapping[str, Evidence]:
        """Each quartile's difference in means, weighted by the propensities where those vary."""
        scored = self.scored
        sample = scored.sample
        differences = {}
        for name, rows in self._members.items():
            estimate = 0.0
            influence = np.zeros(sample.n)
            for sign, w in ((1, sample.treated / scored.propensity), (-1, ~sample.treated / (1 - scored.propensity))):
                mean, errors = scored.mean_influence(sample.y, w * rows)
                estimate = estimate + sign * mean
                influence = influence + sign * errors
            noise = scored.uncertainty(influence)
            differences[name] = Evidence(
                estimate=estimate,
                se=max(noise.se, 1e-9 * self.ate.se),
                df=noise.df,
                n=int(rows.sum()),
                estimand=Estimand.CATE,
                outcome=sample.outcome,
                method=say("Quartile of cross-fitted predictions, difference in means"),
            )
        return differences

    @property
    def tests(self) -> pd.DataFrame:
        return groups.pairwise(self.scored, self._members, CROSS_FIT_INFLATION)

    @property
    def covariates(self) -> pd.DataFrame:
        return groups.covariate_means(self.scored, self._members)

    def with_check(self, check: Check) -> "CausalForest":
        return replace(self, ate=self.ate.with_checks(check))

    def compare(self, split: str) -> SplitComparison:
        """A `split` of your own beside the forest's two halves: a comparison such as "score > 50", or a column."""
        return compare_split(self.scored, split, self.ranks)

    @property
    def verdict(self) -> str:
        test = say("calibration slope {slope:.2f}, {p}", slope=self.calibration_slope, p=p_value(self.heterogeneity_p))
        if self.heterogeneity_p < 0.05:
            return say("The effect differs between people, in ways that the covariates predict ({test}).", test=test)
        return say(
            "The apparent differences in who benefits may be noise: the forest's predictions do not clearly hold in "
            "held-out data ({test}).",
            test=test,
        )

    def reported(self) -> list[Evidence | Supplement]:
        everyone = replace(self.ate, part=Part("forest", say("Everyone")))
        results = [self._summary(), *self.splits, Variation(differs=self.heterogeneity_p < 0.05)]
        supplements = [Supplement(outcome=self.ate.outcome, arm=self.ate.arm, result=result) for result in results]
        return [everyone, *self.quartiles.values(), *supplements]

    def _summary(self) -> ForestSummary:
        raw = self.ate.estimate + self.raw
        shrunk = self.ate.estimate + self.shrinkage * self.raw
        pad = self.ate.se / 10
        edges = np.linspace(min(raw.min(), shrunk.min()) - pad, max(raw.max(), shrunk.max()) + pad, 41)
        quartiles = [
            Quartile(
                name=name,
                doubly_robust=quartile.summary(),
                difference_in_means=self.quartile_differences[name].summary(),
            )
            for name, quartile in self.quartiles.items()
        ]
        return ForestSummary(
            verdict=self.verdict,
            heterogeneity_p=self.heterogeneity_p,
            calibration_slope=self.calibration_slope,
            average=self.ate.estimate,
            leaf_size=self.leaf_size,
            edges=edges,
            raw_counts=np.histogram(raw, edges)[0],
            shrunk_counts=np.histogram(shrunk, edges)[0],
            quartiles=quartiles,
            comparison=groups.compare_groups(self.scored, self._members, CROSS_FIT_INFLATION),
            checks=list(self.ate.checks),
            overlap=self.scored.overlap,
        )

    def __repr__(self) -> str:
        lines = [f"{name}: {quartile.in_words()}" for name, quartile in self.quartiles.items()]
        return "\n".join(
            [
                f"Average effect: {self.ate.in_words()} {self.ate.outcome.reader_units}",
                self.verdict,
                *lines,
                *map(repr, self.splits),
            ]
        )


@takes(Randomised)
def causal_forest(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    split: Names = None,
    propensity: str | float | None = None,
    learner: str = "flexible",
    seed: int = 1,
    **options: Unpack[Randomised],
) -> CausalForest:
    """Predict each person's effect with an honest forest, cross-fitted, on the residualised outcome.

    The leaf size comes from the data. `propensity` is the known chance of treatment, or a column of them;
    otherwise it is each stratum's treated share, or is estimated if the covariates plainly predict treatment.
    `learner="linear"` then estimates it by a plain logit. Blank covariates are kept, as the median and an indicator.

    The result depends on the data alone: neither the order of the rows nor `seed` moves it.

    Parameters:
        split: Simple splits to compare with the forest's halves. Each is a comparison such as "score > 50", a column
            with two values, or one that is cut at its median.
    """
    scored = score_trial(data, outcome, treatment, propensity, learner, covariates=covariates, **options)
    return grow_forest(scored, scored.encoding, split)


def grow_forest(scored: Scored, encoding: Encoding, split: Names = None) -> CausalForest:
    sample = scored.sample
    x = encoding.matrix(sample.rows.data, sample.rows.kept)
    if not x.size or not np.ptp(x, axis=0).any():
        raise InputError("A forest needs covariates that vary, to split on.")
    ate = scored.effect(
        np.ones(sample.n, dtype=bool), say("Cross-fitted AIPW"), Estimand.ATE, checks=scored.checks, design="forest"
    )
    grower = Grower(scored, x, ate.estimate)
    leaf = grower.best_leaf()
    halves: list[Half] = []
    for splits in (range(grower.splits), range(grower.splits, 4 * grower.splits)):
        halves += grower.grow(leaf, splits)
        raw = grower.held_out(halves)
        slope, z, df = _calibration(scored, raw, ate.estimate) if raw.any() else (0.0, 0.0, math.inf)
        if abs(z - special.stdtrit(min(df, 1e9), 0.95)) > NEAR:
            break
    forest = CausalForest(
        ate=ate,
        heterogeneity_p=float(special.stdtr(min(df, 1e9), -z)),
        calibration_slope=slope,
        shrinkage=min(slope, 2.0) * (1 - 1 / z**2) if z > 1 else 0.0,
        leaf_size=leaf,
        raw=raw,
        ranks=grower.held_out_ranks(halves) * raw.any(),
        scored=scored,
        encoding=encoding,
        binning=grower.binning,
        forests=[(half.forest, half.centre) for half in halves],
    )
    return replace(forest, splits=[forest.compare(named) for named in names(split)])


def _calibration(scored: Scored, raw: Floats, average: float) -> tuple[float, float, float]:
    """The slope of the scores on the predictions (Chernozhukov, Demirer, Duflo and Fernández-Val 2018), and its z."""
    w = scored.sample.w * raw / np.mean(scored.sample.w * raw**2)
    slope = float(np.mean(w * (scored.scores - average)))
    noise = scored.uncertainty(w * (scored.scores - average - slope * raw))
    return slope, slope / (noise.se * math.sqrt(CROSS_FIT_INFLATION)), noise.df
