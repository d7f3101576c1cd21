"""Sections on how a trial's effect varies: by person, and across the outcome's distribution."""

from dataclasses import replace

from pydantic import Field

from bayesie.data import columns
from bayesie.data.writing import csv_text, file_name
from bayesie.designs.heterogeneity.forest import grow_forest
from bayesie.designs.heterogeneity.scores import score_trial
from bayesie.designs.heterogeneity.targeting import compare_rules
from bayesie.designs.heterogeneity.tree import grow_tree
from bayesie.designs.quantiles import quantile_effects
from bayesie.effect.exhibits import Exhibit, Section, Text
from bayesie.errors import InputError
from bayesie.study.outcome import mean_of
from bayesie.study.record import Variation
from bayesie.study.sections.base import Context, OutcomeSection, Results, finding, measured
from bayesie.study.settings import ABOUT_LEARNER, Columns, Learner

ABOUT_AVERAGE = (
    "The average here adjusts for all these covariates, so it can differ a little from the trial's main estimate, "
    "which is the one to quote."
)
NO_TARGETING = "To compare ways of choosing whom to treat, list the covariates that are `known` at the time."


class Heterogeneity(OutcomeSection):
    """Who benefits from the first treated arm of `[design]`, and whom to treat. Needs the `forest` extra."""

    covariates: Columns = Field(description="Baseline covariates to look among. Blanks are allowed.")
    propensity: str | float | None = Field(
        default=None, description="The known chance of treatment, or a column of them."
    )
    learner: Learner = Field(default="flexible", description=ABOUT_LEARNER)
    known: Columns = Field(
        default=[], description="Covariates known when deciding whom to treat. Targeting uses only these."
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

    def analyse(self, context: Context) -> Results:
        outcome, (arm, trial) = context.outcome(self.outcome), context.arms_for("heterogeneity")[0]
        covariates = columns.names(self.covariates + self.known)
        context.check_covariates(trial["treatment"], outcome.source, covariates, True)
        scored = score_trial(
            context.data,
            propensity=self.propensity,
            learner=self.learner,
            covariates=covariates,
            extra=self.scores,
            **trial,
            **measured(outcome),
        )
        forest, tree = (grow_forest(scored, scored.sample.encoding), grow_tree(scored, context.seed))
        verdict, *rest = forest.exhibits
        exhibits: list[Exhibit] = [
            verdict,
            *(Text(text=f"{c.name.capitalize()}: {c.message}", alert=not c.passed) for c in scored.checks),
        ]
        exhibits += [*filter(None, [scored.overlap, *(check.table for check in scored.checks)]), *tree.exhibits, *rest]
        groups = {
            "forest": {"Everyone": forest.ate, **forest.quartiles},
            "tree": tree.leaves if len(tree.leaves) > 1 else {},
        }
        results = Results(
            [
                finding(kind, one, outcome, part=name, **context.of_arm(arm))
                for kind, found in groups.items()
                for name, one in found.items()
            ]
        )
        title = results.findings[0].label
        results.variation.append(Variation(label=title, differs=forest.heterogeneity_p < 0.05))
        targeted = self.known or self.scores or self.rank
        exhibits += [Text(text=ABOUT_AVERAGE), *[Text(text=NO_TARGETING)] * (not targeted)]
        results.sections.append(Section(title=f"Who benefits: {title}", exhibits=exhibits))
        if targeted:
            threshold = context.threshold(results.findings[0]) or 0.0
            rules = compare_rules(
                scored,
                self.known,
                self.scores,
                threshold,
                self._share(context, arm),
                outcome.better,
                context.seed,
                forest,
            )
            results.sections.append(Section(title=f"Whom to treat: {title}", exhibits=rules.exhibits))
            if self.rank:
                people = context.load(self.rank)
                ranked = rules.rank(people).astype({"treat": int})
                ids = people[columns.find(people, self.id)] if self.id else people.index
                rows = [
                    [columns.as_written(i), *row] for i, row in zip(ids, ranked.itertuples(index=False), strict=True)
                ]
                results.files[self.ranking_file] = csv_text([self.id or people.index.name, *ranked.columns], rows)
        return results

    def _share(self, context: Context, arm: str | None) -> float:
        money = context.budget
        if self.max_share is not None or not (money and money.budget):
            return 1.0 if self.max_share is None else self.max_share
        if not money.participants:
            raise InputError("A budget needs `participants` in [decision]: the number who could be treated.")
        cost = mean_of(money.cost_of(arm)) * context.costing(arm).share
        return min(money.budget / max(cost * money.participants, 1e-300), 1.0)


class Quantiles(OutcomeSection):
    """Quantile effects in the trial of `[design]`, for its first treated arm."""

    quantiles: list[float] = Field(default=[0.1, 0.25, 0.5, 0.75, 0.9], description="Between 0 and 1.")

    def analyse(self, context: Context) -> Results:
        outcome, (arm, trial) = context.outcome(self.outcome), context.arms_for("quantiles")[0]
        found = quantile_effects(context.data, **self.arguments(context), **trial, seed=context.seed)
        parts = [
            finding("quantiles", replace(one, exhibits=()), outcome, part=f"{q:g}", **context.of_arm(arm))
            for q, one in found.items()
        ]
        notes = {check.message: None for one in found.values() for check in one.checks if check.status != "ok"}
        exhibits = [*found[self.quantiles[0]].exhibits, *(Text(text=text) for text in notes)]
        return Results(parts, [Section(title=f"Across the distribution: {parts[0].label}", exhibits=exhibits)])
