"""Sections for selection on observables."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from bayesie.designs.observables.adjustment import aipw, response_surface
from bayesie.designs.observables.matching import match
from bayesie.designs.observables.policy import evaluate_policy
from bayesie.effect.evidence import Evidence
from bayesie.study.sections.context import Context
from bayesie.study.sections.section import Comparison
from bayesie.study.settings import ABOUT_LEARNER, Columns, Learner


class Adjusted(Comparison):
    covariates: Columns = Field(default=[], description="The confounders. By default, the outcome's `covariates`.")

    def confounders(self, context: Context) -> list[str]:
        return self.covariates or context.outcome(self.outcome).covariates


class Observables(Adjusted):
    estimate: ClassVar[Callable[..., Evidence]]

    def analyse(self, context: Context) -> Sequence[object]:
        covariates = self.confounders(context)
        checks = context.covariate_checks(
            self.treatment, context.outcome(self.outcome).source, covariates, randomised=False
        )
        arguments = self.arguments(context, "covariates")
        if "learner" in arguments:
            arguments["seed"] = context.seed
        return [type(self).estimate(context.data, **arguments, covariates=covariates).with_checks(*checks)]


class ResponseSurface(Observables):
    """A model of the outcome in each arm."""

    estimate = response_surface
    estimand: Literal["ate", "att"] = Field(default="ate", description="The effect on everyone, or on the treated.")
    learner: Learner = Field(default="flexible", description=ABOUT_LEARNER)


class Aipw(Observables):
    """Outcome models and propensity weights together, cross-fitted."""

    estimate = aipw
    estimand: Literal["ate", "att"] = Field(default="ate", description="The effect on everyone, or on the treated.")
    learner: Learner = Field(default="flexible", description=ABOUT_LEARNER)
    folds: int | None = Field(
        default=None, description="Folds for cross-fitting. By default, each row or cluster is held out in turn."
    )


class Match(Observables):
    """Exact or propensity-score matching."""

    estimate = match
    method: Literal["propensity", "exact"] = Field(default="propensity", description="What to match on.")
    estimand: Literal["ate", "att"] = Field(default="att", description="The effect on everyone, or on the treated.")
    caliper: float | None = Field(default=None, description="The furthest match, in SDs of the score's log odds.")
    replace: bool = Field(default=True, description="Whether a control may be used more than once.")


class PolicySection(Adjusted):
    """What a rule or a risk score would have achieved."""

    score: str = Field(description="The column to treat by, highest first. A 0/1 column is a rule.")
    groups: str | None = Field(default=None, description="A column of groups to compare rules across.")
    share: float | None = Field(
        default=None, description="The share that those rules treat. By default, a 0/1 rule's, or the actual one."
    )
    strength: float = Field(default=2, description="The largest odds ratio of unseen confounders in the bands.")

    def analyse(self, context: Context) -> Sequence[object]:
        covariates = self.confounders(context)
        context.covariate_checks(self.treatment, context.outcome(self.outcome).source, covariates, randomised=False)
        arguments = self.arguments(context, "covariates")
        return [evaluate_policy(context.data, **arguments, covariates=covariates, seed=context.seed)]
