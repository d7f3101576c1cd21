"""Costs and benefits as their reader meets them."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesie.effect.exhibits import Table
from bayesie.effect.wording import chance, number, span
from bayesie.report.reading import Reading, chance_range, verdict
from bayesie.study.record import FLAT, Money, Record
from bayesie.study.views import shown

_HEADINGS = {
    "likely": "The programme probably pays",
    "unlikely": "The programme probably does not pay",
    "depends": "Whether the programme pays depends on the prior",
    "unclear": "It is unclear whether the programme pays",
}


class Appraisal:
    """One programme, or one arm of it. `counted` are the findings whose benefits it sums."""

    def __init__(self, money: Money, readings: Sequence[Reading], alone: bool = False) -> None:
        self.money, self.design = money, None if alone else money.design  # named only to tell it from others
        by_label = {reading.analysis.label: reading for reading in reversed(readings)}
        self.counted = [by_label[label] for label in money.outcomes]
        self.chances = [payoff.prob_cost_effective for payoff in money.payoffs]
        self.nets = {payoff.prior: payoff.expected_net_benefit for payoff in money.payoffs}
        self.verdict = verdict(self.chances)

    @property
    def benefits(self) -> str:
        """What is counted, without the arm's name, which the heading has."""
        arm = self.money.arm
        labels = [label.replace(f" ({arm})", "").replace(f"({arm}, ", "(") for label in self.money.outcomes]
        return "; ".join(labels if arm else self.money.outcomes)

    def rounded(self, value: float) -> str:
        """To two digits of what is at stake."""
        return number(
            value, max(payoff.loss_if_scaled_up + payoff.loss_if_stopped for payoff in self.money.payoffs) / 5
        )

    def figures(self) -> tuple[list[str], str, str]:
        """The least and most that any prior expects, and the outer ends of their 95% intervals."""
        ends = [end for payoff in self.money.payoffs for end in payoff.net_benefit_interval]
        expected = list(dict.fromkeys(self.rounded(pick(self.nets.values())) for pick in (min, max)))
        return expected, self.rounded(min(ends)), self.rounded(max(ends))

    @property
    def heading(self) -> str:
        arm, heading = self.money.arm, _HEADINGS[self.verdict]
        if arm:
            return f"{arm_name(arm, 'Arm')}: {heading.lower().replace('the programme', 'this arm')}"
        return heading + f" ({self.design})" * bool(self.design)

    @property
    def sentence(self) -> str:
        money, nets = self.money, self.nets.values()
        whom = f"{money.participants:,.0f} participants" if money.participants else "each participant"
        bet = f"On average, {'scaling up' if max(nets) > 0 else 'not scaling up'} is the better bet. "
        expected, lowest, highest = self.figures()
        chances, currency = chance_range(self.chances), f"{money.currency} " * bool(money.currency)
        return (
            f"At {currency}{number(money.cost)} a participant, the chance that benefits exceed costs is "
            f"{chances}{', depending on the prior' * (' to ' in chances)}. For {whom}, the expected net benefit is "
            f"{currency}{' to '.join(expected)}, and it could well turn out anywhere from {lowest} to {highest}. "
            f"{bet * (not min(nets) < 0 < max(nets))}Benefits counted: {self.benefits}."
        )

    @property
    def doubted(self) -> list[str]:
        """The counted findings that have a warning."""
        return [reading.analysis.label for reading in self.counted if reading.alerts]

    @property
    def caveats(self) -> list[str]:
        uncounted, doubted = "; ".join(self.money.uncounted), "; ".join(self.doubted)
        return [
            *self.money.caveats,
            *[f"Not counted, as this analysis has no usable estimate of it: {uncounted}."] * bool(uncounted),
            *[f"See the warnings below on: {doubted}."] * bool(doubted),
        ]

    def table(self) -> Table:
        money, first = self.money, self.counted[0]
        rows = [
            [
                shown(payoff.prior),
                chance(payoff.prob_cost_effective),
                self.rounded(payoff.expected_net_benefit),
                f"{number(payoff.benefit_cost_ratio, 0.1)} ({span(payoff.benefit_cost_interval, 0.1)})",
                *map(self.rounded, (payoff.loss_if_scaled_up, payoff.loss_if_stopped, payoff.evpi)),
            ]
            for payoff in money.payoffs
        ]
        even = money.payoffs[0].break_even
        effect = f"{number((even or 0) * first.scale)} {first.units}".strip()
        title = f"{arm_name(money.arm, 'Arm')}, counting" if money.arm else "Counting"
        return Table(
            title=f"{title} {self.benefits}" + (f", in {money.currency}" if money.currency else ""),
            columns=[
                "Prior",
                "Chance it pays",
                "Expected net benefit",
                "Benefit-cost ratio (95% interval)",
                "Expected loss if scaled up",
                "Expected loss if stopped",
                "Value of certainty (EVPI)",
            ],
            rows=rows,
            caption=money.assumptions + f" It breaks even at an effect of {effect}." * (even is not None),
        )


def arm_name(arm: str, word: str) -> str:
    """An arm that has only a code is called, say, "Arm 2"."""
    return f"{word} {arm}" if arm.isdecimal() else arm


def appraisals(record: Record, readings: Sequence[Reading]) -> list[Appraisal]:
    return [Appraisal(money, readings, len(record.money) == 1) for money in record.money if money.payoffs]


def by_importance(readings: Sequence[Reading], options: Sequence[Appraisal]) -> list[Reading]:
    """First what the decision counts, then what has a threshold, and then the rest."""
    counted = [reading for option in options for reading in option.counted]
    return sorted(readings, key=lambda reading: (reading not in counted, reading.analysis.threshold is None))


class Choice(NamedTuple):
    """The arms with the highest expected net benefit under some prior. `or_none` if, under some, all lose money."""

    arms: list[str]
    or_none: bool


def choice(options: Sequence[Appraisal]) -> Choice | None:
    """Given only for several arms that count the same benefits."""
    arms = {one.money.arm: one for one in options if one.money.arm}
    if len(arms) < 2 or len({one.benefits for one in arms.values()}) > 1:
        return None
    best: list[str | None] = []
    for prior in dict.fromkeys(name for one in arms.values() for name in one.nets):
        nets = {arm: one.nets.get(prior, one.nets.get(FLAT, 0.0)) for arm, one in arms.items()}
        best.append(max(nets, key=nets.__getitem__) if max(nets.values()) > 0 else None)
    return Choice([arm for arm in dict.fromkeys(best) if arm], None in best)
