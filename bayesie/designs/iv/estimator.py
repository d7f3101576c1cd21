"""Instrumental variables, with inference that survives a weak instrument."""

import math
from dataclasses import dataclass, field, replace
from typing import Unpack

import numpy as np
import pandas as pd
from scipy import special

from bayesie.data import columns
from bayesie.data.arms import read_arms
from bayesie.data.columns import Names
from bayesie.data.covariates import Encoding
from bayesie.data.options import Instrumented, takes
from bayesie.data.sample import refuse_double_roles, select
from bayesie.designs.iv.anderson_rubin import AndersonRubin
from bayesie.designs.shared.assumptions import Untestable
from bayesie.designs.shared.repetition import clustered_errors, repetition_checks
from bayesie.designs.shared.scales import on_every_scale
from bayesie.designs.shared.weighting import weighted_for_strata
from bayesie.effect.arrays import Floats
from bayesie.effect.checks import Check, Status
from bayesie.effect.evidence import Evidence
from bayesie.effect.messages import laid_out, say, term, together
from bayesie.effect.stored import Numbers, Result
from bayesie.effect.units import Estimand
from bayesie.effect.wording import number, p_value, quoted, span
from bayesie.errors import InputError, listed
from bayesie.regression.guard import guarded
from bayesie.regression.least_squares import Fit, least_squares
from bayesie.regression.variance import require_two_units, uncertainty, variance_kind

FEW_CLUSTERS = 30  # degrees of freedom, below which CR1 is too small
WEAK = 10
STRONG = 104.7  # the first-stage F above which the t interval is valid (Lee, McCrary, Moreira and Porter 2022)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class InstrumentEvidence(Evidence):
    first_stage_f: float
    first_stage_f_classical: float
    anderson_rubin: list[tuple[float, float]]  # the 95% set
    test: AndersonRubin = field(repr=False)

    @property
    def has_t_interval(self) -> bool:
        return self.first_stage_f >= WEAK

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        usual = super().interval(level)
        return usual if self.has_t_interval else self.test.hull(level)


class InstrumentTest(Result):
    """The p-value of each effect, by Anderson and Rubin's test and by the normal approximation."""

    effects: Numbers
    anderson_rubin: Numbers
    normal: Numbers


@on_every_scale()
@takes(Instrumented)
def iv(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    instruments: Names,
    covariates: Names = None,
    se: str | None = None,
    weighting: str = "regression",
    **options: Unpack[Instrumented],
) -> Evidence:
    """Two-stage least squares for one `treatment`, which may be 0/1 or a quantity. `se` is HC1, or with
    clusters CR1, or CR2 if they are few.

    Unless the first stage is very strong, posteriors use the Anderson-Rubin likelihood and not the normal
    approximation. Below an F of 10, `interval()` is Anderson-Rubin's too, and may be unbounded.

    With strata and one yes-or-no instrument, `weighting` is as in `itt`.

    Parameters:
        instruments: Columns that shift treatment and nothing else.
        se: The kind of standard error.
    """
    movers = columns.names(instruments)
    if not movers:
        raise InputError("No instruments are given. Name the columns that shift treatment and nothing else.")
    refuse_double_roles(
        data, {"the outcome": outcome, "the treatment": treatment, "an instrument": movers, "a covariate": covariates}
    )
    clustered = options.get("cluster") is not None
    kind = variance_kind(se or ("CR1" if clustered else "HC1"), clustered)
    coded = options.get("treated") is not None or options.get("control") is not None or columns.is_text(data, treatment)
    sample = select(
        data,
        outcome=outcome,
        treatment=treatment if coded else None,
        extra=[] if coded else [treatment],
        required=movers,
        covariates=covariates,
        two_arms=True,
        **options,
    )
    d = sample.treated * 1.0 if coded else sample.extra[treatment]
    if len(values := np.unique(d)) <= 2 and set(values) != {0, 1}:
        read_arms(data[sample.rows.kept], treatment)  # refuses, rather than guess which value is treatment
    z = Encoding.learn(data, movers, sample.rows.kept).matrix(data, sample.rows.kept)
    p = sample.x.shape[1]
    two_arms = z.shape[1] == 1 and len(np.unique(z)) == 2  # as in a trial
    encouraged = (z[:, 0] > z[:, 0].mean()) * 1
    if two_arms:
        sample = replace(sample, weights=weighted_for_strata(replace(sample, arm=encouraged), weighting).weights)
    elif weighting != "regression":
        raise InputError("`weighting` needs a single instrument with two values. Leave it out.")

    def regress(y: Floats, last: Floats) -> Fit:
        return least_squares(y, np.column_stack([sample.x, last]), sample.stratum, sample.weights)

    reduced = regress(sample.y, z)
    first = regress(d, z)
    used = [j for j in first.kept if j >= p]
    second = regress(sample.y, d - first.raw_residuals)
    if not used or p not in second.kept:
        raise InputError(
            f"{listed(movers)} does not move '{treatment}' at all, once the covariates and strata are allowed "
            "for. Check the instrument."
        )
    if sample.cluster is not None:
        for column in z.T:
            if len(np.unique(column)) == 2:
                for value in np.unique(column):
                    require_two_units(sample.cluster[column == value], clustered=True)
        if se is None and uncertainty(second, p, "CR2", sample.cluster).df < FEW_CLUSTERS:
            kind = "CR2"
    estimate = float(second.coefficients[-1])
    residuals = second.residuals - estimate * first.residuals
    noise = uncertainty(second, p, kind, sample.cluster, residuals)
    robust = kind if kind != "classical" else "HC1"
    parts = [uncertainty(fit, j, robust, sample.cluster) for fit in (reduced, first) for j in used]
    if se is None and two_arms:
        noise = guarded(noise, second, p, encouraged, sample.cluster, residuals)
        parts[0] = guarded(parts[0], reduced, p, encouraged, sample.cluster)
    errors = np.array([part.errors for part in parts])
    test = AndersonRubin(
        estimate,
        noise.se,
        reduced.coefficients[used],
        first.coefficients[used],
        errors @ errors.T,
        min(part.df for part in parts),
    )
    k = len(used)
    perfect = first.rss < 1e-18 * sample.n * d.var()
    f = math.inf if perfect else float(test.first @ np.linalg.pinv(test.covariance[k:, k:]) @ test.first) / k
    classical_f = math.inf if perfect else (regress(d, z[:, :0]).rss / first.rss - 1) * first.df / k
    untreated = d == 0 if len(values) == 2 else np.ones(sample.n, dtype=bool)
    about = sample.outcome_against(untreated)
    claim = say(
        "that {instruments} affects the outcome only through '{treatment}'",
        instruments=quoted(movers),
        treatment=treatment,
    )
    repeated = repetition_checks(sample, estimate, noise.se, clustered_errors(sample, noise.errors), encouraged)
    return InstrumentEvidence(
        estimate=estimate,
        se=noise.se,
        df=noise.df,
        n=sample.n,
        estimand=Estimand.LATE,
        outcome=about,
        design="iv",
        method=say("Two-stage least squares, {kind} standard errors", kind=kind),
        given_likelihood=test if f < STRONG else None,
        influence=(sample.influence(noise.errors),),
        checks=(sample.rows.check(), _first_stage(f), *_test_checks(test), *repeated),
        results=(_p_values(test),),
        assumption=Untestable(claim, estimate, about),
        first_stage_f=f,
        first_stage_f_classical=classical_f,
        anderson_rubin=test.confidence_set(),
        test=test,
    )


def _first_stage(f: float) -> Check:
    sentences = [laid_out("F = {f}.", f=number(f))]
    if f < WEAK:
        sentences.append(
            say(
                "The instrument is weak, so the interval and posteriors use Anderson and Rubin's test, not the normal "
                "approximation."
            )
        )
    elif f < STRONG:
        sentences.append(say("Posteriors use Anderson and Rubin's test, not the normal approximation."))
    status: Status = "warning" if f < WEAK else "ok"
    return Check(name=term("first stage"), status=status, message=together(sentences), values={"F": f})


def _test_checks(test: AndersonRubin) -> list[Check]:
    pieces = [span(piece, test.scale) for piece in test.confidence_set()]
    if pieces:
        message = say("The 95% set, in the outcome's units, is {intervals}.", intervals=together(pieces, "; "))
    else:
        message = say("The 95% set is empty.")
    checks = [Check(name=term("Anderson-Rubin set"), status="note", message=message)]
    if len(test.first) > 1:
        p = float(special.chdtrc(len(test.first) - 1, test.statistic(test.grid).min()))
        if p < 0.05:
            message = say("The instruments disagree about the effect ({p}).", p=p_value(p))
        else:
            message = say("The instruments agree about the effect ({p}).", p=p_value(p))
        status: Status = "warning" if p < 0.05 else "ok"
        checks.append(Check(name=term("instruments agree"), status=status, message=message, values={"p": p}))
    return checks


def _p_values(test: AndersonRubin) -> InstrumentTest:
    scores = np.linspace(-6, 6, 161)
    effects = test.centre + test.scale * scores
    k = len(test.first)
    return InstrumentTest(
        effects=effects,
        anderson_rubin=special.fdtrc(k, test.df, test.statistic(effects) / k),
        normal=2 * special.ndtr(-np.abs(scores)),
    )
