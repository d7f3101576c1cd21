"""What to check in any trial: balance, attrition, strata and clusters."""

from collections.abc import Sequence

import numpy as np

from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.covariates import Baseline, Term
from bayesie.data.sample import Sample
from bayesie.designs.shared.arms import ArmFit
from bayesie.designs.shared.balance import balance
from bayesie.designs.shared.whole_trial import gap_p_value, groups_of_all_rows
from bayesie.effect.arrays import Ints
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, say_counted, term, together
from bayesie.effect.wording import number, p_value, percent, quoted
from bayesie.regression.least_squares import group_sums


def trial_checks(result: ArmFit, df: float) -> list[Check]:
    sample = result.sample
    checks = [sample.rows.check(), control_mean(sample), attrition(sample)]
    if sample.encoding.columns_of(Term, Baseline):
        checks.append(balance(sample))
    if sample.stratum is not None:
        checks.append(_strata(sample.stratum, sample.arm))
    if sample.clusters is not None:
        checks.append(_clusters(len(sample.clusters.labels), df))
    if result.collinear:
        message = say(
            "Dropped, as the strata and other covariates already explain them: {names}.",
            names=quoted(result.collinear, 50),
        )
        checks.append(Check(name=term("collinear covariates"), status="note", message=message))
    return checks


def _clusters(clusters: int, df: float) -> Check:
    few = df < 10
    sentences = [say("{clusters:,} clusters, giving {df} degrees of freedom.", clusters=clusters, df=number(df))]
    if few:
        sentences.append(say("With so few, the standard error is itself uncertain."))
    values = {"clusters": clusters, "df": df}
    return Check(name=term("clusters"), status="warning" if few else "ok", message=together(sentences), values=values)


def control_mean(sample: Sample) -> Check:
    mean = sample.outcome.control_mean or 0.0
    sd = sample.outcome.control_sd or 0.0
    sizes = np.bincount(sample.arm)
    message = say(
        "{mean}, from {controls:,} control rows, against {treated:,} treated.",
        mean=percent(mean, 1)
        if sample.outcome.share
        else say("{mean} (SD {sd})", mean=number(round(mean, 12)), sd=number(sd)),
        controls=sizes[CONTROL],
        treated=sizes[TREATED],
    )
    values = {"mean": mean, "sd": sd, "n_control": sizes[CONTROL], "n_treated": sizes[TREATED]}
    return Check(name=term("control mean"), status="ok", message=message, values=values)


def _attrition_p(sample: Sample) -> float:
    """Within strata, and by cluster, wherever the rows that were lost still have them."""
    assigned = sample.arms.codes
    lost = sample.rows.unobserved
    pair = sample.rows.eligible & (assigned >= 0) & (assigned <= TREATED)
    strata, clusters = groups_of_all_rows(sample)
    within_strata = not (pair & lost & (strata < 0)).any()
    if within_strata:
        pair &= strata >= 0
    return gap_p_value(
        lost[pair] * 1.0,
        assigned[pair] == TREATED,
        strata[pair] if within_strata else None,
        None if clusters is None else clusters[pair],
    )


def attrition(sample: Sample) -> Check:
    """The share of each arm that has no outcome, and a test that treated and controls lost the same share.

    A row that lacks only a baseline covariate was followed up, so it is not attrition.
    """
    assigned = np.where(sample.rows.eligible, sample.arms.codes, -1)
    lost = sample.rows.unobserved
    known = assigned >= 0
    sizes = np.bincount(assigned[known], minlength=len(sample.arms.labels))
    shares = np.bincount(assigned[known & lost], minlength=len(sizes)) / np.maximum(sizes, 1)
    values = {"control": shares[CONTROL], "treated": shares[TREATED]}
    if not shares[:2].any():
        message = say("Every treated and control row has an outcome.")
        return Check(name=term("attrition"), status="ok", message=message, values=values)
    p = _attrition_p(sample)
    by_arm = [
        say("{share:.1%} of '{arm}'", share=shares[code], arm=sample.arms.labels[code])
        for code in np.unique(sample.arm)
    ]
    doubt = ""
    if p < 0.05:
        doubt = say("The arms lost different shares, which can bias the estimate.")
    elif shares[:2].max() > 0.25:
        doubt = say("So much is missing that those left may not stand for the rest.")
    losses = say("No outcome for {shares} ({p}).", shares=together(by_arm, ", "), p=p_value(p))
    return Check(
        name=term("attrition"),
        status="warning" if doubt else "ok",
        message=together([losses, doubt]),
        values={**values, "p": p},
    )


def inherited_losses(estimates: Sequence[Evidence]) -> list[Check]:
    """The warnings of attrition that an index or a contrast takes from the estimates that it is made of."""
    return [
        check.model_copy(update={"message": together([evidence.outcome.title, check.message], ": ")})
        for evidence in estimates
        for check in evidence.checks
        if check.name == "attrition" and not check.passed
    ]


def _strata(strata: Ints, arm: Ints) -> Check:
    sizes = np.bincount(strata)
    one_arm = np.max([group_sums((arm == code) * 1.0, strata) for code in range(arm.max() + 1)], axis=0) == sizes
    single = int((sizes == 1).sum())
    sentences = [say_counted("{n:,} stratum.", "{n:,} strata.", len(sizes))]
    if one_arm.any():
        sentences.append(
            say(
                "{strata:,} of them ({rows}; {single:,} with a single row) hold one arm only, and so compare no arms.",
                strata=one_arm.sum(),
                rows=say_counted("{n:,} row", "{n:,} rows", sizes[one_arm].sum()),
                single=single,
            )
        )
    values = {"strata": len(sizes), "one_arm": one_arm.sum(), "single_row": single}
    status: Status = "note" if one_arm.any() else "ok"
    return Check(name=term("strata"), status=status, message=together(sentences), values=values)
