"""What a research design says about one effect."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Assumption, Caveat, Check
from bayesie.effect.distribution import Printed, tails
from bayesie.effect.likelihood import Likelihood, Student, critical, two_sided_p
from bayesie.effect.messages import say, term
from bayesie.effect.stored import AnyResult, Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Arm, Part, Target
from bayesie.effect.units import POOLED, Estimand, Outcome, read_better, read_units
from bayesie.effect.wording import number, p_value, span
from bayesie.errors import InputError, one_of, suggestion


class Influence(NamedTuple):
    """Each independent unit's share of an estimate's error. Two estimates covary through shared units."""

    units: Any  # row labels, or cluster ids
    values: Floats
    clustered_by: str | None = None
    source: str = "data"  # the sample that the units belong to
    controls: tuple[str, Any] | None = None  # the control arm's name and rows, to tell that labels mean the same rows


OUTCOME_MODELS = ("gaussian", "logistic", "count", "two_part")
_MODEL_WORDS = {
    "gaussian": term("gaussian"),
    "logistic": term("logistic"),
    "count": term("count"),
    "two_part": term("two-part"),
    "subgroups": term("subgroups"),
    "two-stage surrogate": term("two-stage surrogate"),
}


def model_in_words(model: str) -> str:
    return say(_MODEL_WORDS[model]) if model in _MODEL_WORDS else model


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evidence(Printed):
    """An estimate of one `target`, its likelihood, and whatever a reader should doubt about it.

    `caveat` takes the effect at which the decision turns. `withheld` is the reason, if there is one,
    why the result must not be reported as a finding. `details` holds a design's further numbers.

    `for_money` is the effect that a decision counts, if that is another: the effect on the mean of a logged outcome,
    or a series' average effect. `uncapped` is this effect without winsorising. `scale_free` stands beside an effect
    on the asinh, and does not depend on the currency.
    """

    estimate: float
    se: float
    df: float = math.inf
    n: int | None = None
    method: str = field(default_factory=lambda: say("Published estimate"))

    outcome: Outcome = field(default_factory=Outcome)
    arm: Arm | None = None
    part: Part | None = None
    estimand: Estimand | None = None
    design: str = "estimate"
    repeat: int = 1

    model: str = "gaussian"  # of the outcome, in every update
    given_likelihood: Likelihood | None = None  # if absent, a t around the estimate
    influence: tuple[Influence, ...] = ()

    checks: tuple[Check, ...] = ()
    results: tuple[Result, ...] = ()
    assumption: Assumption | None = None
    withheld: str | None = None

    companions: tuple["Evidence", ...] = ()  # estimates that are reported with it: its rounds, its interactions
    summands: tuple[tuple[float, "Evidence"], ...] = ()  # if it is a weighted sum of others, each weight and estimate
    q_value: float | None = None  # given by a family

    in_trial: bool = False  # a trial's benefits are summed across designs; another design's stand alone
    valued: bool = True  # whether the programme's cost, threshold and priors are about this effect
    years_included: ClassVar[bool] = False  # whether the effect is already a discounted sum over time
    for_money: "Evidence | None" = None
    uncapped: "Evidence | None" = None
    scale_free: "Evidence | None" = None

    def __post_init__(self) -> None:
        if not (math.isfinite(self.estimate) and math.isfinite(self.se) and self.se > 0):
            raise InputError(
                f"The data give no usable estimate for {self.outcome} (estimate {self.estimate:g}, standard "
                f"error {self.se:g}). Check that the outcome varies within each arm."
            )

    @classmethod
    def of(cls, evidence: "Evidence", **further: Any) -> Self:
        """The same evidence as this kind, with its further fields and any changes."""
        shared = {entry.name: getattr(evidence, entry.name) for entry in fields(Evidence)}
        return cls(**(shared | further))

    @property
    def target(self) -> Target:
        return Target(
            outcome=self.outcome.name,
            arm=self.arm.name if self.arm else None,
            round=self.outcome.round,
            part=self.part,
            estimand=self.estimand,
            design=self.design,
            repeat=self.repeat,
        )

    @property
    def units(self) -> str:
        return "proportion" if self.outcome.share else self.outcome.units

    @property
    def likelihood(self) -> Likelihood:
        return self.given_likelihood or Student(self.estimate, self.se, self.df)

    @property
    def as_t(self) -> Student:
        """The estimate with the standard error that posteriors use, which may be wider than the one asked for."""
        likelihood = self.likelihood
        return likelihood if isinstance(likelihood, Student) else Student(self.estimate, self.se, self.df)

    @property
    def p_value(self) -> float:
        return two_sided_p(self.estimate / self.se, self.df)

    @property
    def has_t_interval(self) -> bool:
        """If it has not, `p_value` may disagree with the interval, and is not shown."""
        return True

    @property
    def caveat(self) -> Callable[[float], Caveat] | None:
        return self.assumption.caveat if self.assumption else None

    @property
    def details(self) -> dict[str, Any]:
        shared = {entry.name for entry in fields(Evidence)}
        further = [entry.name for entry in fields(self) if entry.name not in shared and entry.repr]
        return {name: getattr(self, name) for name in further if getattr(self, name) is not None}

    @property
    def rounds(self) -> dict[str, "Evidence"]:
        """For an average over rounds, each round's evidence by its name. A single round is its own."""
        if self.outcome.round != POOLED:
            return {self.outcome.round: self} if self.outcome.round else {}
        return {str(other.outcome.round): other for other in self.companions if other.outcome.round != POOLED}

    @property
    def interactions(self) -> dict[str, "Evidence"]:
        """Each interaction by its column or, where that has several, as "column=category"."""
        parts = {other.part: other for other in self.companions if other.part and not self.part}
        uses = Counter(part.by for part in parts)
        return {f"{part.by}={part.level}" if uses[part.by] > 1 else str(part.by): parts[part] for part in parts}

    def log_likelihood(self, effect: ArrayLike) -> Floats:
        """The log likelihood of an `effect`, or of an array of them, up to a constant."""
        return self.likelihood(np.asarray(effect, dtype=float))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The frequentist confidence interval, at the given `level`."""
        tails(level)
        half = critical(self.df, level) * self.se
        return self.estimate - half, self.estimate + half

    def check(self, name: str) -> Check:
        """The check called `name`."""
        for check in self.checks:
            if check.name.casefold() == name.casefold():
                return check
        raise InputError(f"There is no check '{name}'. {suggestion(name, [check.name for check in self.checks])}")

    def with_checks(self, *checks: Check) -> Self:
        """This evidence with further `checks`, which the report will show."""
        return replace(self, checks=(*self.checks, *checks))

    def summary(self) -> Summary:
        lower, upper = self.interval()
        return Summary(estimate=self.estimate, sd=self.se, lower=lower, upper=upper)

    def in_words(self) -> str:
        """The estimate and its 95% interval, in the reader's units."""
        return self.summary().in_words(self.outcome)

    def reported(self) -> "Sequence[Evidence | Supplement]":
        """Its rounds, then itself, then its interactions."""
        others = [item for companion in self.companions for item in companion.reported()]
        earlier = [item for item in others if item.outcome and item.outcome.round != self.outcome.round]
        return [*earlier, self, *(item for item in others if item not in earlier)]

    def __repr__(self) -> str:
        headline = (
            f"{self.estimand or 'Effect'} on {self.outcome}: {number(self.estimate, self.se / 10)} "
            f"(SE {number(self.se)}), 95% interval {span(self.interval(), self.se / 10)}"
        )
        if self.has_t_interval:
            headline += f", {p_value(self.p_value)}"
        lines = [headline, f"{self.method}; n = {self.n:,}" if self.n else self.method]
        if self.withheld:
            lines.append(self.withheld)
        if self.assumption:
            lines.append(self.assumption.caveat(0.0).text)
        lines += [f"  {check!r}" for check in self.checks]
        return "\n".join(lines)


class Supplement(Stored):
    """A result that stands apart from any one estimate, with the outcome and the arm that it is about."""

    outcome: Outcome | None = None
    arm: Arm | None = None
    result: AnyResult


@runtime_checkable
class Reportable(Protocol):
    """Whatever `evaluate` and `draw` take: evidence, a forest, a backtest and the like."""

    def reported(self) -> Sequence[Evidence | Supplement]: ...


def from_estimate(
    estimate: float,
    se: float,
    df: float | None = None,
    *,
    n: int | None = None,
    outcome: str | None = None,
    estimand: str | None = None,
    units: str = "",
    binary: bool = False,
    control_mean: float | None = None,
    control_sd: float | None = None,
    label: str | None = None,
    better: str | None = None,
) -> Evidence:
    """Evidence from a published estimate: a t likelihood, or a normal one without `df`.

    `units` are those of the estimate. `binary=True` says that it is a difference in proportions.
    `control_mean` and `control_sd` let priors stated in percent or in SDs be converted.

    Parameters:
        estimate: The published effect.
        se: Its standard error.
        df: Its degrees of freedom.
        n: The study's size.
        outcome: The outcome's name.
        estimand: Whose effect it is, such as "ITT".
        units: Those of the estimate.
        binary: Whether it is a difference in proportions.
        control_mean: The mean without the programme.
        control_sd: The outcome's SD without it.
    """
    if not isinstance(estimate, Real) or not math.isfinite(estimate):
        raise InputError(f"The estimate must be a finite number, but is {estimate!r}.")
    if not isinstance(se, Real) or not 0 < float(se) < math.inf:
        raise InputError(f"The standard error must be a number above zero, but is {se!r}.")
    if df is not None and not df >= 1:
        raise InputError(f"df must be 1 or more, but is {df}. Leave it out for a normal likelihood.")
    units = read_units(units)
    share = binary and units != "pp"
    if share and abs(float(estimate)) > 1:
        raise InputError(f"{estimate} is not a difference in proportions. For points, pass units='pp'.")
    return Evidence(
        estimate=float(estimate),
        se=float(se),
        df=math.inf if df is None else float(df),
        n=n,
        estimand=one_of("estimand", estimand, Estimand) if estimand else None,
        outcome=Outcome(
            name=outcome,
            label=label,
            good_side=read_better(better) if better else None,
            units=units,
            binary=share,
            share=share,
            control_mean=control_mean,
            control_sd=control_sd,
        ),
    )
