"""Draws and data in the containers that ArviZ reads."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bayesie.designs.shared.trial import TrialEvidence
from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence
from bayesie.inference.stan import toolchain


class Quantities(NamedTuple):
    """What a fit drew, by chain and draw, in plain arrays: a first `xarray.Dataset` can take half a second.

    `variables` and `labels` are as `dataset` takes them. `stats` are the sampler's own.
    """

    variables: Mapping[str, Floats | tuple[str, Floats]]
    labels: Mapping[str, Sequence[Any]]
    stats: Mapping[str, Floats]

    def of(self, name: str) -> Floats:
        value = self.variables[name]
        return value[1] if isinstance(value, tuple) else value


def dataset(variables: Mapping[str, Floats | tuple[str, Floats]], **labels: Sequence[Any]) -> Any:
    """Draws as an `xarray.Dataset`. A vector is given as (name of its dimension, draws)."""
    import xarray

    arrays = {
        name: (("chain", "draw", value[0]), value[1]) if isinstance(value, tuple) else (("chain", "draw"), value)
        for name, value in variables.items()
    }
    chains, draws = next(iter(arrays.values()))[1].shape[:2]
    return xarray.Dataset(arrays, {"chain": range(chains), "draw": range(draws), **labels})


def observed_data(evidence: Evidence) -> Any:
    """A trial's outcomes and arms. Other evidence is known by its estimate and standard error."""
    import xarray

    if isinstance(evidence, TrialEvidence):
        sample = evidence.trial.sample
        return xarray.Dataset({"outcome": ("row", sample.y), "arm": ("row", sample.arm)})
    return xarray.Dataset({"estimate": ("study", [evidence.estimate]), "se": ("study", [evidence.se])})


def load_arviz() -> Any:
    # On import, ArviZ 0.23 announces its successor and stamps a file, which two processes can collide on.
    with warnings.catch_warnings(), toolchain.locked(toolchain.cache_folder() / "arviz"):
        warnings.simplefilter("ignore", FutureWarning)
        import arviz
    return arviz


def in_groups(datasets: Mapping[str, Any]) -> Any:
    """An `InferenceData` for ArviZ 0, and a `DataTree` from ArviZ 1 on: neither reads the other's."""
    import xarray

    arviz = load_arviz()
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**datasets)
    return xarray.DataTree.from_dict(dict(datasets))
