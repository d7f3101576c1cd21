"""Finding the bins in what a column's question or heading says."""

import math
import re
from collections.abc import Sequence
from itertools import combinations, pairwise, takewhile

import numpy as np

from bayesie.data.numbers import typed_number
from bayesie.effect.arrays import Floats
from bayesie.elicitation.labels import Label, numbers_in, read_label

_FALL = re.compile(
    r"\b(decreas|declin|fall|drop|deflation|wors|loss|lose|down\b|lower by|shrink|"
    r"disminu|baj[ae]|caer|caiga|reduc|empeor)",
    re.IGNORECASE,
)
_RISE = re.compile(
    r"\b(increas|ris(e|ing)|grow|inflation|improv|gain|up\b(?! to)|higher by|aument|sub[aei]|crec|mejor)", re.IGNORECASE
)
_LIES = re.compile(r"\bfalls? (between|below|above|within|in)\b", re.IGNORECASE)  # or does it mean a decline?
_OTHER_BIN_WORDS = re.compile(
    r"\b(negativ|positiv|harm|better|lower|higher|same|no (change|effect)|peor|igual|sin (cambio|efecto))",
    re.IGNORECASE,
)
_BEFORE_AN_AMOUNT = ("by", "of", "en", "de")
MOST_SHARED = 2  # words at the end of every label, such as "than 5"
MOST_WORDS = 12  # of a label


def labels_in(questions: Sequence[str]) -> list[str]:
    """Each column's bin: from the end of its question, or else from the words in which the questions differ."""
    endings = [_ending(question) for question in questions]
    said = [" ".join(words) for words in _differing_words(questions, 0)]
    falls = any(map(_FALL.search, said))
    both_ways = falls and any(map(_RISE.search, said))
    readings = [] if falls else [endings]
    for kept in range(MOST_SHARED + 1):
        readings.append([_label_among(words, both_ways) for words in _differing_words(questions, kept)])
    return max(readings, key=lambda labels: sum(bool(read_label(text, ".")) for text in labels))


def _differing_words(questions: Sequence[str], kept: int) -> list[list[str]]:
    """Without the shared start, but for a "decrease by", and with only `kept` words of the shared end."""
    words = [question.replace("?", " ").split() for question in questions]
    start = _words_shared(words)
    end = max(_words_shared([each[start:][::-1] for each in words]) - kept, 0)
    lead = words[0][max(start - 2, 0) : start]
    if len(lead) == 2 and lead[1] in _BEFORE_AN_AMOUNT and _FALL.search(" ".join(lead)):
        start -= 2
    return [each[start : len(each) - end] for each in words]


def _words_shared(sentences: Sequence[Sequence[str]]) -> int:
    """How many they all start with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*sentences, strict=False))))


def _ending(question: str) -> str:
    """The bin at the end of a question such as "Place 20 beans. - -5 to 0". Bins may hold " - " too."""
    pieces = re.split(r"( [-–—] |(?<=[^\d\s-])-|: )", " ".join(question.split()))
    endings = ["".join(pieces[i:]) for i in range(0, len(pieces), 2)]
    return next((text for text in endings if read_label(text, ".")), endings[-1])


def _label_among(words: Sequence[str], both_ways: bool) -> str:
    """The longest run of words that is a range and holds every number, with the sign that the other words give it."""
    text = " ".join(words)
    for length in range(min(len(words), MOST_WORDS), 0, -1):
        for start in range(len(words) - length + 1):
            run = " ".join(words[start : start + length])
            label = read_label(run, ".")
            if label and label.lower != label.upper and len(numbers_in(run)) == len(numbers_in(text)):
                return _signed(label, text, both_ways)
    return text


def _signed(label: Label, text: str, both_ways: bool) -> str:
    """After a word for a fall, a range is negative. Where that word is in doubt, the text is left unread."""
    direction = _direction(text)
    if label.upper <= 0 or direction == 0:
        return label.text
    size_from = 0 if label.lower.is_infinite() else label.lower  # a change of less than 2 starts from 0
    if direction > 0:
        return f"[0, {label.upper}) {label.units}".strip() if both_ways and label.lower.is_infinite() else label.text
    if _LIES.search(text) and not both_ways:
        return text
    return f"[{-label.upper}, {-size_from}) {label.units}".strip()


def _direction(text: str) -> int:
    """By the first word for a fall or a rise."""
    found = [(match.start(), sign) for sign, words in ((-1, _FALL), (1, _RISE)) if (match := words.search(text))]
    return min(found)[1] if found else 0


def run_from_high_to_low(labels: Sequence[str]) -> bool:
    """For labels in words that cannot be read, whether they go from a rise to a fall, or else their numbers fall."""
    if (first := _direction(labels[0])) != (last := _direction(labels[-1])):
        return first > last
    numbers = [
        [typed_number(number) or 0.0 for number in numbers_in(re.sub(r"(?<=\d)-", " ", text))] for text in labels
    ]
    middles = [np.mean(each) * (first or 1) for each in numbers if each]
    return len(middles) > 2 and all(a > b for a, b in pairwise(middles))


def sounds_like_a_bin(heading: str) -> bool:
    return bool(_direction(heading) or _OTHER_BIN_WORDS.search(heading))


def cannot_be_beans(counts: Floats, totals: Floats) -> bool:
    """Whether a column is the total, is far too large, or spoils totals that agree without it."""
    answered = totals > 0
    if not answered.any():
        return False
    if np.allclose(counts, totals) or np.median(counts) > max(100, 10 * totals.max()):
        return True
    return bool(answered.sum() > 2 and np.ptp(totals[answered]) == 0 and np.ptp((totals + counts)[answered]) > 0)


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
