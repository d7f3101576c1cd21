"""Finding the bins in what a column's question or heading says."""

import math
import re
from collections.abc import Sequence
from itertools import combinations, pairwise, takewhile

import numpy as np

from bayesie.data.numbers import typed_number
from bayesie.effect.arrays import Floats
from bayesie.elicitation.labels import numbers_in, read_label

_FALL = re.compile(r"\b(decreas|declin|fall|drop|deflation|disminu|baj[ae]|caer|caiga|reduc)", re.IGNORECASE)
_RISE = re.compile(r"\b(increas|ris(e|ing)|grow|inflation|aument|sub[aei]|crec)", re.IGNORECASE)
MOST_WORDS = 12  # of a label


def labels_in(questions: Sequence[str]) -> list[str]:
    """Each column's bin: from the end of its question, or else from the words in which the questions differ."""
    endings = [_ending(question) for question in questions]
    if all(read_label(text, ".") for text in endings):
        return endings
    words = [question.replace("?", " ").split() for question in questions]
    shared_start = _words_shared(words)
    shared_end = _words_shared([each[shared_start:][::-1] for each in words])
    differing = [each[shared_start : len(each) - shared_end] for each in words]
    within = [_label_among(each) for each in differing]
    readable = [sum(bool(read_label(text, ".")) for text in labels) for labels in (endings, within)]
    return within if readable[1] > readable[0] else endings


def _words_shared(sentences: Sequence[Sequence[str]]) -> int:
    """How many they all start with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*sentences, strict=False))))


def _ending(question: str) -> str:
    """The bin at the end of a question such as "Place 20 beans. - -5 to 0". Bins may hold " - " too."""
    pieces = re.split(r"( [-–—] |(?<=[^\d\s-])-|: )", " ".join(question.split()))
    endings = ["".join(pieces[i:]) for i in range(0, len(pieces), 2)]
    return next((text for text in endings if read_label(text, ".")), endings[-1])


def _label_among(words: Sequence[str]) -> str:
    """The longest run of words that is a range and holds every number. After a word for a fall, it is negative."""
    text = " ".join(words)
    for length in range(min(len(words), MOST_WORDS), 0, -1):
        for start in range(len(words) - length + 1):
            run = " ".join(words[start : start + length])
            label = read_label(run, ".")
            if label is None or label.lower == label.upper or len(numbers_in(run)) != len(numbers_in(text)):
                continue
            if not _FALL.search(text) or label.upper <= 0:
                return run
            if (rise := _RISE.search(text)) and rise.start() < next(_FALL.finditer(text)).start():
                return run
            lower = 0 if label.lower.is_infinite() else label.lower  # a fall of less than 2 is from −2 to 0
            return f"[{-label.upper}, {-lower}) {label.units}".strip()
    return text


def run_from_high_to_low(labels: Sequence[str]) -> bool:
    """For labels in words that cannot be read, whether their numbers fall."""
    numbers = [
        [typed_number(number) or 0.0 for number in numbers_in(re.sub(r"(?<=\d)-", " ", text))] for text in labels
    ]
    middles = [np.mean(each) for each in numbers if each]
    return len(middles) > 2 and all(a > b for a, b in pairwise(middles))


def holding_beans(totals: Floats, candidates: dict[int, Floats], open_ended: bool) -> tuple[int, ...]:
    """Which columns of counts beside the bins are bins too, though their headings give no range.

    Those are, with which the respondents' totals agree better. If they agree as well either way, a round total decides.
    """

    def disagreement(chosen: tuple[int, ...]) -> tuple[float, bool]:
        sums = totals + sum((candidates[column] for column in chosen), np.zeros(len(totals)))
        sums = sums[sums > 0]
        usual = float(np.median(sums))
        is_round = usual % 5 == 0 or math.isclose(usual, 1)
        return round(float(np.abs(sums - usual).mean()), 9), not is_round

    choices = [chosen for size in (1, 2, 3) for chosen in combinations(candidates, size)]
    if not choices:
        return ()
    best = min(choices, key=disagreement)
    if not totals.any():
        return best
    is_a_tie = disagreement(best) == disagreement(()) and not disagreement(best)[1]
    return best if disagreement(best) < disagreement(()) or (is_a_tie and not open_ended) else ()
