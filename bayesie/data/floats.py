"""Stata's ordinary float stores 0.7 as 0.69999999. This gives back the decimal that was typed."""

import numpy as np

from bayesie.effect.arrays import Bools, Floats

FIRST_LOOK = 200  # values, enough to see at once that most columns never were floats
TYPED_DIGITS = 6  # every decimal this short survives being stored as a float
LARGEST = float(np.finfo(np.float32).max)


def as_typed(values: Floats) -> Floats:
    """Each value's shortest decimal, if the whole column has been stored in single precision. Else it is unchanged.

    That is so if every value is exactly a float, as in a .dta file or one converted from it; or if every value is
    the same float as a short decimal, as when Stata exports .69999999 to a text file.
    """
    values = np.asarray(values, dtype=float)
    first = values[:FIRST_LOOK][_has_a_fraction(values[:FIRST_LOOK])]
    if len(first) and _typed_decimals(first) is None:
        return np.require(values, requirements="W")
    fractional = _has_a_fraction(values)
    typed = _typed_decimals(values[fractional])
    result = values.copy()
    if typed is not None:
        result[fractional] = typed
    return result


def _has_a_fraction(values: Floats) -> Bools:
    return np.asarray(np.isfinite(values) & (values != np.rint(values)))


def _typed_decimals(stored: Floats) -> Floats | None:
    import pyarrow

    single = stored.astype(np.float32)
    if (single == stored).all():
        return np.asarray(pyarrow.array(single).cast("string").cast("float64"))
    exponents = TYPED_DIGITS - 1 - np.floor(np.log10(np.abs(stored)))
    if exponents.min() < 0 or exponents.max() > 22:  # past this, a power of ten is not exact
        return None
    short = np.rint(stored * 10**exponents) / 10**exponents
    if (short == stored).all():
        return stored
    if (short.astype(np.float32) != single).any():
        return None
    return short if len(np.unique(short)) == len(np.unique(stored)) else None


def stored_forms(code: float) -> list[float]:
    """A code, and what a float makes of it if it is too long to hold: 999999999 becomes 1000000000."""
    if not 2**24 < abs(code) < LARGEST:
        return [code]
    return [code, float(np.float32(code))]
