"""Estimands, outcomes, and the units in which people state effects."""

import difflib
import math
import re
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real
from typing import Literal, get_args

from bayesie.effect.messages import Words, say, term, together
from bayesie.errors import InputError, one_of


class Estimand(StrEnum):
    """Whose effect is meant. A prior elicited for one estimand is refused for another."""

    ITT = "ITT"
    ATE = "ATE"
    ATT = "ATT"
    LATE = "LATE"
    CATE = "CATE"
    QTE = "QTE"

    @property
    def words(self) -> str:
        return {
            "ITT": say("the average effect of being offered the programme"),
            "ATE": say("the average effect of treating everyone"),
            "ATT": say("the average effect on those treated"),
            "LATE": say("the average effect on those whose treatment the instrument or cutoff decided"),
            "CATE": say("the average effect in one group"),
            "QTE": say("the shift in one quantile of the outcome"),
        }[self.value]


_SPELLINGS = {
    "pp": (
        "pp", "p.p", "ppt", "ppts", "pps", "percentage point", "percentage points", "% points",
        "pct points", "percent points", "punto porcentual", "puntos porcentuales",
    ),
    "sd": (
        "sd", "sds", "s.d", "std", "std dev", "sigma", "standard deviation", "standard deviations",
        "desviación estándar", "desviaciones estándar", "desviaciones típicas",
    ),
    "percent": ("percent", "per cent", "pct", "percent change", "por ciento"),
    "log": ("log", "logs", "ln"),
    "": ("", "own", "outcome", "raw", "natural", "units", "level", "levels"),
}  # fmt: skip
_UNITS = {spelling: units for units, spellings in _SPELLINGS.items() for spelling in spellings}
RELATIVE_UNITS = ("pp", "sd", "percent")
POOLED = "pooled"
MAX_SDS = 5
MAX_LOG_EFFECT = 4  # a 55-fold change
_UNIT_WORDS = {
    "pp": term("percentage points"),
    "sd": term("standard deviations"),
    "percent": term("percent"),
    "log": term("log points (0.01 ≈ 1%)"),
    "asinh": term("asinh units"),
    "years a person": term("years a person"),
}
Better = Literal["higher", "lower"]


def read_better(better: str) -> Better:
    sides: tuple[Better, ...] = get_args(Better)
    return one_of("better", better, sides)


def sign_of(better: str) -> int:
    return 1 if read_better(better) == "higher" else -1


def units_in_words(units: str) -> str:
    """The name of any units that bayesie knows, or else the user's own name for them."""
    return say(_UNIT_WORDS[units]) if units in _UNIT_WORDS else units


def read_units(text: str | None) -> str:
    """Return "pp", "sd", "percent", "log", "" for the outcome's own units, or a name for those ("USD")."""
    name = " ".join((text or "").replace("_", " ").split())
    key = name.casefold().removesuffix(".")
    if key in _UNITS:
        return _UNITS[key]
    if "%" in key or key in ("percentage", "porcentaje"):
        raise InputError(
            f"The units '{name}' are ambiguous. Write 'pp' for percentage points (54% to 59% is 5 pp), or "
            "'percent' for a change relative to the control mean (54% to 59% is 9 percent)."
        )
    spelt_out = [spelling for spelling, units in _UNITS.items() if len(spelling) > 5 and units]
    if key != "points" and (near := difflib.get_close_matches(key, spelt_out, n=1, cutoff=0.8)):
        raise InputError(f"The units '{name}' are not known. Did you mean '{_UNITS[near[0]]}'?")
    return name


def require_references(mean: float | None, sd: float | None) -> None:
    for name, value in (("reference_mean", mean), ("reference_sd", sd)):
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"{name} must be a number above zero, in the outcome's own units, but is {value!r}.")


def looks_logged(name: str) -> bool:
    return bool(re.search(r"(^|_)(log|ln)(_|$)|^(ln|l_)|^lwage$", name.casefold()))


def read_amount(amount: float | str) -> tuple[float, str]:
    """Split an amount such as "5 pp" into its number and its units."""
    if not isinstance(amount, str):
        if not isinstance(amount, Real) or isinstance(amount, bool):
            raise InputError(f"{amount!r} is not an amount. Give a number, or text such as '5 pp'.")
        if not math.isfinite(amount):
            raise InputError(f"{amount} is not a usable amount. Give a finite number.")
        return float(amount), ""
    written = amount.replace("−", "-")
    pieces = re.fullmatch(r"\s*([-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*([^\d.,\s].*)?", written)
    if not pieces or re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", pieces[1]):
        raise InputError(
            f"Cannot read the amount '{amount}'. Write a number with no thousands separator, then its "
            "units if any, such as '5 pp', '0.2 sd' or '10 percent'."
        )
    return float(pieces[1].replace(",", ".")), read_units(pieces[2])


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """An outcome's name, and what is needed to put a stated effect into its units."""

    name: str | None = None
    label: Words | None = None
    round: str | None = None  # POOLED for the average over rounds
    column: str | None = None
    good_side: Better | None = None  # if it was said: see `better`
    units: str = ""  # "pp" if the column runs from 0 to 100, "log", "asinh", or a name such as "USD"
    transform: str | None = None  # "log", "asinh" or "ratio", if bayesie applied it
    binary: bool = False
    share: bool = False  # every value lies between 0 and 1
    zero_or_hundred: bool = False  # a yes or no in percent, of which "one unit" could be a point or a person
    control_mean: float | None = None
    control_sd: float | None = None
    control_level: float | None = None  # for a logged outcome, the control mean before logging
    reference_mean: float | None = None  # what "percent" and "sd" are of, in place of the control group's
    reference_sd: float | None = None
    raw_sd: float | None = None  # if bayesie standardised it, the SD that it was divided by
    mean_error: float = field(default=0.0, compare=False)  # the control mean's relative standard error
    sd_error: float = field(default=0.0, compare=False)
    tail_variance: float = field(default=0.0, compare=False)  # the part of sd_error² that normal data would not have
    has_zeros: bool = False  # or values below zero, before any transform
    capped: tuple[float, float] | None = None  # the quantiles at which it was winsorised

    def __str__(self) -> str:
        return self.name or "the outcome"

    @property
    def title(self) -> str:
        return self.label or self.name or say("Effect")

    @property
    def better(self) -> Better:
        return self.good_side or "higher"

    @property
    def reader_scale(self) -> float:
        """What an effect is multiplied by to be in `reader_units`."""
        return 100.0 if self.share else 1.0

    @property
    def reader_units(self) -> str:
        return units_in_words("pp" if self.share else self.units)

    def with_units(self, amount: str) -> str:
        """An amount that is already on the reader's scale, and then its units."""
        return together([amount, self.reader_units])

    def factor(self, units: str) -> float:
        """What an effect stated in `units` is multiplied by to be in the outcome's own units.

        For percent of a logged outcome that holds for small effects only: `own` is exact.
        """
        if units == "sd" and self.raw_sd and self.reference_sd:
            return self.reference_sd / self.raw_sd
        if units.casefold() in ("", self.units.casefold()):
            return 1.0
        if units == "pp":
            if not self.share:
                raise InputError(
                    f"Percentage points need an outcome between 0 and 1, and {self} is not known to be "
                    "one. If it runs from 0 to 100, give it units='pp'. For a published estimate that is "
                    "a proportion, pass binary=True. Otherwise use 'percent', 'sd' or its own units."
                )
            return 0.01
        if units == "sd":
            if self.reference_sd:
                return self.reference_sd
            if not self.control_sd:
                raise InputError(
                    f"Standard deviations need the control group's SD of {self}, which is zero or "
                    "unknown. Use the outcome's own units, or give control_sd with a published estimate."
                )
            return self.control_sd
        if units == "percent":
            return self._percent()
        if self.units or units == "log":
            raise InputError(
                f"An effect is stated in '{units}', but {self} is in '{self.units or 'levels'}'. "
                "State both in the same units."
            )
        return 1.0

    def _percent(self) -> float:
        if self.units == "log":
            return 0.01
        if self.units == "asinh":
            raise InputError(
                f"An effect on the asinh of {self} is not a percentage: with zeros, it depends on the "
                "currency (Chen and Roth 2024). State it in asinh units or 'sd', or drop the transform."
            )
        if not self.units and looks_logged(str(self.name)):
            raise InputError(
                f"'{self}' looks like a logged outcome, and 'percent' means something else for those. "
                "Give the outcome units='log' if it is logged, or the name of its units if not."
            )
        if self.reference_mean and self.share and self.reference_mean > 1:
            raise InputError(f"reference_mean = {self.reference_mean:g} is impossible for {self}. For 54%, write 0.54.")
        if self.reference_mean:
            return self.reference_mean / 100
        if self.control_mean is None or self.control_mean <= 0.02 * (self.control_sd or 0):
            raise InputError(
                f"'percent' is relative to the control mean of {self}, which is unknown, negative or next "
                "to zero. Use 'sd' or the outcome's own units, or give control_mean with a published "
                "estimate."
            )
        return self.control_mean / 100

    def own(self, value: float, units: str) -> float:
        """An effect in the outcome's own units. On a logged outcome, 50 percent is log(1.5)."""
        if units != "percent" or self.units != "log":
            return value * self.factor(units)
        if value <= -100:
            raise InputError(f"{self} cannot fall by {-value:g} percent. Give a fall of less than 100 percent.")
        return math.log1p(value / 100)

    def amount(self, amount: float | str, what: str = "threshold") -> float:
        """An effect such as "5 pp" or 0.05, in the outcome's own units."""
        value, units = read_amount(amount)
        effect = self.own(value, units)
        if self.share and abs(effect) >= 1:
            raise InputError(
                f"The {what} {amount} is impossible for {self}, which lies between 0 and 1. "
                f'For percentage points write "{value:g} pp".'
            )
        if self.units == "log" and units != "percent" and abs(effect) > MAX_LOG_EFFECT:
            raise InputError(
                f"The {what} {amount} is in log points, as {self} is logged, and is far too large for those. "
                f'For a percentage write "{value:g} percent".'
            )
        if not units:
            self.require_plausible_in_sds(effect, f"The {what}")
        return effect

    def require_plausible_in_sds(self, effect: float, what: str) -> None:
        """Refuse an amount that was surely meant in the units that the outcome had before it was standardised."""
        if self.raw_sd and abs(effect) > MAX_SDS:
            raise InputError(
                f"{what} is {abs(effect):.3g} standard deviations, as {self} is standardised, which is too large to be "
                f"meant. State priors, thresholds and values for one SD, which is {self.raw_sd:.4g}, or remove "
                "`standardise`."
            )
