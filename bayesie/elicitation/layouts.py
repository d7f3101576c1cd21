"""The layouts in which beans arrive: long, wide, and the numbered columns of survey platforms.

Each becomes the same `Entry`, still as text. Judging the entries is left to `beans`.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from bayesie.data.cells import key
from bayesie.data.numbers import marks_shown, typed_number
from bayesie.effect.messages import say
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.headings import HEADINGS, plain_heading
from bayesie.elicitation.labels import looks_like_a_date, numbers_in, read_label
from bayesie.elicitation.sources import BeanCells
from bayesie.errors import InputError, listed, suggestion

_EXPECTED = [name for names in HEADINGS.values() for name in names]
_QUALTRICS_CODES = {"1": "preview", "2": "test", "8": "spam", "9": "spam", "12": "spam", "17": "preview"}
SUMMARY = ("total", "totals", "sum", "suma", "mean", "average", "promedio", "media")
Grids = dict[str, tuple[list[int], list[str], dict[str, int]]]  # by outcome: columns, their labels, other columns


@dataclass
class Entry:
    """One submission of one grid. `about` holds its other columns, by the keys of HEADINGS."""

    place: str
    about: dict[str, str]
    decimal: str | None
    labels: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    left_out: str | None = None


@dataclass(frozen=True)
class Hints:
    """What the user says about files that do not say it themselves."""

    columns: Mapping[str, str]
    outcome: str | None
    grids: Mapping[str, Grid]  # by the key of the outcome's name
    decimal: str | None
    sheet: str | None


def headings(hints: Hints) -> list[str]:
    """The names by which a header is known."""
    return [*_EXPECTED, *hints.columns.values()]


def field_name(outcome: str) -> str:
    """An outcome's name as survey platforms allow it in a field."""
    return re.sub(r"^(?=\d)|[^A-Za-z0-9_]", "_", outcome)


class Sheet:
    """One file of beans."""

    def __init__(self, source: BeanCells, hints: Hints) -> None:
        self.cells, questions, self.digest = source
        self.hints = hints
        self.name = self.cells.path.name
        top = self.cells.header_row(headings(hints))
        self.header = self.cells.rows[top]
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
            if row[: len(self.header)] != self.header:
                about = {role: re.sub(r"^'(?=[-=+@])", "", row[j]) for role, j in self.at.items()}
                about |= {"respondent": row[0]} if key(row[0]) in SUMMARY and self.at.get("bin") != 0 else {}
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
        if key(about.get("finished", "")) in ("false", "0", "falso"):
            return say("the survey was not finished")
        return say("it is a summary row") if key(about.get("respondent", "")) in SUMMARY else None

    def entries(self) -> list[Entry]:
        if "beans" in self.at and ("bin" in self.at or {"lower", "upper"} <= set(self.at)):
            if "respondent" not in self.at:
                raise InputError(f"{self.name} has no column 'respondent'. Add one, to say whose beans each row holds.")
            return self._long()
        grids = self._prefixed_columns() or self._numbered_columns() or self._labelled_columns()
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
            whose = tuple(key(about.get(role, "")) for role in ("respondent", "group", "outcome", "time"))
            seen[*whose, key(about["bin"])] += 1  # a bin that comes again starts another submission
            which = (*whose, seen[*whose, key(about["bin"])])
            if which not in entries:
                summary = (
                    say("it is a summary row") if not about["respondent"] and key(about["bin"]) in SUMMARY else None
                )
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

    def _numbered_columns(self) -> Grids:
        """Columns such as exports_1, exports_2: labelled by a second header record, or by a declared grid."""
        declared = {plain_heading(field_name(grid.outcome)): grid for grid in self.hints.grids.values()}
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
            labels = [_label_in(self.questions[j]) for j in columns]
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
                labels = [str(b) for b in grid.bins]
            extras = {role: plain_heading(f"{stem}_{role}") for role in ("threshold", "total")}
            extra_columns = {
                role: plain_headings.index(name) for role, name in extras.items() if name in plain_headings
            }
            grids[grid.outcome if grid else stem] = columns, labels, extra_columns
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
        spare = [j for j, text in enumerate(self.header) if j not in self.at.values()]
        columns = [j for j in spare if read_label(self.header[j], ".") or looks_like_a_date(self.header[j])]
        if not columns:
            missing = [role for role in ("respondent", "bin", "beans") if role not in self.at]
            raise InputError(
                f"{self.name} has no column {listed(missing)}, and no columns headed by bins such as '5 to 10'. "
                f"Its columns are {listed(self.header)}. The plain form is respondent,group,outcome,units,bin,beans."
            )
        rows = [row for _, row, _ in self._rows()]
        totals = [sum(typed_number(row[j]) or 0 for j in columns) for row in rows]
        for j in sorted(set(spare) - set(columns)):
            values = [typed_number(row[j]) if row[j] else 0.0 for row in rows]
            if None not in values and any(values) and min(columns) - 1 <= j <= max(columns) + 1:
                with_it = {total + (value or 0) for total, value in zip(totals, values, strict=True)} - {0}
                if re.search(r"\d", self.header[j]) or (len(with_it) == 1 < len(set(totals) - {0})):
                    columns.append(j)
                    continue
            if self.header[j]:
                self.ignored.append(self.header[j])
        return {"": (columns, [self.header[j] for j in columns], {})}


def _label_in(question: str) -> str:
    """The bin at the end of a question such as "Place 20 beans. - -5 to 0". Bins may hold " - " too."""
    pieces = re.split(r"( [-–—] |(?<=[^\d\s-])-|: )", " ".join(question.split()))
    endings = ["".join(pieces[i:]) for i in range(0, len(pieces), 2)]
    return next((text for text in endings if read_label(text, ".")), endings[-1])
