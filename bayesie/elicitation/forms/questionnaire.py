"""Grids put into the respondents' words, once, for every kind of form."""

import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from bayesie.data.text import read_text, require_file
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.labels import Bin
from bayesie.errors import InputError, suggestion

_BLANK = re.compile(r"\{(\w+)\}")


def packaged_wording(language: str) -> str:
    return (resources.files("bayesie.elicitation.forms") / f"{language}.toml").read_text(encoding="utf-8")


def read_wording(language: str, translation: Path | None = None) -> dict[str, str]:
    """The packaged wording, overridden by any lines of the user's translation."""
    words: dict[str, str] = tomllib.loads(packaged_wording(language))
    if translation is None:
        return words
    require_file(translation, 1)
    try:
        translated = tomllib.loads(read_text(translation))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{translation.name}: {error}. Each line should read: name = "text".') from None
    except RecursionError:
        raise InputError(f'{translation.name} has brackets nested too deeply. Write name = "text".') from None
    for name, text in translated.items():
        if name not in words:
            raise InputError(f"{translation.name}: '{name}' is not a piece of wording. {suggestion(name, words)}")
        if not isinstance(text, str) or set(_BLANK.findall(text)) != set(_BLANK.findall(words[name])):
            raise InputError(
                f"{translation.name}: '{name}' must keep the words in braces as they are in: {words[name]}"
            )
    return words | translated


def fill(text: str, **values: object) -> str:
    return _BLANK.sub(lambda blank: str(values[blank[1]]), text)


class Question(NamedTuple):
    grid: Grid
    beans: int
    label: str
    text: str
    hints: list[str]  # the baseline and the units
    units_in_words: str
    how: str
    bins: list[str]


@dataclass(frozen=True)
class Questionnaire:
    study_title: str | None
    note: str
    groups: Sequence[str]
    grids: Sequence[Grid]
    words: Mapping[str, str]

    @property
    def title(self) -> str:
        return self.study_title or self.words["title"]

    def _number(self, value: float) -> str:
        text = f"{value:,.10g}" if abs(value) >= 10_000 else f"{value:.10g}"
        return text.replace(",", "\u202f").replace(".", self.words["decimal_mark"]).replace("-", "−")

    def _bin(self, interval: Bin) -> str:
        kind = "below" if math.isinf(interval.lower) else "above" if math.isinf(interval.upper) else "between"
        return fill(self.words[kind], lower=self._number(interval.lower), upper=self._number(interval.upper))

    def ask(self, grid: Grid) -> Question:
        words = self.words
        label = grid.label or grid.outcome
        beans = grid.beans or 20
        units = words[grid.units] if grid.units in ("pp", "percent", "sd") else grid.units
        hints = [fill(words["baseline"], baseline=grid.baseline)] if grid.baseline else []
        if reference := {"percent": grid.reference_mean, "sd": grid.reference_sd}.get(grid.units):
            hints.append(fill(words[f"reference_{grid.units}"], value=self._number(reference)))
        return Question(
            grid=grid,
            beans=beans,
            label=label,
            text=grid.question or fill(words["question"], outcome=label),
            hints=[*hints, fill(words["units"], units=units)] if units else hints,
            units_in_words=units,
            how=fill(words["how"], beans=beans, share=self._number(round(100 / beans, 1))),
            bins=[self._bin(interval) for interval in grid.bins],
        )

    @property
    def questions(self) -> list[Question]:
        return [self.ask(grid) for grid in self.grids]
