"""Rules that treat as many people, and how each named group fares under them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.sample import FEWEST_IN_ARM, Sample
from bayesie.designs.observables.comparison import arm_predictions
from bayesie.designs.shared.independence import independent_units
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.messages import Words, say, term
from bayesie.effect.stored import Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.regression.ranking import Ranking
from bayesie.regression.resampling import CROSS_FIT_INFLATION, FOLDS, make_folds

MAX_GROUPS = 20
STEPS = 200  # in which the places are shared among groups
ACTUAL = term("What was done")
ONE_CUTOFF = term("One cutoff for all")
EQUAL_SHARES = term("The same share of each group")
UNCONSTRAINED = term("The best cutoff for each group")
EVERYONE = term("Everyone")


class GroupOutcome(Stored):
    group: Words
    share: float
    outcome: Summary


class RuleByGroup(Stored):
    """`cost` is how much worse everyone's mean outcome is than with the best cutoff for each group."""

    rule: Words
    groups: list[GroupOutcome]
    cost: Summary | None = None


class ByGroup(Stored):
    """Groups that are `too_small` have no figures, and count only towards everyone's."""

    column: str
    rules: list[RuleByGroup]
    too_small: list[str]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (rule.rule, group.group, group.share, group.outcome.estimate, group.outcome.sd)
            for rule in self.rules
            for group in rule.groups
        ]
        return pd.DataFrame(rows, columns=["rule", "group", "share", "outcome", "se"]).set_index(["rule", "group"])

    @property
    def costs(self) -> dict[str, Summary]:
        return {rule.rule: rule.cost for rule in self.rules if rule.cost}


class Candidates(NamedTuple):
    """Each rule as every row's chance of treatment, and the rows of everyone and of each group that is large enough."""

    column: str
    rules: Mapping[str, Floats]
    members: Mapping[str, Bools]
    too_small: list[str]

    def outcomes(self, y0: Floats, y1: Floats, weights: Floats) -> Floats:
        """The mean outcome, with a row for each rule and a column for each group."""
        return self._means(np.array([y0 + chance * (y1 - y0) for chance in self.rules.values()]), weights)

    def _means(self, values: Floats, weights: Floats) -> Floats:
        within = np.array(list(self.members.values())) * weights
        return np.asarray(values @ within.T / within.sum(axis=1))

    def summarised(self, sample: Sample, outcomes: Floats, draws: Floats, df: float) -> ByGroup:
        """`draws` are the `outcomes` in resamples, with the rules held as they are."""
        sign = sign_of(sample.outcome.better)
        shares = self._means(np.array(list(self.rules.values())), sample.w)
        errors = draws.std(axis=0, ddof=1)
        rules = []
        for i, rule in enumerate(self.rules):
            groups = [
                GroupOutcome(group=group, share=shares[i, j], outcome=Summary.of_t(outcomes[i, j], errors[i, j], df))
                for j, group in enumerate(self.members)
            ]
            cost = None
            if rule in (ONE_CUTOFF, EQUAL_SHARES):
                se = (draws[:, -1, 0] - draws[:, i, 0]).std(ddof=1) * math.sqrt(CROSS_FIT_INFLATION)
                cost = Summary.of_t(sign * (outcomes[-1, 0] - outcomes[i, 0]), se, df)
            rules.append(RuleByGroup(rule=rule, groups=groups, cost=cost))
        return ByGroup(column=self.column, rules=rules, too_small=self.too_small)


def candidate_rules(sample: Sample, column: str, priority: Floats, share: float) -> Candidates:
    """Each treats the same `share` of everyone, highest priority first.

    The best cutoffs for a fold's rows are chosen in the other folds, or noise alone would make them look better.
    """
    groups = _groups(sample, column)
    large = {name: rows for name, rows in groups.items() if sample.in_smaller_arm(rows) >= FEWEST_IN_ARM}
    if len(large) < 2:
        raise InputError(
            f"Fewer than two groups of '{column}' have {FEWEST_IN_ARM} treated and {FEWEST_IN_ARM} untreated rows: "
            "the rest are too small for a figure of their own. Merge some groups."
        )
    one_cutoff = Ranking(priority).reached(sample.w, share)

    def with_shares(shares: Mapping[str, float]) -> Floats:
        chances = one_cutoff.copy()
        for name, of_group in shares.items():
            rows = groups[name]
            chances[rows] = Ranking(priority[rows]).reached(sample.w[rows], of_group)
        return chances

    equal_shares = with_shares(dict.fromkeys(groups, share))
    places = float((sample.w * one_cutoff)[np.any(list(large.values()), axis=0)].sum())
    fold = make_folds(independent_units(sample)[0], FOLDS, 1, sample.treated, shuffle=True)
    by_group = np.empty(sample.n)
    for k in range(FOLDS):
        m0, m1 = arm_predictions(replace(sample, weights=sample.w * ((fold != k) + 1e-9)))
        benefits = sign_of(sample.outcome.better) * (m1 - m0)
        by_group[fold == k] = with_shares(_best_shares(large, priority, benefits, sample.w, places))[fold == k]
    rules: dict[str, Floats] = {
        say(ACTUAL): sample.treated * 1.0,
        say(ONE_CUTOFF): one_cutoff,
        say(EQUAL_SHARES): equal_shares,
        say(UNCONSTRAINED): by_group,
    }
    members = {say(EVERYONE): np.ones(sample.n, dtype=bool), **large}
    return Candidates(column, rules, members, [name for name in groups if name not in large])


def _groups(sample: Sample, column: str) -> dict[str, Bools]:
    groups = columns.categories(sample.rows.data, column)
    names = columns.named_values(sample.rows.data, column, groups)
    codes = groups.codes[sample.rows.kept]
    return {f"{column}: {names[code]}": codes == code for code in np.unique(codes)}


def as_groups(data: pd.DataFrame, column: str) -> pd.DataFrame:
    """The data with that column as categories, even if it holds numbers."""
    if (count := len(columns.categories(data, column).labels)) > MAX_GROUPS:
        raise InputError(f"'{column}' has {count:,} groups, and the limit is {MAX_GROUPS}. Merge some.")
    return data.astype({columns.find(data, column): "category"})


def _best_shares(
    groups: Mapping[str, Bools], priority: Floats, benefits: Floats, weights: Floats, places: float
) -> dict[str, float]:
    """The share of each group to treat, for the most benefit from all the places, by dynamic programming."""
    steps = np.arange(STEPS + 1)
    step = places / STEPS
    left = steps[:, None] - steps  # of each total, once a group has taken each number
    best = np.where(steps == 0, 0.0, -np.inf)
    taken = {}
    for name, rows in groups.items():
        size = weights[rows].sum()
        gains = size * Ranking(priority[rows]).gains(benefits[rows], weights[rows]).at(steps * step / size)
        possible = (left >= 0) & ((steps - 1) * step < size)
        totals = np.where(possible, best[left] + gains, -np.inf)
        taken[name] = totals.argmax(axis=1)
        best = totals.max(axis=1)
    shares = {}
    remaining = STEPS
    for name in reversed(list(groups)):
        shares[name] = min(taken[name][remaining] * step / weights[groups[name]].sum(), 1.0)
        remaining -= taken[name][remaining]
    return shares
