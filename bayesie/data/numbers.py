"""Numbers as they are typed: either decimal mark, grouped thousands, typographic signs."""

import re
from collections.abc import Iterable

BLANKS = frozenset(
    ["", ".", "na", "n/a", "#n/a", "nan", "null", "<na>", "#null!", *(f".{c}" for c in "abcdefghijklmnopqrstuvwxyz")]
)  # fmt: skip
SPREADSHEET_ERRORS = frozenset(
    ["#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!", "#error!",
     "#¡div/0!", "#¡valor!", "#¡ref!", "#¿nombre?", "#¡num!", "#¡nulo!", "#n/d"]
)  # fmt: skip
_TIDY = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": " ", "'": " "})
_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf|Inf|Infinity|INF)")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(([, ])\d{3})(\2\d{3})*(\.\d*)?|[-+]?[1-9]\d?(,\d\d)+,\d{3}(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(([. ])\d{3})(\2\d{3})*(,\d*)?"),
}


def plain(text: str, decimal: str) -> str | None:
    """`text` as Python would write the number, or None if it is no number with that decimal mark."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return text
    text = text.translate(_TIDY).strip()
    text = re.sub(r"^\((.*)\)$", r"-\1", text)  # accountants' negatives
    text = re.sub(r"^([-+]?)[$€£] ?| ?[$€£]$", lambda match: match[1] or "", text)
    other = "," if decimal == "." else "."
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace(other, "").replace(" ", "")
    if other in text:
        return None
    text = text.replace(",", ".")
    return text if _PLAIN.fullmatch(text) else None


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some value leaves in no doubt. "1,234" alone shows neither."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or ("." in text and "." not in marks):
            readable = [mark for mark in ".," if plain(text, mark) is not None]
            marks.update(readable if len(readable) == 1 else ())
    return marks


def first_unclear(texts: Iterable[str], marks: str) -> int | None:
    """The place of the first value, such as 1,200, in which one of `marks` could be either kind of separator."""
    unclear = re.compile(rf"\D{{0,2}}[1-9]\d{{0,2}}[{marks}]\d{{3}}\D{{0,2}}")
    return next((i for i, text in enumerate(texts) if unclear.fullmatch(text)), None)


def typed_number(text: str) -> float | None:
    """A single typed number, in which a lone comma is a decimal mark. None if unreadable or ambiguous."""
    point = plain(text, ".")
    comma = plain(text, ",")
    if "," in text and point is not None and comma is not None:
        return None
    digits = point if point is not None else comma
    return None if digits is None else float(digits)
