"""A decision's figures under each prior, and what they assume."""

from bayesie.decision.programme import BY_ARM
from bayesie.decision.terms import TIMING
from bayesie.decision.weighing import PERCENTILES, Decision
from bayesie.effect.messages import say, together
from bayesie.effect.units import Outcome
from bayesie.effect.wording import chance, number, with_interval
from bayesie.report.exhibits import Chart, Mark, Table, series
from bayesie.report.labels import arm_label, in_units, prior_label
from bayesie.report.views.money import MoneyView, cost_basis


def money_table(option: MoneyView) -> Table:
    money = option.money
    labelled = [(prior_label(payoff.prior), payoff) for payoff in money.payoffs]
    labelled += [(say("{prior}, uncapped", prior=prior_label(payoff.prior)), payoff) for payoff in option.uncapped]
    rows = [
        [
            label,
            chance(payoff.prob_cost_effective),
            option.rounded(payoff.expected_net_benefit),
            with_interval(payoff.benefit_cost_ratio, payoff.benefit_cost_interval, 0.1),
            *map(option.rounded, (payoff.loss_if_scaled_up, payoff.loss_if_stopped, payoff.evpi)),
        ]
        for label, payoff in labelled
    ]
    if option.arm:
        title = say("{arm}, counting {outcomes}", arm=arm_label(option.arm), outcomes=option.benefits())
    else:
        title = say("Counting {outcomes}", outcomes=option.benefits())
    caption = [money.assumptions or _assumptions(option)]
    if money.cost_per:
        caption.append(say("The cost is {basis}.", basis=cost_basis(money.cost_per)))
    if (break_even := money.payoffs[0].break_even) is not None:
        caption.append(say("It breaks even at an effect of {effect}.", effect=option.counted[0].amount(break_even)))
    return Table(
        title=in_units(title, money.currency),
        columns=[
            say("Prior"),
            say("Chance it pays"),
            say("Expected net benefit"),
            say("Benefit-cost ratio (95% interval)"),
            say("Expected loss if scaled up"),
            say("Expected loss if stopped"),
            say("Value of certainty (EVPI)"),
        ],
        rows=rows,
        caption=together(caption),
    )


def _assumptions(option: MoneyView) -> str:
    money = option.money

    def price(mean: float, sd: float | None) -> str:
        return option.in_currency(say("{mean} (SD {sd})", mean=number(mean), sd=number(sd)) if sd else number(mean))

    def worth(outcome: Outcome, value: str) -> str:
        if outcome.units == "sd":
            return say("one standard deviation of '{outcome}' is worth {value}", outcome=outcome.title, value=value)
        return say("one unit of '{outcome}' is worth {value}", outcome=outcome.title, value=value)

    values = [
        worth(view.outcome, price(benefit.value or 0, benefit.value_sd))
        for benefit, view in zip(money.benefits, option.counted, strict=True)
    ]
    sentences = [
        say(
            "The cost is {cost} a person; {values} a year.",
            cost=price(money.cost, money.cost_sd),
            values=together(values, "; "),
        )
    ]
    summed_already = [benefit.years_included for benefit in money.benefits]
    if not all(summed_already):
        sentences.append(
            say(
                "Years of benefit: {years:.3g}, fading by {decay:.3g}% and discounted at {discount:.3g}% a year.",
                years=money.years,
                decay=100 * (money.decay or 0),
                discount=100 * (money.discount or 0),
            )
        )
    if (money.delay, money.fixed_cost, money.share_at_scale) != (0, 0, 1):
        sentences.append(
            say(
                "At scale, {share:.0%} of the effect survives, benefits start after {delay:.3g} years, and the "
                "fixed cost is {cost}.",
                share=money.share_at_scale,
                delay=money.delay,
                cost=price(money.fixed_cost, None),
            )
        )
    if any(doubt.evppi is not None and doubt.name in TIMING + BY_ARM[1:] for doubt in money.payoffs[0].doubts):
        sentences.append(say("Unsure inputs are given here by their means."))
    if any(summed_already):
        sentences.append(say("A discounted sum covers its own years, and is discounted to year 0, when costs fall."))
    if len(money.benefits) > 1:
        sentences.append(
            say(
                "Benefits are summed with the correlation of their errors; a group with no prior for an outcome gets a "
                "flat one."
            )
        )
    return together(sentences)


def decision_chart(decision: Decision) -> Chart:
    return Chart(
        title=say("The chance that it pays is {chance}", chance=chance(decision.prob_cost_effective)),
        x_label=say("Net benefit"),
        y_label=say("Chance of at least that much (%)"),
        series=[series(decision.net_benefit_percentiles, 100 * (1 - PERCENTILES))],
        marks=[Mark(at=0, label=say("Breaks even"))],
    )
