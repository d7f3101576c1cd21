"""Sections on how a trial's effect varies: by person, and across the outcome's distribution."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from pydantic import Field

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.variables import refuse_after_treatment
from bayesie.data.writing import csv_text, file_name
from bayesie.designs.heterogeneity.best_arms import BestArms, best_arms
from bayesie.designs.heterogeneity.forest import CausalForest, grow_forest
from bayesie.designs.heterogeneity.scores import score_trial
from bayesie.designs.heterogeneity.split import columns_in
from bayesie.designs.heterogeneity.targeting import Targeting, compare_rules
from bayesie.designs.heterogeneity.tree import grow_tree
from bayesie.designs.quantiles import quantile_effects
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term
from bayesie.effect.units import Estimand
from bayesie.errors import InputError
from bayesie.evaluation.criteria import Criteria
from bayesie.study.money import DecisionSettings
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import OutcomeSection
from bayesie.study.settings import ABOUT_LEARNER, Columns, Learner, Value


class Heterogeneity(OutcomeSection):
    """Who benefits from each treated arm of `[design]`, and whom to treat."""

    takes_rounds = True

    round: Value | None = Field(default=None, description="Which round, if the outcome has several.")
    covariates: Columns = Field(description="Baseline covariates to look among. Blanks are allowed.")
    split: Columns = Field(
        default=[],
        description="Simple splits to compare with the forest: a comparison such as `score > 50`, or a column.",
    )
    propensity: str | float | dict[str, str | float] | None = Field(
        default=None,
        description="The known chance of treatment against control, or a column of them, or either by arm.",
    )
    learner: Learner = Field(default="flexible", description=ABOUT_LEARNER)
    known: Columns = Field(
        default=[], description="Covariates known when deciding whom to treat. Targeting uses only these."
    )
    intermediate: Columns = Field(
        default=[], description="Later columns, such as enrolment, to rank by as predicted without the programme."
    )
    scores: Columns = Field(default=[], description="Your own priority scores, highest first.")
    max_share: float | None = Field(
        default=None, description="The most who can be treated. By default, from `budget` in `[decision]`."
    )
    rank: str | None = Field(
        default=None, description="A file of new people, to rank by predicted effect or else the first score."
    )
    id: str | None = Field(default=None, description="Its column to copy into the ranking.")

    @property
    def ranking_file(self) -> str:
        return f"ranking-{file_name(self.outcome)}.csv"

    def further_files(self) -> list[str]:
        return [self.ranking_file] if self.rank else []

    def analyse(self, context: Context) -> Sequence[object]:
        """As `causal_forest`, `causal_tree`, `targeting` and `best_arms`, which here share their scores."""
        splits = [name for split in self.split for name in columns_in(split)]
        refuse_after_treatment(context.data, {"`split`": splits}, self.intermediate)
        forests = self._forests(context)
        results: list[object] = [*forests, *(grow_tree(forest.scored, context.seed) for forest in forests)]
        among_arms = best_arms(forests) if len(forests) > 1 else None
        if among_arms:
            results.append(among_arms)
        if not (self.known or self.scores or self.intermediate or self.rank):
            return results
        targetings = [self._targeting(context, forest) for forest in forests]
        if self.rank:
            context.files[self.ranking_file] = self._ranking(targetings, among_arms, context.load(self.rank))
        return [*results, *targetings]

    def _forests(self, context: Context) -> list[CausalForest]:
        """A further arm that cannot be analysed is left out, with a warning that says why."""
        first, *others = context.in_trial("heterogeneity", context.outcome(self.outcome))
        forests = [self._forest(context, first)]
        for trial in others:
            try:
                forests.append(self._forest(context, trial))
            except InputError as error:
                message = say("The arm '{arm}' is left out. {error}", arm=trial["treated"], error=error)
                forests[0] = forests[0].with_check(Check(name=term("further arms"), status="warning", message=message))
        return forests

    def _forest(self, context: Context, trial: dict[str, Any]) -> CausalForest:
        outcome = context.outcome(self.outcome)
        covariates = columns.names(self.covariates + self.known)
        context.covariate_checks(trial["treatment"], outcome.source, covariates, randomised=True)
        trial |= {
            "propensity": self._propensity(trial.get("treated"), context.arms[0].get("treated")),
            "learner": self.learner,
            "covariates": covariates,
            "extra": self.scores,
        }
        scored, *later = context.rounds_of(outcome, self.round).each_round(score_trial, context.data, trial)
        if later:
            raise InputError(f"'{outcome.name}' has several rounds. Say which `round` [heterogeneity] is about.")
        return grow_forest(scored, scored.encoding, self.split)

    def _propensity(self, arm: object, first_arm: object) -> str | float | None:
        if isinstance(self.propensity, dict):
            by_arm = {key(name): given for name, given in self.propensity.items()}
            if key(arm) not in by_arm:
                raise InputError(f"`propensity` is given by arm, but not for '{arm}'. Add that.")
            return by_arm[key(arm)]
        if isinstance(self.propensity, str) and arm != first_arm:
            raise InputError(
                "With several arms, each needs its own column of propensities against the control. Write "
                f'propensity = {{ "{first_arm}" = "{self.propensity}", "{arm}" = ... }}.'
            )
        return self.propensity

    def _targeting(self, context: Context, forest: CausalForest) -> Targeting:
        criteria = context.judge([*context.results, forest])
        average = next(
            evidence for evidence in reversed(criteria.gathered.evidence) if evidence.estimand == Estimand.ATE
        )
        threshold = criteria.threshold(average).value or 0.0
        share = self._share(context.decision, criteria, average)
        return compare_rules(
            forest.scored, self.known, self.intermediate, self.scores, threshold, share, context.seed, forest
        )

    def _share(self, decision: DecisionSettings | None, criteria: Criteria, average: Evidence) -> float:
        if self.max_share is not None:
            return self.max_share
        if decision is None or decision.budget is None:
            return 1.0
        if not decision.participants:
            raise InputError("A budget needs `participants` in [decision]: the number who could be treated.")
        cost_for_all = criteria.cost_for_each_offered(average) * decision.participants
        left = max(decision.budget - criteria.terms([average])["fixed_cost"].mean, 0)
        return min(left / cost_for_all, 1.0) if cost_for_all else 1.0

    def _ranking(self, targetings: Sequence[Targeting], among_arms: BestArms | None, people: pd.DataFrame) -> str:
        """The first arm's columns have plain names, and the others' end in the arm's."""
        ranked, *further = (rules.rank(people).astype({"treat": int}) for rules in targetings)
        if among_arms:
            for arm, ranks in zip(list(among_arms.forests)[1:], further, strict=True):
                ranked = ranked.join(ranks.add_suffix(f"_{arm}"))
        if among_arms and set(self.covariates) <= set(self.known):
            ranked["best_arm"] = among_arms.predict(people)
        ids = people[columns.find(people, self.id)] if self.id else people.index
        rows = [[columns.as_written(who), *row] for who, row in zip(ids, ranked.itertuples(index=False), strict=True)]
        return csv_text([self.id or people.index.name, *ranked.columns], rows)


class Quantiles(OutcomeSection):
    """Quantile effects in the trial of `[design]`, for each treated arm."""

    takes_rounds = True

    round: Value | None = Field(default=None, description="Which round, if the outcome has several. By default, each.")
    quantiles: list[float] = Field(default=[0.1, 0.25, 0.5, 0.75, 0.9], description="Between 0 and 1.")

    def analyse(self, context: Context) -> Sequence[object]:
        outcome = context.outcome(self.outcome)
        rounds = context.rounds_of(outcome, self.round)
        settings = {"quantiles": self.quantiles, "seed": context.seed}
        return [
            effects
            for trial in context.in_trial("quantiles", outcome)
            for effects in rounds.each_round(quantile_effects, context.data, trial | settings)
        ]
