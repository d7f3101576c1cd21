"""Taking one finding through its priors to its entry in the record."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from bayesie.decision.basis import uncapped
from bayesie.decision.benefits import chance_beyond
from bayesie.decision.cases import classify
from bayesie.decision.robustness import Robustness
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check, Exhibit, Section
from bayesie.effect.priors import Flat, Prior
from bayesie.effect.units import sign_of
from bayesie.elicitation import summary
from bayesie.elicitation.priors import ElicitedPrior
from bayesie.inference.literature import LiteraturePrior
from bayesie.inference.posterior import Posterior
from bayesie.inference.predictive import predictive_check
from bayesie.inference.stan.model_fit import OVERRULED, FittedLikelihood
from bayesie.inference.update import has_stan_program, update
from bayesie.study import views
from bayesie.study.record import FLAT, Analysis, ScaleFree, Summary, Update
from bayesie.study.sections.base import Finding


class Threshold(NamedTuple):
    value: float | None = None
    source: Literal["study", "break_even", "respondents"] | None = None


def posteriors_for(found: Finding, priors: Mapping[str, Prior], engine: str | None, seed: int) -> dict[str, Posterior]:
    """The posterior under each prior, flat first. Withheld evidence gets none."""
    evidence = found.evidence
    if evidence.withheld:
        return {}
    flat: dict[str, Prior] = {FLAT: Flat()} if evidence.likelihood.tail_df else {}
    engine = engine if found.part is None and has_stan_program(evidence) else None
    fitted = {
        name: found.posteriors.get(name) or update(evidence, prior, engine=engine, model=found.model, seed=seed)
        for name, prior in (flat | dict(priors)).items()
    }
    return fitted | dict(found.posteriors)


def analysis(
    found: Finding, priors: Mapping[str, Prior], posteriors: Mapping[str, Posterior], threshold: Threshold, seed: int
) -> Analysis:
    evidence, better, outcome = found.evidence, found.outcome.better, found.evidence.outcome
    bar = threshold.value
    overruled = FLAT in posteriors and any(check.name == OVERRULED for check in posteriors[FLAT].checks)
    if found.model != "gaussian" and not overruled:
        evidence = replace(evidence, model=FittedLikelihood.of(posteriors[FLAT]))
        found = replace(found, evidence=evidence)
    robustness = {name: Robustness(evidence, prior) for name, prior in priors.items() if name in posteriors}

    def summarise(distribution: Distribution) -> Summary:
        lower, upper = distribution.interval()
        return Summary(
            estimate=distribution.mean(),
            sd=distribution.sd(),
            lower=lower,
            upper=upper,
            prob_cost_effective=None if bar is None else chance_beyond(distribution, bar, better),
            prob_benefit=chance_beyond(distribution, 0.0, better),
        )

    lower, upper = evidence.interval()
    frequentist = Summary(estimate=evidence.estimate, sd=evidence.se, lower=lower, upper=upper)
    alone = frequentist if evidence.likelihood.regular or FLAT not in posteriors else summarise(posteriors[FLAT])
    updates = []
    for name, posterior in posteriors.items():
        entry = Update(
            prior=name, after=summarise(posterior), engine=posterior.engine, diagnostics=posterior.diagnostics
        )
        if evidence.uncapped and name not in found.posteriors:
            entry = entry.model_copy(update={"uncapped": summarise(uncapped(posterior))})
        if one := robustness.get(name):
            narrowing = 1 - (entry.after.upper - entry.after.lower) / (alone.upper - alone.lower)
            told = {
                "before": summarise(posterior.prior),
                "case": classify(posterior, alone.estimate, one.conflict_p, narrowing),
                "narrowing": narrowing,
                "conflict_p": one.conflict_p,
                "robust": summarise(one.robust) if one.conflict else None,
            }
            entry = entry.model_copy(update=told)
        updates.append(entry)

    caveat = evidence.caveat(bar or 0.0) if evidence.caveat else None
    checks = [*evidence.checks, *(check for posterior in posteriors.values() for check in posterior.checks)]
    if evidence.trial and posteriors:
        checked = posteriors[next(iter(priors), FLAT)]
        checks.append(predictive_check(checked, seed))
        if split := posteriors[FLAT].details.get("split"):
            checks.append(
                Check(
                    name="whether and how much",
                    status="note",
                    message=f"On the data alone: {split[0].lower()}{split[1:]}",
                )
            )
    checks += _doubts_about_settings(found, [posteriors[name].prior for name in robustness], bar)
    sections = [Section(title="The design", exhibits=[*evidence.exhibits, *(caveat.exhibits if caveat else ())])]
    if found.part is None and posteriors:
        sections += _belief_sections(found, priors, posteriors, robustness, bar)
    return Analysis(
        analysis=found.analysis,
        outcome=found.outcome.name,
        label=found.label,
        part=found.part,
        estimand=evidence.estimand,
        estimand_words=evidence.estimand.words if evidence.estimand else "the effect",
        method=evidence.method,
        model="gaussian" if overruled else next((posterior.model for posterior in posteriors.values()), "gaussian"),
        reader_units=outcome.reader_units,
        reader_scale=outcome.reader_scale,
        n=evidence.n,
        df=evidence.df,
        p_value=None if evidence.confidence else evidence.p_value,
        control_mean=outcome.control_mean,
        better=better,
        threshold=bar,
        threshold_source=threshold.source,
        frequentist=frequentist,
        updates=updates,
        caveat=caveat and caveat.text,
        withheld=evidence.withheld,
        capped=outcome.capped,
        scale_free=_scale_free(evidence.scale_free, better) if evidence.scale_free else None,
        checks=list({(check.name, check.message): check for check in checks}.values()),
        sections=[section for section in (*sections, *found.sections) if section.exhibits],
    )


def _scale_free(evidence: Evidence, better: str) -> ScaleFree:
    lower, upper = evidence.interval()
    helps = chance_beyond(update(evidence, Flat()), 0.0, better) if evidence.likelihood.tail_df else None
    summary = Summary(estimate=evidence.estimate, sd=evidence.se, lower=lower, upper=upper, prob_benefit=helps)
    return ScaleFree(as_ratio=evidence.outcome.units == "log", summary=summary)


def _doubts_about_settings(found: Finding, priors: Sequence[Prior], bar: float | None) -> list[Check]:
    """Signs that the study file's `threshold` or `better` is not what its author meant."""
    better, evidence = found.outcome.better, found.evidence
    other, doubts = "lower" if better == "higher" else "higher", []
    if bar and sign_of(better) * bar < 0:
        message = (
            f"{better.capitalize()} is better, yet the threshold is {'above' if bar > 0 else 'below'} zero, so a "
            f"harmful effect can clear it. If an improvement of that size is meant, change its sign. If {other} is "
            "better, say so with `better`."
        )
        doubts.append(Check(name="threshold", status="warning", message=message))
    elif priors and "better" not in found.outcome.model_fields_set and all(prior.cdf(0.0) > 2 / 3 for prior in priors):
        message = "Every prior expects a fall, yet a rise is counted as the benefit. Say which is good, with `better`."
        doubts.append(Check(name="direction", status="warning", message=message))
    if bar and evidence.outcome.share and abs(bar) < evidence.se / 25:
        message = f'It is only {100 * abs(bar):g} percentage points. For five points, write "5 pp" or 0.05.'
        doubts.append(Check(name="threshold", status="warning", message=message))
    return doubts


def _belief_sections(
    found: Finding,
    priors: Mapping[str, Prior],
    posteriors: Mapping[str, Posterior],
    robustness: Mapping[str, Robustness],
    bar: float | None,
) -> list[Section]:
    evidence, better = found.evidence, found.outcome.better
    elicited = {name: prior for name, prior in priors.items() if isinstance(prior, ElicitedPrior)}
    beliefs: list[Exhibit] = [views.densities(evidence, posteriors, bar)]
    beliefs += [summary.beans_figure(elicited)] if elicited else []
    beliefs += [prior.forest() for prior in priors.values() if isinstance(prior, LiteraturePrior)]
    others = [
        views.acceptability(evidence, posteriors, bar, better),
        *views.own_thresholds(evidence, elicited, posteriors, better),
    ]
    return [
        Section(title="Beliefs and data", exhibits=beliefs),
        Section(title="Would others agree?", exhibits=[*others, *views.agreement(evidence, robustness, bar, better)]),
        Section(
            title="Elicitation",
            exhibits=[*summary.respondents(elicited), summary.fits_table(elicited)] if elicited else [],
        ),
    ]
