"""Bayesian impact evaluation: from experts' beans and a trial to the chance that a programme pays."""

from bayesie.commands.run import redraw, run
from bayesie.decision.decide import Decision, decide
from bayesie.decision.joint import rank_arms
from bayesie.decision.planning import plan
from bayesie.decision.robustness import robustness, sceptical_prior
from bayesie.designs.itt import itt
from bayesie.effect.evidence import Evidence, from_estimate
from bayesie.effect.exhibits import Check
from bayesie.effect.priors import Flat, Mixture, Normal, Prior, SkewNormal
from bayesie.effect.units import Estimand
from bayesie.elicitation.beans import read_beans
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.prior_file import read_priors
from bayesie.elicitation.priors import fit_priors
from bayesie.errors import BayesieError, ConvergenceError, InputError, ToolchainError
from bayesie.inference.literature import literature_prior
from bayesie.inference.posterior import Posterior
from bayesie.inference.update import update
from bayesie.study.record import read_record
from bayesie.tables.files import read_data

__all__ = [
    "BayesieError",
    "Check",
    "ConvergenceError",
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
    "SkewNormal",
    "ToolchainError",
    "decide",
    "fit_priors",
    "from_estimate",
    "itt",
    "literature_prior",
    "plan",
    "rank_arms",
    "read_beans",
    "read_data",
    "read_priors",
    "read_record",
    "redraw",
    "robustness",
    "run",
    "sceptical_prior",
    "update",
]
