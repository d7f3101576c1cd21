"""One submission of one grid, still as text, and which entries only sum up others."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesie.data.cells import key
from bayesie.data.numbers import typed_number
from bayesie.effect.messages import say

PLAINLY_SUMMARY = ("total", "totals", "sum", "mean", "average", "promedio")
SUMMARY = (*PLAINLY_SUMMARY, "suma", "media")  # the last two are also a name and a group


@dataclass
class Entry:
    """One submission of one grid. `about` holds its other columns, by the keys of HEADINGS."""

    place: str
    about: dict[str, str]
    decimal: str | None
    labels: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    left_out: str | None = None


def leave_out_summaries(entries: Sequence[Entry]) -> None:
    """A row that is headed as a total or a mean is one, unless that could be a name and the sums say otherwise."""
    answers = [entry for entry in entries if not entry.left_out and not _summary_word(entry)]
    for entry in entries:
        if not (word := _summary_word(entry)):
            continue
        lacks_a_group = "group" in entry.about and not entry.about["group"]
        others = [other for other in answers if other.about.get("outcome") == entry.about.get("outcome")]
        of_its_group = [other for other in others if key(other.about.get("group")) == key(entry.about.get("group"))]
        if (
            word in PLAINLY_SUMMARY
            or lacks_a_group
            or any(_sums_up(entry, rows, word) for rows in (others, of_its_group))
        ):
            entry.left_out = say("it is a summary row")


def _summary_word(entry: Entry) -> str | None:
    """From the respondent's name or, where there is none, the row's first cell."""
    name = entry.about.get("respondent", "")
    word = key(entry.about["first cell"] if name in ("", entry.place) else name)
    return word if word in SUMMARY else None


def _sums_up(entry: Entry, others: Sequence[Entry], word: str) -> bool:
    if len(others) < 2:
        return False
    table = np.array([_counts_under(entry.labels, other) for other in others])
    expected = table.mean(axis=0) if word == "media" else table.sum(axis=0)
    return bool(np.allclose(_counts_under(entry.labels, entry), expected, rtol=0, atol=0.026 * expected.sum()))


def _counts_under(labels: Sequence[str], entry: Entry) -> list[float]:
    counts = dict(zip(entry.labels, entry.counts, strict=True))
    return [typed_number(counts.get(label, "").rstrip("% ")) or 0.0 for label in labels]
