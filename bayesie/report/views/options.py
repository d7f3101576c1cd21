"""The programme against its alternatives, its effect for each 100 spent, and its sites."""

import math

import numpy as np

from bayesie.designs.trials.sites import SiteEffects
from bayesie.effect.likelihood import critical
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import chance, number, with_aside
from bayesie.evaluation.options import Contest, OptionResult, OptionsCompared
from bayesie.evaluation.per_cost import EffectsPerCost
from bayesie.report.exhibits import Chart, Interval, Intervals, Mark, Panels, Section, Table, Text, series
from bayesie.report.labels import (
    arm_label,
    capitalised,
    design_label,
    effect_axis,
    in_units,
    outcome_label,
    prior_label,
)
from bayesie.report.verdicts import chance_range
from bayesie.report.views.marks import GREY, interval
from bayesie.report.views.registry import untitled, view

MOST_SITES = 40  # that are drawn


def option_label(option: OptionResult) -> str:
    return arm_label(option.name) if option.is_arm else option.name


def best_option(result: OptionsCompared) -> str:
    """Which has the most to expect, under each prior. A tie goes to doing nothing."""
    bets = [max(contest.options, key=lambda option: option.expected) for contest in result.by_prior]
    names = list(dict.fromkeys(map(option_label, bets)))
    if len(names) > 1:
        either = say("{first} or {last}", first=together(names[:-1], ", "), last=names[-1])
        return say("The best bet depends on whose expectations you trust: {arms}.", arms=either)
    if bets[0] is result.by_prior[0].options[0]:
        if result.value is None:
            return say("None of the options is expected to help.")
        return say("None of the options is expected to repay its cost.")
    chances = chance_range((bet.prob_best for bet in bets), plainly=True)
    if result.budget:
        budget = together([result.currency, number(result.budget)])
        best = say("A budget of {budget} is expected to do most with: {option}.", budget=budget, option=names[0])
    elif result.value is None:
        best = say(
            "For the money spent, “{outcome}” is expected to gain most from: {option}.",
            outcome=result.outcome.title,
            option=names[0],
        )
    else:
        best = say("Expected benefits less costs are highest for: {arm}.", arm=names[0])
    return together([best, say("The chance that it is the best is {chance}.", chance=chances)])


@view.register
def _compared(result: OptionsCompared, outcome: Outcome) -> list[Section]:
    if result.value is not None:
        expected = say("Expected net benefit")
    else:
        expected = say("Expected gain in all") if result.budget else say("Expected gain for each 100 spent")
    headings = [say("Prior"), say("Option"), say("Chance it is best"), expected, say("Expected loss")]
    if result.budget:
        headings.append(say("People reached"))
    spread = max(option.expected_loss for contest in result.by_prior for option in contest.options) / 5
    rows = []
    for contest in result.by_prior:
        for place, option in enumerate(contest.options):
            row = [
                "" if place else prior_label(contest.prior),
                capitalised(option_label(option)),
                chance(option.prob_best),
            ]
            row += [number(option.expected, spread), number(option.expected_loss, spread)]
            rows.append(
                row if option.reach is None else [*row, number(round(option.reach), max(option.reach / 10, 10))]
            )
    caption = [say("An expected loss is what an option forgoes, on average, against knowing which is best.")]
    if result.value is None:
        caption.append(
            say("Gains are in units of “{outcome}”, over the years of benefit.", outcome=result.outcome.title)
        )
    title = say("Each option") if result.value is None else in_units(say("Each option"), result.currency)
    table = Table(title=title, columns=headings, rows=rows, caption=together(caption))
    figure = Panels(
        title=say("Which is best, at each value of “{outcome}”", outcome=result.outcome.title),
        caption=say("Points mark the best bet, which has the most to expect but need not be the likeliest to be best."),
        charts=[_frontier(contest, result) for contest in result.by_prior],
    )
    return [Section(title=say("Against the alternatives"), exhibits=[Text(text=best_option(result)), table, figure])]


def _frontier(contest: Contest, result: OptionsCompared) -> Chart:
    frontier = contest.frontier
    layers = []
    for place, (option, chances) in enumerate(zip(contest.options, frontier.chances, strict=True)):
        colour = place - 1 if place else GREY
        heights = np.multiply(chances, 100)
        layers.append(series(frontier.values, heights, capitalised(option_label(option)), colour=colour))
        if (is_best := np.equal(frontier.best_bets, place)).any():
            layers.append(series(np.array(frontier.values)[is_best], heights[is_best], style="points", colour=colour))
    return Chart(
        title=prior_label(contest.prior),
        x_label=in_units(say("Yearly value of one unit"), result.currency),
        y_label=say("Chance it is best (%)"),
        series=layers,
        marks=[] if result.value is None else [Mark(at=result.value, label=say("Stated"))],
    )


@view.register
def _per_cost(result: EffectsPerCost, outcome: Outcome) -> list[Section]:
    rows = [
        [
            with_aside(outcome_label(row.outcome, row.option), design_label(row.target) if row.target else None),
            prior_label(row.prior) if row.prior else say("As stated"),
            row.outcome.with_units(row.effect.in_words(row.outcome)),
        ]
        for row in result.rows
    ]
    caption = [say("One person's effect at scale, over the cost for each person. It is not summed over the years.")]
    if result.cost_in_doubt:
        caption.append(say("The cost is taken to be for each person offered the programme."))
    table = Table(
        title=say("For each {amount} spent", amount=together([result.currency, "100"])),
        columns=["", say("Prior"), say("Effect (95% interval)")],
        rows=rows,
        caption=together(caption),
    )
    return [Section(title=say("Outcomes that have no price"), exhibits=[table])]


@view.register
def _sites(result: SiteEffects, outcome: Outcome) -> list[Section]:
    scale = outcome.reader_scale
    half = critical(math.inf)
    sites = sorted(result.sites, key=lambda site: site.effect) if len(result.sites) <= MOST_SITES else []
    rows = [
        Interval(
            label=site.name,
            estimate=scale * site.effect,
            lower=scale * (site.effect - half * site.se),
            upper=scale * (site.effect + half * site.se),
            colour=GREY,
        )
        for site in sites
    ]
    rows.append(interval(say("Average over sites like these"), result.average, scale))
    rows.append(interval(say("One new site"), result.new_site, scale, hollow=True))
    figure = Intervals(
        title=say("From these sites to new ones"),
        caption=say("95% intervals. They hold only if new sites are like those of the study."),
        x_label=effect_axis(outcome.reader_units),
        rows=rows,
        marks=[Mark(at=0)],
    )
    return untitled(figure)
