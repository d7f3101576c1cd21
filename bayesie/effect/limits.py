"""The limits within which rates, sums and years must be given."""

import math
from numbers import Integral, Real

from bayesie.errors import InputError

MAX_YEARS = 100


def share(name: str, value: float, below: float = 1.0) -> float:
    """A rate written as a fraction. 5 for 5% is refused."""
    if not isinstance(value, Real) or not 0 <= float(value) < below:
        hint = f" For {value:g}%, write {value / 100:g}." if isinstance(value, Real) and 0 < float(value) <= 100 else ""
        raise InputError(f"{name} = {value} must be a fraction, at least 0 and below {below:g}.{hint}")
    return float(value)


def positive(name: str, value: float) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a number above zero, but is {value!r}.")
    return float(value)


def require_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**31:
        raise InputError(f"seed must be a whole number from 0 to {2**31 - 1}, but is {seed!r}.")
