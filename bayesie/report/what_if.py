"""The grids and draws that the report's controls add up. Every rule of the decision is applied here, in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bayesie.decision.amounts import NINETY, even_shares
from bayesie.decision.joint import matrix_root
from bayesie.decision.tabulated import SCORES, SHARES, GainBeliefs
from bayesie.decision.terms import Input, Terms, years_factor
from bayesie.effect.arrays import Floats
from bayesie.effect.limits import MAX_YEARS
from bayesie.effect.messages import say
from bayesie.effect.priors import FLAT
from bayesie.effect.summary import LIKELY
from bayesie.effect.units import sign_of
from bayesie.effect.wording import chance
from bayesie.evaluation.entries import Money, Update
from bayesie.evaluation.grids import LikelihoodGrid
from bayesie.report.labels import effect_axis, in_units, prior_label
from bayesie.report.views.analysis import AnalysisView
from bayesie.report.views.main_figure import extent
from bayesie.report.views.money import MoneyView, cost_basis

DRAWS = 2**11
RATES = 32  # levels of an unsure rate of fading and discount
YEARS = np.append(np.arange(0, 10, 0.25), np.arange(10, MAX_YEARS + 1))
MOST_FINDINGS = 60
Json = dict[str, Any]


def what_if_data(analyses: Sequence[AnalysisView], options: Sequence[MoneyView]) -> Json | None:
    """None if no finding has a likelihood on a grid, as in records from 0.1 and 0.2."""
    usable = [view for view in analyses if view.analysis.likelihood and any(map(_has_a_curve, view.analysis.updates))]
    if not usable:
        return None
    weighed = [option for option in options if option.money.payoffs[0].gains and option.money.reach != 0]
    return {
        "findings": [_finding(view, weighed) for view in usable[:MOST_FINDINGS]],
        "decisions": [_decision(option) for option in weighed],
        "shares": _short(SHARES),
        "years": _short(YEARS),
        "ninety": NINETY,
        "likely": LIKELY,
        "chances": [chance(percent / 100) for percent in range(101)],
        "words": _words(),
    }


def _short(values: ArrayLike, digits: int = 6) -> Any:
    """A number or lists of them, to so many digits."""
    finite = np.clip(values, -1e300, 1e300)
    rounded = [float(f"{value:.{digits}g}") for value in finite.ravel().tolist()]
    return np.reshape(rounded, finite.shape).tolist()


def _has_a_curve(update: Update) -> bool:
    return update.posterior_curve is not None


def _words() -> Json:
    """Each triple is for a low chance, a middling one and a high one."""
    return {
        "pays": [
            say("On these figures and this prior, it probably does not pay."),
            say("On these figures and this prior, whether it pays is unsettled."),
            say("On these figures and this prior, it probably pays."),
        ],
        "clears": [
            say("Under this prior, the effect probably falls short of the threshold."),
            say("Under this prior, whether the effect clears the threshold is unsettled."),
            say("Under this prior, the effect probably clears the threshold."),
        ],
        "doubted": say("No verdict is given here, as these figures leave out doubts that the report's verdict counts."),
        "own": say("My own belief"),
        "unusable": say("Enter a usable number in each box. Your belief needs a low end, and a higher high end."),
        "too_far": say("That belief is too far from the data for this page to weigh."),
    }


def _grid(likelihood: LikelihoodGrid, scale: float) -> Json:
    return {"x": _short(scale * np.array(likelihood.effects), 8), "logs": _short(likelihood.log_likelihood)}


def _finding(view: AnalysisView, options: Sequence[MoneyView]) -> Json:
    """Effects are in the reader's units."""
    analysis = view.analysis
    assert analysis.likelihood
    updates = list(filter(_has_a_curve, analysis.updates))
    threshold = analysis.threshold or 0.0
    option = next((option for option in options if view in option.counted), None)
    is_doubted = bool(view.chances_at_bounds or view.second_opinion) or view.verdict == "margin"
    return {
        "label": view.label,
        "axis": effect_axis(view.units),
        "units": view.units,
        "sign": sign_of(view.outcome.better),
        "threshold": _short(view.scale * threshold),
        "follows_money": option is not None and analysis.threshold_source == "break_even",
        "doubted": is_doubted,
        "extent": _short(view.scale * np.array(extent(updates, [0.0, threshold]))),
        "likelihood": _grid(analysis.likelihood, view.scale),
        "beliefs": [_belief(update, view, option) for update in updates],
        "money": _counted(view, option, options.index(option)) if option else None,
    }


def _belief(update: Update, view: AnalysisView, option: MoneyView | None) -> Json:
    curve = update.posterior_curve
    assert curve
    effects = np.array(curve.effects)
    belief: Json = {
        "name": prior_label(update.prior),
        "after": {"x": _short(view.scale * effects, 8), "y": _short(np.divide(curve.density, view.scale), 3)},
        "cdf": _short(curve.cdf, 5),
    }
    if update.prior_curve:
        prior = update.prior_curve.prior()
        x = np.linspace(*prior.interval(0.995), 81)
        belief["before"] = {"x": _short(view.scale * x), "y": _short(prior.pdf(x) / view.scale, 3)}
    payoff = next((payoff for payoff in option.money.payoffs if payoff.prior == update.prior), None) if option else None
    if option and payoff and payoff.gains:
        place = option.counted.index(view)
        belief["gains"] = _short(payoff.gains.quantiles[place])
        belief["others"] = _given_one(payoff.gains, place)
        belief["pays"] = payoff.prob_cost_effective
    return belief


def _given_one(gains: GainBeliefs, place: int) -> Json:
    """Every benefit's gain as a line in this one's, plus `noise` times independent normal scores."""
    covariance = np.array(gains.covariance)
    slopes = covariance[place] / covariance[place, place]
    noise = matrix_root(covariance - np.outer(slopes, covariance[place]))
    return {"level": _short(gains.means - slopes * gains.means[place]), "slope": _short(slopes), "noise": _short(noise)}


def _counted(view: AnalysisView, option: MoneyView, decision: int) -> Json:
    place = option.counted.index(view)
    money = option.money
    benefit = money.benefits[place]
    assert benefit.likelihood
    flat = next((payoff.gains for payoff in money.payoffs if payoff.prior == FLAT), None)
    alone = {"level": [0], "slope": [1], "noise": [[0]]} if len(money.benefits) == 1 else None
    value = say("Value of one unit") if benefit.years_included else say("Yearly value of one unit")
    cost = say("Cost {basis}", basis=cost_basis(money.cost_per)) if money.cost_per else say("Cost for each participant")
    return {
        "decision": decision,
        "place": place,
        "likelihood": _grid(benefit.likelihood, view.scale),
        "gains": _short(benefit.gains),
        "others": _given_one(flat, place) if flat else alone,
        "stated": {
            "cost": money.cost,
            "value": benefit.value,
            "years": money.years,
            "share": 100 * money.share_at_scale,
        },
        "labels": {"cost": in_units(cost, money.currency), "value": in_units(value, money.currency)},
    }


def _decision(option: MoneyView) -> Json:
    """Each figure is one number, or `DRAWS` of them. A gain's worth is in proportion to its value and the share."""
    money = option.money
    summed = [benefit.years_included for benefit in money.benefits]
    terms = Terms(
        inputs={}, sides=[], years_included=summed, participants=money.participants or 1, belief_correlation=0
    )
    noises = len(summed) if len(summed) > 1 else 0
    dimensions = len(money.unsure) + noises
    scores = special.ndtri(even_shares(dimensions, DRAWS, 0)) if dimensions else np.zeros((0, 1))
    figures = _figures(money, scores)
    of_one_unit = (
        figures | {Input("value_per_unit", j): 1.0 for j in range(len(summed))} | {Input("share_at_scale"): 1.0}
    )
    levels, lasting = _lasting(of_one_unit)
    return {
        "draws": scores.shape[1],
        "values": [_short(figures[Input("value_per_unit", j)], 5) for j in range(len(summed))],
        "share": _short(figures[Input("share_at_scale")], 4),
        "cost": _short(figures[Input("cost")], 5),
        "paid_for": _short(terms.running_cost(figures | {Input("cost"): 1.0}), 4),
        "fixed": _short(terms.price(figures | {Input("cost"): 0.0}), 5),
        "worth": [_short(worth, 5) for worth in terms.worth(of_one_unit)],
        "first_year": _short(terms.worth(of_one_unit | {Input("years"): 1.0})[0], 5),
        "summed": summed,
        "rate": levels,
        "lasting": _short(lasting, 5),
        "scores": _short(scores[len(money.unsure) :], 3),
        "doubted": bool(option.at_bounds or option.uncapped or option.in_new_sites or option.otherwise),
    }


def _figures(money: Money, scores: Floats) -> dict[Input, Any]:
    names = ("cost", "fixed_cost", "share_at_scale", "years", "decay", "discount", "delay")
    figures: dict[Input, Any] = {Input(name): getattr(money, name) for name in names}
    figures[Input("take_up")] = money.take_up if money.cost_per == "taking_part" else 1.0
    figures |= {Input("value_per_unit", j): benefit.value for j, benefit in enumerate(money.benefits)}
    for unsure, row in zip(money.unsure, scores, strict=False):
        figures[Input(unsure.name, unsure.outcome)] = np.interp(row, SCORES, unsure.quantiles)
    return figures


def _lasting(figures: dict[Input, Any]) -> tuple[Any, Floats]:
    """Each draw's level of fading and discount; and for each level, the worth of so many years against the first."""
    decay, discount = np.broadcast_arrays(figures[Input("decay")], figures[Input("discount")])
    factors = years_factor(YEARS, decay.reshape(-1, 1), discount.reshape(-1, 1))
    if not decay.ndim:
        return 0, factors
    order = np.argsort(factors[:, -1])
    return (np.argsort(order) * RATES // DRAWS).tolist(), factors[order].reshape(RATES, -1, len(YEARS)).mean(axis=1)
