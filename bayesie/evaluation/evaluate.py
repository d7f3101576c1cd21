"""From evidence, priors and prices to the record."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from bayesie.decision.programme import Programme
from bayesie.decision.trial_plan import TrialPlan
from bayesie.designs.shared.trial import TrialEvidence
from bayesie.designs.trials.lee_bounds import lee_bounds
from bayesie.designs.trials.randomisation import require_permutations
from bayesie.effect.evidence import Supplement
from bayesie.effect.limits import require_seed
from bayesie.effect.messages import say
from bayesie.effect.target import Target
from bayesie.elicitation.refits import shared_refits
from bayesie.elicitation.small_groups import aliases
from bayesie.errors import InputError, one_of
from bayesie.evaluation.analysis import Fitted, analysis_of, fit_all
from bayesie.evaluation.criteria import Criteria, GivenThreshold
from bayesie.evaluation.doubts import doubts_about_rounds
from bayesie.evaluation.entries import Analysis
from bayesie.evaluation.gathering import gather
from bayesie.evaluation.money import appraise, programmes
from bayesie.evaluation.next_trial import next_trial_plans
from bayesie.evaluation.optimism import forecast_scores
from bayesie.evaluation.options import compare_options
from bayesie.evaluation.per_cost import effects_per_cost
from bayesie.evaluation.pooling import pool_subgroups, pooled_updates
from bayesie.evaluation.prior_matching import GivenPriors, MatchedPriors, named_priors, prior_files
from bayesie.evaluation.ranking import ArmDraws
from bayesie.evaluation.record import Record
from bayesie.evaluation.referee import randomisation_tests, trial_tables
from bayesie.inference.posterior import Posterior
from bayesie.inference.stan import toolchain
from bayesie.inference.update import ENGINES

Progress = Callable[[str], None]
PACKAGES = ("bayesie", "numpy", "scipy", "pandas", "scikit-learn", "cmdstanpy", "arviz")


def evaluate(
    evidence: object,
    priors: GivenPriors = None,
    *,
    threshold: GivenThreshold = None,
    programme: Programme | None = None,
    better: str | Mapping[str, str] | None = None,
    next_trial: TrialPlan | None = None,
    title: str | None = None,
    note: str = "",
    language: str = "en",
    permutations: int | None = None,
    engine: str | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> Record:
    """The record of every estimate under every prior that is about it, and of whether the programme pays.

    A prior is about every outcome and arm unless it names some. One that matches no target is refused, as are two
    with one name that match the same target. The flat prior is always reported.

    Parameters:
        evidence: What any design returns, or a list. It may hold forests, trees, targeting, backtests, policies and
            graphs too.
        priors: One prior, a dict of priors (or of lists of them) by name, what `fit_priors` returns, or a list of
            those.
        threshold: The effect at which it pays, such as "5 pp", or a dict by outcome. An outcome's may be a dict by
            arm. By default it is the break-even effect, or else the respondents' median.
        programme: A `Programme`, to learn whether it pays.
        better: "higher" or "lower", or a dict by outcome, where the design was not told.
        next_trial: A `TrialPlan`, to value one more trial like the finished one.
        permutations: How often a trial's assignment is drawn again for each randomisation p-value, or 0 for none. By
            default 2,000, and fewer past 20,000 units.
        title: The report's title.
        language: The language that the report is written in, unless `write_report` is given another.
    """
    require_seed(seed)
    require_permutations(permutations)
    for name, text in (("title", title or ""), ("note", note), ("language", language)):
        if not isinstance(text, str):
            raise InputError(f"{name} must be text, but is {text!r}.")
    if next_trial is not None and not isinstance(next_trial, TrialPlan):
        raise InputError("next_trial must be a bi.TrialPlan, such as bi.TrialPlan(sizes=[200, 400]).")
    if progress and not callable(progress):
        raise InputError("progress must be a function that takes each step's name, such as print.")
    engine = one_of("engine", engine, ENGINES) if engine else None
    progress = progress or quietly
    gathered = gather(evidence, better)
    matched = MatchedPriors(named_priors(priors), gathered)
    criteria = Criteria(gathered, matched, threshold, programme)
    criteria.require_overall_effects()
    matched.require_all_used()
    criteria.require_something_to_judge()
    if next_trial:
        next_trial.can_be_valued(programme)

    fitted = _fit(criteria, engine, seed, progress)
    redrawn = randomisation_tests(gathered.evidence, permutations, seed)
    fitted = [item._replace(bounds=lee_bounds(item.evidence), redrawn=redrawn.get(item.evidence)) for item in fitted]
    draws = ArmDraws(fitted, seed)
    analyses, variations = _analyses(fitted, draws, seed)
    progress("Weighing costs and benefits")
    money = [
        appraise(group, criteria, programme, seed) for group in programmes(fitted, criteria.is_valued) if programme
    ]
    supplements = [*compare_options(fitted, criteria, seed), *effects_per_cost(fitted, criteria, seed)]
    supplements += [*draws.rankings(), *variations, *gathered.supplements]
    supplements += forecast_scores(gathered.evidence, analyses)
    supplements += trial_tables(gathered.evidence, permutations, seed)
    if next_trial:
        supplements.append(next_trial_plans(next_trial, fitted, criteria, seed))

    versions = {name: version(name) for name in PACKAGES}
    sampled = any(update.engine == "stan" for analysis in analyses for update in analysis.updates)
    if sampled:
        versions["cmdstan"] = toolchain.ensure().version
    return Record(
        title=say("Impact evaluation") if title is None else title,
        note=note,
        language=language,
        engine="stan" if sampled else "exact",
        seed=seed,
        versions=versions,
        money=money,
        analyses=analyses,
        supplements=[item.model_copy(update={"result": item.result.without_rows()}) for item in supplements],
        **_provenance(priors),
    )


def quietly(step: str) -> None:
    pass


def _fit(criteria: Criteria, engine: str | None, seed: int, progress: Progress) -> list[Fitted]:
    """Whatever can be refused is refused before anything is sampled."""
    estimates = criteria.gathered.evidence
    if engine == "exact" and any(isinstance(evidence, TrialEvidence) and evidence.subgroups for evidence in estimates):
        raise InputError(
            "Subgroups need Stan: the exact engine cannot do them. Leave the engine unset, or choose stan."
        )
    settled = [(evidence, criteria.priors.about(evidence), criteria.threshold(evidence)) for evidence in estimates]
    fitted = []
    for evidence, priors, threshold in settled:
        if evidence.model != "gaussian":
            progress(f"Updating {evidence.target}: a Stan fit, which can take minutes")
        elif evidence.part is None:
            progress(f"Updating {evidence.target}")
        fitted.append(Fitted(evidence, priors, fit_all(evidence, priors, engine, seed), threshold))
    return fitted


def _analyses(fitted: Sequence[Fitted], draws: ArmDraws, seed: int) -> tuple[list[Analysis], list[Supplement]]:
    """An entry for each target, and whether the effect varies by each column of subgroups."""
    analyses = []
    variations = []
    pooled_posteriors: dict[Target, dict[str, Posterior]] = {}
    priors_by_target = {item.evidence.target: item.priors for item in fitted}
    refits = shared_refits(prior for item in fitted for prior in item.priors.values())
    for item in fitted:
        evidence = item.evidence
        analysis = analysis_of(item, refits, seed)
        if isinstance(evidence, TrialEvidence):
            for by in evidence.subgroups:
                pooled = pool_subgroups(item, by, seed)
                pooled_posteriors |= pooled.posteriors
                analysis.results.append(pooled.effects)
                variations.append(Supplement(outcome=evidence.outcome, arm=evidence.arm, result=pooled.variation))
        analysis.updates.extend(pooled_updates(item, pooled_posteriors.get(evidence.target, {})))
        analysis.updates.extend(draws.updates_of_difference(item))
        analysis.checks.extend(doubts_about_rounds(item.evidence, item.priors, priors_by_target))
        analyses.append(analysis)
    return analyses, variations


def _provenance(priors: GivenPriors) -> dict[str, Any]:
    """Bean files go by number, as a saved answer's file name may be its respondent's."""
    files = prior_files(priors)
    digests = [digest for file in files for digest in file.sources]
    locked = next((file.locked for file in files if file.locked), None)
    sealed = {id(prior) for file in files if file.locked == locked for prior in file.everything}
    others = [str(prior.group) for prior in named_priors(priors) if id(prior) not in sealed]
    return {
        "inputs": {f"beans {number}": digest for number, digest in enumerate(digests, 1)},
        "notes": [note for file in files for note in file.notes],
        "locked": locked,
        "aliases": aliases(named_priors(priors)),
        "not_locked": list(dict.fromkeys(others)) if locked else [],
    }
