"""Making no answer a blank: values labelled so, and the codes that the user lists."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bayesie.data.answers import no_answers_among
from bayesie.data.cells import key
from bayesie.data.floats import stored_forms
from bayesie.data.labelled import labels_of, with_labels
from bayesie.data.numbers import typed_number
from bayesie.data.remarks import KEY, Remarks, remarks_on
from bayesie.data.sentinels import REAL

Codes = Sequence[float | str]


def without_no_answers(frame: pd.DataFrame, missing: Codes, not_missing: Codes) -> pd.DataFrame:
    """The frame with those values blank. `not_missing` are values or labels that must stay, whatever they look like."""
    remarks = remarks_on(frame)
    changed = {}
    counts = {}
    for name, column in frame.items():
        labels = labels_of(column) or remarks.text_labels.get(name, {})
        if not (labels or missing or not_missing):
            continue
        labelled = _labelled_as_no_answer(column, labels, missing, not_missing)
        is_labelled = _holds(column, list(labelled))
        if is_labelled.any():
            counts[name] = int(is_labelled.sum())
        blank = (is_labelled | _holds(column, missing)) & ~_holds(column, not_missing)
        if _is_numbers(column):
            real = _vouched_for(not_missing, column)
            if labels or real:
                kept = {float(code): label for code, label in labels.items() if code not in labelled}
                numbers = np.where(blank, np.nan, column.to_numpy(dtype=float, na_value=np.nan))
                changed[name] = with_labels(numbers, kept | real)
                continue
        if blank.any():
            changed[name] = column.mask(blank)
    result = frame.copy(deep=False)
    for name, values in changed.items():
        result[name] = values
    result.attrs = {KEY: Remarks(**(remarks | {"no_answers": counts}))}
    return result


def _is_numbers(column: pd.Series) -> bool:
    return bool(column.dtype.kind in "iuf")


def _numeric(codes: Codes) -> list[float]:
    numbers = [typed_number(code) if isinstance(code, str) else float(code) for code in codes]
    return [form for number in numbers if number is not None for form in stored_forms(number)]


def _vouched_for(not_missing: Codes, column: pd.Series) -> dict[float, str]:
    return {code: REAL for code in _numeric(not_missing) if (column == code).any()}


def _holds(column: pd.Series, codes: Codes) -> np.ndarray:
    """Which rows hold one of the codes, whether as a number or as text."""
    if not codes or column.dtype.kind in "bmM":
        return np.zeros(len(column), dtype=bool)
    numbers = _numeric(codes)
    if _is_numbers(column):
        return np.isin(column.to_numpy(dtype=float, na_value=np.nan), numbers)
    words = {key(code) for code in codes}
    matching = [text for text in column.dropna().unique() if key(text) in words or typed_number(str(text)) in numbers]
    return np.asarray(column.isin(matching))


def _labelled_as_no_answer(
    column: pd.Series, labels: Mapping[float, str] | Mapping[str, str], missing: Codes, not_missing: Codes
) -> set[float | str]:
    if not labels:
        return set()
    meant = no_answers_among(set(labels.values()))
    if len(set(column.dropna().unique()) | set(labels)) == 2 and len(labels) == 2:
        meant = set()  # in Accepted or Refused, each is an answer
    declared = {key(code) for code in missing}
    kept = {key(code) for code in not_missing}
    return {
        code
        for code, label in labels.items()
        if (label in meant or key(label) in declared) and key(label) not in kept and code not in _numeric(not_missing)
    }
