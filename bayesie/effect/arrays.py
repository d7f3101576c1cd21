"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]


def log_sum_exp(terms: Floats, axis: int = -1) -> Floats:
    """SciPy's `logsumexp` without its per-call checks, which cost more than a whole exact update."""
    peak = terms.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(terms - peak).sum(axis=axis)) + peak.squeeze(axis))
