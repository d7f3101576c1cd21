"""Showing any result's figures and tables from Python."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import singledispatch
from os import PathLike
from pathlib import Path
from typing import Any

from bayesie.data.staging import staged
from bayesie.decision.robustness import Robustness
from bayesie.decision.weighing import Decision
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence, Reportable, Supplement
from bayesie.effect.messages import ENGLISH, say, speaking, together
from bayesie.effect.priors import FLAT, UNNAMED, Components, Flat, Prior
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Target
from bayesie.effect.units import Outcome
from bayesie.elicitation.elicited import ElicitedPrior
from bayesie.elicitation.priors import Priors
from bayesie.elicitation.summary import summarise_beans
from bayesie.errors import InputError
from bayesie.evaluation.entries import Update
from bayesie.evaluation.gathering import gather
from bayesie.evaluation.grids import LikelihoodGrid, Tabulated
from bayesie.evaluation.record import Record
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.literature import LiteraturePrior
from bayesie.inference.posterior import Posterior
from bayesie.inference.subgroup_summary import summarise_subgroups
from bayesie.inference.subgroups import Subgroups
from bayesie.report.exhibits import Drawing, Exhibit, Intervals, Mark, Section, Stack
from bayesie.report.figures.rendering import FORMATS, Rendered, painted
from bayesie.report.labels import design_label, effect_axis, part_label, round_label
from bayesie.report.languages import language_called, retold
from bayesie.report.pages import Page
from bayesie.report.privacy import under_aliases
from bayesie.report.views.analysis import whole_sample_views
from bayesie.report.views.curves import densities, prior_chart
from bayesie.report.views.marks import interval
from bayesie.report.views.money_table import decision_chart
from bayesie.report.views.parts import COMPARISONS
from bayesie.report.views.registry import check_exhibits, exhibits_of


def draw(
    result: object,
    path: str | PathLike[str] | None = None,
    *,
    title: str = "",
    note: str = "",
    language: str | None = None,
) -> Any:
    """A result's first figure, as a Matplotlib figure. Given a `path`, it is saved there, and the path is returned.

    Parameters:
        result: A prior, evidence, posterior, decision, record, plan, tree, forest, backtest, graph or the like.
        path: Ending in .svg, .png or .pdf for that figure, or in .html for all the result's figures, tables and text.
        title: Goes before the figure's own.
    """
    if isinstance(result, Record):
        note = note or result.note
        language = language or result.language
    with speaking(language_called(language or ENGLISH.code)):
        exhibits = _exhibits(result)
        figures: list[Any] = [exhibit for exhibit in exhibits if isinstance(exhibit, Drawing)]
        kind = None if path is None else Path(path).suffix.lower()[1:]
        if kind not in (None, "html", *FORMATS):
            raise InputError(f"Cannot write {path}. End the name with .html, .svg, .png or .pdf.")
        if not (exhibits if kind == "html" else figures):
            raise InputError(f"This {type(result).__name__} has no figure to draw. Print it instead.")
        if path is None or kind is None:
            from bayesie.report.figures.canvas import as_figure

            return as_figure(painted(figures[0], title, note))
        path = Path(path)
        with staged(path.parent) as scratch:
            if kind == "html":
                heading = title or (figures[0].title if figures else path.stem)
                values = {"title": heading, "sections": [Section(exhibits=exhibits)], "headed": False}
                Page(scratch, note).write("sections.html", values, path.name)
            else:
                (scratch / path.name).write_bytes(Rendered(figures[0], title, note, [kind]).file(kind))
    return path


@singledispatch
def _exhibits(result: object) -> list[Exhibit]:
    """Whatever `evaluate` takes: its results, and last the estimates themselves."""
    if not isinstance(result, Reportable | Supplement | Result | Mapping | list | tuple):
        return []
    gathered = gather(result)
    exhibits = [exhibit for evidence in gathered.evidence for exhibit in _of_evidence(evidence)]
    for supplement in map(retold, gathered.supplements):
        exhibits += exhibits_of(supplement.result, supplement.outcome or Outcome())
    by_outcome = defaultdict(list)
    for evidence in gathered.evidence:
        by_outcome[outcome_key(evidence.outcome)].append(evidence)
    return exhibits + [_estimates(estimates) for estimates in by_outcome.values()]


def _of_evidence(evidence: Evidence) -> list[Exhibit]:
    results = list(evidence.results)
    if evidence.part is None:
        results += [check.result for check in evidence.checks if check.result]
    if evidence.assumption:
        results += evidence.assumption.caveat(0.0).results
    return [exhibit for result in results for exhibit in exhibits_of(retold(result), evidence.outcome)]


def _estimates(estimates: Sequence[Evidence]) -> Intervals:
    outcome = estimates[0].outcome
    rows = []
    for evidence in estimates:
        target = retold(_Named(target=evidence.target)).target
        names = [round_label(evidence.outcome), target.arm or "", design_label(target)]
        if target.part:
            names += [part_label(target) if target.part.kind in COMPARISONS else "", target.part.level]
        rows.append(interval(together(names, ", ") or outcome.title, evidence.summary(), outcome.reader_scale))
    return Intervals(
        title=say("The estimated effect on {outcome}, with its 95% interval", outcome=outcome.title),
        x_label=effect_axis(outcome.reader_units),
        rows=rows,
        marks=[Mark(at=0)],
    )


class _Named(Stored):
    target: Target


@_exhibits.register
def _of_prior(prior: Prior) -> list[Exhibit]:
    if isinstance(prior, Flat):
        return []
    if isinstance(prior, ElicitedPrior):
        return _exhibits(summarise_beans({prior.group or UNNAMED: prior}))
    return _exhibits(prior.forest()) if isinstance(prior, LiteraturePrior) else [prior_chart(prior)]


@_exhibits.register
def _of_priors(priors: Priors) -> list[Exhibit]:
    groups = {
        f"{outcome}, {group}": prior for outcome in priors.outcomes for group, prior in priors.elicited(outcome).items()
    }
    return _exhibits(summarise_beans(groups)) if groups else []


@_exhibits.register
def _of_posterior(posterior: Posterior) -> list[Exhibit]:
    """For a Stan model of the outcome, the curve of the data alone is that of least squares."""
    evidence = posterior.evidence
    is_flat = isinstance(posterior.prior, Flat)
    update = Update(
        prior=FLAT if is_flat else posterior.prior.group or "",
        after=Summary.of(posterior),
        engine=posterior.engine,
        prior_curve=None if is_flat else Components.of(posterior.prior),
        posterior_curve=Tabulated.of(posterior),
    )
    return [densities(evidence.outcome, LikelihoodGrid.of(evidence.likelihood), [update], None)]


@_exhibits.register
def _of_robustness(robustness: Robustness) -> list[Exhibit]:
    return _exhibits(robustness.robust)


@_exhibits.register
def _of_subgroups(fit: Subgroups) -> list[Exhibit]:
    return exhibits_of(retold(summarise_subgroups(fit, None)), fit.overall.evidence.outcome)


@_exhibits.register
def _of_check(check: Check) -> list[Exhibit]:
    return check_exhibits([retold(check)], Outcome())


@_exhibits.register
def _of_decision(decision: Decision) -> list[Exhibit]:
    return [decision_chart(decision), *exhibits_of(retold(decision.tornado()), Outcome())]


@_exhibits.register
def _of_record(record: Record) -> list[Exhibit]:
    """Beliefs before and after the data, for each finding. `write_report` gives all the rest."""
    record = retold(under_aliases(record, record.aliases))
    views = [view for view in whole_sample_views(record) if not view.analysis.withheld]
    if not views:
        return _exhibits(record.supplements) if record.supplements else []
    plots = [view.figure().model_copy(update={"title": view.label}) for view in views]
    usual = views[0].figure()
    return [Stack(title=usual.title, caption=usual.caption, plots=plots), *(view.table() for view in views)]
