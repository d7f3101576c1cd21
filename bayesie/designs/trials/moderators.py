"""Treatment interacted with a baseline column: how much the effect differs with it."""

from dataclasses import replace

import numpy as np

from bayesie.data import columns
from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.columns import Categories
from bayesie.data.covariates import blank, looks_coded
from bayesie.data.sample import Sample
from bayesie.designs.shared.arms import regress_on_arms
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, together
from bayesie.effect.target import Part
from bayesie.errors import InputError
from bayesie.regression.least_squares import least_squares
from bayesie.regression.variance import uncertainty, variance_kind

MAX_CATEGORIES = 20


def interactions_with(evidence: TrialEvidence, by: str, se: str | None) -> list[Evidence]:
    """The coefficients on treatment × `by`, in the trial's regression with `by` and its product with each arm added.

    Categories are each compared with the first. By default the degrees of freedom are Bell and McCaffrey's, as a
    rare category leaves few.
    """
    sample = evidence.trial.sample
    data = sample.rows.data
    blanks = blank(data, by)[sample.rows.kept]
    if blanks.any():
        comparable = None if sample.comparable is None else sample.comparable[~blanks]
        sample = replace(sample.without(blanks, say("'{column}' blank", column=by)), comparable=comparable)
    levels, moderators, meaning = _moderators(sample, by)
    other_arms = [code for code in np.unique(sample.arm) if code > TREATED]
    products = [moderators * (sample.arm == code)[:, None] for code in (*other_arms, TREATED)]
    x = np.column_stack([regress_on_arms(sample).x, moderators, *products])
    fit = least_squares(sample.y, x, sample.stratum, sample.weights)
    kind = variance_kind(se, sample.cluster is not None)
    effects = []
    for column, level in enumerate(levels, x.shape[1] - len(levels)):
        if column not in fit.kept:
            raise InputError(
                f"The interaction with '{by}' cannot be estimated: the column must vary among both the treated and the "
                "controls, and its product with treatment must not be a covariate. Correct or remove it."
            )
        noise = uncertainty(fit, column, kind, sample.cluster)
        if se is None and sample.cluster is None:
            noise = noise._replace(df=uncertainty(fit, column, "CR2", np.arange(sample.n)).df)
        effects.append(
            Evidence(
                estimate=float(fit.coefficients[column]),
                se=noise.se,
                df=max(noise.df, 1),
                n=sample.n,
                outcome=evidence.outcome,
                arm=evidence.arm,
                part=Part("interaction", level, by, columns.variable_label(data, by)),
                design="interaction",
                in_trial=True,
                valued=False,
                method=together([meaning, say("{kind} standard errors", kind=kind)], "; "),
                checks=(sample.rows.check(),),
                influence=(sample.influence(noise.errors),),
            )
        )
    return effects


def _moderators(sample: Sample, by: str) -> tuple[list[str], Floats, str]:
    """Each term's level, the terms as columns, and what a coefficient on one means."""
    data = sample.rows.data
    kept = sample.rows.kept
    if not (columns.is_text(data, by) or looks_coded(data, by)):
        values = columns.numbers(data, by)[kept]
        if len(np.unique(values)) != 2 or np.ptp(values) != 1:
            return [""], (values - values.mean())[:, None], say("The change in the effect for each unit more")
    categories = columns.categories(data, by).within(kept)
    base, *levels = columns.named_values(data, by, categories)
    _require_two_units_in_each(sample, by, categories)
    indicators = categories.codes[:, None] == np.arange(1, len(levels) + 1)
    return levels, indicators * 1.0, say("The effect in each group, less that in “{base}”", base=base)


def _require_two_units_in_each(sample: Sample, by: str, categories: Categories) -> None:
    if not 2 <= len(categories.labels) <= MAX_CATEGORIES:
        raise InputError(
            f"'{by}' has {len(categories.labels):,} categories in the rows used, and an interaction needs from 2 to "
            f"{MAX_CATEGORIES}. Group them under [variables], or use `subgroups`."
        )
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    for code in range(len(categories.labels)):
        for arm in (CONTROL, TREATED):
            if len(np.unique(units[(categories.codes == code) & (sample.arm == arm)])) < 2:
                raise InputError(
                    f"'{by}' is '{categories.label(code)}' for fewer than two rows, or clusters, of the arm "
                    f"'{sample.arms.labels[arm]}', too few for an interaction. Join it to another category."
                )
