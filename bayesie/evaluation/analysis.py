"""Taking one estimate through its priors to its entry in the record."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bayesie.decision.basis import uncapped, updated
from bayesie.decision.cases import Change, classify
from bayesie.decision.robustness import Robustness
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.designs.trials.lee_bounds import Bounds
from bayesie.designs.trials.randomisation import Redrawn
from bayesie.effect.benchmarks import ECONOMICS, benchmark_prior
from bayesie.effect.checks import Check
from bayesie.effect.distribution import Distribution
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.priors import FLAT, Components, Curve, Flat, Prior
from bayesie.effect.stored import Result
from bayesie.effect.summary import Summary, chance_beyond
from bayesie.effect.wording import chance, p_value
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.refits import Refits
from bayesie.elicitation.summary import summarise_beans
from bayesie.evaluation.agreement import agreement_of
from bayesie.evaluation.criteria import Threshold
from bayesie.evaluation.doubts import doubts_about_arms, doubts_about_direction
from bayesie.evaluation.entries import Analysis, Cut, ScaleFree, Update
from bayesie.evaluation.grids import LikelihoodGrid, Tabulated
from bayesie.evaluation.optimism import cut_by, is_hopeful, turning_cut
from bayesie.evaluation.referee import at_bounds, randomisation_check, stored_bounds
from bayesie.inference.literature import LiteraturePrior
from bayesie.inference.model_likelihood import with_model_likelihood
from bayesie.inference.posterior import Posterior
from bayesie.inference.predictive import predictive_check
from bayesie.inference.stan.model_fit import ModelPosterior
from bayesie.inference.update import has_stan_program, suited_to, update


class Fitted(NamedTuple):
    """`posteriors` are by the prior's name, flat first. Withheld evidence has none."""

    evidence: Evidence
    priors: Mapping[str, Prior]
    posteriors: Mapping[str, Posterior]
    threshold: Threshold
    bounds: Bounds | None = None
    redrawn: Redrawn | None = None

    def summary(self, belief: Distribution) -> Summary:
        return Summary.of(belief, self.evidence.outcome.better, self.threshold.value)


def fit_all(evidence: Evidence, priors: Mapping[str, Prior], engine: str | None, seed: int) -> dict[str, Posterior]:
    if evidence.withheld:
        return {}
    flat: dict[str, Prior] = {FLAT: Flat()} if evidence.likelihood.tail_df else {}
    if evidence.part or not has_stan_program(evidence):
        engine = None
    return {name: update(evidence, prior, engine=engine, seed=seed) for name, prior in (flat | dict(priors)).items()}


def analysis_of(fitted: Fitted, refits: Mapping[int, Refits], seed: int) -> Analysis:
    """`refits` are by each prior's `id`."""
    flat = fitted.posteriors.get(FLAT)
    evidence = fitted.evidence if flat is None else with_model_likelihood(fitted.evidence, flat)
    robustness = {
        name: Robustness(evidence, prior, refits[id(prior)])
        for name, prior in fitted.priors.items()
        if fitted.posteriors
    }
    alone = fitted.summary(flat) if flat and not evidence.likelihood.regular else evidence.summary()
    caveat = evidence.assumption.caveat(fitted.threshold.value or 0.0) if evidence.assumption else None
    results = [*evidence.results, *(caveat.results if caveat else ())]
    if fitted.posteriors and evidence.part is None:
        results += _beliefs(fitted.priors)
        results.append(agreement_of(evidence, fitted.posteriors, robustness, fitted.threshold.value))
    return Analysis(
        target=evidence.target,
        outcome=evidence.outcome,
        arm_label=evidence.arm.label if evidence.arm else None,
        method=evidence.method,
        model=_model(fitted.posteriors),
        n=evidence.n,
        df=evidence.df,
        p_value=evidence.p_value if evidence.has_t_interval else None,
        p_randomisation=fitted.redrawn.p_value if fitted.redrawn else None,
        q_value=evidence.q_value,
        bounds=stored_bounds(fitted.bounds) if fitted.bounds else None,
        threshold=fitted.threshold.value,
        threshold_source=fitted.threshold.source,
        frequentist=evidence.summary(),
        likelihood=None if evidence.withheld else LikelihoodGrid.of(evidence.likelihood),
        updates=[_update(fitted, name, robustness.get(name), alone) for name in fitted.posteriors],
        benchmark=_under_the_benchmark(fitted, evidence),
        caveat=caveat.text if caveat else None,
        withheld=evidence.withheld,
        scale_free=_scale_free(evidence.scale_free, evidence.outcome.better) if evidence.scale_free else None,
        checks=_checks(fitted, seed),
        results=[result.without_rows() for result in results],
    )


def _under_the_benchmark(fitted: Fitted, evidence: Evidence) -> Summary | None:
    """`evidence` has the likelihood that the chances come from."""
    wanted = FLAT in fitted.posteriors and not fitted.priors and evidence.valued and evidence.part is None
    if not (wanted and fitted.evidence.likelihood.regular):
        return None
    return fitted.summary(updated(evidence, suited_to(evidence, benchmark_prior(ECONOMICS))))


def _model(posteriors: Mapping[str, Posterior]) -> str:
    """The one that gave the chances."""
    first = next(iter(posteriors.values()), None)
    if first is None or (isinstance(first, ModelPosterior) and first.overruled):
        return "gaussian"
    return first.model


def _update(fitted: Fitted, name: str, robustness: Robustness | None, alone: Summary) -> Update:
    """`alone` is the result without a prior."""
    posterior = fitted.posteriors[name]
    after = fitted.summary(posterior)
    entry: dict[str, Any] = {"at_bounds": [fitted.summary(end) for end in at_bounds(posterior, fitted.bounds)]}
    if fitted.evidence.uncapped:
        entry["uncapped"] = fitted.summary(uncapped(posterior))
    if fitted.evidence.part is None:
        entry["posterior_curve"] = Tabulated.of(posterior)
    if robustness:
        narrowing = 1 - (after.upper - after.lower) / (alone.upper - alone.lower)
        before = fitted.summary(posterior.prior)
        change = Change(
            conflict_p=robustness.conflict_p,
            moved=abs(after.estimate - before.estimate) / before.sd,
            from_data=abs(after.estimate - alone.estimate) / before.sd,
            sd_ratio=after.sd / before.sd,
            narrowing=narrowing,
        )
        entry |= {
            "before": before,
            "prior_curve": Components.of(posterior.prior),
            "case": classify(change),
            "narrowing": narrowing,
            "turning_cut": _turning_cut(fitted, robustness),
            "conflict_p": robustness.conflict_p,
            "robust": fitted.summary(robustness.robust) if robustness.conflict else None,
        }
    return Update(prior=name, after=after, engine=posterior.engine, diagnostics=posterior.diagnostics, **entry)


def _turning_cut(fitted: Fitted, robustness: Robustness) -> Cut | None:
    evidence = robustness.evidence
    if evidence.part or not is_hopeful(robustness.converted, evidence.outcome):
        return None

    def chance_after(cut: float) -> float:
        posterior = updated(evidence, cut_by(robustness.converted, cut))
        return chance_beyond(posterior, fitted.threshold.value or 0.0, evidence.outcome.better)

    return turning_cut(chance_after)


def _doubts_about_literature(fitted: Fitted) -> Iterator[Check]:
    evidence = fitted.evidence
    for prior in fitted.priors.values():
        if isinstance(prior, LiteraturePrior) and prior.trend and prior.without_trend and fitted.posteriors:
            posterior = updated(evidence, Curve(prior.without_trend.parts_in(evidence.outcome)))
            cleared = chance_beyond(posterior, fitted.threshold.value or 0.0, evidence.outcome.better)
            message = say(
                "In the earlier studies, less precise estimates are larger ({p}), as when weak results go unpublished. "
                "With that trend removed from the prior, the effect is {effect}, and the chance {chance}.",
                p=p_value(prior.trend.p_value),
                effect=Summary.of(posterior).in_words(evidence.outcome),
                chance=chance(cleared),
            )
            values = {"slope": prior.trend.slope, "p": prior.trend.p_value, "chance": cleared}
            yield Check(name=term("publication bias"), status="warning", message=message, values=values)


def _beliefs(priors: Mapping[str, Prior]) -> list[Result]:
    """Where the priors came from."""
    elicited = {name: prior for name, prior in priors.items() if isinstance(prior, ElicitedPrior)}
    results: list[Result] = [summarise_beans(elicited)] if elicited else []
    return results + [prior.forest() for prior in priors.values() if isinstance(prior, LiteraturePrior)]


def _scale_free(evidence: Evidence, better: str) -> ScaleFree:
    helps = chance_beyond(update(evidence, Flat()), 0.0, better) if evidence.likelihood.tail_df else None
    summary = evidence.summary().model_copy(update={"prob_benefit": helps})
    return ScaleFree(as_ratio=evidence.outcome.units == "log", summary=summary)


def _checks(fitted: Fitted, seed: int) -> list[Check]:
    evidence, priors, posteriors, threshold, *_ = fitted
    checks = [*evidence.checks, *doubts_about_arms(evidence, priors), *_doubts_about_literature(fitted)]
    if fitted.redrawn:
        checks.append(randomisation_check(evidence, fitted.redrawn))
    checks += [check for posterior in posteriors.values() for check in posterior.checks]
    if isinstance(evidence, TrialEvidence) and posteriors:
        checks.append(predictive_check(posteriors[next(iter(priors), FLAT)], seed))
        flat = posteriors[FLAT]
        if isinstance(flat, ModelPosterior) and (split := flat.whether_and_how_much()):
            checks.append(split)
    converted = [posterior.prior for name, posterior in posteriors.items() if name != FLAT]
    checks += doubts_about_direction(evidence, converted, threshold.value)
    return list({(check.name, check.message): check for check in checks}.values())
