"""The one-page brief for a minister."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bayesie.effect.messages import say, together
from bayesie.effect.units import POOLED
from bayesie.effect.wording import number, with_aside
from bayesie.evaluation.options import OptionsCompared
from bayesie.report.brief_advice import what_to_do, what_was_tried
from bayesie.report.brief_findings import BriefEntry, brief_entry, plain_amount
from bayesie.report.brief_page import BriefPage, Card
from bayesie.report.labels import analysis_label, arm_label, capitalised
from bayesie.report.languages import translator_credits
from bayesie.report.verdicts import chance_range
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.choice import choice
from bayesie.report.views.doubts import break_even_share
from bayesie.report.views.money import MoneyView

MOST_DECISIONS = 3
MOST_ASSUMED = 7
MOST_LOOKS = 4  # at who benefits


def brief_values(
    heading: Sequence[str],
    analyses: Sequence[AnalysisView],
    options: Sequence[MoneyView],
    looks: Sequence[str],
    compared: OptionsCompared | None = None,
) -> dict[str, Any]:
    """What fits on the page below its `heading`, which is the title and the note, for its template."""
    entries = [brief_entry(view) for view in _without_single_rounds(analyses)]
    cards = [_card(option) for option in options[:MOST_DECISIONS]]
    page = BriefPage(
        margins=[*heading, _footer(analyses, whole=False), translator_credits()],
        choice=choice(options, compared) or "",
        cards=cards or [_finding_card(entry) for entry in entries[:1]],
        advice=what_to_do(analyses, options, compared),
        tried=what_was_tried(analyses),
        findings=entries,
        looks=list(looks[:MOST_LOOKS]),
        assumed=options[0].assumptions[:MOST_ASSUMED] if options else [],
    ).fitted()
    whole = len(page.findings) == len(analyses) and len(page.cards) >= len(options) and len(page.looks) == len(looks)
    return {
        "page": page,
        "assumed_of": arm_label(options[0].arm) if len(options) > 1 and options[0].arm else None,
        "footer": _footer(analyses, whole),
    }


def _footer(analyses: Sequence[AnalysisView], whole: bool) -> str:
    sentences = []
    if any(view.informed for view in analyses):
        sentences.append(
            say(
                "A range of chances, or of expected amounts, reflects different expectations, from experts or from "
                "earlier studies."
            )
        )
    if whole:
        sentences.append(say("The full report gives the evidence and the checks."))
    else:
        sentences.append(say("The full report gives further results, the evidence and the checks."))
    return together(sentences)


def _without_single_rounds(analyses: Sequence[AnalysisView]) -> list[AnalysisView]:
    """An average over rounds stands for them."""
    targets = {view.analysis.target: view for view in analyses}
    return [view for target, view in targets.items() if targets.get(replace(target, round=POOLED), view) is view]


def _pays(verdict: str, what: str) -> str:
    return {
        "likely": say("{what} probably pays for itself", what=what),
        "unlikely": say("{what} probably does not pay for itself", what=what),
        "depends": say(
            "whether {what} pays for itself is unsettled, and depends on whose expectations you trust", what=what
        ),
        "unclear": say("whether {what} pays for itself is unsettled", what=what),
        "attrition": say("whether {what} pays for itself is unsettled, as people dropped out unevenly", what=what),
        "sites": say("{what} probably pays for itself in the places studied, but perhaps not in new places", what=what),
        "not_here": say(
            "{what} probably does not pay for itself in the places studied, but might in new places", what=what
        ),
        "budget": say("{what} cannot be started within the budget", what=what),
        "cost": say("whether {what} pays for itself depends on whom the cost is for", what=what),
    }[verdict]


def _card(option: MoneyView) -> Card:
    money = option.money
    what = say("this option") if option.arm else say("the programme")
    paragraphs = []
    sentences = []
    if option.otherwise:
        paragraphs = [together([_supposing(basis, what), *_figures(basis)]) for basis in option.bases]
    else:
        sentences = [*_figures(option), _cost(option)]
    if view := option.at_odds:
        sentences.append(_reconciled(option, view))
    sentences.append(say("The benefits counted are: {outcomes}.", outcomes=option.benefits(plainly=True)))
    if money.uncounted:
        sentences.append(say("Not counted here: {outcomes}.", outcomes=together(money.uncounted, "; ")))
    if money.caveats:
        sentences.append(say("This rests on assumptions that the data cannot confirm."))
    if option.doubted:
        sentences.append(say("The full report has a warning about this."))
    heading = _pays(option.verdict, what)
    heading = f"{arm_label(option.arm)}: {heading}" if option.arm else capitalised(heading)
    return Card(
        option.verdict, with_aside(heading, option.design(plainly=True)) + ".", [*paragraphs, together(sentences)]
    )


def _finding_card(entry: BriefEntry) -> Card:
    return Card("", f"{entry.label}: {entry.verdict}.", [])


def _supposing(basis: MoneyView, what: str) -> str:
    money = basis.money
    verdict = _pays(basis.own_verdict, what)
    if money.cost_per == "offered":
        cost = basis.in_currency(number(money.cost))
        return say("If the cost of {cost} is for each person offered it, {verdict}.", cost=cost, verdict=verdict)
    return say(
        "If it is for each person taking part, which the offer makes {share:.0%} do, {verdict}.",
        share=money.take_up,
        verdict=verdict,
    )


def _cost(option: MoneyView) -> str:
    money = option.money
    cost = option.in_currency(number(money.cost))
    if money.cost_per is None:
        return say("Each participant costs {cost}.", cost=cost)
    if money.cost_per == "offered":
        return say("The cost is {cost} for each person offered it.", cost=cost)
    return say(
        "The cost is {cost} for each person taking part, which the offer makes {share:.0%} do.",
        cost=cost,
        share=money.take_up,
    )


def _figures(option: MoneyView) -> list[str]:
    sentences = [
        say(
            "The chance that its benefits exceed its costs is {chance}.",
            chance=chance_range(option.chances, plainly=True),
        ),
        say(
            "For {whom}, the expected benefits less costs are {amount}.",
            whom=option.whom(),
            amount=option.expected(option.money.payoffs),
        ),
        say("In the event, that could well be anywhere from {lowest} to {highest}.", **option.extremes()),
    ]
    if option.uncapped:
        sentences.append(
            say(
                "That is with extreme values capped (winsorised). Uncapped, the chance is {chance}, and the expected "
                "amount {amount}.",
                chance=chance_range(option.uncapped_chances, plainly=True),
                amount=option.expected(option.uncapped),
            )
        )
    if option.at_bounds:
        sentences.append(
            say(
                "That supposes that those who dropped out were like the rest. If not, the chance is {chance}.",
                chance=chance_range(option.chances_at_bounds, plainly=True),
            )
        )
    bet = option.better_bet if option.arm or option.money.take_up else ""  # otherwise it is the advice
    return [*sentences, option.elsewhere, option.within_budget, bet, break_even_share(option.money.payoffs)]


def _reconciled(option: MoneyView, view: AnalysisView) -> str:
    break_even = option.money.payoffs[0].break_even
    if break_even is None:
        reason = say(
            "it is about {label} alone, while paying is judged on all the benefits together",
            label=analysis_label(view.analysis, plainly=True),
        )
    elif view.on_the_mean:
        reason = say(
            "it is about the typical percentage change, while paying needs the average itself to change by {change}",
            change=plain_amount(view, break_even),
        )
    else:
        reason = say(
            "at these prices the programme breaks even at a change of {change}, and paying is judged by that",
            change=plain_amount(view, break_even),
        )
    target = plain_amount(view, view.analysis.threshold or 0)
    return say("The target of {target} gives another verdict because {reason}.", target=target, reason=reason)
