"""One finding in the brief's plain words."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from bayesie.effect.messages import say, together
from bayesie.effect.summary import LIKELY
from bayesie.effect.wording import between, number, with_aside
from bayesie.report.labels import analysis_label
from bayesie.report.verdicts import chance_range
from bayesie.report.views.analysis import AnalysisView, as_percent, capping_in_words


class BriefEntry(NamedTuple):
    """Both as sentences and as the cells of a table's row."""

    label: str
    verdict: str
    sentences: list[str]
    cells: list[str]
    notes: list[str]


def plain_amount(view: AnalysisView, value: float, spread: float | None = None, with_units: bool = True) -> str:
    """An effect in logs is told as the percentage change that it implies."""
    if view.in_logs:
        return as_percent(value, spread)
    amount = number(value * view.scale, spread)
    if not with_units:
        return amount
    if view.outcome.units == "asinh":
        return say("{amount} on a scale that compresses large values", amount=amount)
    return view.outcome.with_units(amount)


def brief_entry(view: AnalysisView) -> BriefEntry:
    analysis = view.analysis
    label = analysis_label(analysis, plainly=True)
    if analysis.withheld:
        note = say("The method failed its own check, so no figure is given.")
        return BriefEntry(label, _verdict(view), [], ["–"] * 4, [note])
    estimate, sentences = _estimate(view)
    if view.verdict == "margin":
        note = say("The target that was set would count some harm as success, so it needs checking.")
        return BriefEntry(label, _verdict(view), sentences, [estimate, "–", "–", "–"], [note, *_disclosures(view)])
    needed = _beyond(view, plain_amount(view, analysis.threshold or 0, with_units=False))
    if analysis.threshold_source == "respondents":
        needed = with_aside(needed, say("say those asked"))
    if analysis.threshold is not None:
        sentences.append(_threshold(view, analysis.threshold))
    alone = informed = "–"
    if view.flat:
        alone = chance_range([view.clears(view.flat.after) or 0], plainly=True)
        if analysis.threshold is None:
            sentences.append(say("On the study alone, the chance that the programme helps is {chance}.", chance=alone))
        else:
            sentences.append(say("On the study alone, the chance of that is {chance}.", chance=alone))
    if view.flat and view.informed:
        informed = chance_range((view.clears(update.after) or 0 for update in view.informed), plainly=True)
        sentences.append(say("Counting what was expected beforehand as well, it is {chance}.", chance=informed))
    notes = [*_disclosures(view), *_doubts(view)]
    return BriefEntry(label, _verdict(view), sentences, [estimate, needed, alone, informed], notes)


def _verdict(view: AnalysisView) -> str:
    if view.verdict == "none":
        return say("no finding")
    if view.verdict == "margin":
        return say("no verdict")
    chances = chance_range(view.chances_to_quote, plainly=True)
    if view.verdict == "attrition":
        return say("unsettled, as people dropped out unevenly")
    if view.verdict == "depends":
        return say("unsettled, as views differ (chance {chance})", chance=chances)
    if view.verdict == "unclear":
        return say("unsettled (chance {chance})", chance=chances)
    likely = view.verdict == "likely"
    if view.analysis.threshold is None:
        return say("probably helps") if likely else say("probably does not help")
    if view.own_target:
        return say("probably on target") if likely else say("probably not on target")
    return say("probably enough") if likely else say("probably not enough")


def _estimate(view: AnalysisView) -> tuple[str, list[str]]:
    """As a cell, and as sentences."""
    analysis = view.analysis
    summary = view.modelled or view.widened or analysis.frequentist
    cell = say("unknown")
    sentences = [say("The study cannot say how large the change is.")]
    if math.isfinite(summary.upper - summary.lower):
        spread = view.spread(summary)
        estimate = plain_amount(view, summary.estimate, spread)
        lower, upper = (plain_amount(view, end, spread, with_units=False) for end in (summary.lower, summary.upper))
        cell = with_aside(estimate, between(lower, upper))
        sentences = [
            say(
                "The study's best estimate of the change is {estimate}. It could well be anywhere from {lower} "
                "to {upper}.",
                estimate=estimate,
                lower=lower,
                upper=upper,
            )
        ]
    if view.levels and not view.in_logs:
        sentences.append(view.levels)
    if analysis.n and analysis.target.arm is None:  # with several arms, n counts them all
        sentences.append(say("It rests on {rows:,} observations.", rows=analysis.n))
    return cell, sentences


def _beyond(view: AnalysisView, amount: str) -> str:
    return (
        say("above {amount}", amount=amount)
        if view.outcome.better == "higher"
        else say("below {amount}", amount=amount)
    )


def _threshold(view: AnalysisView, threshold: float) -> str:
    beyond = _beyond(view, plain_amount(view, threshold, with_units=view.outcome.units != "asinh"))
    if view.analysis.threshold_source == "respondents":
        return say("Those asked said that, to justify scaling up, the change must be {beyond}.", beyond=beyond)
    if view.own_target:
        return say("The target that was set is a change {beyond}.", beyond=beyond)
    return say("To be worth its cost, the change must be {beyond}.", beyond=beyond)


def _disclosures(view: AnalysisView) -> Iterator[str]:
    if mean := view.on_the_mean:
        yield say(
            "The estimate is a typical percentage change. Money is counted from the change in the average "
            "itself, which is {change}.",
            change=number(mean.values["estimate"], mean.values["se"]),
        )
    if view.outcome.capped:
        capping = [capping_in_words(view.outcome.capped)]
        if view.uncapped_chances:
            chances = chance_range(view.uncapped_chances, plainly=True)
            capping.append(say("Uncapped, the chance is {chance}.", chance=chances))
        yield together(capping)
    if (free := view.analysis.scale_free) and free.summary.prob_benefit is not None:
        sentences = [
            say(
                "This scale depends on the currency or units. On one that does not, the chance that the "
                "programme helps is {chance}.",
                chance=chance_range([free.summary.prob_benefit], plainly=True),
            )
        ]
        if free.as_ratio:
            change = as_percent(free.summary.estimate, free.summary.sd)
            sentences.append(say("The ratio of means shows a change of {change}.", change=change))
        yield together(sentences)


def _doubts(view: AnalysisView) -> Iterator[str]:
    if any(update.robust for update in view.informed):
        yield say("The result goes against some of the earlier expectations.")
    if view.analysis.caveat:
        summary = view.modelled or view.analysis.frequentist
        gap = abs(summary.estimate - (view.analysis.threshold or 0))
        yield say(
            "This rests on assumptions that the data cannot confirm: a hidden error of {bias} would reverse it.",
            bias=plain_amount(view, gap, view.spread(summary)),
        )
    if (
        view.analysis.benchmark
        and view.verdict == "likely"
        and (shrunk := view.clears(view.analysis.benchmark) or 0) < LIKELY
    ):
        yield say(
            "Results like this are often partly luck. Allowing for that, as earlier trials suggest, the chance "
            "is {chance}.",
            chance=chance_range([shrunk], plainly=True),
        )
    if (bounds := view.analysis.bounds) and bounds.uneven:
        spread = view.spread(view.analysis.frequentist)
        yield say(
            "One group lost more people than the other. Depending on who they were, the best estimate lies between "
            "{lower} and {upper}.",
            lower=plain_amount(view, bounds.lower, spread, with_units=False),
            upper=plain_amount(view, bounds.upper, spread),
        )
    if view.alerts:
        yield say("The full report has a warning about this.")
