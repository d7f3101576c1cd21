"""Kobo's default export of our XLSForm, which is headed by the form's labels and not by its fields' names."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from bayesie.data.cells import key
from bayesie.elicitation.forms.questionnaire import read_wording
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.headings import field_name
from bayesie.elicitation.labels import read_label
from bayesie.errors import InputError

LANGUAGES = ("en", "es")


def named_as_fields(header: Sequence[str], grids: Mapping[str, Grid]) -> list[str] | None:
    """The header as the entry sheet has it, or None if this is not such an export.

    A total has no label, so it keeps its field's name. Its bins come before it, and after it come the message that
    quotes it, and the threshold.
    """
    labels = [unescaped(text) for text in header]
    totals = [j for j, text in enumerate(labels[:-1]) if text.endswith("_total") and f"${{{text}}}" in labels[j + 1]]
    if not totals:
        return None
    declared = {key(field_name(grid.outcome)): grid for grid in grids.values()}
    named = [text if re.fullmatch(r"_\w+|submitted|end", text) else "" for text in labels]
    starts = []
    for total in totals:
        stem = labels[total].removesuffix("_total")
        grid = declared.get(key(stem))
        outcome = grid.outcome if grid else stem
        bins = _bins_before(labels[:total], grid)
        starts.append(total - len(bins))
        named[starts[-1] : total + 1] = [f"{outcome}: {text}" for text in (*bins, "total")]
        named[total + 2 : total + 3] = [f"{outcome}: threshold"]
    for role, steps_back in (("respondent", 3), ("group", 2)):
        wordings = {read_wording(language)[role] for language in LANGUAGES}
        named[next((j for j, text in enumerate(labels) if text in wordings), starts[0] - steps_back)] = role
    return named[: len(header)]


def unescaped(text: str) -> str:
    """Users' text as it was before the form made it inert."""
    return re.sub(r"\\([*_#\\])", r"\1", text).replace("＜", "<").replace("\u200b", "")


def _bins_before(labels: Sequence[str], grid: Grid | None) -> list[str]:
    """By their labels or, in a translation that cannot be read, by the grid. Kobo may put the group's label first."""
    endings = [text.rpartition("/")[2] for text in labels]
    bins = list(takewhile(lambda text: read_label(text, "."), reversed(endings)))[::-1]
    if len(bins) >= 2:
        return bins
    if grid is None or not grid.bins:
        raise InputError(
            "The export is headed by labels that cannot be read as bins. Give the grid's definition: a study file with "
            "[outcome.grid], or grids=[bi.Grid(...)] in Python."
        )
    return [str(interval) for interval in grid.bins]
