"""Costs and benefits as their reader meets them."""

from collections.abc import Sequence

from bayesie.decision.programme import CostBasis
from bayesie.effect.messages import say, together
from bayesie.effect.units import POOLED
from bayesie.effect.wording import number, one_or_between, with_aside
from bayesie.evaluation.entries import Money, Payoff
from bayesie.evaluation.record import Record
from bayesie.report.exhibits import Exhibit
from bayesie.report.labels import analysis_label, arm_label, capitalised, design_label
from bayesie.report.verdicts import CONFIDENT, chance_range, is_a_range, shared_verdict, verdict
from bayesie.report.views.analysis import AnalysisView, as_percent
from bayesie.report.views.doubts import assumptions, beliefs_in_words, break_even_share, doubt_exhibits
from bayesie.report.views.optimism import cuts_in_words


def cost_basis(cost_per: CostBasis | None) -> str:
    if cost_per is None:
        return say("a participant")
    return say("for each person offered it") if cost_per == "offered" else say("for each person taking part")


def _verdict_in_words(verdict: str, what: str) -> str:
    return {
        "likely": say("{what} probably pays", what=what),
        "unlikely": say("{what} probably does not pay", what=what),
        "depends": say("whether {what} pays is unsettled, and depends on the prior", what=what),
        "unclear": say("whether {what} pays is unsettled", what=what),
        "attrition": say("whether {what} pays is unsettled, as the arms lost different shares", what=what),
        "sites": say(
            "{what} probably pays in the places studied, but whether it would in new ones is unsettled", what=what
        ),
        "not_here": say(
            "{what} probably does not pay in the places studied, but whether it would in new ones is unsettled",
            what=what,
        ),
        "budget": say("{what} cannot be started within the budget", what=what),
        "cost": say("whether {what} pays depends on whom the cost is for", what=what),
    }[verdict]


class MoneyView:
    """One programme, or one arm of it. `counted` are the analyses whose benefits it sums.

    If it is not said whom the cost is for, this takes it to be for each person offered, and `otherwise` for each
    taking part.
    """

    def __init__(self, money: Money, analyses: Sequence[AnalysisView], alone: bool = False) -> None:
        self.money = money
        self.names_its_design = not (alone or money.in_trial)  # only to tell it from others
        by_target = {view.analysis.target: view for view in analyses}
        self.counted = [by_target[benefit.target] for benefit in money.benefits]
        self.arm = self.counted[0].analysis.arm_label
        self.chances = [payoff.prob_cost_effective for payoff in money.payoffs]
        self.nets = {payoff.prior: payoff.expected_net_benefit for payoff in money.payoffs}
        self.uncapped = [payoff.uncapped for payoff in money.payoffs if payoff.uncapped]
        self.uncapped_chances = [payoff.prob_cost_effective for payoff in self.uncapped]
        self.at_bounds = [case for payoff in money.payoffs for case in payoff.at_bounds]
        self.chances_at_bounds = [payoff.prob_cost_effective for payoff in self.at_bounds]
        self.own_verdict = self.verdict = shared_verdict(self.chances, self.uncapped_chances, self.chances_at_bounds)
        self.in_new_sites = [payoff.in_new_sites for payoff in money.payoffs if payoff.in_new_sites]
        self.chances_in_new_sites = [payoff.prob_cost_effective for payoff in self.in_new_sites]
        if self.verdict in CONFIDENT and verdict([*self.chances, *self.chances_in_new_sites]) != self.verdict:
            self.own_verdict = self.verdict = "sites" if self.verdict == "likely" else "not_here"
        self.otherwise = None
        if money.if_taking_part:
            changes = {"payoffs": money.if_taking_part, "cost_per": "taking_part", "if_taking_part": []}
            self.otherwise = MoneyView(money.model_copy(update=changes), analyses, alone)
            if self.otherwise.verdict != self.verdict:
                self.verdict = "cost"
        if money.reach == 0:
            self.own_verdict = self.verdict = "budget"

    @property
    def bases(self) -> list["MoneyView"]:
        return [self, self.otherwise] if self.otherwise else [self]

    @property
    def better_bet(self) -> str:
        """The choice with the higher expected net benefit. Empty if a prior or a variant changes that."""
        nets = [
            *self.nets.values(),
            *(payoff.expected_net_benefit for payoff in (*self.uncapped, *self.at_bounds, *self.in_new_sites)),
        ]
        if min(nets) < 0 < max(nets) or self.money.reach == 0:
            return ""
        if max(nets) > 0:
            return say("On average, scaling up is the better bet.")
        return say("On average, not scaling up is the better bet.")

    @property
    def at_odds(self) -> AnalysisView | None:
        """A counted analysis whose own threshold gives another verdict than the money does."""
        for view in self.counted:
            stated = view.analysis.threshold_source in ("study", "respondents")
            if not stated or self.otherwise or view.verdict in ("margin", "none"):
                continue
            differ = view.verdict != self.verdict and {view.verdict, self.verdict} & set(CONFIDENT)
            apart = min(view.chances) > 0.5 > max(self.chances) or min(self.chances) > 0.5 > max(view.chances)
            if differ or apart:
                return view
        return None

    def benefits(self, plainly: bool = False) -> str:
        """What is counted, without the arm's name, which the heading has."""
        return together((analysis_label(view.analysis, plainly, with_arm=False) for view in self.counted), "; ")

    def design(self, plainly: bool = False) -> str | None:
        return design_label(self.money.benefits[0].target, plainly) if self.names_its_design else None

    def in_currency(self, amount: str) -> str:
        return together([self.money.currency, amount])

    def rounded(self, value: float) -> str:
        """To two digits of what is at stake."""
        at_stake = max(payoff.loss_if_scaled_up + payoff.loss_if_stopped for payoff in self.money.payoffs)
        return number(value, at_stake / 5)

    def expected(self, payoffs: Sequence[Payoff]) -> str:
        """From the least that any prior expects to the most."""
        nets = [payoff.expected_net_benefit for payoff in payoffs]
        return self.in_currency(one_or_between(self.rounded(min(nets)), self.rounded(max(nets))))

    def extremes(self) -> dict[str, str]:
        """The outer ends of the priors' 95% intervals."""
        ends = [end for payoff in self.money.payoffs for end in payoff.net_benefit_interval]
        return {"lowest": self.rounded(min(ends)), "highest": self.rounded(max(ends))}

    @property
    def heading(self) -> str:
        if self.arm:
            heading = f"{arm_label(self.arm)}: {_verdict_in_words(self.verdict, say('this arm'))}"
        else:
            heading = capitalised(_verdict_in_words(self.verdict, say("the programme")))
        return with_aside(heading, self.design())

    @property
    def paragraphs(self) -> list[str]:
        if self.otherwise is None:
            paragraphs = [self._figures()]
        else:
            paragraphs = [together([basis._supposing(), basis._figures()]) for basis in self.bases]
            paragraphs.append(say("To settle which it is, give `cost_per` under [decision]."))
        if view := self.at_odds:
            paragraphs.append(self._reconciled(view))
        paragraphs[-1] = together([paragraphs[-1], say("Benefits counted: {outcomes}.", outcomes=self.benefits())])
        return paragraphs

    def _supposing(self) -> str:
        return say(
            "If the cost is {basis}, {verdict}.",
            basis=cost_basis(self.money.cost_per),
            verdict=_verdict_in_words(self.own_verdict, say("the programme")),
        )

    def whom(self) -> str:
        people = self.money.participants
        if self.money.cost_per:
            return say("{people:,.0f} people offered it", people=people) if people else say("each person offered it")
        return say("{people:,.0f} participants", people=people) if people else say("each participant")

    def _figures(self) -> str:
        money = self.money
        sentences = []
        if money.cost_per == "taking_part":
            sentences.append(say("The offer makes {share:.0%} of people take part.", share=money.take_up))
        chances = chance_range(self.chances)
        if is_a_range(self.chances):
            chances = say("{chances}, depending on the prior", chances=chances)
        sentences += [
            say(
                "At {cost} {basis}, the chance that benefits exceed costs is {chance}.",
                cost=self.in_currency(number(money.cost)),
                basis=cost_basis(money.cost_per),
                chance=chances,
            ),
            say(
                "For {whom}, the expected net benefit is {amount}, and it could well turn out anywhere from {lowest} "
                "to {highest}.",
                whom=self.whom(),
                amount=self.expected(money.payoffs),
                **self.extremes(),
            ),
        ]
        if self.uncapped:
            sentences.append(
                say(
                    "That is with extreme values capped (winsorised). Uncapped, the chance is {chance}, and the "
                    "expected net benefit {amount}.",
                    chance=chance_range(self.uncapped_chances),
                    amount=self.expected(self.uncapped),
                )
            )
        if self.at_bounds:
            sentences.append(
                say(
                    "That takes those who were lost to be like the rest. Across Lee's bounds, the chance is {chance}, "
                    "and the expected net benefit {amount}.",
                    chance=chance_range(self.chances_at_bounds),
                    amount=self.expected(self.at_bounds),
                )
            )
        return together(
            [*sentences, self.elsewhere, self.within_budget, self.better_bet, break_even_share(money.payoffs)]
        )

    def _reconciled(self, view: AnalysisView) -> str:
        break_even = self.money.payoffs[0].break_even
        if break_even is None:
            reason = say(
                "it is about {label} alone, while paying is judged on all the benefits together", label=view.label
            )
        elif view.on_the_mean:
            reason = say(
                "it is about the typical percentage change, while paying needs the mean itself to change by {change}",
                change=as_percent(break_even),
            )
        else:
            reason = say(
                "at these prices the programme breaks even at an effect of {effect}, and paying is judged by that",
                effect=view.amount(break_even),
            )
        return say(
            "The threshold of {threshold} gives another verdict because {reason}.",
            threshold=view.threshold,
            reason=reason,
        )

    @property
    def elsewhere(self) -> str:
        if not self.in_new_sites:
            return ""
        return say(
            "The effect clearly differed between the study's strata. If those are places, then in new ones like "
            "them the chance is {chance}.",
            chance=chance_range(self.chances_in_new_sites, plainly=True),
        )

    @property
    def within_budget(self) -> str:
        money = self.money
        if money.reach is None or money.budget is None:
            return ""
        budget = self.in_currency(number(money.budget))
        if not money.reach:
            return say("Those figures ignore the budget of {budget}, which does not cover one person.", budget=budget)
        return say("The budget of {budget} covers only {people:,.0f} people.", budget=budget, people=money.reach)

    @property
    def assumptions(self) -> list[str]:
        lines = assumptions(self.money.payoffs, self.money.currency)
        correlations = [
            payoff.belief_correlation for payoff in self.money.payoffs if payoff.belief_correlation is not None
        ]
        return [*lines, *map(beliefs_in_words, correlations[:1])]

    @property
    def doubts(self) -> list[Exhibit]:
        return doubt_exhibits(self.money.payoffs, self.money.currency, self.rounded)

    @property
    def cuts(self) -> str:
        return cuts_in_words({payoff.prior: payoff.turning_cut for payoff in self.money.payoffs})

    @property
    def doubted(self) -> list[str]:
        """The counted analyses that have a warning."""
        return [view.label for view in self.counted if view.alerts]

    @property
    def caveats(self) -> list[str]:
        caveats = list(self.money.caveats)
        if uncounted := together(self.money.uncounted, "; "):
            caveats.append(
                say("Not counted, as this analysis has no usable estimate of it: {outcomes}.", outcomes=uncounted)
            )
        if doubted := together(self.doubted, "; "):
            caveats.append(say("See the warnings below on: {outcomes}.", outcomes=doubted))
        return caveats


def money_views(record: Record, analyses: Sequence[AnalysisView]) -> list[MoneyView]:
    return [MoneyView(money, analyses, len(record.money) == 1) for money in record.money if money.payoffs]


def by_importance(analyses: Sequence[AnalysisView], options: Sequence[MoneyView]) -> list[AnalysisView]:
    """First what the decision counts, then what has a threshold, and then the rest. Single rounds come last."""
    counted = [view for option in options for view in option.counted]

    def rank(view: AnalysisView) -> tuple[bool, ...]:
        return view not in counted, view.outcome.round not in (None, POOLED), view.analysis.threshold is None

    return sorted(analyses, key=rank)
