"""Whether a respondent's beans add up."""

import statistics
from collections.abc import Sequence

SLIP = 0.1  # of the right total
ROUNDING = 0.03  # of shares that should add up to one


def is_far_from(total: float, right: float) -> bool:
    return abs(total - right) > SLIP * right * (1 + 1e-9)


def is_in_shares(total: float) -> bool:
    """Whether it is 100 points, or a share of 1."""
    return any(abs(total / whole - 1) <= ROUNDING + 1e-9 for whole in (1, 100))


def usual_total(totals: Sequence[float]) -> float:
    """The median: of the totals in beans, unless most are in shares. Of two in the middle, the round one."""
    in_beans = [total for total in totals if not is_in_shares(total)]
    counted = in_beans if 2 * len(in_beans) >= len(totals) else totals
    low = statistics.median_low(counted)
    high = statistics.median_high(counted)
    return high if low % 5 and not high % 5 else low
