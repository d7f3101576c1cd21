"""An outcome column: its transforms, and the description that unit conversion needs."""

import math
from dataclasses import replace
from typing import TypedDict

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.effect.arrays import Bools, Floats, Ints
from bayesie.effect.messages import say
from bayesie.effect.units import Outcome, looks_logged, read_better, read_units, require_references
from bayesie.errors import InputError

Winsorise = float | tuple[float, float] | None
TRANSFORMS = ("log", "asinh", "ratio")


class Described(TypedDict, total=False):
    name: str | None
    label: str | None
    better: str | None
    reference_mean: float | None
    reference_sd: float | None
    in_round: str | int | None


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


def capped_ends(quantiles: tuple[float, float]) -> str:
    """Such as "the lowest 1% and the highest 1%"."""
    lowest = 100 * quantiles[0]
    highest = 100 * (1 - quantiles[1])
    if not lowest:
        return say("the highest {highest:.3g}%", highest=highest)
    if not highest:
        return say("the lowest {lowest:.3g}%", lowest=lowest)
    return say("the lowest {lowest:.3g}% and the highest {highest:.3g}%", lowest=lowest, highest=highest)


def describe(data: pd.DataFrame, name: str, y: Floats, units: str | None, transform: str | None) -> Outcome:
    """Describe an outcome by its values. A constant one is refused."""
    low, high = float(y.min()), float(y.max())
    if low == high:
        raise InputError(f"'{name}' is {low:g} in every row used, so there is no effect to estimate. Check the column.")
    scale = read_units(units)
    if transform and (scale == "log" or (not scale and looks_logged(name))):
        raise InputError(
            f"'{name}' {'is marked as' if scale else 'looks'} already logged, and transform = \"{transform}\" would "
            'take logs again. If it is logged, keep only units = "log". If not, give the name of its units.'
        )
    rescaled = transform in ("log", "asinh")
    if transform and rescaled:
        scale = transform
    if scale == "percent":
        scale = "pp"  # differences in a column of percentages
    unit_range = low >= 0 and high <= 1
    binary = unit_range and not rescaled and bool(((y == 0) | (y == 1)).all())
    share = binary or (unit_range and scale in ("", "pp"))
    zero_or_hundred = (low, high) == (0, 100) and scale in ("", "pp") and bool(((y == 0) | (y == 100)).all())
    return Outcome(
        name=name,
        column=name,
        label=columns.variable_label(data, name),
        units="" if share else scale,
        transform=transform,
        binary=binary,
        share=share,
        zero_or_hundred=zero_or_hundred,
    )


def as_described(outcome: Outcome, description: Described) -> Outcome:
    """The outcome with whatever the user says of it: its name, label, good side and reference values."""
    require_references(description.get("reference_mean"), description.get("reference_sd"))
    better = description.get("better")
    in_round = description.get("in_round")
    return replace(
        outcome,
        name=description.get("name") or outcome.name,
        label=description.get("label") or outcome.label,
        good_side=read_better(better) if better else outcome.good_side,
        reference_mean=description.get("reference_mean") or outcome.reference_mean,
        reference_sd=description.get("reference_sd") or outcome.reference_sd,
        round=outcome.round if in_round is None else str(in_round),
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
