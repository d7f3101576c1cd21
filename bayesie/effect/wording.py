"""Numbers as a reader should see them: no false precision, no certainty that was not measured."""

import math
from collections.abc import Iterable


def decimals(spread: float) -> int:
    """Decimal places that show two significant digits of an uncertainty."""
    if not math.isfinite(spread) or spread <= 0:
        return 2
    return 1 - math.floor(math.log10(spread))


def number(value: float, spread: float | None = None) -> str:
    """Round `value` to two significant digits of `spread`, or to three of its own."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    places = max(decimals(abs(value)) + 1, 0) if spread is None else decimals(spread)
    text = f"{round(float(value), places) + 0.0:,.{max(places, 0)}f}"
    if spread is None and "." in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace("-", "−")


def span(ends: Iterable[float], spread: float | None = None) -> str:
    return " to ".join(number(end, spread) for end in ends)


def chance(probability: float) -> str:
    """A probability in whole percent, never 0% or 100%."""
    if probability < 0.005:
        return "<1%"
    return ">99%" if probability >= 0.995 else f"{probability:.0%}"


def bare_p(p: float) -> str:
    return "–" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {bare_p(p)}"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"
