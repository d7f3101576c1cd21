"""The arguments that designs share with `itt`, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypedDict, TypeVar

from bayesie.data.arms import Level
from bayesie.data.columns import Names
from bayesie.data.measurement import Standardise
from bayesie.data.outcomes import Described, Winsorise
from bayesie.data.rows import Weights
from bayesie.errors import InputError, suggestion

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


class Measured(Described, total=False):
    transform: str | None
    winsorise: Winsorise
    units: str | None
    event: Level
    standardise: Standardise
    where: str | None


class Compared(Measured, total=False):
    treated: Level
    control: Level
    weights: Weights


class Clustered(Compared, total=False):
    cluster: str | None


class Stratified(Clustered, total=False):
    strata: Names


class Randomised(Stratified, total=False):
    other_arms: Names


class Adjusted(TypedDict, total=False):
    baseline_outcome: Names
    fixed_effects: Names


class Instrumented(Stratified, Adjusted, total=False):
    pass


class Specified(Randomised, Adjusted, total=False):
    pass


class Regressed(Randomised, total=False):
    weighting: str | None


def takes(shared: Any) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Spell out a design's `**options` in its signature, and refuse any other, which it would ignore."""

    def decorate(design: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        *declared, _ = inspect.signature(design).parameters.values()
        extra = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            for name in reversed(shared.__annotations__)
        ]
        signature = inspect.signature(design).replace(parameters=[*declared, *extra])

        @functools.wraps(design)
        def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
            if unknown := kwargs.keys() - signature.parameters.keys():
                name = min(unknown)
                raise InputError(f"{design.__name__} takes no '{name}'. {suggestion(name, signature.parameters)}")
            return design(*args, **kwargs)

        vars(checked)["__signature__"] = signature
        return checked

    return decorate
