"""The intention-to-treat effect in a randomised trial."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from bayesie.data import columns
from bayesie.data.columns import Names
from bayesie.data.covariates import FixedEffect, Term
from bayesie.data.options import Specified, takes
from bayesie.data.rounds import RoundName
from bayesie.data.sample import select
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.shared.ratio import log_ratio
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.trial import Specification, trial_evidence
from bayesie.designs.trials.moderators import interactions_with
from bayesie.designs.trials.rounds import Layout, average
from bayesie.effect.evidence import OUTCOME_MODELS, Evidence
from bayesie.errors import InputError, one_of


@takes(Specified)
def itt(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names = None,
    se: str | None = None,
    lin: bool = False,
    weighting: str = "auto",
    model: str = "gaussian",
    subgroups: Names = None,
    interactions: Names = None,
    balance: Names = None,
    rounds: Mapping[Any, str] | Sequence[RoundName] | None = None,
    id: str | None = None,
    round: str | None = None,
    baseline_round: RoundName | None = None,
    **options: Unpack[Specified],
) -> Evidence:
    """Estimate the effect of being assigned to `treated` rather than `control`, by least squares.

    Strata are absorbed, text covariates become categories, and other arms stay in the regression.
    `se` is HC2 by default, or CR2 with Satterthwaite degrees of freedom when there is a `cluster`;
    the default is widened where a small arm may have missed a long tail. Naming HC2 or CR2, or HC0, HC1, HC3, CR0,
    CR1 or classical, gives that textbook figure. `weights` are sampling weights.

    `transform` is "log", "asinh", or "ratio" for the log of the ratio of means, which allows zeros.

    `weighting` is "regression" for plain strata dummies, or "size" to count each stratum by its size. "auto" keeps
    the dummies unless unequal treated shares would make them estimate something else than the average effect.

    With several rounds the result is their average, and its `rounds` has each one's evidence. `evaluate` reports all.

    Parameters:
        outcome: The outcome's column. With a column for each round, its name.
        se: The kind of standard error.
        lin: Whether to interact centred covariates with each arm (Lin 2013).
        model: "gaussian", "logistic", "count" or "two_part". Every posterior from this evidence uses it.
        subgroups: Columns whose groups get partially pooled effects in `evaluate`.
        interactions: Baseline columns to interact with treatment, one at a time. See the result's `interactions`.
        balance: Further baseline columns for the balance table of `evaluate`.
        rounds: Each round's column, such as {1: "profit_1", 2: "profit_2"}. With `id` and `round`, a list of the
            rounds to use, which by default are all that have the outcome.
        id: For data with a row for each round, the column of units.
        round: For such data, the column of rounds.
        baseline_round: For such data, the round that came before the programme. It gives the baseline outcome.
        weights: The column of sampling weights, or a dict of columns by round.
    """
    arguments: dict[str, Any] = {
        "outcome": outcome,
        "treatment": treatment,
        "covariates": covariates,
        "se": se,
        "lin": lin,
        "weighting": weighting,
        "model": one_of("model", model, OUTCOME_MODELS),
        "subgroups": subgroups,
        "interactions": interactions,
        "balance": balance,
        "baseline_outcome": None,
        **options,
    }
    layout = Layout(rounds, id, round, baseline_round)
    if layout == Layout():
        return _in_one_round(data, **arguments)
    return average(layout.each_round(_in_one_round, data, arguments))


@on_every_scale(ratio=True)
def _in_one_round(
    data: pd.DataFrame,
    *,
    se: str | None,
    lin: bool,
    weighting: str,
    model: str,
    subgroups: Names,
    interactions: Names,
    balance: Names,
    **options: Any,
) -> Evidence:
    sample = select(data, allow_ratio=True, **options)
    by = tuple(columns.names(subgroups))
    moderators = columns.names(interactions)
    compared = (*moderators, *columns.names(balance))
    for name in (*by, *compared):
        columns.find(data, name)
    refuse_after_treatment(data, {"`interactions`": moderators, "`balance`": compared}, [options["outcome"]])
    sample.rows.used += (*by, *compared)
    if sample.as_ratio and (by or moderators or model != "gaussian"):
        raise InputError(
            '`subgroups`, `interactions` and `model` cannot be used with transform = "ratio". Leave out the transform.'
        )
    if sample.outcome.raw_sd and model != "gaussian":
        raise InputError(f"The {model} model needs '{sample.outcome}' in its own units. Leave out `standardise`.")
    specification = Specification(
        treatment=options["treatment"],
        treated=options.get("treated"),
        control=options.get("control"),
        other_arms=tuple(columns.names(options.get("other_arms"))),
        strata=tuple(sample.strata_names),
        cluster=sample.cluster_name,
        weights=sample.weights_name,
        se=se,
        lin=lin,
        weighting=weighting,
        covariates=tuple(sample.encoding.names_of(Term)),
        fixed_effects=tuple(sample.encoding.names_of(FixedEffect)),
        balance=compared,
        where=options.get("where"),
    )
    evidence = trial_evidence(sample, se, lin, weighting)
    evidence = replace(evidence, model=model, subgroups=by, specification=specification)
    if sample.as_ratio:
        return log_ratio(evidence, evidence.trial.sample)
    interacted = [effect for name in moderators for effect in interactions_with(evidence, name, se)]
    return replace(evidence, companions=tuple(interacted))
