"""A trial as cross-fitted doubly robust scores, on which trees, forests and targeting are all built."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data import columns
from bayesie.data.covariates import Encoding
from bayesie.data.sample import Sample, select
from bayesie.designs.shared.balance import balance
from bayesie.designs.shared.independence import independent_units
from bayesie.designs.shared.propensity import Overlap, aipw_scores, overlap, stratum_shares
from bayesie.designs.shared.trial_checks import attrition
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.units import Estimand
from bayesie.errors import InputError, one_of
from bayesie.regression.flexible import fit_flexible
from bayesie.regression.least_squares import group_sums
from bayesie.regression.logistic import logit
from bayesie.regression.resampling import FLEXIBLE, FOLDS, LINEAR, cross_fit, make_folds
from bayesie.regression.variance import Uncertainty, comparison_uncertainty, mean_uncertainty

MIN_PER_ARM = 30
SPLIT_SEED = 1  # folds follow from the rows' content alone
CLEARLY_LESS = 0.99
PLAINLY = 1e-4  # the p-value at which covariates are taken to predict treatment


@dataclass(frozen=True, kw_only=True)
class Scored:
    """`units` are what folds keep whole and standard errors treat as independent."""

    sample: Sample
    units: Ints
    fold: Ints
    propensity: Floats
    residuals: Floats  # the outcome less its cross-fitted prediction
    scores: Floats
    checks: tuple[Check, ...]
    overlap: Overlap | None

    @cached_property
    def encoding(self) -> Encoding:
        """Of the covariates in every arm, so that a category that only another arm has can be predicted for."""
        sample = self.sample
        assigned = sample.rows.eligible & (sample.arms.codes >= 0)
        names = [covariate.name for covariate in sample.encoding.terms]
        return Encoding.learn(sample.rows.data, names, assigned, keep_blanks=True)

    def uncertainty(self, influence: Floats) -> Uncertainty:
        grouped = self.units.max() + 1 < len(self.units)
        return comparison_uncertainty(influence, self.units if grouped else None, self.sample.treated, self.sample.w)

    def mean_influence(self, values: Floats, rows: Bools | Floats) -> tuple[float, Floats]:
        """The mean in some rows, which may carry further weights, and each row's influence on it."""
        w = self.sample.w * rows
        mean = float(w @ values / w.sum())
        return mean, w * (values - mean) / w.mean()

    def effect(self, rows: Bools, method: str, estimand: Estimand = Estimand.CATE, **extras: Any) -> Evidence:
        """The mean score in some rows."""
        estimate, influence = self.mean_influence(self.scores, rows)
        noise = self.uncertainty(influence)
        present = len(np.unique(self.units[rows]))
        by_row_or_cluster = mean_uncertainty(influence, self.sample.cluster).errors
        return Evidence(
            estimate=estimate,
            se=noise.se,
            df=max(min(present - 1, noise.df), 1),
            n=int(rows.sum()),
            estimand=estimand,
            outcome=self.sample.outcome,
            arm=self.sample.arms.treated,
            in_trial=True,
            method=method,
            influence=(self.sample.influence(by_row_or_cluster),),
            **extras,
        )


def predict_outcome(
    x: Floats, y: Floats, sample: Sample, fold: Ints, train: Bools | None = None
) -> tuple[Floats, list[Any]]:
    """Cross-fitted predictions from ridge regression or boosted trees, whichever errs less."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    learners = [make_pipeline(StandardScaler(), RidgeCV(alphas=np.logspace(0, 6, 13)))]
    if len(y) >= 1000:
        learners.append(
            HistGradientBoostingRegressor(max_depth=3, min_samples_leaf=40, max_iter=150, early_stopping=True)
        )
    fits = [cross_fit(x, y, fold, train=train, learner=learner) for learner in learners]
    counted = sample.w * (True if train is None else train)
    return min(fits, key=lambda fit: counted @ (y - fit[0]) ** 2)


def _predict_rest(sample: Sample, y: Floats, fold: Ints, units: Ints | None) -> Floats:
    """Given `units` to hold out, the flexible model, which needs no folds, unless another errs clearly less."""
    by_folds = predict_outcome(sample.x, y, sample, fold)[0]
    if units is None:
        return by_folds
    flexible = fit_flexible(sample.x, y, sample.w, clusters=sample.cluster).held_out(units)
    return by_folds if sample.w @ (y - by_folds) ** 2 < CLEARLY_LESS * sample.w @ (y - flexible) ** 2 else flexible


def score_trial(
    data: pd.DataFrame, outcome: str, treatment: str, propensity: str | float | None, learner: str, **options: Any
) -> Scored:
    flexible = one_of("learner", learner, (FLEXIBLE, LINEAR)) == FLEXIBLE
    extra = [propensity] if isinstance(propensity, str) else []
    sample = select(
        data,
        outcome=outcome,
        treatment=treatment,
        two_arms=True,
        keep_blank_covariates=True,
        extra=[*extra, *options.pop("extra", ())],
        **options,
    )
    if propensity is None:
        sample = _without_one_arm_strata(sample)
    if (smaller := min(sample.treated.sum(), (~sample.treated).sum())) < MIN_PER_ARM:
        raise InputError(
            f"One arm has {smaller} rows: too few to split. Looking for who benefits needs at least "
            f"{MIN_PER_ARM} in each."
        )
    units, whole_strata = independent_units(sample)
    comparison_uncertainty(sample.y, sample.cluster, sample.treated, sample.w)  # refuses too few clusters
    fold = make_folds(units, FOLDS, SPLIT_SEED, sample.treated, shuffle=True)
    e, checks, histograms = _propensities(sample, propensity, fold, units if flexible else None)
    # The other folds' mean, in the row's stratum if strata are large enough to span folds.
    strata = np.zeros(sample.n, dtype=int) if sample.stratum is None or whole_strata else sample.stratum
    predicted = np.full(sample.n, np.average(sample.y, weights=sample.w))
    if strata.any():
        cell = strata * FOLDS + fold
        others = [
            group_sums(v, strata)[strata] - group_sums(v, cell)[cell] for v in (sample.y - predicted, np.ones(sample.n))
        ]
        predicted += others[0] / (others[1] + 3)
    if sample.x.shape[1]:
        predicted += _predict_rest(sample, sample.y - predicted, fold, units if flexible else None)
    residuals = sample.y - predicted
    surprise: Floats = sample.treated - e
    average = float((sample.w * surprise) @ residuals / ((sample.w * surprise) @ surprise))
    return Scored(
        sample=sample,
        units=units,
        fold=fold,
        propensity=e,
        residuals=residuals,
        scores=aipw_scores(sample.y, sample.treated, e, predicted - e * average, predicted + (1 - e) * average),
        checks=(sample.rows.check(), attrition(sample), *checks),
        overlap=histograms,
    )


def _without_one_arm_strata(sample: Sample) -> Sample:
    share = stratum_shares(sample.treated, sample.stratum, sample.w)
    lone = (share < 1e-12) | (share > 1 - 1e-12)
    if lone.mean() > 0.2:
        raise InputError(
            f"{lone.mean():.0%} of rows are in strata with one arm, where the propensity is 0 or 1. Give the "
            "known chance of "
            "treatment as `propensity`, or use coarser strata."
        )
    return sample.without(lone, say("a stratum that has one arm")) if lone.any() else sample


def _predicts_better(sample: Sample, held_out: Floats, designed: Floats) -> bool:
    """Whether held-out propensities plainly beat the design's, as when treatment is U-shaped in age."""
    chances = [np.where(sample.treated, e, 1 - e) for e in (held_out, designed)]
    gains = np.log(np.maximum(chances[0], 1e-12) / chances[1])
    if sample.cluster is not None:
        gains = group_sums(gains, sample.cluster) / np.bincount(sample.cluster)
    return bool(gains.sum() > -np.log(PLAINLY))


def _propensities(
    sample: Sample, given: str | float | None, fold: Ints, units: Ints | None
) -> tuple[Floats, list[Check], Overlap | None]:
    """Known chances if given; else each stratum's share; estimated ones only if covariates plainly predict
    treatment. Given `units` to hold out, those are flexible.
    """
    e = stratum_shares(sample.treated, sample.stratum, sample.w)
    source = say("the treated share of each stratum") if sample.strata else say("the treated share")
    if given is not None:
        e = sample.extra[given] if isinstance(given, str) else np.full(sample.n, float(given))
        source = say("the known chances of treatment")
        if (wrong := (e <= 0) | (e >= 1)).any():
            where = columns.place(sample.rows.data, int(np.flatnonzero(sample.rows.kept)[wrong.argmax()]))
            raise InputError(
                f"{where}: the propensity is {e[wrong][0]:g}. It must lie strictly between 0 and 1: drop rows "
                "that had no chance of one arm."
            )
        if abs(e.mean() - sample.treated.mean()) > 0.05 + 2.5 / np.sqrt(
            sample.n if sample.cluster is None else sample.cluster.max() + 1
        ):
            raise InputError(
                f"The propensities average {e.mean():.2f}, but {sample.treated.mean():.0%} of rows are treated. "
                "Check them."
            )
    if not sample.x.shape[1]:
        return e, [], None
    x = np.column_stack([special.logit(e), sample.x])
    treated = sample.treated * 1.0
    estimated = logit(treated, x, sample.weights).fitted
    balanced = balance(sample)
    status: Status = "ok"
    confounded = balanced.values.get("p", 1) < PLAINLY
    held_out = None
    if given is None and units is not None:
        held_out = fit_flexible(x, treated, sample.w, binary=True, clusters=sample.cluster).held_out(units)
        confounded = confounded or _predicts_better(sample, held_out, e)
    if given is None and confounded:
        estimated = cross_fit(x, treated, fold, sample.weights, binary=True)[0] if held_out is None else held_out
        e = overlap(sample, estimated)[0]
        status = "warning"
        source = say("estimated propensities, as the covariates predict treatment. That assumes no other confounder")
    values = {"lowest": estimated.min(), "highest": estimated.max()}
    message = say(
        "Estimated propensities run from {lowest:.2f} to {highest:.2f}, averaging {treated:.2f} and {control:.2f} "
        "among treated and controls. The analysis uses {source}.",
        treated=estimated[sample.treated].mean(),
        control=estimated[~sample.treated].mean(),
        source=source,
        **values,
    )
    check = Check(name=term("overlap"), status=status, message=message, values=values)
    return e, [balanced, check], Overlap.of(sample, estimated, sample.w)
