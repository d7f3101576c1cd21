"""Running a study file to its record."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from bayesie.data.cells import entry_for, key
from bayesie.data.columns import has_values
from bayesie.effect.exhibits import Check
from bayesie.effect.priors import Curve, Prior
from bayesie.elicitation.priors import ElicitedPrior
from bayesie.elicitation.summary import thresholds_for
from bayesie.errors import InputError, one_of
from bayesie.inference.stan import toolchain
from bayesie.inference.update import ENGINES, about_same_effect, prior_for
from bayesie.study import money, planning
from bayesie.study.analysis import Threshold, analysis, posteriors_for
from bayesie.study.inputs import Inputs
from bayesie.study.record import Record
from bayesie.study.schema import Study
from bayesie.study.sections.base import Context, Finding, OutcomeSection, Results
from bayesie.study.take_up import Costing

Progress = Callable[[str], None]
PACKAGES = ("bayesie", "numpy", "scipy", "pandas", "scikit-learn", "cmdstanpy", "arviz")


class Runner:
    def __init__(self, inputs: Inputs, engine: str | None, seed: int | None, progress: Progress) -> None:
        self.inputs, self.study, self.progress = inputs, inputs.study, progress
        self.engine = engine and one_of("engine", engine, ENGINES)
        self.seed = inputs.study.seed if seed is None else seed
        self._used: set[tuple[str, str]] = set()
        self._take_up: dict[str | None, float | None] = {}

    def run(self) -> tuple[Record, dict[str, str]]:
        """The record, and any further files by name."""
        study = self.study
        planning.counts_money(study)
        self.progress("Reading and fitting the priors")
        every_prior, context = self.inputs.priors, self._context()
        with _workers(study):
            results = self._findings(context)
        priors = [self.priors(found) for found in results.findings]
        for name, groups in every_prior.items():
            for group, prior in groups.items():
                if (name, group) not in self._used:
                    _refuse_unused(prior, results.findings)
        analyses, fitted = [], []
        for found, its_priors in zip(results.findings, priors, strict=True):
            if found.part is None:
                slow = (
                    ""
                    if found.model == "gaussian"
                    else f" ({len(its_priors) + 1} Stan fits, which can take minutes each)"
                )
                self.progress(f"Updating: {found.label}{slow}")
            posteriors = posteriors_for(found, its_priors, self.engine, self.seed)
            analyses.append(
                analysis(self._noted(found, its_priors), its_priors, posteriors, self.threshold(found), self.seed)
            )
            fitted += [(found, posteriors)] if found.part is None and posteriors else []
        self.progress("Weighing costs and benefits")
        decision, titles = study.decision, {one.outcome.name: one.evidence.outcome.title for one in results.findings}
        labels = {outcome.name: titles.get(outcome.name, outcome.label or outcome.name) for outcome in study.valued}
        appraisals = [
            money.appraisal(group, labels, decision, self._costing_of(group[0][0]), self.seed)
            for group in money.programmes(fitted)
            if decision
        ]
        engines = {update.engine for one in analyses for update in one.updates}
        versions = {name: version(name) for name in PACKAGES}
        record = Record(
            title=study.title,
            note=study.note,
            language=study.language,
            engine="stan" if "stan" in engines else "exact",
            seed=self.seed,
            inputs=self.inputs.hashes,
            versions=versions | ({"cmdstan": toolchain.ensure().version} if "stan" in engines else {}),
            locked=self.inputs.elicited.locked,
            notes=[*self.inputs.notes, *self.inputs.elicited.notes],
            money=appraisals,
            analyses=analyses,
            variation=results.variation,
            sections=[*results.sections, *planning.one_more_trial(study, fitted, context)],
        )
        return record, results.files

    def _context(self) -> Context:
        study = self.study
        return Context(
            load=self.inputs.load,
            outcomes=study.outcome,
            priors=self.priors,
            threshold=lambda found: self.threshold(found).value,
            trial=study.design.by_arm() if study.design else {},
            arm_labels=study.design.arm_labels(self.inputs.load()) if study.design and study.arms else {},
            weighting=study.design.weighting if study.design else "auto",
            costing=self.costing,
            graph=study.graph.dag() if study.graph else None,
            seed=self.seed,
            engine=self.engine,
            earlier=(),
            budget=study.decision,
        )

    def costing(self, arm: str | None) -> Costing:
        design, decision = self.study.design, self.study.decision
        if design is None or decision is None:
            return Costing()
        if arm not in self._take_up:
            self._take_up[arm] = design.take_up_in(self.inputs.load(), arm)
        return Costing(decision.cost_per, self._take_up[arm])

    def _costing_of(self, found: Finding) -> Costing:
        """Other designs than the trial estimate the effect of taking part, so their cost is for that."""
        return self.costing(found.arm) if found.in_trial or found.part is not None else Costing()

    def _findings(self, context: Context) -> Results:
        study, results = self.study, Results()
        sections = study.designs()
        context = replace(context, earlier=results.findings)
        claimed = {context.outcome(s.outcome).name for _, s in sections if isinstance(s, OutcomeSection)}
        for name, section in sections:
            self.progress(f"Estimating [{name}]")
            # An outcome that another section supplies, such as a long-term one, need not be in the trial.
            own = [o for o in study.outcome if o.name not in claimed or has_values(context.data, o.source)]
            found = section.analyse(context if isinstance(section, OutcomeSection) else replace(context, outcomes=own))
            taken = {(one.analysis, one.outcome.name, one.part) for one in results.findings}
            again = any((one.analysis, one.outcome.name, one.part) in taken for one in found.findings)
            suffix = f" {1 + sum(1 for key_, _ in sections[: sections.index((name, section))] if key_ == name)}" * again
            results.findings += [replace(one, analysis=one.analysis + suffix) for one in found.findings]
            results.sections += found.sections
            results.variation += found.variation
            results.files |= found.files
        return results

    def priors(self, found: Finding) -> dict[str, Prior]:
        """The priors that are about this finding's effect."""
        name = key(found.outcome.name if found.part is None else f"{found.outcome.name}[{found.part}]")
        suited = {}
        for group, prior in self.inputs.priors_about(name, found.arm).items():
            if found.part is not None and isinstance(prior, Curve):
                prior = replace(prior, outcome=found.outcome.name, estimand=prior.estimand or found.evidence.estimand)
            if about_same_effect(found.evidence, prior) and (found.valued or prior.estimand):
                prior_for(found.evidence, prior)
                suited[group] = prior
                self._used.add((name, group))
        return suited

    def _noted(self, found: Finding, priors: Mapping[str, Prior]) -> Finding:
        """With a warning if one set of priors serves several arms, and the study file does not say that it should."""
        if not (priors and found.arm) or self.study.elicitation.arms:
            return found
        message = "Every arm gets the same priors. Say which arms they are about, with `arms` under [elicitation]."
        check = Check(name="priors", status="warning", message=message)
        return replace(found, evidence=replace(found.evidence, checks=(*found.evidence.checks, check)))

    def threshold(self, found: Finding) -> Threshold:
        """Refused if a valued outcome's threshold says that lower is better, and the study file does not."""
        chosen, settings = self._threshold(found), found.outcome
        unsaid = "better" not in settings.model_fields_set
        if settings.value_per_unit is not None and unsaid and (chosen.value or 0) < 0:
            whose = "its threshold" if chosen.source == "study" else "its respondents' median threshold"
            raise InputError(
                f"A rise in '{settings.name}' would be valued as a benefit, yet {whose} is below zero. Say which is "
                'good, with better = "lower" or "higher".'
            )
        return chosen

    def _threshold(self, found: Finding) -> Threshold:
        """The study's own; or else the break-even effect; or else the respondents' median."""
        outcome, study = found.evidence.outcome, self.study
        if not found.valued:
            return Threshold()
        if (given := entry_for(found.outcome.threshold, found.arm)) is not None:
            return Threshold(outcome.amount(given), "study")
        if study.decision and study.valued == [found.outcome]:
            even = money.break_even(found, study.decision, self._costing_of(found))
            if even is not None:
                return Threshold(even, "break_even")
        priors = self.inputs.priors_about(found.outcome.name, found.arm).values()
        elicited = [prior for prior in priors if isinstance(prior, ElicitedPrior)]
        bars = [bar for prior in elicited for bar in thresholds_for(prior, outcome, found.outcome.better)]
        return Threshold(outcome.amount(float(np.median(bars))), "respondents") if bars else Threshold()


def _refuse_unused(prior: Prior, findings: Sequence[Finding]) -> None:
    for found in findings:
        if found.part is None and key(found.outcome.name) == key(prior.outcome):
            prior_for(found.evidence, prior)
    raise InputError(
        f"There are priors for '{prior.outcome}', but no analysis estimates that effect. Correct the name, or "
        "add the analysis."
    )


@contextmanager
def _workers(study: Study) -> Iterator[None]:
    """Send joblib's work to local processes, or to a Dask cluster."""
    import joblib

    with ExitStack() as stack:
        if study.dask:
            try:
                from distributed import Client

                stack.enter_context(Client(study.dask, timeout=20))
            except (ImportError, OSError, ValueError) as error:
                raise InputError(
                    f"Cannot use the Dask scheduler at {study.dask} ({error}). Install `distributed` and check the "
                    "address, or remove `dask` from the study file."
                ) from None
        stack.enter_context(
            joblib.parallel_config(**({"backend": "dask", "n_jobs": -1} if study.dask else {"n_jobs": study.workers}))
        )
        yield
