"""The public names."""

from bayesie.commands.run import redraw, run
from bayesie.data.files import read_data
from bayesie.data.variables import derive
from bayesie.decision.alternatives import Alternative
from bayesie.decision.amounts import Range
from bayesie.decision.decide import decide
from bayesie.decision.joint import rank_arms
from bayesie.decision.planning import plan
from bayesie.decision.programme import Programme
from bayesie.decision.robustness import robustness, sceptical_prior
from bayesie.decision.trial_plan import TrialPlan
from bayesie.decision.weighing import Decision
from bayesie.designs.did.estimator import did
from bayesie.designs.graphs.dag import Dag
from bayesie.designs.heterogeneity.best_arms import best_arms
from bayesie.designs.heterogeneity.forest import causal_forest
from bayesie.designs.heterogeneity.targeting import targeting
from bayesie.designs.heterogeneity.tree import causal_tree
from bayesie.designs.interrupted_series import interrupted_series
from bayesie.designs.iv.compliers import compliers
from bayesie.designs.iv.estimator import iv
from bayesie.designs.observables.adjustment import aipw, response_surface
from bayesie.designs.observables.matching import match
from bayesie.designs.observables.policy import evaluate_policy
from bayesie.designs.persistence import persistence
from bayesie.designs.quantiles import quantile_effects
from bayesie.designs.rd.estimator import rd
from bayesie.designs.shared.confounding import sensitivity
from bayesie.designs.surrogate.backtest import surrogate_backtest
from bayesie.designs.surrogate.evidence import surrogate_index, surrogate_score
from bayesie.designs.trials.factorial import factorial
from bayesie.designs.trials.family import family
from bayesie.designs.trials.itt import itt
from bayesie.designs.trials.sites import at_scale
from bayesie.effect.benchmarks import benchmark_prior
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence, from_estimate
from bayesie.effect.priors import Flat, Mixture, Normal, Prior, SkewNormal
from bayesie.effect.target import Target
from bayesie.effect.units import Estimand
from bayesie.elicitation.beans import read_beans
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.priors import fit_priors, read_priors
from bayesie.elicitation.typed import from_beans
from bayesie.errors import BayesieError, ConvergenceError, InputError, ToolchainError
from bayesie.evaluation.evaluate import evaluate
from bayesie.evaluation.record import Record
from bayesie.evaluation.record_file import read_record
from bayesie.inference.literature import literature_prior
from bayesie.inference.posterior import Posterior
from bayesie.inference.predictive import predictive_check
from bayesie.inference.subgroups import subgroups
from bayesie.inference.update import update
from bayesie.report.drawing import draw
from bayesie.report.output import write_report

__all__ = [
    "Alternative",
    "BayesieError",
    "Check",
    "ConvergenceError",
    "Dag",
    "Decision",
    "Estimand",
    "Evidence",
    "Flat",
    "Grid",
    "InputError",
    "Mixture",
    "Normal",
    "Posterior",
    "Prior",
    "Programme",
    "Range",
    "Record",
    "SkewNormal",
    "Target",
    "ToolchainError",
    "TrialPlan",
    "aipw",
    "at_scale",
    "benchmark_prior",
    "best_arms",
    "causal_forest",
    "causal_tree",
    "compliers",
    "decide",
    "derive",
    "did",
    "draw",
    "evaluate",
    "evaluate_policy",
    "factorial",
    "family",
    "fit_priors",
    "from_beans",
    "from_estimate",
    "interrupted_series",
    "itt",
    "iv",
    "literature_prior",
    "match",
    "persistence",
    "plan",
    "predictive_check",
    "quantile_effects",
    "rank_arms",
    "rd",
    "read_beans",
    "read_data",
    "read_priors",
    "read_record",
    "redraw",
    "response_surface",
    "robustness",
    "run",
    "sceptical_prior",
    "sensitivity",
    "subgroups",
    "surrogate_backtest",
    "surrogate_index",
    "surrogate_score",
    "targeting",
    "update",
    "write_report",
]
