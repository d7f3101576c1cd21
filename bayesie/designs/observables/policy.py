"""What a rule or a risk score would have achieved, as in Jung, Concannon, Shroff, Goel and Goldstein (2017)."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Clustered, takes
from bayesie.data.sample import Sample
from bayesie.designs.observables.comparison import arm_predictions, confounding, observed, uncertainty_of
from bayesie.designs.shared.confounding import BinaryConfounding, adjusted, confounders_up_to
from bayesie.designs.shared.propensity import overlap
from bayesie.effect.arrays import Floats
from bayesie.effect.distribution import Printed
from bayesie.effect.exhibits import Chart, Check, Exhibit, Mark, Text, series
from bayesie.effect.likelihood import critical
from bayesie.effect.units import Estimand, Outcome, sign_of
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.logistic import logit
from bayesie.regression.ranking import SHARES, Ranking
from bayesie.regression.resampling import bootstrap
from bayesie.regression.variance import count_clusters

CONFOUNDER_R2 = 0.05
DRAWS = 100


@dataclass(frozen=True, kw_only=True, repr=False)
class Policy(Printed):
    """`curve` has the expected outcome, with its sensitivity band, at each share treated.

    `same_outcome_share` is the fewest who could be treated for the actual outcome, if any share reaches it.
    `rule` is the same for a 0/1 rule. The bands show confounding. Sampling error is in `se`: the bootstrap standard
    error of the gap between the expected outcome and the actual one.
    """

    curve: pd.DataFrame
    actual_share: float
    actual_outcome: float
    same_outcome_share: float | None
    cautious_share: float | None  # the same, at the band's worse edge
    rule: pd.Series | None
    outcome: Outcome
    band: str
    df: float  # of `se`
    checks: tuple[Check, ...]

    def _shown(self, value: float) -> str:
        return f"{value:.1%}" if self.outcome.share else number(value)

    def _chance_alone(self, se: float) -> str:
        margin = critical(self.df) * se * self.outcome.reader_scale
        amount = f"{number(margin, margin)} {self.outcome.reader_units}".strip()
        return f" Sampling error adds ±{amount} (95%) to that outcome's gap from the actual one."

    def __repr__(self) -> str:
        text = (
            f"In fact {self.actual_share:.0%} were treated, and the mean outcome was "
            f"{self._shown(self.actual_outcome)}. "
        )
        if self.rule is not None:
            low, high = (self._shown(self.rule[end]) for end in ("lower", "upper"))
            return (
                text + f"The rule treats {self.rule['share']:.0%}, for an expected "
                f"{self._shown(self.rule['outcome'])} ({low} to {high} under {self.band})."
                + self._chance_alone(self.rule["se"])
            )
        if self.same_outcome_share is None:
            return text + "Ranking by the score does not reach that outcome at any share."
        fewer = 1 - self.same_outcome_share / self.actual_share
        text += (
            f"Ranking by the score reaches it by treating {self.same_outcome_share:.0%}, which is "
            f"{abs(fewer):.0%} {'fewer' if fewer > 0 else 'more'}. "
        )
        worst = "no share might reach it" if self.cautious_share is None else f"it could take {self.cautious_share:.0%}"
        se = float(np.interp(self.same_outcome_share, self.curve.index, self.curve.se))
        return text + f"Under {self.band}, {worst}." + self._chance_alone(se)

    @property
    def exhibits(self) -> list[Exhibit]:
        scale, curve = self.outcome.reader_scale, self.curve
        figure = Chart(
            title="Expected outcome by share treated",
            caption=f"The band shows {self.band}. It does not show sampling error.",
            x_label="Share treated (%)",
            y_label=self.outcome.title + " (%)" * self.outcome.share,
            series=[
                series(
                    100 * curve.index,
                    scale * curve.outcome,
                    "Highest score first",
                    lower=scale * curve.lower,
                    upper=scale * curve.upper,
                ),
                series([100 * self.actual_share], [scale * self.actual_outcome], "What was done", style="points"),
            ],
            marks=[Mark(at=scale * self.actual_outcome, axis="y")],
        )
        return [
            Text(text=repr(self)),
            figure,
            *(Text(text=check.message, alert=not check.passed) for check in self.checks),
        ]


@takes(Clustered)
def evaluate_policy(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    score: str,
    better: str = "higher",
    strength: float = 2.0,
    seed: int = 1,
    **options: Unpack[Clustered],
) -> Policy:
    """The outcome if those with the highest `score` were treated. A 0/1 score is a rule.

    It uses the observed outcome where the rule agrees with what was done, and the response surface elsewhere.
    For a 0/1 outcome, bands cover unseen confounders with odds ratios up to `strength`.
    """
    sample = observed(data, outcome, treatment, covariates=covariates, extra=[score], allow_ratio=False, **options)
    if not strength >= 1:
        raise InputError(f"strength is an odds ratio of 1 or more, but is {strength}.")
    check = overlap(sample, logit(sample.treated * 1.0, sample.x, sample.weights).fitted)[1]
    priority, sign = sample.extra[score], sign_of(better)
    ranking, (scenarios, band) = Ranking(priority), _scenarios(sample, strength)
    is_rule = bool(np.isin(priority, (0, 1)).all())

    def shares(w: Floats) -> Floats:
        return np.append(np.linspace(0, 1, 1001), np.average(priority, weights=w) if is_rule else 0)

    def path(m0: Floats, m1: Floats, w: Floats) -> Floats:
        y0, y1 = np.where(sample.treated, m0, sample.y), np.where(sample.treated, sample.y, m1)
        return np.asarray(np.average(y0, weights=w) + ranking.gains(y1 - y0, w).at(shares(w)))

    def gaps(times: Floats) -> Floats:
        w = sample.w * (times + 1e-9)  # so that every resample keeps both arms, and every category
        m0, m1 = arm_predictions(replace(sample, weights=w))
        return np.asarray(path(m0, m1, w) - np.average(sample.y, weights=w))

    groups = sample.n if sample.cluster is None else count_clusters(sample.cluster)
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    paths = [path(m0, m1, sample.w) for m0, m1 in scenarios]
    table = pd.DataFrame(
        {
            "share": shares(sample.w),
            "outcome": paths[0],
            "lower": np.min(paths, axis=0),
            "upper": np.max(paths, axis=0),
            "se": bootstrap(gaps, units, DRAWS, seed).std(axis=0, ddof=1) * np.sqrt(groups / (groups - 1)),
        }
    )
    actual = float(np.average(sample.y, weights=sample.w))

    def fewest(column: str) -> float | None:
        enough = table.share[:-1][sign * (table[column][:-1] - actual) >= 0]
        return float(enough.iloc[0]) if len(enough) else None

    return Policy(
        curve=table.iloc[(SHARES * 1000).round().astype(int)].set_index("share"),
        actual_share=float(np.average(sample.treated, weights=sample.w)),
        actual_outcome=actual,
        same_outcome_share=fewest("outcome"),
        cautious_share=fewest("lower" if sign > 0 else "upper"),
        rule=table.iloc[-1] if is_rule else None,
        outcome=sample.outcome,
        band=band,
        df=uncertainty_of(sample, sample.y).df,
        checks=(sample.rows.check(), check),
    )


def _scenarios(sample: Sample, strength: float) -> tuple[list[tuple[Floats, Floats]], str]:
    """Predictions for both arms with no confounder, and then under each extreme one."""
    m0, m1 = arm_predictions(sample)
    unseen = confounding(sample, 0.0, Estimand.ATE)
    if isinstance(unseen, BinaryConfounding):
        others = [adjusted(sample.treated, unseen.propensity, m0, m1, trait) for trait in confounders_up_to(strength)]
        return [(m0, m1), *others], f"unseen confounders with odds ratios up to {strength:g}"
    bias = unseen.bias(CONFOUNDER_R2, CONFOUNDER_R2)
    others = [(m0 + a, m1 + b) for a, b in product((-bias, bias), repeat=2)]
    return [(m0, m1), *others], f"unseen confounders explaining up to {CONFOUNDER_R2:.0%} of treatment and outcome"
