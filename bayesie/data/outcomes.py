"""An outcome column: its transforms, and the description that unit conversion needs."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.units import Outcome, looks_logged, read_units
from bayesie.errors import InputError

Winsorise = float | tuple[float, float] | None
TRANSFORMS = ("log", "asinh", "ratio")


def caps(name: str, winsorise: Winsorise) -> tuple[float, float] | None:
    """The quantiles to cap at. A single number is the share capped in each tail; a pair gives the two quantiles."""
    if winsorise is None:
        return None
    low, high = (winsorise, 1 - winsorise) if isinstance(winsorise, int | float) else winsorise
    if not 0 <= low < 0.5 < high <= 1:
        raise InputError(
            f"winsorise = {winsorise} for '{name}' is not a share. Write 0.01 to cap 1% in each tail, "
            "or [0, 0.99] to cap the top 1% only."
        )
    return (low, high) if low > 0 or high < 1 else None


def capped_shares(quantiles: tuple[float, float]) -> dict[str, str]:
    """The percentage capped at each end, "lowest" or "highest", that has any."""
    shares = {"lowest": quantiles[0], "highest": 1 - quantiles[1]}
    return {end: f"{100 * share:.3g}%" for end, share in shares.items() if share}


def capping_in_words(quantiles: tuple[float, float]) -> str:
    ends = [f"{end} {share}" for end, share in capped_shares(quantiles).items()]
    return f"The {' and the '.join(ends)} of values were capped"


def transformed(
    data: pd.DataFrame, name: str, rows: Bools, y: Floats, transform: str | None, winsorise: Winsorise
) -> Floats:
    """Winsorise over all the rows used, whatever their arm, and then transform. A ratio is taken later, of means.

    Quantiles follow Stata's default definition, as `winsor2` does.
    """
    if quantiles := caps(name, winsorise):
        y = np.clip(y, *np.quantile(y, quantiles, method="averaged_inverted_cdf"))
    if transform in (None, "ratio"):
        return y
    if transform == "asinh":
        return np.arcsinh(y)
    if (y <= 0).any():
        raise InputError(
            f"{columns.place(data, int(np.flatnonzero(rows)[(y <= 0).argmax()]))}: '{name}' is zero or negative "
            f'here and in {(y <= 0).sum() - 1:,} more rows, so it has no log. Use transform = "ratio", or '
            'model = "two_part".'
        )
    return np.log(y)


def describe(data: pd.DataFrame, name: str, y: Floats, units: str | None, transform: str | None) -> Outcome:
    """Describe an outcome by its values. A constant one is refused."""
    low, high = float(y.min()), float(y.max())
    if low == high:
        raise InputError(f"'{name}' is {low:g} in every row used, so there is no effect to estimate. Check the column.")
    own = read_units(units)
    if transform and (own == "log" or (not own and looks_logged(name))):
        raise InputError(
            f"'{name}' {'is marked as' if own else 'looks'} already logged, and transform = \"{transform}\" would take "
            'logs again. If it is logged, keep only units = "log". If not, give the name of its units.'
        )
    transform = None if transform == "ratio" else transform
    own = transform or own
    if own == "percent":
        own = "pp"  # differences in a column of percentages
    unit_range = low >= 0 and high <= 1
    binary = unit_range and not transform and bool(((y == 0) | (y == 1)).all())
    share = binary or (unit_range and own in ("", "pp"))
    zero_or_hundred = (low, high) == (0, 100) and own in ("", "pp") and bool(((y == 0) | (y == 100)).all())
    return Outcome(
        name=name,
        label=columns.variable_label(data, name),
        units="" if share else own,
        binary=binary,
        share=share,
        zero_or_hundred=zero_or_hundred,
    )


def with_controls(
    outcome: Outcome, y: Floats, controls: Bools, weights: Floats | None, clusters: Ints | None
) -> Outcome:
    """The outcome with its control group's mean and SD, and how well that group pins each of them down."""
    if (n := int(controls.sum())) < 2:
        return replace(outcome, control_mean=None, control_sd=None, control_level=None)
    values = y[controls]
    shares = np.full(n, 1 / n) if weights is None else weights[controls] / weights[controls].sum()
    mean = float(shares @ values)
    deviations = values - mean
    squares = deviations**2
    variance = float(shares @ squares)

    def error_of_mean(terms: Floats) -> float:
        errors = shares * terms
        return float(np.linalg.norm(errors if clusters is None else np.bincount(clusters[controls], errors)))

    sd_error = error_of_mean(squares - variance) / variance / 2 if variance else 0.0
    logged = outcome.units == "log" and values.max() < 100
    return replace(
        outcome,
        control_mean=mean,
        control_sd=math.sqrt(variance * n / (n - 1)),
        control_level=float(shares @ np.exp(values)) if logged else None,
        mean_error=error_of_mean(deviations) / abs(mean) if mean else 0.0,
        sd_error=sd_error,
        tail_variance=max(sd_error**2 - float(shares @ shares) / 2, 0.0),
    )
