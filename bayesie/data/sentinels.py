"""Numbers such as −999 that stand for no answer, though nothing says so."""

import re
from collections.abc import Mapping

import numpy as np

from bayesie.effect.arrays import Floats

NEGATIVE_CODES = (-66, -77, -88, -97, -98, -99, -666, -777, -888, -997, -998, -999, -8888, -9999, -99999)
REAL = "a real amount"  # the label of a value that the user has vouched for
FAR = 5  # times the size of the nearest other value
FAR_IF_REPEATED = 3
REPEATED = 3  # rows
_CODE = re.compile(r"([5-9])\1+(\.\1+)?|([1-4])\3{2,}|9+[5-8]|9{2,}\.9*[78]|-[7-9]|-10{8,10}")


def _looks_like_a_code(value: float, labels: Mapping[float, str]) -> bool:
    """A run of one digit, such as 777 or 99.9; one such as 998; or a negative number with a label."""
    if value in labels:
        if labels[value] == REAL:
            return False
        if value < 0 and len(labels) < 10 and min(labels) == value and max(labels) <= 0:
            return True
    written = f"{value:.15g}"
    return bool(_CODE.fullmatch(written) or _CODE.fullmatch(written.lstrip("-")))


def sentinels(values: Floats, labels: Mapping[float, str]) -> list[float]:
    """The values at either end of a column that look like codes, and lie far from all the rest."""
    low = float(np.fmin.reduce(values, initial=0))
    high = float(np.fmax.reduce(values, initial=0))
    if not (_looks_like_a_code(low, labels) or _looks_like_a_code(high, labels) or high in (8, 9)):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below = _far_below(distinct, counts, labels)
    rest = slice(len(below), None)
    return below + _far_above(distinct[rest], counts[rest], labels)


def _run_of_codes(from_the_end: Floats, labels: Mapping[float, str]) -> int:
    """How many values in a row look like codes, leaving at least one that does not count."""
    length = 0
    while length < len(from_the_end) - 1 and _looks_like_a_code(float(from_the_end[length]), labels):
        length += 1
    return length


def _is_far(code: float, nearest: float, rows: int) -> bool:
    return abs(code) >= (FAR_IF_REPEATED if rows >= REPEATED else FAR) * abs(nearest)


def _far_below(distinct: Floats, counts: Floats, labels: Mapping[float, str]) -> list[float]:
    for length in range(_run_of_codes(distinct[: (distinct < 0).sum() + 1], labels), 0, -1):
        code = distinct[length - 1]
        nearest = min(distinct[length], 0)
        if code > -10 and code not in labels and (nearest < 0 or (distinct % 1).any()):
            continue  # −9 is an ordinary number, except below whole numbers that are never negative
        if _is_far(code, nearest, counts[:length].sum()):
            return [float(value) for value in distinct[:length]]
    return []


def _far_above(distinct: Floats, counts: Floats, labels: Mapping[float, str]) -> list[float]:
    yes_and_no = distinct[:2].tolist() in ([0, 1], [1, 2])
    if yes_and_no and set(distinct[2:]) <= {8, 9} - labels.keys():
        return [float(value) for value in distinct[2:]]
    for length in range(_run_of_codes(distinct[::-1], labels), 0, -1):
        code = distinct[-length]
        nearest = distinct[-length - 1]
        if len(distinct) - length < 2 or code <= 0:
            continue  # 0 and 99 may be all that the column means to hold
        if _is_far(code, max(abs(nearest), abs(distinct[0])), counts[-length:].sum()):
            return [float(value) for value in distinct[-length:]]
    return []
