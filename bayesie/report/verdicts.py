"""What the chances allow one to say."""

from collections.abc import Iterable, Sequence

from bayesie.effect.messages import say
from bayesie.effect.summary import LIKELY
from bayesie.effect.wording import chance, one_or_between

CONFIDENT = ("likely", "unlikely")


def verdict(chances: Sequence[float]) -> str:
    """What the chances under all the priors, taken together, allow one to say."""
    if min(chances) >= LIKELY:
        return "likely"
    if 1 - max(chances) >= LIKELY:
        return "unlikely"
    return "depends" if min(chances) < 0.5 < max(chances) and max(chances) - min(chances) > 0.2 else "unclear"


def shared_verdict(chances: Sequence[float], second_opinion: Sequence[float], at_bounds: Sequence[float]) -> str:
    """The verdict, which is confident only if another way of measuring the same thing shares it, and if it holds at
    the bounds that uneven attrition leaves.
    """
    first = verdict(chances)
    if first in CONFIDENT and verdict([*chances, *at_bounds]) != first:
        return "attrition"
    return "unclear" if first in CONFIDENT and verdict([*chances, *second_opinion]) != first else first


def chance_range(chances: Iterable[float], plainly: bool = False) -> str:
    """From the lowest to the highest. `plainly` has words for "<" and ">"."""
    lowest, highest = (_in_words(end) if plainly else end for end in _ends(chances))
    return one_or_between(lowest, highest)


def is_a_range(chances: Iterable[float]) -> bool:
    lowest, highest = _ends(chances)
    return lowest != highest


def _ends(chances: Iterable[float]) -> tuple[str, str]:
    ordered = sorted(chances)
    ends = (chance(ordered[0]), chance(ordered[-1]))
    return {("99%", ">99%"): (">98%", ">98%"), ("<1%", "1%"): ("<2%", "<2%")}.get(ends, ends)


def _in_words(written: str) -> str:
    if written.startswith("<"):
        return say("under {chance}", chance=written[1:])
    if written.startswith(">"):
        return say("over {chance}", chance=written[1:])
    return written
