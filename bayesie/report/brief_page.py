"""What goes on the brief's one printed page, and at what size. Lengths are in CSS pixels, as in `brief.html`."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from bayesie.report.brief_findings import BriefEntry

PAGE_WIDTH = 688  # A4 within its margins
PAGE_HEIGHT = 1016
BESIDE_FIGURE = 380  # the width left for text
TALLEST_FIGURE = 290
LETTER = 0.53  # of the font's size: the mean width in a wide font, with the gaps at lines' ends
BOLD = 1.15
LEADING = 1.27
SIZES = (10, 9, 8.5)  # in points
IN_PROSE = 3  # findings; more go into a table
FEWEST_ASSUMED = 3


class Card(NamedTuple):
    verdict: str
    heading: str
    paragraphs: list[str]


@dataclass(frozen=True)
class BriefPage:
    """`margins` are the texts above and below the rest: the title, the note and the footer."""

    margins: list[str]
    choice: str
    cards: list[Card]
    advice: str
    tried: str
    findings: list[BriefEntry]
    looks: list[str]
    assumed: list[str]
    size: float = SIZES[0]

    @property
    def prose(self) -> bool:
        return len(self.findings) <= IN_PROSE

    def fitted(self) -> "BriefPage":
        """The fullest version that fits."""
        for page in self._ever_shorter():
            if page._height() <= PAGE_HEIGHT:
                break
        return page

    def _ever_shorter(self) -> Iterator["BriefPage"]:
        for size in SIZES:
            page = replace(self, size=size)
            yield page
        for part, fewest in (("findings", 1), ("cards", 1), ("looks", 0), ("assumed", FEWEST_ASSUMED), ("findings", 0)):
            while len(getattr(page, part)) > fewest:
                page = replace(page, **{part: getattr(page, part)[:-1]})
                yield page

    def _height(self) -> float:
        title, *others = self.margins
        headings = sum(map(bool, (self.findings, self.looks, self.assumed)))
        beside = self._text([self.choice], BESIDE_FIGURE / BOLD, 1.15) + self._cards(self.cards[:1], BESIDE_FIGURE)
        beside += self._text(["heading", self.advice, "heading", self.tried], BESIDE_FIGURE) + 14
        height = self._text([title], PAGE_WIDTH / BOLD, 1.6) + self._text(others) + 20
        height += max(beside, TALLEST_FIGURE) + self._cards(self.cards[1:], PAGE_WIDTH)
        height += headings * (self._text(["heading"]) + 7) + self._findings()
        return height + self._text([" ".join(self.looks)]) + self._text(self.assumed, PAGE_WIDTH - 20)

    def _cards(self, cards: list[Card], width: float) -> float:
        headings = self._text([card.heading for card in cards], (width - 16) / BOLD, 1.15)
        return headings + sum(self._text(card.paragraphs, width - 16) + 22 for card in cards)

    def _findings(self) -> float:
        if self.prose:
            return self._text(
                " ".join([entry.label, entry.verdict, *entry.sentences, *entry.notes]) for entry in self.findings
            )
        names = self._text((f"{entry.label}: {entry.verdict}" for entry in self.findings), 0.28 * PAGE_WIDTH, 0.92)
        notes = self._text((" ".join(entry.notes) for entry in self.findings), scale=0.82)
        return 3 * self._text(["heading"]) + names + notes + 2 * len(self.findings)

    def _text(self, paragraphs: Iterable[str], width: float = PAGE_WIDTH, scale: float = 1) -> float:
        size = scale * self.size * 96 / 72
        lines = [math.ceil(len(text) * LETTER * size / width) for text in paragraphs if text]
        return sum(lines) * LEADING * size + 3 * len(lines)
