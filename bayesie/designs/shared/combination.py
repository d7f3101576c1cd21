"""Estimates that share rows or clusters: their correlation, and their weighted sums."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from bayesie.effect.arrays import Floats
from bayesie.effect.evidence import Evidence, Influence
from bayesie.errors import InputError


def _aligned(evidences: Sequence[Evidence]) -> dict[tuple[str, str | None], pd.DataFrame]:
    """For each sample, a table of errors with a row for each unit and a column for each estimate."""
    parts: dict[tuple[str, str | None], list[pd.Series]] = {}
    for j, evidence in enumerate(evidences):
        for part in evidence.influence:
            parts.setdefault((part.source, part.clustered_by), []).append(pd.Series(part.values, part.units, name=j))
    if not all(evidence.influence for evidence in evidences) or len({source for source, _ in parts}) < len(parts):
        raise InputError(
            "The joint uncertainty of these estimates is unknown, and independence is not assumed. Estimate them "
            "from one data frame with the same clusters, or give their `correlation`: in a study file, under "
            "[decision]."
        )
    for a, b in pairwise(evidence.influence[0] for evidence in evidences):
        _require_same_rows(a, b)
    tables = {}
    for sample, columns in parts.items():
        table = pd.concat(columns, axis=1, sort=False).fillna(0)
        tables[sample] = pd.DataFrame(table.to_numpy() @ np.eye(len(evidences))[table.columns], table.index)
    return tables


def _require_same_rows(a: Influence, b: Influence) -> None:
    """Labels that never meet, or that disagree about who is a control, do not stand for the same people."""
    place = pd.Index(b.units).get_indexer(a.units)
    shared = place >= 0
    disagree = (
        a.controls
        and b.controls
        and a.controls[0] == b.controls[0]
        and (a.controls[1][shared] != b.controls[1][place[shared]]).any()
    )
    if not shared.any() or disagree:
        raise InputError(
            "These estimates do not come from the same rows, so their correlation is unknown. Put the outcomes "
            "side by side in one data frame or, if each person has several rows, give the person's id as `cluster`."
        )


def error_correlation(evidences: Sequence[Evidence]) -> Floats:
    errors = np.vstack([table.to_numpy() for table in _aligned(evidences).values()])
    lengths = np.linalg.norm(errors, axis=0)
    return np.asarray(errors.T @ errors / np.outer(lengths, lengths))


def weighted_sum(evidences: Sequence[Evidence], weights: Sequence[float] | Floats) -> Evidence:
    """The sum of weight times estimate, with the fewest degrees of freedom among them."""
    w = np.asarray(weights, dtype=float)
    influence = tuple(
        Influence(table.index, table.to_numpy() @ w, clustered_by, source)
        for (source, clustered_by), table in _aligned(evidences).items()
    )
    first = evidences[0]
    return Evidence(
        estimate=float(w @ [evidence.estimate for evidence in evidences]),
        se=math.sqrt(sum(part.values @ part.values for part in influence)),
        df=min(evidence.as_t.df for evidence in evidences),
        n=max(evidence.n or 0 for evidence in evidences) or None,
        estimand=first.estimand,
        outcome=first.outcome,
        arm=first.arm,
        in_trial=all(evidence.in_trial for evidence in evidences),
        method=first.method,
        influence=influence,
        summands=tuple(zip(w.tolist(), evidences, strict=True)),
    )
