"""What a design's section is given."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bayesie.data.cells import key
from bayesie.data.rounds import for_round
from bayesie.designs.graphs.dag import Dag
from bayesie.designs.trials.factorial import Factorial
from bayesie.designs.trials.rounds import Layout
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.errors import InputError
from bayesie.evaluation.criteria import Criteria
from bayesie.study.money import DecisionSettings
from bayesie.study.outcome import OutcomeSettings
from bayesie.study.settings import Value


@dataclass
class Context:
    """Sections run in the order of `Study`'s fields. One may leave here what later ones build on."""

    load: Callable[[str | None], pd.DataFrame]  # the study's data file, or another by name
    outcomes: Sequence[OutcomeSettings]
    supplied: Collection[str]  # the keys of outcomes that some section is about, which the trial need not have
    decision: DecisionSettings | None
    judge: Callable[[Sequence[object]], Criteria]  # the thresholds and costs that `evaluate` would use for these
    seed: int
    results: list[object] = field(default_factory=list)  # of the sections so far
    files: dict[str, str] = field(default_factory=dict)  # further output, by name
    arms: list[dict[str, Any]] = field(default_factory=list)  # the trial's arguments for each treated arm
    weighting: str = "auto"  # of the trial's strata
    sites: Sequence[str] = ()
    layout: Layout = field(default_factory=Layout)  # of the trial's rounds, if there is a row for each
    crossed: pd.DataFrame | None = None  # the data with a factorial design's arms
    offers: dict[str, list[Evidence | Factorial]] = field(default_factory=dict)  # the trial's, by each outcome's key
    indices: set[str] = field(default_factory=set)  # the keys of outcomes that are a family's index
    graph: Dag | None = None

    @property
    def data(self) -> pd.DataFrame:
        return self.load(None) if self.crossed is None else self.crossed

    def rounds_of(self, outcome: OutcomeSettings, only: Value | None = None) -> Layout:
        """Where its rounds are, or `only` one of them."""
        rounds: Any = outcome.rounds
        if only is not None and isinstance(rounds, dict):
            rounds = {str(only): for_round(rounds, str(only), "rounds")}
        elif only is not None:
            rounds = [only]
        return self.layout._replace(rounds=rounds)

    def in_trial(self, section: str, outcome: OutcomeSettings) -> list[dict[str, Any]]:
        """For each treated arm, the arguments that name the trial and the outcome."""
        return [
            arm | outcome.arguments | {"weights": outcome.weights or arm["weights"]} for arm in self.trial_arms(section)
        ]

    def outcome(self, name: str) -> OutcomeSettings:
        return next(outcome for outcome in self.outcomes if key(outcome.name) == key(name))

    def trial_arms(self, section: str) -> list[dict[str, Any]]:
        if not self.arms:
            raise InputError(f"[{section}] builds on a trial, and the study file has no [design]. Add one.")
        return self.arms

    def covariate_checks(
        self, treatment: str, outcome: str, covariates: Sequence[str], randomised: bool
    ) -> list[Check]:
        """Refuse covariates that the study's graph forbids, or that leave a back door open."""
        return self.graph.covariate_checks(treatment, outcome, covariates, randomised) if self.graph else []
