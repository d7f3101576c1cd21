"""The layouts in which beans arrive: long, wide, and the numbered columns of survey platforms.

Each becomes the same `Entry`, still as text. Judging the entries is left to `beans`.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayesie.data.cells import key
from bayesie.data.numbers import marks_shown, typed_number
from bayesie.effect.messages import say
from bayesie.elicitation.blocks import Block
from bayesie.elicitation.entries import NO_BEANS, PLAINLY_SUMMARY, SUMMARY, Entry, leave_out_summaries
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.headings import HEADINGS, field_name, plain_heading
from bayesie.elicitation.kobo import named_as_fields, unescaped
from bayesie.elicitation.labels import looks_like_a_date, numbers_in, read_label
from bayesie.elicitation.sources import BeanCells
from bayesie.elicitation.worded_bins import (
    cannot_be_beans,
    holding_beans,
    labels_in,
    run_from_high_to_low,
    sounds_like_a_bin,
)
from bayesie.errors import InputError, listed, suggestion

_EXPECTED = [name for names in HEADINGS.values() for name in names]
_QUALTRICS_CODES = {"1": "preview", "2": "test", "8": "spam", "9": "spam", "12": "spam", "17": "preview"}
NEAR = 3  # columns from the bins, within which one headed in words may be a bin
Grids = dict[str, tuple[list[int], list[str], dict[str, int]]]  # by outcome: columns, their labels, other columns


@dataclass(frozen=True)
class Hints:
    """What the user says about files that do not say it themselves."""

    columns: Mapping[str, str]
    outcome: str | None
    grids: Mapping[str, Grid]  # by the key of the outcome's name
    decimal: str | None
    sheet: str | None
    missing: Sequence[float | str] = ()


def headings(hints: Hints) -> list[str]:
    """The names by which a header is known."""
    of_grids = [name for grid in hints.grids.values() for name in grid.columns]
    return [*_EXPECTED, *hints.columns.values(), *of_grids]


class Sheet:
    """One file of beans."""

    def __init__(self, source: BeanCells, hints: Hints) -> None:
        self.cells, questions, self.digest = source
        self.hints = hints
        self.name = self.cells.path.name
        top = self.cells.header_row(headings(hints))
        self.header = self.cells.rows[top]
        self.as_written = self.header
        self.from_kobo = named_as_fields(self.header, hints.grids)
        self.header = self.from_kobo or self.header
        self.top = top
        self.at = self._find_columns()
        self.first = top + 1
        following = self.cells.rows[top + 1 : top + 3]
        self.qualtrics = bool({"responseid", "v1"} & set(map(key, self.header))) and bool(following)
        if self.qualtrics and {"response id", "responseid", "id de respuesta"} & set(map(key, following[0])):
            questions = following[0]
            self.first += 1 + any("importid" in key(cell) for row in following[1:] for cell in row)
        elif top and {"v1", "responseid"} & set(map(key, self.cells.rows[top - 1])):
            questions = self.header
            self.header = self.cells.rows[top - 1]
            self.qualtrics = True
            self.at |= self._find_columns()
            self.first += any("importid" in key(cell) for row in following[:1] for cell in row)
        self.questions = questions + [""] * (len(self.header) - len(questions))
        self.ignored: list[str] = []

    def _find_columns(self) -> dict[str, int]:
        plain_headings = [plain_heading(text) for text in self.header]
        at = {}
        for role, names in HEADINGS.items():
            wanted = [plain_heading(self.hints.columns[role])] if role in self.hints.columns else names
            if present := next((name for name in wanted if name in plain_headings), None):
                if plain_headings.count(present) > 1 and role not in ("total", "threshold"):
                    raise InputError(f"{self.cells.place(self.top)}: two columns are called '{present}'. Rename one.")
                at[role] = plain_headings.index(present)
            elif role in self.hints.columns:
                name = self.hints.columns[role]
                raise InputError(f"{self.name} has no column '{name}'. {suggestion(name, self.header)}")
        spare = [heading for j, heading in enumerate(plain_headings) if j not in at.values()]
        for role in {"group", "units", "estimand"} - set(at):
            if near := difflib.get_close_matches(role, spare, n=1, cutoff=0.75):
                raise InputError(f"{self.name} has a column '{near[0]}'. If that is '{role}', rename it so.")
        return at

    def _rows(self) -> Iterator[tuple[str, list[str], dict[str, str]]]:
        for i, row in enumerate(self.cells.rows[self.first :], self.first):
            if any(row[len(self.header) :]):
                raise InputError(
                    f"{self.cells.place(i)} has more values than the header. Put quotation marks around any value "
                    f"that holds a '{self.cells.separator or ','}', such as the bin \"[10,15)\"."
                )
            row = row + [""] * (len(self.header) - len(row))
            if row[: len(self.header)] not in (self.header, self.as_written):
                about = {role: re.sub(r"^'(?=[-=+@])", "", row[j]) for role, j in self.at.items()}
                about["first cell"] = row[0]
                if self.from_kobo:
                    about["group"] = unescaped(about["group"])
                yield self.cells.place(i), row, about

    def _decimal(self, labels: Sequence[str]) -> str | None:
        marks = marks_shown(number for label in set(labels) for number in numbers_in(label))
        if self.hints.decimal or len(marks) == 1:
            return self.hints.decimal or marks.pop()
        # With no comma in any number, and no semicolons to suggest a decimal comma, 1.125 is plain.
        commas = any("," in number for label in set(labels) for number in numbers_in(label))
        return None if commas or self.cells.separator == ";" else "."

    def _left_out(self, about: Mapping[str, str]) -> str | None:
        status = key(about.get("status", ""))
        status = _QUALTRICS_CODES.get(status, status) if self.qualtrics else status
        for word in ("preview", "vista previa", "test", "spam", "rejected", "not approved", "not_approved"):
            if word in status:
                return say("the submission is marked '{status}'", status=word)
        is_unfinished = key(about.get("finished", "")) in ("false", "0", "falso")
        return say("the survey was not finished") if is_unfinished else None

    def entries(self) -> list[Entry]:
        entries = self._in_blocks()
        entries += self._wide(self._beside_blocks()) if entries else self._in_any_layout()
        leave_out_summaries(entries)
        return entries

    def _in_blocks(self) -> list[Entry]:
        """For each grid that names its columns, if this file has any of them."""
        entries = []
        for grid in self.hints.grids.values():
            block = Block.find(grid, self.header, self.name, self.hints.missing)
            if block is None:
                continue
            rows = list(self._rows())
            decimal = self._decimal([row[j] for _, row, _ in rows for j in block.edges])
            for place, row, about in rows:
                about.setdefault("respondent", place)
                entries.append(block.entry(place, row, about, decimal, self._left_out(about)))
        return entries

    def _beside_blocks(self) -> Grids:
        """The columns of the grids that name none."""
        others = {name for name, grid in self.hints.grids.items() if not grid.columns}
        found = self._prefixed_columns() | self._numbered_grids()[0] if others else {}
        return {outcome: columns for outcome, columns in found.items() if key(outcome) in others}

    def _in_any_layout(self) -> list[Entry]:
        if "beans" in self.at and ("bin" in self.at or {"lower", "upper"} <= set(self.at)):
            if "respondent" not in self.at:
                raise InputError(f"{self.name} has no column 'respondent'. Add one, to say whose beans each row holds.")
            return self._long()
        return self._wide(self._prefixed_columns() or self._numbered_columns() or self._labelled_columns())

    def _wide(self, grids: Grids) -> list[Entry]:
        entries = []
        for outcome, (columns, labels, extras) in grids.items():
            decimal = self._decimal(labels)
            parsed = sorted(
                (label.lower, label.upper) for text in labels if (label := read_label(text, decimal or "."))
            )
            several_grids = any(a[1] > b[0] for a, b in pairwise(parsed))
            for place, row, about in self._rows():
                about |= {role: row[j] for role, j in extras.items()}
                about["outcome"] = outcome or about.get("outcome", "")
                about["question"] = self.questions[columns[0]]
                about.setdefault("respondent", place)
                cells = [(text, row[j]) for text, j in zip(labels, columns, strict=True) if row[j] or not several_grids]
                texts = [text for text, _ in cells]
                counts = [count for _, count in cells]
                entries.append(Entry(place, about, decimal, texts, counts, self._left_out(about)))
        return entries

    def _long(self) -> list[Entry]:
        rows = list(self._rows())
        if "bin" not in self.at:
            for _, _, about in rows:
                lower, upper = ("" if about[end] == "." else about[end] for end in ("lower", "upper"))
                about["bin"] = f"{lower or '-inf'} to {upper or 'inf'}"
        decimal = self._decimal([about["bin"] for _, _, about in rows])
        entries: dict[tuple[object, ...], Entry] = {}
        seen: dict[tuple[object, ...], int] = defaultdict(int)
        for place, _, about in rows:
            whose = tuple(
                key(about.get(role, "")) for role in ("respondent", "sitting", "contact", "group", "outcome", "time")
            )
            seen[*whose, key(about["bin"])] += 1  # a bin that comes again starts another submission
            which = (*whose, seen[*whose, key(about["bin"])])
            if which not in entries:
                is_a_total = not about["respondent"] and key(about["bin"]) in SUMMARY
                summary = say("it is a summary row") if is_a_total else None
                entries[which] = Entry(place, dict(about), decimal, left_out=self._left_out(about) or summary)
            entry = entries[which]
            for role in ("units", "estimand", "threshold", "total"):
                value = about.get(role)
                earlier = entry.about.get(role)
                if value and earlier and key(value) != key(earlier):
                    raise InputError(
                        f"{place}: {about['respondent']} has the {role} '{value}' here and '{earlier}' above, on one "
                        "grid. Make them the same."
                    )
                entry.about[role] = value or earlier or ""
            if key(about["bin"]) in SUMMARY:
                entry.about["total"] = about["beans"]
            elif about["bin"] or about["beans"]:
                entry.labels.append(about["bin"])
                entry.counts.append(about["beans"])
        return list(entries.values())

    def _prefixed_columns(self) -> Grids:
        """Columns such as "exports: 5 to 10", as on the sheet that paper cards are typed into."""
        grids: Grids = defaultdict(lambda: ([], [], {}))
        for j, heading in enumerate(self.header):
            outcome, _, label = heading.rpartition(": ")
            columns, labels, extras = grids[outcome]
            if key(label) in ("total", "threshold"):
                extras[key(label)] = j
            else:
                columns.append(j)
                labels.append(label)
        return {name: grid for name, grid in grids.items() if name and any(read_label(text, ".") for text in grid[1])}

    def _numbered_grids(self) -> tuple[Grids, list[str]]:
        """Columns such as exports_1, exports_2, labelled by a second header or a grid; and stems with neither."""
        declared = {plain_heading(field_name(grid.outcome)): grid for grid in self.hints.grids.values() if grid.edges}
        stems: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for j, heading in enumerate(self.header):
            match = re.fullmatch(r"(?:[A-Za-z_]\w*[-/])*([A-Za-z_][\w. ]*?)[_ ]?(\d+)", heading)
            if match and j not in self.at.values() and not read_label(heading, "."):
                stems[match[1].replace(" ", "_")].append((int(match[2]), j))
        plain_headings = [plain_heading(text) for text in self.header]
        grids = {}
        undefined = []
        for stem, numbered in stems.items():
            grid = declared.get(plain_heading(stem))
            columns = [j for _, j in numbered]
            labels = labels_in([self.questions[j] for j in columns])
            if sum(bool(read_label(text, ".")) for text in labels) < max(2, len(labels) / 2):
                if grid is None:
                    if len(numbered) > 1:
                        undefined.append(stem)
                    continue
                if sorted(k for k, _ in numbered) != list(range(1, len(grid.bins) + 1)):
                    raise InputError(
                        f"{self.name} has {len(numbered)} columns for '{grid.outcome}', but its grid has "
                        f"{len(grid.bins)} bins, numbered from 1. Use the grid that the form was made from."
                    )
                columns = [j for _, j in sorted(numbered)]
                falling = run_from_high_to_low(labels_in([self.questions[j] for j in columns]))
                labels = [str(interval) for interval in (sorted(grid.bins, reverse=True) if falling else grid.bins)]
            extras = {role: plain_heading(f"{stem}_{role}") for role in ("threshold", "total")}
            extra_columns = {
                role: plain_headings.index(name) for role, name in extras.items() if name in plain_headings
            }
            grids[grid.outcome if grid else stem] = columns, labels, extra_columns
        return grids, undefined

    def _numbered_columns(self) -> Grids:
        grids, undefined = self._numbered_grids()
        if len(grids) == 1 and ("outcome" in self.at or self.hints.outcome):
            return {"": next(iter(grids.values()))}
        if undefined and not grids and not any(read_label(text, ".") for text in self.header):
            raise InputError(
                f"{self.name} has numbered columns for {listed(undefined)} but no bin labels. Give the grid's "
                "definition: a study file with [outcome.grid], or grids=[bi.Grid(...)] in Python."
            )
        self.ignored = [f"{stem}…" for stem in undefined]
        return grids

    def _labelled_columns(self) -> Grids:
        """Columns headed by their bins. One that looks meant as a bin is kept, to be refused by name."""
        taken = [j for role, j in self.at.items() if role not in ("lower", "upper")]  # here, those could head bins
        spare = [j for j in range(len(self.header)) if j not in taken]
        columns = [j for j in spare if read_label(self.header[j], ".") or looks_like_a_date(self.header[j])]
        if not columns:
            missing = [role for role in ("respondent", "bin", "beans") if role not in self.at]
            raise InputError(
                f"{self.name} has no column {listed(missing)}, and no columns headed by bins such as '5 to 10'. "
                f"Its columns are {listed(self.header)}. The plain form is respondent,group,outcome,units,bin,beans."
            )
        columns = sorted([*columns, *self._worded_columns(columns, spare)])
        self.ignored = [self.header[j] for j in spare if j not in columns and self.header[j]]
        return {"": (columns, [self.header[j] for j in columns], {})}

    def _worded_columns(self, bins: Sequence[int], spare: Sequence[int]) -> list[int]:
        """Columns of counts among the bins or near them, which hold beans though their headings give no range."""
        rows = [row for _, row, _ in self._rows() if key(row[0]) not in PLAINLY_SUMMARY]
        totals = np.array([sum(max(typed_number(row[j].rstrip("% ")) or 0, 0) for j in bins) for row in rows])
        filled = {}
        for j in spare:
            if j in bins or not bins[0] - NEAR <= j <= bins[-1] + NEAR:
                continue
            values = [0.0 if key(row[j]) in NO_BEANS else typed_number(row[j].rstrip("% ")) for row in rows]
            if None in values or not any(values):
                continue
            counts = np.maximum(np.array(values, dtype=float), 0)
            if bins[0] < j < bins[-1] or not cannot_be_beans(counts, totals):
                filled[j] = counts
        certain = [j for j in filled if bins[0] < j < bins[-1] or self._is_headed_like_a_bin(j, bins)]
        ends = {end for j in bins if (label := read_label(self.header[j], ".")) for end in (label.lower, label.upper)}
        return certain or list(holding_beans(totals, filled, open_ended=sum(end.is_infinite() for end in ends) == 2))

    def _is_headed_like_a_bin(self, j: int, bins: Sequence[int]) -> bool:
        is_beside = j in (bins[0] - 1, bins[-1] + 1)
        return sounds_like_a_bin(self.header[j]) or (is_beside and bool(re.search(r"\b\d", self.header[j])))
