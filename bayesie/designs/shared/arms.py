"""The regression of an outcome on a trial's arms, which every analysis of a trial starts from."""

from dataclasses import dataclass

import numpy as np

from bayesie.data.arms import CONTROL, TREATED
from bayesie.data.covariates import Baseline, Term
from bayesie.data.sample import Sample
from bayesie.effect.arrays import Bools, Floats
from bayesie.effect.messages import laid_out
from bayesie.errors import InputError
from bayesie.regression.guard import guarded
from bayesie.regression.least_squares import Fit, group_sums, least_squares
from bayesie.regression.variance import Uncertainty, count_clusters, require_two_units, uncertainty


@dataclass(frozen=True)
class ArmFit:
    """A fit whose last column is the treated arm."""

    sample: Sample
    fit: Fit
    x: Floats
    names: list[str]

    @property
    def column(self) -> int:
        return len(self.names) - 1

    @property
    def estimate(self) -> float:
        return float(self.fit.coefficients[-1])

    @property
    def collinear(self) -> list[str]:
        return [name for j, name in enumerate(self.names) if j not in self.fit.kept and not name.startswith("arm: ")]

    def uncertainty(self, kind: str) -> Uncertainty:
        return uncertainty(self.fit, self.column, kind, self.sample.cluster)

    def guarded(self, usual: Uncertainty) -> Uncertainty:
        return guarded(usual, self.fit, self.column, self.sample.arm, self.sample.cluster)


def regress_on_arms(sample: Sample, y: Floats | None = None, lin: bool = False) -> ArmFit:
    """Regress on covariates, other arms and treatment, in that order, so that collinearity shows in the last.

    Lin's (2013) adjustment adds each arm times the covariates centred at their full-sample mean.
    """
    labels = sample.arms.labels
    arms = [int(code) for code in np.flatnonzero(np.bincount(sample.arm)) if code > TREATED] + [TREATED]
    indicators = [sample.arm == code for code in arms]
    blocks = [sample.x]
    names = list(sample.encoding.labels)
    if sample.comparable is not None and not sample.comparable.all():  # the other strata have no say in the effect
        apart = {code: rows & ~sample.comparable for code, rows in zip(arms, indicators, strict=True)}
        apart = {code: rows for code, rows in apart.items() if _shares_a_stratum(sample, rows)}
        blocks += [rows[:, None] for rows in apart.values()]
        names += [f"arm: {labels[code]}, where there is no comparison" for code in apart]
        indicators = [rows & sample.comparable for rows in indicators]
    if lin:
        measured = sample.encoding.columns_of(Term, Baseline)
        centred = (sample.x - sample.w @ sample.x / sample.n)[:, measured]
        blocks += [centred * indicator[:, None] for indicator in indicators]
        names += [laid_out("{name} × {arm}", name=names[j], arm=labels[code]) for code in arms for j in measured]
    x = np.column_stack([*blocks, *indicators]).astype(float, copy=False)
    names += [f"arm: {labels[code]}" for code in arms]
    fit = least_squares(sample.y if y is None else y, x, sample.stratum, sample.weights)
    result = ArmFit(sample, fit, x, names)
    _require_contrast(result, lin)
    return result


def _shares_a_stratum(sample: Sample, rows: Bools) -> bool:
    """Whether any stratum holds both some of these rows and others."""
    assert sample.stratum is not None
    return bool(np.isin(sample.stratum[~rows], sample.stratum[rows]).any())


def _require_contrast(result: ArmFit, lin: bool) -> None:
    sample = result.sample
    fit = result.fit
    compared = [group_sums((sample.arm == code) * 1.0, fit.strata) > 0 for code in (CONTROL, TREATED)]
    if result.column not in fit.kept:
        if not (compared[0] & compared[1]).any():
            raise InputError(
                "No stratum holds both treated and control rows, so the strata absorb the effect. "
                "If whole groups were assigned, give them as `cluster`, not as `strata`."
            )
        if fit.df < 1:
            raise InputError(f"{fit.n} rows are too few for {len(result.names)} regressors. Use fewer covariates.")
        others = least_squares(result.x[:, -1], result.x[:, :-1], sample.stratum)
        pull = np.abs(others.coefficients) * result.x[:, :-1].std(axis=0)
        cure = "Remove it, or turn off lin." if lin else "Remove it from the covariates."
        raise InputError(
            f"Treatment is collinear with '{result.names[int(pull.argmax())]}', so their effects cannot be "
            f"told apart. {cure}"
        )
    if sample.cluster is not None:
        count_clusters(sample.cluster)
    counted = np.abs(fit.basis[:, -1]) > 1e-9
    units = np.arange(sample.n) if sample.cluster is None else sample.cluster
    for code in (CONTROL, TREATED):
        in_arm = units[counted & (sample.arm == code)]
        require_two_units(in_arm, sample.cluster is not None, f"the arm '{sample.arms.labels[code]}'")
