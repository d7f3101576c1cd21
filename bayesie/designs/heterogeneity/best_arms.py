"""With several arms, which is best for whom."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesie.data.sample import FEWEST_IN_ARM
from bayesie.designs.heterogeneity.forest import CausalForest
from bayesie.designs.heterogeneity.groups import CovariateProfile, profiles
from bayesie.designs.shared.combination import weighted_sum
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, say
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.units import sign_of
from bayesie.errors import InputError
from bayesie.regression.resampling import CROSS_FIT_INFLATION


class ArmsGroup(Stored):
    """Those for whom `arm` is predicted to be best, and each arm's effect on them. Too small a group has none."""

    arm: Words
    share: float
    effects: list[Summary]


class ArmsForWhom(Result):
    """`gain` is per head: giving each group its own arm, less giving everyone `best_for_all`."""

    takes_sides = True

    arms: list[Words]
    best_for_all: Words
    groups: list[ArmsGroup]
    gain: Summary | None = None
    covariates: list[CovariateProfile]

    @property
    def differs(self) -> bool:
        return self.gain is not None and self.gain.lower > 0

    @property
    def verdict(self) -> str:
        if self.differs:
            return say("Different people do best with different options, in ways that can be predicted.")
        return say(
            "Matching options to people does not clearly beat giving everyone “{arm}”, whose estimate is best.",
            arm=self.best_for_all,
        )


@dataclass(frozen=True, repr=False)
class BestArms(Printed):
    """`gain` is that of giving each person their own best arm, over giving everyone the arm that is best on average."""

    forests: Mapping[str, CausalForest]
    result: ArmsForWhom

    @property
    def verdict(self) -> str:
        return self.result.verdict

    @property
    def gain(self) -> Summary | None:
        return self.result.gain

    @property
    def table(self) -> pd.DataFrame:
        """For each group, its share of people and each arm's effect on it."""
        rows = {
            group.arm: {"share": group.share}
            | {arm: effect.estimate for arm, effect in zip(self.result.arms, group.effects, strict=False)}
            for group in self.result.groups
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("best")

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """Each new person's best arm."""
        forests = list(self.forests.values())
        best = _best(forests, [forest.predict(frame) for forest in forests])
        return pd.Series(np.array(list(self.forests))[best], frame.index, name="best_arm")

    def reported(self) -> list[Supplement]:
        return [Supplement(outcome=next(iter(self.forests.values())).ate.outcome, result=self.result)]

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.table.round(4).to_string()}"


def best_arms(forests: Sequence[CausalForest]) -> BestArms:
    """Which arm is best for whom, before costs. Nobody's own outcome helps to choose their arm.

    Parameters:
        forests: One `causal_forest` for each treated arm, from the same data frame, outcome and control.
    """
    by_arm = _by_arm(forests)
    names = list(by_arm)
    samples = [forest.scored.sample for forest in forests]
    in_trial = np.any([sample.rows.kept for sample in samples], axis=0)
    best = np.full(len(in_trial), -1)
    best[in_trial] = _best(forests, [_held_out(forest, in_trial) for forest in forests])
    weights = np.zeros(len(best))
    for sample in samples:
        weights[sample.rows.kept] = sample.sampling_weights
    sign = sign_of(samples[0].outcome.better)
    overall = int(np.argmax([sign * forest.ate.estimate for forest in forests]))
    groups = []
    terms: list[tuple[Evidence, float]] = []
    for arm in np.unique(best[in_trial]):
        share = float(np.average(best == arm, weights=weights))
        effects = _effects_on(forests, best == arm)
        groups.append(ArmsGroup(arm=names[arm], share=share, effects=[effect.summary() for effect in effects]))
        if effects and arm != overall:
            terms += [(effects[arm], sign * share), (effects[overall], -sign * share)]
    gain = None
    if terms:
        total = weighted_sum([effect for effect, _ in terms], [weight for _, weight in terms])
        gain = Summary.of_t(total.estimate, total.se * math.sqrt(CROSS_FIT_INFLATION), total.df)
    members = {group.arm: (best == names.index(group.arm))[samples[0].rows.kept] for group in groups if group.effects}
    covariates = profiles(forests[0].scored, members) if len(members) > 1 else []
    result = ArmsForWhom(arms=names, best_for_all=names[overall], groups=groups, gain=gain, covariates=covariates)
    return BestArms(by_arm, result)


def _by_arm(forests: Sequence[CausalForest]) -> dict[str, CausalForest]:
    if not isinstance(forests, Sequence) or not all(isinstance(forest, CausalForest) for forest in forests):
        raise InputError("best_arms takes a list of what causal_forest returns, with one for each treated arm.")
    by_arm = {forest.ate.arm.label: forest for forest in forests if forest.ate.arm}
    if len(by_arm) < max(len(forests), 2):
        raise InputError("best_arms needs forests of two or more different arms.")
    outcomes = [forest.ate.outcome for forest in forests]
    subjects = {(outcome.name, outcome.round, outcome.better, outcome.units, outcome.capped) for outcome in outcomes}
    if len(subjects) > 1 or len({forest.ate.arm.control for forest in forests if forest.ate.arm}) > 1:
        raise InputError("The forests differ in their outcome, its scale or their control. Change only `treated`.")
    first, *others = (forest.scored.sample.rows.data.index for forest in forests)
    if not all(first.equals(index) for index in others):
        raise InputError("The forests come from different rows. Give each the whole data, with its own `treated`.")
    return by_arm


def _best(forests: Sequence[CausalForest], predictions: Sequence[Floats]) -> Ints:
    return np.asarray(np.argmax(sign_of(forests[0].ate.outcome.better) * np.array(predictions), axis=0))


def _held_out(forest: CausalForest, in_trial: Bools) -> Floats:
    """The forest never saw the other arms' rows."""
    rows = forest.scored.sample.rows
    predicted = np.zeros(len(in_trial))
    predicted[rows.kept] = forest.predictions
    predicted[in_trial & ~rows.kept] = forest.predict(rows.data[in_trial & ~rows.kept])
    return predicted[in_trial]


def _effects_on(forests: Sequence[CausalForest], group: Bools) -> list[Evidence]:
    effects = []
    for forest in forests:
        sample = forest.scored.sample
        rows = group[sample.rows.kept]
        if sample.in_smaller_arm(rows) < FEWEST_IN_ARM:
            return []
        effects.append(forest.scored.effect(rows, say("Cross-fitted AIPW")))
    return effects
