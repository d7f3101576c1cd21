"""What an estimate on logged or capped data leaves unsaid: the same design, run again on the outcome as it is."""

import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ParamSpec

from bayesie.data.outcomes import TRANSFORMS, capped_ends
from bayesie.effect.checks import Check
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import say, term, together
from bayesie.errors import InputError, one_of

MEAN_CHECK = term("effect on the mean")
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
                if "transform" in changes and "margin" in given:
                    changes["margin"] = None  # it is about one scale
                with suppress(InputError):
                    return run(**(given | changes))
                return None

            transform = given.get("transform") and one_of("transform", given["transform"], TRANSFORMS)
            evidence = design(*args, **kwargs)
            rerun = levels and not given.get("direct_effect")  # that prior is about one scale
            if transform == "log" and not given.get("standardise"):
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
    message = say(
        "The mean of logs is not the log of the mean, so any money comes from the effect on the mean: {effect}.",
        effect=in_levels.outcome.with_units(in_levels.in_words()),
    )
    check = Check(name=MEAN_CHECK, status="note", message=message, values=_numbers(in_levels))
    return replace(evidence.with_checks(check), for_money=in_levels)


def _numbers(evidence: Evidence | None) -> dict[str, float]:
    return {"estimate": evidence.estimate, "se": evidence.se} if evidence else {}


def _with_scale_free(evidence: Evidence, again: Again, has_ratio: bool) -> Evidence:
    """With zeros, an effect on the asinh depends on the currency, even in its sign (Chen and Roth 2024)."""
    if not evidence.outcome.has_zeros:
        return evidence
    free = (again(transform="ratio") if has_ratio else None) or again(transform=None)
    sentences = [
        say(
            "The outcome has zeros, so this effect, and even the chance that it helps, depends on its currency "
            "or units."
        )
    ]
    if free and free.outcome.units == "log":
        sentences.append(say("The log of the ratio of means, which does not, is {effect}.", effect=free.in_words()))
    elif free:
        sentences.append(say("The effect on the mean, which does not, is {effect}.", effect=free.in_words()))
    check = Check(name=term("asinh"), status="warning", message=together(sentences), values=_numbers(free))
    return replace(evidence.with_checks(check), scale_free=free)


def _with_uncapped(evidence: Evidence, uncapped: Evidence | None) -> Evidence:
    assert evidence.outcome.capped
    sentences = [
        say(
            "Extreme values, {ends}, were capped (winsorised), so this is not the effect on the true mean.",
            ends=capped_ends(evidence.outcome.capped),
        )
    ]
    if uncapped:
        sentences.append(say("Uncapped, it is {effect}.", effect=uncapped.in_words()))
    check = Check(name=term("winsorising"), status="note", message=together(sentences), values=_numbers(uncapped))
    return replace(evidence.with_checks(check), uncapped=uncapped)
