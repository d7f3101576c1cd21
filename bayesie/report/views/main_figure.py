"""The picture that comes first: belief before and after the data, against the threshold."""

from collections.abc import Sequence

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.messages import laid_out, say, together
from bayesie.evaluation.entries import Update
from bayesie.report.exhibits import Belief, Beliefs, Intervals, Mark
from bayesie.report.labels import analysis_label, in_units, prior_label
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.marks import GREY
from bayesie.report.views.money import MoneyView

MOST_ROWS = 5
POINTS = 161


def main_figure(analyses: Sequence[AnalysisView], options: Sequence[MoneyView]) -> Beliefs | Intervals | None:
    """Of the first finding. A record from 0.1 or 0.2 has no curves, and so gets intervals."""
    view = next((view for view in analyses if not view.analysis.withheld), None)
    if view is None:
        return None
    label = analysis_label(view.analysis, plainly=True)
    updates = [update for update in view.analysis.updates if update.posterior_curve]
    if not updates:
        return view.figure().model_copy(update={"title": label})
    marks = _marks(view, options)
    effects = np.linspace(*extent(updates, [mark.at for mark in marks]), POINTS)
    caption = [say("The higher a curve, the likelier that change."), _meaning_of_chances(view)]
    if len(updates) > MOST_ROWS:
        caption.append(say("The full report shows further expectations."))
    return Beliefs(
        title=label,
        caption=together(caption),
        x_label=_axis(view),
        before_label=say("Expected beforehand"),
        after_label=say("After the data"),
        x=_plain(view, effects),
        rows=[_row(view, update, effects) for update in updates[:MOST_ROWS]],
        marks=[mark.model_copy(update={"at": float(_plain(view, np.array(mark.at)))}) for mark in marks],
    )


def extent(updates: Sequence[Update], marked: Sequence[float]) -> tuple[float, float]:
    """The effects that a chart of these beliefs should span."""
    ends = list(marked)
    for update in updates:
        ends += update.posterior_curve.interval(0.99) if update.posterior_curve else ()
        ends += (update.before.lower, update.before.upper) if update.before else ()
    pad = 0.08 * (max(ends) - min(ends))
    return min(ends) - pad, max(ends) + pad


def _marks(view: AnalysisView, options: Sequence[MoneyView]) -> list[Mark]:
    threshold = view.analysis.threshold
    if threshold is None:
        marks = [Mark(at=0, label=say("No change"))]
    else:
        breaks_even = view.analysis.threshold_source == "break_even"
        marks = [Mark(at=0), Mark(at=threshold, label=say("Breaks even") if breaks_even else say("Change needed"))]
    for option in options:
        break_even = option.money.payoffs[0].break_even
        is_comparable = option.counted == [view] and not (option.otherwise or view.on_the_mean)
        if is_comparable and break_even and abs(break_even - (threshold or 0)) > view.analysis.frequentist.sd / 10:
            marks.append(Mark(at=break_even, label=say("Breaks even")))
    return marks


def _plain(view: AnalysisView, effects: Floats) -> Floats:
    return 100 * np.expm1(np.minimum(effects, 10)) if view.in_logs else view.scale * effects


def _axis(view: AnalysisView) -> str:
    if view.outcome.units == "asinh":
        return say("Change, on a scale that compresses large values")
    return in_units(say("Change"), say("percent") if view.in_logs else view.units)


def _meaning_of_chances(view: AnalysisView) -> str:
    if view.analysis.threshold is None:
        return say("The figures are the chance that the programme helps.")
    if view.analysis.threshold_source == "break_even":
        return say("The figures are the chance that the change is enough to break even.")
    return say("The figures are the chance of the change that is needed.")


def _row(view: AnalysisView, update: Update, effects: Floats) -> Belief:
    assert update.posterior_curve
    after = _heights(update.posterior_curve.below(_edges(effects)))
    before = _heights(update.prior_curve.prior().cdf(_edges(effects))) if update.prior_curve else np.zeros(0)
    tallest = max(after.max(), before.max(initial=0))
    chances = view.chance(update.after)
    if update.before:
        chances = laid_out("{before} → {after}", before=view.chance(update.before), after=chances)
    return Belief(
        label=prior_label(update.prior),
        chances=chances,
        before=before / tallest,
        after=after / tallest,
        colour=view.informed.index(update) if update in view.informed else GREY,
    )


def _edges(effects: Floats) -> Floats:
    step = effects[1] - effects[0]
    return np.linspace(effects[0] - 2.5 * step, effects[-1] + 2.5 * step, len(effects) + 5)


def _heights(cdf: Floats) -> Floats:
    """The chance in the five steps about each point, so that a spike is seen and does not flatten the rest."""
    return np.asarray(cdf[5:] - cdf[:-5])
