"""The brief's account of what was tried, and of what to do."""

from collections.abc import Sequence

from bayesie.effect.messages import say, together
from bayesie.evaluation.options import OptionsCompared
from bayesie.report.labels import arm_label, design_label
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.choice import comparable_arms
from bayesie.report.views.doubts import what_to_learn
from bayesie.report.views.money import MoneyView

_OF_A_TRIAL = ("itt", "at_scale", "compliers", "surrogate")
_OF_ANY_DESIGN = ("estimate", "persistence")


def what_was_tried(analyses: Sequence[AnalysisView]) -> str:
    randomised = [view.analysis for view in analyses if view.analysis.target.design in _OF_A_TRIAL]
    others = [
        view.analysis.target for view in analyses if view.analysis.target.design not in _OF_A_TRIAL + _OF_ANY_DESIGN
    ]
    sentences = []
    if randomised:
        sentences.append(say("Chance decided who was offered the programme, and they were compared with the rest."))
    if arms := dict.fromkeys(arm_label(analysis.arm_label) for analysis in randomised if analysis.arm_label):
        sentences.append(say("Its versions were: {arms}.", arms=together(arms, "; ")))
    if ways := dict.fromkeys(filter(None, (design_label(target, plainly=True) for target in others))):
        sentences.append(
            say("Without a trial, its effect was estimated in these ways: {ways}.", ways=together(ways, "; "))
        )
    if analyses and not sentences:
        sentences.append(say("The evidence comes from estimates of the programme's effect that were made elsewhere."))
    return together(sentences)


def what_to_do(analyses: Sequence[AnalysisView], options: Sequence[MoneyView], compared: OptionsCompared | None) -> str:
    if options:
        return together([_with_prices(options, compared), what_to_learn(options[0].money.payoffs)])
    if not analyses:
        return ""
    if analyses[0].analysis.threshold is None:
        return say("This does not say whether it pays. Set its cost against its benefits before deciding.")
    if analyses[0].verdict == "likely":
        return say("If this result is what matters, and holds at scale, the evidence supports scaling up.")
    if analyses[0].verdict == "unlikely":
        return say("If this result is what matters, the evidence does not support scaling up.")
    return say("The evidence does not settle the choice. Weigh the cost of a mistake against that of more evidence.")


def _with_prices(options: Sequence[MoneyView], compared: OptionsCompared | None) -> str:
    bets = {basis.better_bet for option in options for basis in option.bases}
    if compared or comparable_arms(options):
        return say("Follow the comparison above, if you accept what it assumes.")
    if len(bets) == 1 and all(bets):
        return bets.pop()
    return say("Whether to scale up depends on how the evidence is read. Settle the doubt above first.")
