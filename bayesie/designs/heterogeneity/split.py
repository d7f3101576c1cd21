"""A split that the user names, beside the forest's two halves, on the same scores."""

import math
import re

import numpy as np

from bayesie.data import columns
from bayesie.data.expressions import Expression
from bayesie.data.sample import FEWEST_IN_ARM, Sample
from bayesie.data.variables import refuse_after_treatment
from bayesie.designs.heterogeneity.scores import PLAINLY, Scored
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.likelihood import two_sided_p
from bayesie.effect.messages import Words, say, together
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import Outcome
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.resampling import CROSS_FIT_INFLATION

COMPARISON = re.compile("[<>=]")


class TwoGroups(Stored):
    """The group with the larger effect is first. `gain` is per head: treating it, less a lottery among as many."""

    names: tuple[Words, Words]
    effects: tuple[Summary, Summary]
    gap: Summary
    gain: Summary


class SplitComparison(Result):
    """`forest_ahead` is the forest's gain less the split's. Rows that are `blank` in the split are in neither."""

    split: str
    named: TwoGroups
    forest: TwoGroups
    forest_ahead: Summary
    blank: int

    @property
    def verdict(self) -> str:
        if self.forest_ahead.lower > 0:
            return say("The forest separates effects better than “{split}” does.", split=self.split)
        if self.forest_ahead.upper < 0:
            return say("“{split}” separates effects better than the forest does.", split=self.split)
        if self.named.gap.lower > 0:
            return say("“{split}” separates effects, and the forest does not clearly do better.", split=self.split)
        return say(
            "“{split}” does not clearly separate effects, and the forest does not clearly do better.", split=self.split
        )

    def __repr__(self) -> str:
        gaps = [
            f"{first} less {second}: {groups.gap.in_words(Outcome())}"
            for groups in (self.named, self.forest)
            for first, second in [groups.names]
        ]
        return together([self.verdict, *gaps], "\n")


def compare_split(scored: Scored, split: str, ranks: Floats) -> SplitComparison:
    """`ranks` are the forest's, and held out."""
    side, names = _sides(scored.sample, split)
    known = ~np.isnan(side)
    first = side == 1
    _require_rows(scored.sample, split, {names[0]: first, names[1]: side == 0})
    _require_balance(scored, split, first)
    if scored.mean_influence(scored.scores, first)[0] < scored.mean_influence(scored.scores, known)[0]:
        first = side == 0
        names = (names[1], names[0])
    upper = known & (ranks > np.median(ranks[known]))
    if not upper.any():
        raise InputError("The forest ranks nobody above anybody else, so it has no halves to compare with the split.")
    halves = (say("The forest's upper half"), say("The forest's lower half"))
    named, named_errors = _two_groups(scored, first, known, names, 1.0)
    forest, forest_errors = _two_groups(scored, upper, known, halves, CROSS_FIT_INFLATION)
    noise = scored.uncertainty(forest_errors - named_errors)
    variance = noise.se**2 + forest.gain.sd**2 * (1 - 1 / CROSS_FIT_INFLATION)
    ahead = Summary.of_t(forest.gain.estimate - named.gain.estimate, math.sqrt(variance), noise.df)
    return SplitComparison(split=split, named=named, forest=forest, forest_ahead=ahead, blank=int((~known).sum()))


def columns_in(split: str) -> list[str]:
    return list(Expression(split, "split").columns) if COMPARISON.search(split) else [split]


def _require_balance(scored: Scored, split: str, first: Bools) -> None:
    """Chance alone hardly ever leaves a baseline trait this far apart between the arms."""
    surprise: Floats = scored.sample.treated - scored.propensity
    imbalance, influence = scored.mean_influence(surprise * (first - first.mean()), np.ones(len(first)))
    noise = scored.uncertainty(influence)
    if two_sided_p(imbalance / noise.se, noise.df) < PLAINLY:
        raise InputError(
            f"The split '{split}' differs plainly between the arms, so treatment seems to have moved it. Groups "
            "formed after treatment bias the effect. Use a baseline column."
        )


def _sides(sample: Sample, split: str) -> tuple[Floats, tuple[str, str]]:
    """1 for the first group, 0 for the second and NaN for a blank; and their names."""
    data = sample.rows.data
    kept = sample.rows.kept
    refuse_after_treatment(
        data, {"The split": columns_in(split)}, filter(None, [sample.outcome.column, sample.treatment])
    )
    if COMPARISON.search(split):
        side = Expression(split, "split").values(data)[kept]
        if not np.isin(side[~np.isnan(side)], (0, 1)).all():
            raise InputError(f"The split '{split}' must be a column, or true or false, as \"score > 50\" is.")
        return side, (split, say("The rest"))
    if columns.is_text(data, split) or data[columns.find(data, split)][kept].nunique() <= 2:
        groups = columns.categories(data, split)
        codes = groups.codes[kept]
        present = np.unique(codes[codes >= 0])
        if len(present) != 2:
            raise InputError(
                f"A split needs two groups, and '{split}' has {len(present)}. Use another column, or a comparison "
                f"such as \"{split} == 'north'\"."
            )
        first, second = (f"{split}: {columns.named_values(data, split, groups)[code]}" for code in present)
        return np.where(codes < 0, np.nan, codes == present[0]), (first, second)
    values = columns.numbers(data, split)[kept]
    cut = min(np.nanmedian(values), np.nanmax(values[values < np.nanmax(values)]))
    return np.where(np.isnan(values), np.nan, values > cut), (f"{split} > {number(cut)}", f"{split} ≤ {number(cut)}")


def _require_rows(sample: Sample, split: str, groups: dict[str, Bools]) -> None:
    for name, rows in groups.items():
        fewest = sample.in_smaller_arm(rows)
        if fewest < FEWEST_IN_ARM:
            raise InputError(
                f"In the split '{split}', the group '{name}' has {fewest} rows in one arm: too few for a figure of "
                f"its own, which needs {FEWEST_IN_ARM}. Move the cut."
            )


def _two_groups(
    scored: Scored, first: Bools, everyone: Bools, names: tuple[str, str], inflation: float
) -> tuple[TwoGroups, Floats]:
    """With each row's influence on the gain."""

    def summary(estimate: float, influence: Floats, inflation: float = 1.0) -> Summary:
        noise = scored.uncertainty(influence)
        return Summary.of_t(estimate, noise.se * math.sqrt(inflation), noise.df)

    high, high_errors = scored.mean_influence(scored.scores, first)
    low, low_errors = scored.mean_influence(scored.scores, everyone & ~first)
    share = scored.mean_influence(first * 1.0, everyone)[0]
    gap_errors = high_errors - low_errors
    to_gain = share * (1 - share)
    groups = TwoGroups(
        names=names,
        effects=(summary(high, high_errors), summary(low, low_errors)),
        gap=summary(high - low, gap_errors, inflation),
        gain=summary(to_gain * (high - low), to_gain * gap_errors, inflation),
    )
    return groups, to_gain * gap_errors
