"""The table of effects, with an outcome in each column, and the table of balance."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from bayesie.designs.observables.comparison import Levels
from bayesie.designs.trials.table_one import BaselineTable
from bayesie.effect.messages import say, together
from bayesie.effect.summary import Summary
from bayesie.effect.wording import decimals, with_aside
from bayesie.evaluation.entries import Update
from bayesie.evaluation.record import Record
from bayesie.report.labels import arm_label, capitalised, prior_label
from bayesie.report.paper.model import Cell, Line, PaperTable, without_empty
from bayesie.report.views.analysis import AnalysisView, capping_in_words
from bayesie.report.views.registry import check_in_words
from bayesie.report.views.trial_tables import balance_caption


def paper_tables(record: Record, views: Sequence[AnalysisView]) -> list[PaperTable]:
    balances = [item.result for item in record.supplements if isinstance(item.result, BaselineTable)]
    tables = [_effects(record.title, views)] if views else []
    return tables + list(map(_balance, balances))


def _effects(title: str, views: Sequence[AnalysisView]) -> PaperTable:
    def line(label: str, cell_of: Callable[[AnalysisView], Cell | None], beneath: bool = False) -> Line:
        return Line(label, tuple(None if view.analysis.withheld else cell_of(view) for view in views), beneath)

    lines = [
        line(say("Effect"), lambda view: _amount(view, view.analysis.frequentist.estimate)),
        line(say("Standard error"), lambda view: _error(view, view.analysis.frequentist), beneath=True),
        line(say("95% interval"), lambda view: _interval(view, view.analysis.frequentist)),
        line(say("Control mean"), _control_mean),
        line(say("Mean without the programme"), _mean_without),
        line("N", lambda view: Cell((view.analysis.n,)) if view.analysis.n else None),
        line("p", lambda view: _p(view.analysis.p_value)),
        line(say("p, by randomisation"), lambda view: _p(view.analysis.p_randomisation)),
        line(say("Sharpened q"), lambda view: _p(view.analysis.q_value)),
        line(
            say("Lee's bounds"), lambda view: _amount(view, b.lower, b.upper) if (b := view.analysis.bounds) else None
        ),
        line(say("Threshold"), lambda view: _amount(view, view.analysis.threshold)),
    ]
    for prior in dict.fromkeys(update.prior for view in views for update in view.analysis.updates):
        lines += _of_a_prior(prior, views)
    headings = [with_aside(view.label, view.units) for view in views]
    return PaperTable(say("Results"), title, headings, without_empty(lines), _notes(views))


def _of_a_prior(prior: str, views: Sequence[AnalysisView]) -> list[Line]:
    updates = [next((update for update in view.analysis.updates if update.prior == prior), None) for view in views]

    def line(label: str, cell_of: Callable[[AnalysisView, Update], Cell | None], beneath: bool = False) -> Line:
        cells = [cell_of(view, update) if update else None for view, update in zip(views, updates, strict=True)]
        return Line(label, tuple(cells), beneath)

    return [
        Line(capitalised(prior_label(prior))),
        line(say("Prior mean"), lambda view, update: _amount(view, update.before.estimate if update.before else None)),
        line(say("Prior SD"), lambda view, update: _error(view, update.before), beneath=True),
        line(say("Posterior mean"), lambda view, update: _amount(view, update.after.estimate)),
        line(say("Posterior SD"), lambda view, update: _error(view, update.after), beneath=True),
        line(say("95% interval"), lambda view, update: _interval(view, update.after)),
        line(say("Chance"), lambda view, update: Cell((view.clears(update.after) or 0,), kind="chance")),
    ]


def _places(view: AnalysisView) -> int:
    """Two digits of the standard error, or of a smaller posterior SD."""
    spreads = [view.analysis.frequentist.sd, *(update.after.sd for update in view.informed)]
    return decimals(view.scale * min(spreads))


def _amount(view: AnalysisView, *effects: float | None) -> Cell | None:
    values = tuple(view.scale * effect for effect in effects if effect is not None)
    return Cell(values, _places(view)) if values else None


def _error(view: AnalysisView, summary: Summary | None) -> Cell | None:
    return Cell((view.scale * summary.sd,), _places(view), "error") if summary else None


def _interval(view: AnalysisView, summary: Summary) -> Cell | None:
    return _amount(view, summary.lower, summary.upper)


def _control_mean(view: AnalysisView) -> Cell | None:
    outcome = view.outcome
    if outcome.transform == "ratio" and outcome.control_level:
        return Cell((outcome.control_level,), decimals(outcome.control_level * view.analysis.frequentist.sd))
    return _amount(view, outcome.control_mean)


def _mean_without(view: AnalysisView) -> Cell | None:
    """Without randomisation, it is not the controls' own mean."""
    levels = [result for result in view.analysis.results if isinstance(result, Levels)]
    return _amount(view, levels[0].without_treatment) if levels else None


def _p(p: float | None) -> Cell | None:
    return None if p is None or math.isnan(p) else Cell((p,), 3, "p")


def _notes(views: Sequence[AnalysisView]) -> list[tuple[tuple[int, ...], str]]:
    """Each is given once, with the columns that it is about."""
    columns: dict[str, list[int]] = defaultdict(list)
    for number, view in enumerate(views, 1):
        for text in _specification(view):
            columns[text].append(number)
    general = say(
        "Standard errors and SDs are in brackets. The chance is that of clearing the threshold or, with none, of any "
        "benefit."
    )
    return [((), general), *((tuple(numbers), text) for text, numbers in columns.items())]


def _specification(view: AnalysisView) -> Iterator[str]:
    analysis = view.analysis
    if analysis.withheld:
        yield analysis.withheld
        return
    yield f"{analysis.method}."
    yield from filter(None, [view.estimand, view.posteriors_by, analysis.caveat])
    if view.outcome.better == "lower":
        yield say("Lower is better.")
    if view.outcome.capped:
        yield capping_in_words(view.outcome.capped)
    yield from (check.message for check in view.widenings)
    yield from map(check_in_words, view.alerts)


def _balance(balance: BaselineTable) -> PaperTable:
    control, *treated = (capitalised(arm_label(arm)) for arm in balance.arms)
    headings = [control]
    for arm in treated:
        headings += [arm, together([arm, say("Normalised difference")], ": "), together([arm, "p"], ": ")]

    def across(
        of_arms: Sequence[Cell | None], gaps: Sequence[float | None] = (), tests: Sequence[float | None] = ()
    ) -> tuple[Cell | None, ...]:
        cells = [of_arms[0]]
        for cell, gap, p in zip_longest(of_arms[1:], gaps, tests):
            cells += [cell, None if gap is None else Cell((gap,), 2), _p(p)]
        return tuple(cells)

    lines = []
    for variable in balance.variables:
        arms = variable.arms
        places = decimals(max(arm.sd or 0 for arm in arms) / 2 or 1.0)
        means = [None if arm.mean is None else Cell((arm.mean,), places) for arm in arms]
        sds = [None if arm.sd is None else Cell((arm.sd,), places, "error") for arm in arms]
        lines.append(Line(variable.label, across(means, [arm.gap for arm in arms[1:]], [arm.p for arm in arms[1:]])))
        lines.append(Line(say("SD"), across(sds), beneath=True))
        if [arm.n for arm in arms] != balance.rows:
            lines.append(Line("n", across([Cell((arm.n,)) for arm in arms])))
    lines.append(Line("N", across([Cell((rows,)) for rows in balance.rows])))
    if balance.clusters:
        lines.append(Line(say("Clusters"), across([Cell((clusters,)) for clusters in balance.clusters])))
    lines.append(Line(say("Joint test"), across([None] * len(balance.arms), tests=balance.joint_p)))
    return PaperTable(
        say("Balance"), say("Balance at baseline"), headings, without_empty(lines), [((), balance_caption(balance))]
    )
