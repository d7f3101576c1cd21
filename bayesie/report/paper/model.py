"""A table of numbers that knows how each is to be shown."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bayesie.effect.messages import laid_out, say
from bayesie.effect.wording import bare_p, chance, to_places

ON_A_PAGE = 4  # columns


class Cell(NamedTuple):
    """One number, or an interval's two. An `error` goes in brackets."""

    values: tuple[float, ...]
    places: int = 0
    kind: Literal["amount", "error", "p", "chance"] = "amount"

    @property
    def text(self) -> str:
        if self.kind in ("p", "chance"):
            return (bare_p if self.kind == "p" else chance)(self.values[0])
        written = [to_places(value, self.places) for value in self.values]
        if len(written) > 1:
            return say("[{lower}, {upper}]", lower=written[0], upper=written[1])
        return laid_out("({error})", error=written[0]) if self.kind == "error" else written[0]


class Line(NamedTuple):
    """A row. One with no `cells` heads those below it. One that is `beneath` shows its label only in a spreadsheet."""

    label: str
    cells: tuple[Cell | None, ...] = ()
    beneath: bool = False

    @property
    def texts(self) -> list[str]:
        return ["" if self.beneath else self.label, *(cell.text if cell else "" for cell in self.cells)]


class PaperTable(NamedTuple):
    """`notes` has the numbers of the columns that each is about, from 1, or none if it is about all."""

    name: str
    title: str
    headings: list[str]
    lines: list[Line]
    notes: list[tuple[tuple[int, ...], str]]
    first: int = 1  # the number of its first column

    @property
    def numbers(self) -> list[str]:
        return [f"({self.first + place})" for place in range(len(self.headings))]

    @property
    def note(self) -> str:
        sentences = []
        for columns, text in self.notes:
            here = [f"({column})" for column in columns if 0 <= column - self.first < len(self.headings)]
            if not columns or len(here) == len(self.headings):
                sentences.append(text)
            elif here:
                sentences.append(f"{', '.join(here)}: {text}")
        return " ".join(sentences)

    def pages(self) -> Iterator["PaperTable"]:
        """In parts of about one width, each of which fits across a page."""
        width = math.ceil(len(self.headings) / math.ceil(len(self.headings) / ON_A_PAGE))
        for start in range(0, len(self.headings), width):
            part = slice(start, start + width)
            yield self._replace(
                title=say("{title} (continued)", title=self.title) if start else self.title,
                headings=self.headings[part],
                lines=without_empty([line._replace(cells=line.cells[part]) for line in self.lines]),
                first=start + 1,
            )


def without_empty(lines: list[Line]) -> list[Line]:
    """Without rows that have no number, and headings that then have no row."""
    filled = [line for line in lines if not line.cells or any(line.cells)]
    followers = [*filled[1:], Line("")]
    return [line for line, follower in zip(filled, followers, strict=False) if line.cells or follower.cells]
