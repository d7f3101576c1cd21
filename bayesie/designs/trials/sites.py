"""From the sites of a trial to new ones like them."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from bayesie.data import columns
from bayesie.data.arms import TREATED
from bayesie.data.columns import Names
from bayesie.data.sample import Sample
from bayesie.designs.shared.propensity import stratum_shares
from bayesie.designs.shared.trial import trial_behind
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence, Influence
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say, term, together
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import quoted, span
from bayesie.errors import InputError, listed
from bayesie.regression.least_squares import group_sums, least_squares

AT_SCALE = "at_scale"
FEWEST_SITES = 3
FEWEST_SHOWN = 6  # rows of a site, below which its own effect is not kept
CLEARLY_DIFFER = 0.01
WIDER = 1.1  # times the trial's interval, below which strata that differ change nothing


class Site(Stored):
    name: str
    effect: float
    se: float


class SiteEffects(Result):
    """`new_site` has the 95% range of the true effect in one more site."""

    sites: list[Site]
    between_sd: float
    average: Summary
    new_site: Summary


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ScaleEvidence(Evidence):
    """`new_site` is the 95% range of the true effect in one more site. `p_same` tests that all have one effect."""

    sites: int
    between_sd: float
    new_site: tuple[float, float]
    p_same: float
    in_the_study: Evidence = field(repr=False)


class _BySite(NamedTuple):
    """By each usable site's name: its effect, its information, its rows and their mean sampling weight."""

    table: pd.DataFrame
    rows_left_out: int
    sites_left_out: int


def at_scale(evidence: Evidence, sites: Names) -> Evidence:
    """The average effect over sites like the trial's, which allows for how much the sites' effects differ.

    It is a random-effects mean of the sites' own effects, with Hartung and Knapp's (2001) interval, but is never surer
    than the trial. A site counts by its design and not by its own residuals, which would favour low estimates of rare
    events. `details["new_site"]` is the range for one more site. Given both, `evaluate` decides by this one.

    Parameters:
        evidence: What `itt` returns, or `persistence` of those.
        sites: The column of sites, each of which has both arms.
    """
    names = columns.names(sites)
    if not isinstance(evidence, Evidence) or not names:
        raise InputError(
            'at_scale takes what bi.itt returns, and a column, as in bi.at_scale(evidence, sites="district").'
        )
    table, rows_left_out, sites_left_out = _by_site(evidence, names)
    if len(table) < FEWEST_SITES:
        raise InputError(
            f"{listed(names)} has {len(table)} sites with both treated and control rows, and at least "
            f"{FEWEST_SITES} are "
            "needed to learn how much they differ. If whole sites were assigned, give them as `cluster`: the trial's "
            "interval is then already about sites like these."
        )
    trial = evidence.as_t
    effects = table.effect.to_numpy()
    variances = trial.scale**2 * table.information.sum() / table.information.to_numpy()
    between, p_same = _between_variance(effects, variances)
    shares, se_by_site, sites_df = _pooled(effects, variances + between, table.stands_for.to_numpy())
    estimate = float(shares @ effects)
    half = max(critical(sites_df) * se_by_site, critical(trial.df) * trial.scale)
    se = max(se_by_site, trial.scale)
    df = min(float(special.stdtridf(0.975, half / se)), trial.df, 1e6)
    reach = max(_reach_of_a_new_site(effects, variances), half)
    average = Summary(estimate=estimate, sd=se, lower=estimate - half, upper=estimate + half)
    new_site = Summary(estimate=estimate, sd=math.sqrt(between + se**2), lower=estimate - reach, upper=estimate + reach)
    shown = [
        Site(name=name, effect=effect, se=math.sqrt(variance))
        for name, effect, variance, rows in zip(table.index, effects, variances, table.rows, strict=True)
        if rows >= FEWEST_SHOWN
    ]
    deviations = shares * (effects - estimate)
    deviations *= math.sqrt(se**2 - trial.scale**2) / (np.linalg.norm(deviations) or 1)
    kind = _SummedAtScale if evidence.years_included else ScaleEvidence
    on_other_scales = {
        scale: at_scale(other, names)
        for scale in ("for_money", "uncapped", "scale_free")
        if (other := getattr(evidence, scale))
    }
    return kind(
        estimate=estimate,
        se=se,
        df=df,
        n=evidence.n and evidence.n - rows_left_out,
        method=say(
            "The random-effects mean of the effects in {sites:,} sites, by {columns}",
            sites=len(table),
            columns=quoted(names),
        ),
        outcome=evidence.outcome,
        arm=evidence.arm,
        estimand=evidence.estimand,
        design=AT_SCALE,
        in_trial=True,
        valued=evidence.valued,
        influence=(*evidence.influence, Influence(table.index, deviations, "site", "sites")),
        checks=(
            *(check for check in evidence.checks if not check.passed),
            *_doubts_about_sizes(evidence, average),
            _sites_check(evidence.outcome, new_site, rows_left_out, sites_left_out),
        ),
        results=(SiteEffects(sites=shown, between_sd=math.sqrt(between), average=average, new_site=new_site),),
        for_money=on_other_scales.get("for_money"),
        uncapped=on_other_scales.get("uncapped"),
        scale_free=on_other_scales.get("scale_free"),
        sites=len(table),
        between_sd=math.sqrt(between),
        new_site=(new_site.lower, new_site.upper),
        p_same=p_same,
        in_the_study=evidence,
    )


class _SummedAtScale(ScaleEvidence):
    years_included = True


def across_strata_that_differ(evidence: Evidence) -> Evidence | None:
    """The effect at scale with the strata as sites, if their effects clearly differ."""
    first = evidence
    while first.summands:
        first = first.summands[0][1]
    trial = trial_behind(first)
    if trial is None or not trial.trial.sample.strata_names:
        return None
    try:
        scaled = at_scale(evidence, trial.trial.sample.strata_names)
    except InputError:
        return None
    assert isinstance(scaled, ScaleEvidence)
    is_wider = critical(scaled.df) * scaled.se > WIDER * critical(evidence.as_t.df) * evidence.as_t.scale
    return scaled if scaled.p_same < CLEARLY_DIFFER and is_wider else None


def _between_variance(effects: Floats, variances: Floats) -> tuple[float, float]:
    """DerSimonian and Laird's, and the p-value of Cochran's Q."""
    weights = 1 / variances
    q = float(weights @ (effects - np.average(effects, weights=weights)) ** 2)
    df = len(effects) - 1
    return max(q - df, 0) / float(weights.sum() - weights @ weights / weights.sum()), float(special.chdtrc(df, q))


def _pooled(effects: Floats, variances: Floats, stands_for: Floats) -> tuple[Floats, float, float]:
    """Each site's share, and their mean's error and degrees of freedom: Hartung and Knapp's, if unweighted."""
    precisions = 1 / variances
    shares = stands_for * precisions / (stands_for @ precisions)
    df = len(effects) - 1
    scatter = precisions @ (effects - shares @ effects) ** 2 / df
    parts = shares**2 * variances
    evenness = (parts.sum() ** 2 / (parts @ parts)) / (precisions.sum() ** 2 / (precisions @ precisions))
    return shares, math.sqrt(scatter * parts.sum()), max(df * min(evenness, 1), 1)


def _reach_of_a_new_site(effects: Floats, variances: Floats) -> float:
    """Half its 95% range, over all that the SD between sites may be, under a flat prior.

    The SD's estimate is often zero where the truth is not, and a range from that alone covers about 85%.
    """
    sds = math.sqrt(effects.var() + variances.min()) * np.geomspace(1e-3, 1e4, 400)
    weights = 1 / (variances + sds[:, None] ** 2)
    totals = weights.sum(axis=1)
    deviations = effects - (weights @ effects / totals)[:, None]
    logs = np.log(sds) + (np.log(weights) - weights * deviations**2).sum(axis=1) / 2 - np.log(totals) / 2
    chances = special.softmax(logs)
    spreads = np.sqrt(sds**2 + 1 / totals)
    return float(optimize.brentq(lambda half: chances @ special.ndtr(-half / spreads) - 0.025, 0, 2 * spreads[-1]))


def _by_site(evidence: Evidence, names: list[str]) -> _BySite:
    if evidence.summands and evidence.part is None:
        parts = [(weight, _by_site(summand, names)) for weight, summand in evidence.summands]
        effects = sum(weight * part.table.effect for weight, part in parts)
        table = parts[0][1].table.assign(effect=effects).dropna()
        in_any = len(pd.concat([part.table for _, part in parts]).index.unique())
        rows = max(part.rows_left_out for _, part in parts)
        return _BySite(table, rows, min(part.sites_left_out for _, part in parts) + in_any - len(table))
    trial = trial_behind(evidence)
    if trial is None:
        raise InputError(f"The effect on '{evidence.outcome}' at scale needs a trial's rows. Use evidence from bi.itt.")
    by_site = _of_a_sample(trial.trial.sample, names)
    if trial is evidence:
        return by_site
    treated_mean = (evidence.outcome.control_level or 1) * math.exp(evidence.estimate)  # of a ratio of means
    in_logs = evidence.estimate + (by_site.table.effect - trial.estimate) / treated_mean
    return by_site._replace(table=by_site.table.assign(effect=in_logs))


def _of_a_sample(sample: Sample, names: list[str]) -> _BySite:
    """Each site's regression on treatment within its strata, after the covariates, whose slopes all sites share."""
    data = sample.rows.data
    sites = columns.crossed(data, names)
    labels = columns.named_values(data, names[0], sites) if len(names) == 1 else sites.all_labels()
    labels = labels if len(set(labels)) == len(labels) else sites.all_labels()
    pair = sample.arm <= TREATED
    used = pair & (sites.codes[sample.rows.kept] >= 0)
    site = sites.codes[sample.rows.kept][used]
    if not len(site):
        raise InputError(f"{listed(names)} is blank in every row that was analysed. Check the column.")
    strata = 0 if sample.stratum is None else sample.stratum[used]
    cells = pd.factorize(site + len(labels) * strata)[0]
    treated = sample.treated[used]
    weights = sample.w[used]
    offsets: Floats = treated - stratum_shares(treated, cells, weights)
    fit = least_squares(sample.y[used], np.column_stack([sample.x[used], treated]), cells, weights)
    adjusted = fit.raw_residuals + fit.coefficients[-1] * offsets
    size = len(labels)
    spread = group_sums(weights * offsets**2, site, size)
    usable = spread > 1e-9 * spread.max()
    rows = np.bincount(site, minlength=size)
    noise = group_sums((weights * offsets) ** 2, site, size)
    if sample.cluster is not None:
        cluster = pd.factorize(site + size * sample.cluster[used])[0]
        shared = _correlation_within(cluster, fit.raw_residuals)
        of_clusters = weights * offsets * group_sums(weights * offsets, cluster)[cluster]
        noise = (1 - shared) * noise + shared * group_sums(of_clusters, site, size)
    table = pd.DataFrame(
        {
            "effect": group_sums(weights * offsets * adjusted, site, size)[usable] / spread[usable],
            "information": spread[usable] ** 2 / noise[usable],
            "stands_for": group_sums(sample.sampling_weights[used], site, size)[usable] / rows[usable],
            "rows": rows[usable],
        },
        index=np.array(labels, dtype=object)[usable],
    )
    return _BySite(table, int(pair.sum() - table.rows.sum()), int((rows[~usable] > 0).sum()))


def _correlation_within(cluster: Ints, residuals: Floats) -> float:
    sizes = np.bincount(cluster)
    products = (group_sums(residuals, cluster) ** 2 - group_sums(residuals**2, cluster)) / sizes
    return float(np.clip(products.sum() / max((sizes - 1).sum(), 1) / (residuals.var() or 1), 0, 1))


def _doubts_about_sizes(in_the_study: Evidence, average: Summary) -> list[Check]:
    if average.lower <= in_the_study.estimate <= average.upper:
        return []
    message = say(
        "The average over sites is far from the average over the study's people, {effect}, as large and small sites "
        "differ. If the sites at scale are as uneven in size, give them as `cluster` instead.",
        effect=in_the_study.summary().in_words(in_the_study.outcome),
    )
    return [Check(name=term("sizes of sites"), status="warning", message=message)]


def _sites_check(outcome: Outcome, new_site: Summary, rows_left_out: int, sites_left_out: int) -> Check:
    scale = outcome.reader_scale
    ends = span((scale * new_site.lower, scale * new_site.upper), scale * new_site.sd)
    sentences = [say("In any one new site, the effect could well be {range}.", range=outcome.with_units(ends))]
    if rows_left_out or sites_left_out:
        sentences.append(
            say(
                "Left out: {rows:,} rows that have no site, or are in one of the {sites:,} that compare no arms.",
                rows=rows_left_out,
                sites=sites_left_out,
            )
        )
    values = {
        "lower": new_site.lower,
        "upper": new_site.upper,
        "dropped": rows_left_out,
        "sites_left_out": sites_left_out,
    }
    return Check(name=term("sites"), status="note", message=together(sentences), values=values)
