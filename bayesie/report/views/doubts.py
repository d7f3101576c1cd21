"""What a verdict assumes, and which doubt matters."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from bayesie.decision.doubts import EFFECT, Doubt, Tornado
from bayesie.effect.messages import say, term, together, translated
from bayesie.effect.priors import FLAT
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number, one_or_between, percent, with_aside
from bayesie.evaluation.entries import Payoff
from bayesie.report.exhibits import Exhibit, Interval, Intervals, Mark, Section, Table, Text
from bayesie.report.labels import capitalised, in_units, prior_label
from bayesie.report.views.marks import GREY
from bayesie.report.views.registry import untitled, view

MATTERS = 0.005  # of what is at stake, below which settling a doubt is worth nothing to speak of
_FRACTIONS = ("decay", "discount", "take_up", "share_at_scale")
_SUMS = ("cost", "fixed_cost", "value_per_unit")
_NAMES = {
    "effect": term("the effect"),
    "cost": term("the cost"),
    "fixed_cost": term("the fixed cost"),
    "years": term("the years of benefit"),
    "decay": term("the yearly fading"),
    "discount": term("the discount rate"),
    "delay": term("the delay"),
    "take_up": term("the share who take part"),
    "share_at_scale": term("the share that survives at scale"),
}
_ASSUMED = {
    "cost": term("It costs {figure} a person."),
    "fixed_cost": term("Setting it up costs {figure}."),
    "value_per_unit": term("One unit of “{outcome}” is worth {figure} a year."),
    "years": term("The number of years that the benefit lasts is {figure}."),
    "decay": term("The benefit fades by {figure} a year."),
    "discount": term("Later benefits count for {figure} less each year."),
    "delay": term("The number of years until the benefit starts is {figure}."),
    "take_up": term("For the effect that was found, {figure} of those offered it are paid for."),
    "share_at_scale": term("At scale, {figure} of the effect in the study survives."),
}


def doubt_label(doubt: Doubt) -> str:
    return say("the value of “{outcome}”", outcome=doubt.outcome) if doubt.outcome else translated(_NAMES[doubt.name])


def _figure(name: str, value: float) -> str:
    if name in _FRACTIONS:
        return percent(value, 1 if 0 < value < 0.1 and round(100 * value, 6) % 1 else 0)
    return number(float(f"{value:.3g}"))


def _figures(name: str, values: Sequence[float], currency: str) -> str:
    written = one_or_between(_figure(name, min(values)), _figure(name, max(values)))
    return together([currency if name in _SUMS else "", written])


def _stated(doubt: Doubt, currency: str) -> str:
    if doubt.evppi is not None and doubt.ends:
        return _figures(doubt.name, doubt.ends, currency)
    if doubt.name in _SUMS:
        return together([currency, number(doubt.mean or 0)])
    return _figure(doubt.name, doubt.mean or 0)


def assumptions(payoffs: Sequence[Payoff], currency: str) -> list[str]:
    """A line for each input, the most influential first, with the value at which the better bet changes."""
    by_input: dict[tuple[str, str | None], list[Doubt]] = defaultdict(list)
    for doubt in (doubt for payoff in payoffs for doubt in payoff.doubts if doubt.name != EFFECT):
        by_input[doubt.name, doubt.outcome].append(doubt)
    lines = []
    for doubts in sorted(by_input.values(), key=lambda doubts: -float(f"{max(doubt.swing for doubt in doubts):.9g}")):
        first = doubts[0]
        assumed = say(_ASSUMED[first.name], figure=_stated(first, currency), outcome=first.outcome or "")
        turning = [doubt for doubt in doubts if doubt.turns_at is not None]
        if not turning:
            lines.append(together([assumed, say("No possible figure would turn the balance on its own.")]))
            continue
        rises = _rises(turning[0])
        turns = [doubt.turns_at or 0.0 for doubt in turning if _rises(doubt) == rises]
        turn = _figures(first.name, turns, currency)
        if rises:
            condition = say("On average it pays above {figure}.", figure=turn)
        else:
            condition = say("On average it pays below {figure}.", figure=turn)
        if len(turns) < len(doubts):
            condition = together([condition, say("That holds under some expectations only.")])
        lines.append(together([assumed, condition]))
    return lines


def _rises(doubt: Doubt) -> bool:
    """Whether the net benefit does, with the input. With the value of a harm, it falls."""
    return doubt.nets[1] > doubt.nets[0]


def break_even_share(payoffs: Sequence[Payoff]) -> str:
    """Empty for a record that is too old to have it."""
    if not any(payoff.doubts for payoff in payoffs):
        return ""
    shares = [payoff.break_even_share or 0.0 for payoff in payoffs if payoff.break_even_share is not None]
    if not shares:
        return say("It would not pay on average however much of the effect survived at scale.")
    needed = one_or_between(percent(min(shares)), percent(max(shares)))
    if min(shares) > 1:
        sentence = say(
            "To pay on average, the effect at scale would have to be {share} of that in the study.", share=needed
        )
    else:
        sentence = say("On average, it pays if at least {share} of the effect survives at scale.", share=needed)
    if len(shares) < len(payoffs):
        return together([sentence, say("Under some expectations, no share would do.")])
    return sentence


def beliefs_in_words(correlation: float) -> str:
    return say(
        "Beliefs about the benefits are taken to move together, with a correlation of {correlation:g}.",
        correlation=correlation,
    )


def _tornado(doubts: Sequence[Doubt], net: float, currency: str, whose: str = "") -> Intervals:
    unsure = [doubt for doubt in doubts if doubt.evppi is not None]
    rows = [
        Interval(
            label=with_aside(
                capitalised(doubt_label(doubt)), _figures(doubt.name, doubt.ends, currency) if doubt.ends else None
            ),
            estimate=net,
            lower=min(doubt.nets),
            upper=max(doubt.nets),
            colour=0 if doubt in unsure else GREY,
            hollow=doubt not in unsure,
        )
        for doubt in doubts
    ]
    caption = say(
        "The expected net benefit as each input goes across its 90% range. Dashed lines are inputs that were given as "
        "certain, from half to one and a half times their figure."
    )
    return Intervals(
        title=say("Which doubt matters"),
        caption=together([caption, whose]),
        x_label=in_units(say("Expected net benefit"), currency),
        rows=rows,
        marks=[Mark(at=0, label=say("Breaks even"))],
    )


@view.register
def _(result: Tornado, outcome: Outcome) -> list[Section]:
    return untitled(_tornado(result.doubts, result.expected_net_benefit, ""))


def _most_in_doubt(payoffs: Sequence[Payoff]) -> Payoff:
    return max(payoffs, key=lambda payoff: payoff.evpi)


def what_to_learn(payoffs: Sequence[Payoff]) -> str:
    """Under the prior that leaves most in doubt. Empty unless some input is unsure."""
    payoff = _most_in_doubt(payoffs)
    unsure = [doubt for doubt in payoff.doubts if doubt.evppi is not None]
    if len(unsure) < 2:
        return ""
    most = max(unsure, key=lambda doubt: doubt.evppi or 0)
    if (most.evppi or 0) < MATTERS * (payoff.loss_if_scaled_up + payoff.loss_if_stopped):
        return say("Settling any one doubt would hardly change the choice.")
    if most.name == EFFECT:
        return say("Knowing the effect better is worth more than a better figure for any other input.")
    return say("A better figure for {input} is worth more than another trial.", input=doubt_label(most))


def doubt_exhibits(payoffs: Sequence[Payoff], currency: str, rounded: Callable[[float], str]) -> list[Exhibit]:
    shown = _most_in_doubt(payoffs)
    if not shown.doubts:
        return []
    whose = say("The prior is that of '{group}'.", group=prior_label(shown.prior)) if shown.prior != FLAT else ""
    exhibits: list[Exhibit] = [_tornado(shown.doubts, shown.expected_net_benefit, currency, whose)]
    if advice := what_to_learn(payoffs):
        by_prior = [{doubt_label(doubt): doubt.evppi for doubt in payoff.doubts} for payoff in payoffs]
        unsure = sorted(
            (doubt for doubt in shown.doubts if doubt.evppi is not None), key=lambda doubt: -(doubt.evppi or 0)
        )
        rows = [
            [capitalised(label), *(rounded(worth.get(label) or 0) for worth in by_prior)]
            for label in map(doubt_label, unsure)
        ]
        table = Table(
            title=in_units(say("The value of settling each doubt (EVPPI)"), currency),
            columns=["", *(prior_label(payoff.prior) for payoff in payoffs)],
            rows=rows,
            caption=say("No trial can be worth more than settling the effect."),
        )
        exhibits += [table, Text(text=advice)]
    return exhibits
