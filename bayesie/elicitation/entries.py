"""One submission of one grid, still as text, and which entries only sum up others."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesie.data.cells import key
from bayesie.data.numbers import BLANKS, typed_number
from bayesie.effect.messages import say

NO_BEANS = BLANKS | {"-", "–"}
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
    """A row that is headed as a total or a mean is one. If that could be a name, it must sum up the rows above it."""
    above: dict[str | None, list[Entry]] = defaultdict(list)
    rows_of_group = Counter((entry.about.get("outcome"), key(entry.about.get("group"))) for entry in entries)
    for entry in entries:
        outcome = entry.about.get("outcome")
        if not (word := _summary_word(entry)):
            above[outcome] += [] if entry.left_out else [entry]
            continue
        group = key(entry.about.get("group"))
        lacks_a_group = "group" in entry.about and not entry.about["group"]
        is_a_group = group == word and rows_of_group[outcome, group] > 1 and entry.about["respondent"] == entry.place
        of_its_group = [other for other in above[outcome] if key(other.about.get("group")) == group]
        sums_up = not is_a_group and any(_sums_up(entry, rows, word) for rows in (above[outcome], of_its_group))
        if word in PLAINLY_SUMMARY or lacks_a_group or sums_up:
            entry.left_out = say("it is a summary row")


def _summary_word(entry: Entry) -> str | None:
    """From the respondent's name or, where there is none, the row's first cell. The board writes no summaries."""
    name = entry.about.get("respondent", "")
    word = key(entry.about["first cell"] if name in ("", entry.place) else name)
    return word if word in SUMMARY and not entry.about.get("sitting") else None


def _sums_up(entry: Entry, others: Sequence[Entry], word: str) -> bool:
    if len(others) < 2:
        return False
    table = np.array([_counts_under(entry.labels, other) for other in others])
    expected = table.mean(axis=0) if word == "media" else table.sum(axis=0)
    return bool(np.allclose(_counts_under(entry.labels, entry), expected, rtol=0, atol=0.026 * expected.sum()))


def _counts_under(labels: Sequence[str], entry: Entry) -> list[float]:
    counts = dict(zip(entry.labels, entry.counts, strict=True))
    return [typed_number(counts.get(label, "").rstrip("% ")) or 0.0 for label in labels]
