"""Outcomes that are codes for whether something happened, as 0 and 1."""

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.answers import no_answers_among, yes_or_no
from bayesie.data.arms import Level
from bayesie.data.labelled import labels_of
from bayesie.data.sentinels import REAL
from bayesie.effect.arrays import Floats
from bayesie.errors import InputError, listed


def outcome_values(data: pd.DataFrame, name: str, event: Level) -> Floats:
    """An outcome as numbers, NaN where blank. With an `event`, it is 1 for that value or label and else 0.

    Codes that do not say which of them counts, such as 1 and 2, are refused: the sign of an effect is never guessed.
    """
    if event is not None:
        return _indicator(data, name, event)
    values = columns.answers(data, name)
    labels = labels_of(data[columns.find(data, name)])
    if not labels and (np.fmin.reduce(values, initial=3), np.fmax.reduce(values, initial=0)) != (1, 2):
        return values
    codes = np.unique(values[~np.isnan(values)]).tolist()
    if len(codes) < 2 or codes == [0, 1] or REAL in labels.values():
        return values
    answers = {yes_or_no(labels.get(code, "")) for code in codes}
    named_pair = len(codes) == 2 and all(code in labels for code in codes)
    if codes == [1, 2] or named_pair or answers >= {0, 1}:
        shown = [f"{code:g} = {labels[code]}" if code in labels else f"{code:g}" for code in codes]
        raise InputError(
            f"'{name}' holds the codes {listed(shown)}, so it is not clear which of them counts. Name it with "
            f"`event`, such as event = {codes[0]:g}, and the outcome is the share with that value."
        )
    return values


def _indicator(data: pd.DataFrame, name: str, event: Level) -> Floats:
    categories = columns.categories(data, name)
    if not columns.is_text(data, name):
        columns.numbers(data, name)  # refuses codes for no answer
    counted = columns.code_of(data, name, categories, event)
    texts = categories.all_labels()
    unanswered = no_answers_among(texts) - {texts[counted]} if len(texts) > 2 else set()
    by_code = [np.nan if text in unanswered else float(code == counted) for code, text in enumerate(texts)]
    return np.array([*by_code, np.nan])[categories.codes]
