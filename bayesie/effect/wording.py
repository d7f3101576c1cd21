"""Numbers as a reader should see them: no false precision, no certainty that was not measured."""

import math
from collections.abc import Iterable

from bayesie.effect.messages import laid_out, say, together


def decimals(spread: float) -> int:
    """Decimal places that show two significant digits of an uncertainty."""
    if not math.isfinite(spread) or spread <= 0:
        return 2
    return 1 - math.floor(math.log10(spread))


def number(value: float, spread: float | None = None) -> str:
    """Round `value` to two significant digits of `spread`, or to three of its own."""
    if spread is not None:
        return to_places(value, decimals(spread))
    most_places = max(decimals(abs(value)) + 1, 0)
    return to_places(value, len(f"{value:.{most_places}f}".partition(".")[2].rstrip("0")))


def to_places(value: float, places: int) -> str:
    """With fewer than none, it is rounded to tens, hundreds and so on."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return laid_out(f"{{value:,.{max(places, 0)}f}}", value=round(float(value), places))


def whole(count: float) -> str:
    return laid_out("{count:,.0f}", count=count)


def percent(share: float, places: int = 0) -> str:
    return laid_out(f"{{share:.{places}%}}", share=share)


def between(lower: str, upper: str) -> str:
    return say("{lower} to {upper}", lower=lower, upper=upper)


def one_or_between(lower: str, upper: str) -> str:
    return lower if lower == upper else between(lower, upper)


def span(ends: Iterable[float], spread: float | None = None) -> str:
    lower, upper = ends
    return between(number(lower, spread), number(upper, spread))


def with_aside(text: str, aside: str | None) -> str:
    """The text and then, if there is one, the aside in brackets."""
    return laid_out("{text} ({aside})", text=text, aside=aside) if aside else text


def with_interval(estimate: float, ends: Iterable[float], spread: float) -> str:
    return with_aside(number(estimate, spread), span(ends, spread))


def chance(probability: float) -> str:
    """A probability in whole percent, never 0% or 100%."""
    if probability < 0.005:
        return "<1%"
    if probability >= 0.995:
        return ">99%"
    return percent(probability)


def bare_p(p: float) -> str:
    if math.isnan(p):
        return "–"
    if p < 0.001:
        return laid_out("<{p:.3f}", p=0.001)
    return laid_out("{p:.3f}" if p < 0.1 else "{p:.2f}", p=p)


def p_value(p: float) -> str:
    if p < 0.001:
        return laid_out("p < {p:.3f}", p=0.001)
    return laid_out("p = {p}", p=bare_p(p))


def quoted(names: Iterable[str], most: int = 8) -> str:
    """The first few names, for a message that is translated."""
    in_quotes = [laid_out("'{name}'", name=name) for name in names]
    shown = together(in_quotes[:most], ", ")
    if len(in_quotes) <= most:
        return shown
    return say("{names} and {others:,} more", names=shown, others=len(in_quotes) - most)
