"""The rows that an analysis uses, as validated arrays, with an account of those it does not."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED, Arms, Level, read_arms
from bayesie.data.cells import key
from bayesie.data.columns import Categories, Names
from bayesie.data.covariates import Baseline, Encoding, blank, fixed_effect, looks_coded
from bayesie.data.events import outcome_values
from bayesie.data.expressions import Expression
from bayesie.data.measurement import Measurement, Standardise
from bayesie.data.outcomes import TRANSFORMS, Described, Winsorise, as_described, caps, describe, with_controls
from bayesie.data.rows import Rows, Weights
from bayesie.data.variables import refuse_after_treatment
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.evidence import Influence
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome
from bayesie.effect.wording import quoted
from bayesie.errors import InputError, one_of

FEWEST_IN_ARM = 10  # rows, for a group to have figures of its own
IN_SDS: dict[str, Any] = {"units": "sd", "binary": False, "share": False, "zero_or_hundred": False}


@dataclass(frozen=True, kw_only=True)
class Sample:
    """Every array has one entry for each row used. Weights average one."""

    rows: Rows
    outcome: Outcome
    y: Floats
    arm: Ints
    arms: Arms  # over all rows of the frame, used or not
    x: Floats
    encoding: Encoding
    strata: Categories | None
    clusters: Categories | None
    treatment: str | None
    strata_names: list[str]
    cluster_name: str | None
    weights: Floats | None
    weights_name: str | None
    extra: Mapping[str, Floats]
    measurement: Measurement | None = None  # of the outcome
    as_ratio: bool = False  # y is in levels, and the effect wanted is the log of the ratio of its means
    comparable: Bools | None = None  # given once strata are weighted by size: the rows of those with both arms

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def treated(self) -> Bools:
        return np.asarray(self.arm == TREATED)

    @property
    def w(self) -> Floats:
        return np.ones(self.n) if self.weights is None else self.weights

    @property
    def sampling_weights(self) -> Floats:
        """The user's own, without any that strata were given."""
        if self.weights_name is None:
            return np.ones(self.n)
        return columns.answers(self.rows.data, self.weights_name)[self.rows.kept]

    def whole_outcome(self) -> Floats:
        """The outcome as `y` has it, in every row of the frame that is eligible and has one. NaN elsewhere."""
        assert self.measurement
        return np.where(self.rows.eligible, self.measurement.values(self.rows.data), np.nan)

    @property
    def stratum(self) -> Ints | None:
        return None if self.strata is None else self.strata.codes

    @property
    def cluster(self) -> Ints | None:
        return None if self.clusters is None else self.clusters.codes

    def in_smaller_arm(self, group: Bools) -> int:
        """A group's treated rows or its others, whichever are fewer."""
        return int(min((group & self.treated).sum(), (group & ~self.treated).sum()))

    def outcome_against(self, controls: Bools) -> Outcome:
        """The outcome, described by another control group than the control arm."""
        return with_controls(self.outcome, self.y, controls, self.weights, self.cluster)

    def without(self, unwanted: Bools, reason: str) -> "Sample":
        """This sample less some of its rows, which are counted under `reason`."""
        rows = copy.copy(self.rows)
        kept = ~unwanted
        rows.drop(reason, np.isin(np.arange(len(rows.kept)), np.flatnonzero(rows.kept)[unwanted]))
        return replace(
            self.rows_at(np.flatnonzero(kept)),
            rows=rows,
            strata=self.strata and self.strata.within(kept),
            clusters=self.clusters and self.clusters.within(kept),
            extra={name: values[kept] for name, values in self.extra.items()},
        )

    def rows_at(self, positions: Ints) -> "Sample":
        """The arrays at some positions, as for a resample. Strata and clusters are not carried."""
        weights = None if self.weights is None else self.weights[positions] / self.weights[positions].mean()
        y = self.y[positions]
        arm = self.arm[positions]
        x = self.x[positions]
        return replace(self, y=y, arm=arm, x=x, weights=weights, strata=None, clusters=None)

    def influence(self, by_unit: Floats) -> Influence:
        """Label errors, given for each cluster if there are any and else for each row."""
        if self.clusters is None:
            index = self.rows.data.index
            return Influence(
                index[self.rows.kept] if index.is_unique else np.flatnonzero(self.rows.kept),
                by_unit,
                controls=(f"{self.treatment}: {self.arms.labels[CONTROL]}", self.arm == CONTROL),
            )
        return Influence(self.clusters.labels, by_unit, self.cluster_name)


def refuse_double_roles(data: pd.DataFrame, roles: Mapping[str, Names]) -> None:
    seen: dict[Any, str] = {}
    for role, given in roles.items():
        for name in columns.names(given):
            earlier = seen.setdefault(columns.find(data, name), role)
            if earlier != role:
                raise InputError(f"'{name}' is given both as {earlier} and as {role}. Keep it in one role.")


def _use_of_codes(coded: Sequence[str], as_categories: bool) -> str:
    if as_categories:
        return say("Used as categories, as each value has a label: {columns}.", columns=quoted(coded))
    return say(
        "Used as amounts, not as `categorical`, though each value has a label: {columns}.", columns=quoted(coded)
    )


def _require_rows_in_both_arms(rows: Rows, arms: Arms) -> None:
    for code in (CONTROL, TREATED):
        if (left := int((arms.codes[rows.kept] == code).sum())) < 2:
            raise InputError(
                f"The arm '{arms.labels[code]}' has {left} usable rows, and each arm needs at "
                f"least two. {rows.check().message}"
            )


def _require_whole_arms(condition: Expression, rows: Rows, arms: Arms) -> None:
    for code in (CONTROL, TREATED):
        if not rows.eligible[arms.codes == code].all():
            raise InputError(
                f"{condition.place} uses the treatment, and so could choose other people in one arm than in another. "
                "Use baseline columns only. To leave out a whole arm, use `drop`."
            )


def select(
    data: pd.DataFrame,
    *,
    outcome: str | None,
    treatment: str | None,
    covariates: Names = None,
    baseline_outcome: Names = None,
    fixed_effects: Names = None,
    strata: Names = None,
    cluster: str | None = None,
    weights: Weights = None,
    treated: Level = None,
    control: Level = None,
    other_arms: Names = None,
    two_arms: bool = False,
    keep_blank_covariates: bool = False,
    confounders: bool = False,
    allow_ratio: bool = False,
    extra: Sequence[str] = (),
    required: Sequence[str] = (),
    transform: str | None = None,
    winsorise: Winsorise = None,
    units: str | None = None,
    event: Level = None,
    standardise: Standardise = None,
    where: str | None = None,
    **description: Unpack[Described],
) -> Sample:
    """Validate the columns of an analysis and keep the complete rows.

    `two_arms` drops rows in other arms. `extra` names further numeric columns to return, and `required`
    further columns of any kind that must not be blank.
    With `confounders`, a wrong shape for a covariate would bias the estimate, so fully labelled ones are categories.
    `allow_ratio` is for designs that can give a ratio of means.
    Without a `treatment`, every row counts as a control.
    """
    if isinstance(weights, Mapping):
        raise InputError("`weights` are given by round, but this analysis has no rounds. Give one column.")
    condition = None if where is None else Expression(where, "where")
    before = {
        "`where`": condition.columns if condition else [],
        "`covariates`": columns.names(covariates),
        "`baseline_outcome`": columns.names(baseline_outcome),
        "`fixed_effects`": columns.names(fixed_effects),
    }
    refuse_after_treatment(data, before, columns.names(outcome))
    refuse_double_roles(data, {"the outcome": outcome, "the treatment": treatment, "a covariate": covariates})
    refuse_double_roles(data, {"a covariate": covariates, "a baseline outcome": baseline_outcome})
    transform = transform and one_of("transform", transform, TRANSFORMS)
    if transform == "ratio" and not allow_ratio:
        raise InputError(
            f"transform = \"ratio\" for '{outcome}' needs an estimate of both means, from a trial's main analysis, "
            "adjustment or matching. For this analysis, use the outcome in levels or in logs."
        )
    coded = [name for name in columns.names(covariates) if looks_coded(data, name)]
    if confounders and coded:
        data = data.astype({columns.find(data, name): "category" for name in coded})
    roles = (outcome, treatment, strata, cluster, weights, other_arms, extra, required, *before.values())
    rows = Rows(data, [name for role in roles for name in columns.names(role)])
    if condition:
        rows.narrow(condition, str(where))
    if coded:
        rows.labelled = _use_of_codes(coded, as_categories=confounders)
    if treatment is None:
        arms = Arms(np.zeros(len(data), dtype=int), ["all"])
    else:
        arms = read_arms(data, treatment, treated, control, columns.names(other_arms))
    if condition and treatment and key(treatment) in map(key, condition.columns):
        _require_whole_arms(condition, rows, arms)
    rows.drop(say("'{column}' blank", column=treatment), arms.codes < 0)
    if two_arms:
        rows.drop(say("another arm"), arms.codes > TREATED)
    y = np.zeros(len(data)) if outcome is None else outcome_values(data, outcome, event)
    if outcome is not None:
        rows.unobserved = np.isnan(y)
        rows.drop_blanks(outcome, rows.unobserved)
    extras = {name: rows.numbers(name) for name in extra}
    stratum = rows.groups(strata)
    clusters = rows.groups(cluster)
    w = rows.weights(weights)
    for name in required:
        blanks = blank(data, name)
        rows.unobserved = rows.unobserved | blanks
        rows.drop_blanks(name, blanks)
    if not keep_blank_covariates:
        for name in columns.names(covariates):
            rows.drop_blanks(name, blank(data, name))
    for name in columns.names(fixed_effects):
        rows.groups(name)
    kept = rows.kept
    arm = arms.codes[kept]
    if treatment:
        _require_rows_in_both_arms(rows, arms)
    w = None if w is None else w[kept] / w[kept].mean()
    clusters = clusters and clusters.within(kept)
    about = Outcome()
    measurement = None
    raw = y
    y = raw[kept]
    if outcome is not None:
        measurement = Measurement(outcome, event, transform).capped(y, winsorise)
        measurement.require_logs(data, kept, measurement.of(y))
        about = describe(data, outcome, measurement.of(y), units, transform)
        about = replace(about, has_zeros=bool((y <= 0).any()), capped=caps(outcome, winsorise))
        measurement = measurement.standardised(raw[arms.codes == CONTROL], standardise)
        y = measurement.of(y)
        if measurement.standard:
            about = replace(about, **IN_SDS, raw_sd=measurement.standard[1])
        about = with_controls(
            as_described(about, description), y, arm == CONTROL, w, clusters.codes if clusters else None
        )
    encoding = Encoding.learn(data, columns.names(covariates), kept, keep_blank_covariates)
    baselines = [Measurement(name, event, transform) for name in columns.names(baseline_outcome)]
    encoding = encoding.with_terms([Baseline.learn(data, earlier, winsorise, kept) for earlier in baselines], kept)
    encoding = encoding.with_terms([fixed_effect(data, name, kept) for name in columns.names(fixed_effects)], kept)
    return Sample(
        rows=rows,
        outcome=about,
        y=y,
        measurement=measurement,
        arm=arm,
        arms=arms,
        x=encoding.matrix(data, kept),
        encoding=encoding,
        strata=stratum and stratum.within(kept),
        clusters=clusters,
        as_ratio=transform == "ratio",
        treatment=treatment,
        strata_names=columns.names(strata),
        cluster_name=cluster,
        weights=w,
        weights_name=weights,
        extra={name: values[kept] for name, values in extras.items()},
    )
