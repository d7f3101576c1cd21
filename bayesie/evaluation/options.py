"""The arms, doing nothing and outside options, against each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from bayesie.data.cells import key
from bayesie.decision.alternatives import Alternative
from bayesie.decision.amounts import Amount, amount_of, even_shares
from bayesie.decision.benefits import Gain
from bayesie.decision.joint import joint_draws, shared_correlation
from bayesie.decision.outlook import SHARED_CONTROL
from bayesie.decision.programme import BY_ARM, Programme
from bayesie.decision.terms import Figures, Input, Terms
from bayesie.decision.weighing import as_counted, gained
from bayesie.designs.trials.contrasts import share_a_control
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say, term
from bayesie.effect.priors import FLAT
from bayesie.effect.stored import Numbers, Result, Stored
from bayesie.effect.units import Outcome
from bayesie.errors import InputError, listed
from bayesie.evaluation.analysis import Fitted
from bayesie.evaluation.criteria import Criteria
from bayesie.evaluation.money import by_prior, programmes
from bayesie.evaluation.sides import outcome_key
from bayesie.inference.posterior import Posterior

NOTHING = term("doing nothing")
FRONTIER = np.linspace(0, 3, 31)  # times the outcome's value
FOR_THE_FRONTIER = 4  # one draw in this many


class OptionResult(Stored):
    """Without a price, `expected` is the gain for each 100 spent or, under a budget, in all."""

    name: Words
    is_arm: bool
    prob_best: float
    expected: float
    expected_loss: float
    reach: float | None = None  # the people whom a budget covers


class Frontier(Stored):
    """At each value of the outcome: each option's chance of being best, and the place of the best bet."""

    values: Numbers
    chances: list[Numbers]
    best_bets: list[int]


class Contest(Stored):
    prior: str
    options: list[OptionResult]
    frontier: Frontier


class OptionsCompared(Result):
    """`outcome` is the one whose value the frontier varies. `value` is its stated one, if it has any."""

    outcome: Outcome
    value: float | None = None
    budget: float | None = None
    currency: str = ""
    by_prior: list[Contest]


class _Option(NamedTuple):
    """Draws for all the people reached. `units` is the first outcome's gain over its years, not yet valued."""

    name: str
    is_arm: bool
    units: Floats
    other_benefits: Floats
    spent: Floats
    reach: Floats


def compare_options(fitted: Sequence[Fitted], criteria: Criteria, seed: int) -> list[Supplement]:
    """Wherever there are two or more ways to spend. With no price, they are compared on one outcome."""
    programme = criteria.programme
    if programme is None:
        return []
    groups = _rival_groups(fitted, criteria)
    if not criteria.values and any(other.cash_transfer for other in programme.alternatives):
        raise InputError("A cash transfer is worth money, so comparing with it needs a `value_per_unit` on an outcome.")
    if not groups or len(groups) + len(programme.alternatives) < 2:
        return []
    terms = [criteria.terms([item.evidence for item in group]) for group in groups]
    by_arm = [by_prior(group) for group in groups]
    contests = []
    for prior in dict.fromkeys(name for of_arm in by_arm for name in of_arm):
        posteriors = [of_arm.get(prior) or of_arm.get(FLAT) or [] for of_arm in by_arm]
        if all(posteriors):
            try:
                gains = _joint_gains(posteriors, terms, seed)
            except InputError:  # then arms are ranked by their expected net benefits alone
                if programme.alternatives or programme.budget:
                    raise
                return []
            contests.append(
                _contest(prior, *_options(groups, terms, gains, programme, seed), programme, bool(criteria.values))
            )
    result = OptionsCompared(
        outcome=groups[0][0].evidence.outcome,
        value=terms[0]["value_per_unit"].mean if criteria.values else None,
        budget=programme.budget,
        currency=programme.currency,
        by_prior=contests,
    )
    return [Supplement(result=result)] if contests else []


def _rival_groups(fitted: Sequence[Fitted], criteria: Criteria) -> list[list[Fitted]]:
    """Each arm's estimates, if all count the same outcomes; or else those of the first analysis."""
    assert criteria.programme
    named = [key(other.outcome) for other in criteria.programme.alternatives if other.outcome]
    criteria.gathered.by_outcome(dict.fromkeys(named), "An alternative")
    priceable = [
        item.evidence.outcome for item in fitted if item.evidence.valued and item.evidence.outcome.units != "asinh"
    ]
    unpriced = [*named, *map(outcome_key, priceable)][:1]

    def counts(evidence: Evidence) -> bool:
        if criteria.values:
            return criteria.is_valued(evidence)
        return evidence.valued and outcome_key(evidence.outcome) in unpriced

    groups = programmes(fitted, counts)
    arms = [group for group in groups if group[0].evidence.arm and group[0].evidence.in_trial]
    counted = {tuple(outcome_key(item.evidence.outcome) for item in group) for group in arms}
    return arms if len(counted) == 1 and share_a_control([group[0].evidence for group in arms]) else groups[:1]


def _joint_gains(posteriors: Sequence[Sequence[Posterior]], terms: Sequence[Terms], seed: int) -> Floats:
    """By arm, outcome and draw. Beliefs move together within an arm."""
    counted = [as_counted(of_arm, its_terms) for of_arm, its_terms in zip(posteriors, terms, strict=True)]
    everything = [posterior for of_arm, _ in counted for posterior in of_arm]
    gains = [gain for _, of_arm in counted for gain in of_arm]
    within = shared_correlation(terms[0].belief_correlation, [gain.sign for gain in counted[0][1]])
    arms = np.eye(len(terms))
    errors = terms[0].correlation
    if errors is not None or len(everything) == 1:
        errors = np.kron(shared_correlation(SHARED_CONTROL, [1] * len(terms)), 1 if errors is None else errors)
    effects = joint_draws(everything, seed, errors, np.kron(arms, within))
    return gained(everything, gains, effects.T).reshape(len(terms), -1, len(effects))


def _options(
    groups: Sequence[Sequence[Fitted]], terms: Sequence[Terms], gains: Floats, programme: Programme, seed: int
) -> tuple[list[_Option], Any]:
    """Each option, and draws of the first outcome's value. All share the values and rates, but not the costs."""
    draws = gains.shape[-1]
    own = [Input(name) for name in BY_ARM]
    shared = [entry for entry in terms[0].inputs if entry not in own]
    rows = iter(even_shares(len(shared) + len(own) * (len(terms) + len(programme.alternatives)), draws, seed + 1))
    shared_shares = {entry: next(rows) for entry in shared}
    first_value = Input("value_per_unit")

    def option(
        name: str, is_arm: bool, its_terms: Terms, figures: Figures, its_gains: Floats, cash: Any = 0.0
    ) -> _Option:
        first, *others = (
            worth * gain for worth, gain in zip(its_terms.worth({**figures, first_value: 1.0}), its_gains, strict=True)
        )
        running = its_terms.running_cost(figures) * np.ones(draws)
        fixed = figures[Input("fixed_cost")]
        reach = _reach(programme, running, fixed)
        return _Option(
            name,
            is_arm,
            reach * first,
            reach * (sum(others) + cash * running),
            reach * running + fixed * (reach > 0),
            reach,
        )

    options = [_Option(say(NOTHING), False, *np.zeros((4, draws)))]
    of_arms = [its_terms.drawn(shared_shares | {entry: next(rows) for entry in own}) for its_terms in terms]
    for group, its_terms, figures, its_gains in zip(groups, terms, of_arms, gains, strict=True):
        arm = group[0].evidence.arm
        options.append(option(arm.label if arm else say("the programme"), True, its_terms, figures, its_gains))
    outcomes = [(item.evidence.for_money or item.evidence).outcome for item in groups[0]]
    for other in programme.alternatives:
        for_cost, for_years, for_effect, _ = (next(rows) for _ in own)
        figures = {**of_arms[0], Input("share_at_scale"): 1.0, Input("delay"): 0.0}
        figures |= {Input("fixed_cost"): 0.0, Input("take_up"): 1.0}
        if other.cost is None:
            dearest = _dearest(other, terms)
            figures[Input("cost")] = terms[dearest].price(of_arms[dearest])
        else:
            figures[Input("cost")] = amount_of("cost", other.cost).at(for_cost)
        its_terms = terms[0]
        if other.years is not None:
            figures[Input("years")] = amount_of("years", other.years).at(for_years)
            its_terms = replace(its_terms, years_included=[False] * len(outcomes))
        cash = Amount("returns", other.returns).at(for_effect) if other.cash_transfer else 0.0
        options.append(
            option(other.name, False, its_terms, figures, _stated_gains(other, groups[0], outcomes, for_effect), cash)
        )
    return options, of_arms[0][first_value]


def _dearest(other: Alternative, terms: Sequence[Terms]) -> int:
    """The arm whose cost an alternative takes, if it states none."""
    prices = [of_arm.mean_price for of_arm in terms]
    if len(set(prices)) > 1 and not other.cash_transfer:
        raise InputError(f"The arms' costs differ, so the alternative '{other.name}' needs a `cost` of its own.")
    return int(np.argmax(prices))


def _reach(programme: Programme, running: Floats, fixed: Any) -> Floats:
    """All the participants or, under a budget, as many of them as it covers."""
    if programme.budget is None:
        return np.full(len(running), float(programme.participants or 1))
    if programme.participants is None and (running <= 0).any():
        raise InputError("An option may cost nothing, so the `budget` sets no limit to it. Give `participants` too.")
    covered = np.maximum(programme.budget - fixed, 0) / np.maximum(running, 1e-300 * programme.budget)
    return np.asarray(np.minimum(covered, programme.participants or np.inf))


def _stated_gains(other: Alternative, group: Sequence[Fitted], counted: Sequence[Outcome], shares: Floats) -> Floats:
    """A row for each outcome that the decision counts."""
    gains = np.zeros((len(group), len(shares)))
    if other.cash_transfer:
        return gains
    names = [outcome_key(outcome) for outcome in counted]
    wanted = key(other.outcome) if other.outcome else names[0]
    if wanted not in names or (other.outcome is None and len(names) > 1):
        raise InputError(
            f"Say which `outcome` the effect of '{other.name}' is on, among those compared: {listed(counted)}."
        )
    outcome = group[names.index(wanted)].evidence.outcome
    gains[names.index(wanted)] = Gain.of(outcome, outcome.better)(other.effects(outcome, shares))
    return gains


def _contest(prior: str, options: Sequence[_Option], value: Any, programme: Programme, is_priced: bool) -> Contest:
    units = np.array([option.units for option in options])
    rest = np.array([option.other_benefits - option.spent for option in options])
    spent = np.array([option.spent for option in options])
    if is_priced:
        scores = value * units + rest
        typical = float(np.mean(value))
    else:
        costs = np.append(1.0, spent.mean(axis=1)[1:])  # doing nothing gains nothing
        if not (programme.budget or costs.all()):
            raise InputError(
                f"'{options[int(costs.argmin())].name}' costs nothing, so it has no effect for each 100 spent. "
                "Give its cost, or the outcome's value_per_unit."
            )
        scores = units if programme.budget else 100 * units / costs[:, None]
        helpful = units.mean(axis=1) > 0
        typical = float((spent.mean(axis=1)[helpful] / units.mean(axis=1)[helpful]).max()) if helpful.any() else 0.0
        typical = typical or float(spent.mean() / units.std())
    chances = _chances_of_best(scores)
    losses = (scores.max(axis=0) - scores).mean(axis=1)
    results = [
        OptionResult(
            name=option.name,
            is_arm=option.is_arm,
            prob_best=chances[j],
            expected=scores[j].mean(),
            expected_loss=losses[j],
            reach=option.reach.mean() if programme.budget else None,
        )
        for j, option in enumerate(options)
    ]
    values = typical * FRONTIER
    some = slice(units.shape[1] // FOR_THE_FRONTIER)
    frontier = Frontier(
        values=values,
        chances=list(np.transpose([_chances_of_best(each * units[:, some] + rest[:, some]) for each in values])),
        best_bets=np.argmax(values[:, None] * units.mean(axis=1) + rest.mean(axis=1), axis=1).tolist(),
    )
    return Contest(prior=prior, options=results, frontier=frontier)


def _chances_of_best(scores: Floats) -> Floats:
    """Options that tie, as plain cash does with doing nothing, share the draw."""
    is_best = scores == scores.max(axis=0)
    return np.asarray((is_best / is_best.sum(axis=0)).mean(axis=1))
