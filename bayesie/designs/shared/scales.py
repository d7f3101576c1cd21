"""What an estimate on logged or capped data leaves unsaid: the same design, run again on the outcome as it is."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ParamSpec

from bayesie.data.outcomes import TRANSFORMS, capping_in_words
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Check
from bayesie.errors import InputError, one_of

MEAN_CHECK = "effect on the mean"
Arguments = ParamSpec("Arguments")
Design = Callable[Arguments, Evidence]
Again = Callable[..., Evidence | None]


def on_every_scale(*, ratio: bool = False, levels: bool = True) -> Callable[[Design[Arguments]], Design[Arguments]]:
    """Give a design's evidence its `for_money`, `uncapped` and `scale_free`.

    `ratio` says that the design can estimate a ratio of means. Without `levels`, its assumptions hold on one scale
    only, so its logs are not run again.
    """

    def decorate(design: Design[Arguments]) -> Design[Arguments]:
        @functools.wraps(design)
        def complete(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Evidence:
            given = dict(zip(inspect.signature(design).parameters, args, strict=False)) | kwargs

            def again(run: Callable[..., Evidence] = design, **changes: Any) -> Evidence | None:
                with suppress(InputError):
                    return run(**(given | changes))
                return None

            transform = given.get("transform") and one_of("transform", given["transform"], TRANSFORMS)
            evidence = design(*args, **kwargs)
            rerun = levels and not given.get("direct_effect")  # that prior is about one scale
            if transform == "log":
                evidence = _with_money(evidence, evidence.for_money or (again(transform=None) if rerun else None))
            if transform == "asinh":
                evidence = _with_scale_free(evidence, again, ratio)
            if not evidence.outcome.capped:
                return evidence
            return _with_uncapped(evidence, again(complete, winsorise=None))

        return complete

    return decorate


def _with_money(evidence: Evidence, in_levels: Evidence | None) -> Evidence:
    if in_levels is None or in_levels.outcome.units == "log":
        return replace(evidence, for_money=in_levels)
    message = (
        "The mean of logs is not the log of the mean, so any money comes from the effect on the mean: "
        f"{in_levels.in_words()} {in_levels.outcome.reader_units}".strip()
        + "."
    )
    values = {"estimate": in_levels.estimate, "se": in_levels.se}
    check = Check(name=MEAN_CHECK, status="note", message=message, values=values)
    return replace(evidence, for_money=in_levels, checks=(*evidence.checks, check))


def _with_scale_free(evidence: Evidence, again: Again, has_ratio: bool) -> Evidence:
    """With zeros, an effect on the asinh depends on the currency, even in its sign (Chen and Roth 2024)."""
    if not evidence.outcome.has_zeros:
        return evidence
    free = (again(transform="ratio") if has_ratio else None) or again(transform=None)
    message = (
        "The outcome has zeros, so this effect, and even the chance that it helps, depends on its currency or units."
    )
    values = {}
    if free:
        what = "log of the ratio of means" if free.outcome.units == "log" else "effect on the mean"
        message += f" The {what}, which does not, is {free.in_words()}."
        values = {"estimate": free.estimate, "se": free.se}
    check = Check(name="asinh", status="warning", message=message, values=values)
    return replace(evidence, scale_free=free, checks=(*evidence.checks, check))


def _with_uncapped(evidence: Evidence, uncapped: Evidence | None) -> Evidence:
    assert evidence.outcome.capped
    message = f"{capping_in_words(evidence.outcome.capped)} (winsorised), so this is not the effect on the true mean."
    values = {}
    if uncapped:
        message += f" Uncapped, it is {uncapped.in_words()}."
        values = {"estimate": uncapped.estimate, "se": uncapped.se}
    check = Check(name="winsorising", status="note", message=message, values=values)
    return replace(evidence, uncapped=uncapped, checks=(*evidence.checks, check))
