"""Sampling a Stan program until it has converged, or refusing the fit."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bayesie.effect.arrays import Floats
from bayesie.effect.limits import require_seed
from bayesie.effect.priors import Flat, Prior
from bayesie.errors import ConvergenceError, ToolchainError
from bayesie.inference.posterior import Diagnostics
from bayesie.inference.stan import toolchain
from bayesie.inference.stan.convergence import diagnose
from bayesie.inference.stan.interrupts import stoppable

CHAINS = 4
# For programs whose parameters are close to standard normal already, a short warm-up and long steps mostly do.
BRISK: dict[str, Any] = {
    "adapt_delta": 0.75,
    "iter_warmup": 150,
    "adapt_init_phase": 30,
    "adapt_metric_window": 90,
    "adapt_step_size": 30,
    "iter_sampling": 1000,
    "max_treedepth": 5,
}
# In a large trial, what varies only between strata is far less certain than the rest. Learning such unequal scales
# takes several windows, each twice as long as the last.
BRISK_IF_LARGE = BRISK | {"iter_warmup": 225, "adapt_metric_window": 11}
ATTEMPTS: tuple[dict[str, Any], ...] = (
    {"adapt_delta": 0.9, "iter_warmup": 400, "iter_sampling": 1000},
    {"adapt_delta": 0.98, "iter_warmup": 1000, "iter_sampling": 2000, "max_treedepth": 11},
    {"adapt_delta": 0.998, "iter_warmup": 1500, "iter_sampling": 4000, "max_treedepth": 12},
)


class Run(NamedTuple):
    """A converged fit. Arrays are indexed by chain, then draw."""

    draws: Mapping[str, Floats]
    diagnostics: Diagnostics
    stats: Mapping[str, Floats]

    def thinned(self, size: int) -> list[dict[str, Floats]]:
        """Evenly spaced single draws."""
        chains, length = next(iter(self.draws.values())).shape[:2]
        places = [divmod(int(i), length) for i in np.linspace(0, chains * length - 1, size)]
        return [{name: values[place] for name, values in self.draws.items()} for place in places]

    def in_units(self, centre: float, scale: float) -> "Run":
        """With the effect, which was sampled standardised, in the outcome's own units."""
        draws = {**self.draws, "effect": centre + scale * self.draws["effect"]}
        diagnostics = self.diagnostics.model_copy(update={"mcse": self.diagnostics.mcse * scale})
        return Run(draws, diagnostics, self.stats)


def prior_data(prior: Prior, centre: float, scale: float) -> dict[str, Any]:
    """A prior as the `K` and `prior` of conjugate_prior.stanfunctions, on (effect - centre) / scale."""
    if isinstance(prior, Flat):
        return {"K": 0, "prior": np.empty((0, 4))}
    weight, loc, width, shape = prior.parts
    return {"K": len(weight), "prior": np.column_stack([weight, (loc - centre) / scale, width / scale, shape])}


def sample(
    program: str | Path,
    data: Mapping[str, Any],
    *,
    watch: Sequence[str],
    seed: int,
    inits: float | Sequence[Mapping[str, Any]] = 0.5,
    brisk: dict[str, Any] | None = None,
) -> Run:
    """Sample with ever safer settings until the `watch`ed quantities, the effect first, have converged.

    `brisk` are quicker settings to try before those.
    """
    require_seed(seed)
    tools = toolchain.ensure()
    model = toolchain.compiled(program, tools)
    for attempt, settings in enumerate((brisk, *ATTEMPTS) if brisk else ATTEMPTS, 1):
        if attempt > (2 if brisk else 1):
            toolchain.announce(
                f"The Stan model '{Path(program).stem}' has not converged. Trying safer, slower settings."
            )
        with tempfile.TemporaryDirectory() as folder, toolchain.activated(tools), stoppable(folder):
            try:
                fit = model.sample(
                    dict(data),
                    chains=CHAINS,
                    parallel_chains=CHAINS,
                    seed=int(seed),
                    inits=inits,
                    output_dir=folder,
                    show_progress=False,
                    refresh=10_000,
                    **settings,
                )
                draws = {
                    name: v.reshape(CHAINS, v.shape[0] // CHAINS, *v.shape[1:])
                    for name, v in fit.stan_variables().items()
                }
                stats = fit.method_variables()
            except (RuntimeError, ValueError) as error:
                raise ToolchainError(
                    f"Stan stopped while sampling '{Path(program).stem}'. Check that the disk is not full, and "
                    f"run `bayesie doctor`. It said:\n{str(error)[:1000]}"
                ) from None
        diverging = stats["divergent__"].T > 0
        diagnostics = diagnose([draws[name] for name in watch], int(diverging.sum()), attempt)
        if diagnostics.converged:
            kept = {"diverging": diverging, "energy": stats["energy__"].T, "lp": stats["lp__"].T}
            return Run(draws, diagnostics, kept)
    raise ConvergenceError(
        f"The Stan model '{Path(program).stem}' did not converge in {attempt} attempts ({diagnostics}), so there "
        "is no result. Use the Gaussian model with the exact engine, or fewer covariates."
    )
