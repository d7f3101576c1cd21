"""Bin labels as people write them, in English and Spanish, and the edges that they imply."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from bayesie.data.cells import key
from bayesie.data.numbers import plain
from bayesie.errors import InputError

_NUMBER = r"[-+]?(?:\d{1,3}(?:[,.]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?"
_END = rf"(-?inf|\+inf|{_NUMBER})"
_UNITS = {
    "pp": r"percentage points?|puntos? porcentual(?:es)?|p\.p\.?|ppts?\b|pp\b",
    "percent": r"per ?cent\b|por ciento",
    "sd": r"standard deviations?|desviaci\w+ est[aá]ndar|s\.d\.?|sds?\b",
    "%": "%",
}
_BELOW = (
    r"<=?|=<|less than(?: or equal to)?|lower than|fewer than|below|under|up to|at most|menos de|menor (?:o "
    r"igual )?(?:que|a|de)|hasta|(?:por )?debajo de|inferior a"
)
_ABOVE = (
    r">=?|=>|(?:more|greater|higher) than(?: or equal to)?|above|over|at least|m[aá]s de|mayor (?:o igual "
    r")?(?:que|a|de)|al menos|(?:por )?encima de|superior a|desde"
)
_OR_BELOW = r"(?:or|and) (?:less|lower|fewer|below|under)|[oy] menos|o menor|o inferior"
_OR_ABOVE = r"\+|(?:or|and) (?:more|higher|greater|above|over|up)|[oy] m[aá]s|o mayor|o superior|en adelante"
_RANGE = re.compile(
    rf"(?:from |between |de |desde |entre |more than |m[aá]s de |> ?)?{_END} ?(?:to|and|a|y|hasta|-|\.\.\.?|"
    r"(?:<=? ?\w+ ?<=?)) ?"
    rf"(?:less than |under |menos de |< ?)?{_END}"
)
_ZERO = re.compile(
    r"(?:exactly |exactamente )?(?:zero|cero|no (?:effect|change|impact)|sin (?:efecto|cambios?)|ning[uú]n "
    r"(?:efecto|cambio))(?: \(0\))?"
)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic"
_DATE = re.compile(
    rf"\d{{1,2}}[-/ ](?:{_MONTHS})[a-z]*\.?(?:[-/ ]\d+)?|(?:{_MONTHS})[a-z]*\.?[-/ ]\d+|\d{{4}}-\d\d-\d\d.*|"
    rf"\d{{1,2}}[/.]\d{{1,2}}[/.]\d{{2,4}}.*"
)
_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "‐": "-", "≤": "<=", "≥": ">=", "∞": "inf", "$": "", "€": "", "£": ""}
)


class Label(NamedTuple):
    """A bin as written. Decimals keep the precision of each end, which tells rounding from a hole."""

    text: str
    lower: Decimal
    upper: Decimal
    exact: bool = False  # in interval notation, so never rounded
    units: str = ""  # a unit written in the label


class Bin(NamedTuple):
    lower: float
    upper: float

    def __str__(self) -> str:
        if self.lower == self.upper:
            return f"{self.lower:.12g}"
        if math.isinf(self.lower):
            return f"<{self.upper:.12g}"
        return f">={self.lower:.12g}" if math.isinf(self.upper) else f"[{self.lower:.12g},{self.upper:.12g})"


def looks_like_a_date(text: str) -> bool:
    return bool(_DATE.fullmatch(key(text)))


def read_label(text: str, decimal: str | None = None) -> Label | None:
    """Read one label, or return None if it is not one. `decimal` settles numbers such as 1,000."""
    words = key(text).translate(_SIGNS).replace("infinity", "inf").lstrip("'")
    units = next((name for name, pattern in _UNITS.items() if re.search(pattern, words)), "")
    words = re.sub(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)", lambda grouped: grouped[0].replace(" ", ""), words)
    words = " ".join(re.sub("|".join(_UNITS.values()) + r"|\b(usd|points?|puntos?)\b", "", words).split())
    if looks_like_a_date(words):
        return None

    def label(lower: str, upper: str, exact: bool = False) -> Label:
        return Label(text, *sorted(_decimal(end, text, decimal) for end in (lower, upper)), exact, units)  # type: ignore[call-arg, arg-type]

    if brackets := re.fullmatch(r"[\[(\]] ?(.*?) ?[\[)\]]", words):
        inside = brackets[1]
        match = re.fullmatch(rf"{_END} ?(?:;|, ) ?{_END}", inside) or _RANGE.fullmatch(inside)
        if not match and inside.count(",") == 1:
            match = re.fullmatch(rf"{_END} ?, ?{_END}", inside.replace(",", ", "))
        return label(match[1], match[2], exact=True) if match else None
    if match := _RANGE.fullmatch(words):
        return label(match[1], match[2])
    if match := re.fullmatch(rf"(?:{_BELOW}) ?({_NUMBER})|({_NUMBER}) ?(?:{_OR_BELOW})", words):
        return label("-inf", match[1] or match[2])
    if match := re.fullmatch(rf"(?:{_ABOVE}) ?({_NUMBER})|({_NUMBER}) ?(?:{_OR_ABOVE})", words):
        return label(match[1] or match[2], "inf")
    if match := re.fullmatch(rf"(?:exactly |exactamente |= ?)?({_NUMBER})(?: \(.*\))?", words):
        return label(match[1], match[1])
    return label("0", "0") if _ZERO.fullmatch(words) else None


def _decimal(end: str, label: str, decimal: str | None) -> Decimal:
    point = plain(end, ".")
    comma = plain(end, ",")
    if point is not None and comma is not None and point != comma:
        if decimal is None:
            raise InputError(
                f"in the bin '{label}', {end} could have a decimal mark or a thousands separator. Write the "
                'number without a thousands separator, or set decimal = "." or decimal = ",".'
            )
        return Decimal(point if decimal == "." else comma)
    if point is None and comma is None:
        raise InputError(f"in the bin '{label}', {end} is not a number. Correct the label.")
    return Decimal(point or comma or "")


def numbers_in(text: str) -> list[str]:
    """The numbers of a label outside interval notation, whose commas may show the decimal mark."""
    return [] if re.match(r"\s*[\[(\]]", text) else re.findall(_NUMBER, text.translate(_SIGNS))


def edges(labels: Sequence[Label]) -> list[Bin]:
    """The bins of one grid, in the order given. Holes and overlaps are refused by name.

    Rounded labels that do not touch ("0.3 to 0.7", "0.8 to 1.2") meet halfway. A label that is just zero
    is a point, "exactly no effect", unless it is one of a run of single numbers.
    """
    order = sorted(range(len(labels)), key=lambda i: (labels[i].lower, labels[i].upper))
    ordered = [labels[i] for i in order]
    ends = [[label.lower, label.upper] for label in ordered]
    touching = any(a.upper == b.lower for a, b in pairwise(ordered))
    for i, (a, b) in enumerate(pairwise(ordered)):
        if a.upper > b.lower or (a.lower, a.upper) == (b.lower, b.upper):
            raise InputError(f"the bins '{a.text}' and '{b.text}' overlap. Correct one, so that they only meet.")
        if not (gap := b.lower - a.upper):
            continue
        rounding = Decimal(1).scaleb(min(0, int(a.upper.as_tuple().exponent), int(b.lower.as_tuple().exponent)))
        widths = [label.upper - label.lower for label in (a, b)]
        as_wide_as_a_bin = touching and all(widths) and gap >= min(widths)
        if gap > rounding or a.exact or b.exact or as_wide_as_a_bin:
            raise InputError(
                f"there is a hole between the bins '{a.text}' and '{b.text}'. Add the missing bin, with 0 beans "
                "if it is empty, or correct the labels."
            )
        ends[i][1] = ends[i + 1][0] = a.upper + gap / 2
    run_of_numbers = sum(label.lower == label.upper for label in ordered) > 1
    for i, label in enumerate(ordered):
        if label.lower == label.upper == 0 and not run_of_numbers:
            ends[i] = [label.lower, label.upper]
        elif label.lower == label.upper and i in (0, len(ordered) - 1):
            half = max(label.lower - ends[i][0], ends[i][1] - label.upper)
            ends[i] = [label.lower - half, label.upper + half]
    bins = dict(zip(order, (Bin(float(lower), float(upper)) for lower, upper in ends), strict=True))
    return [bins[i] for i in range(len(labels))]
