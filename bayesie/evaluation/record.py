"""All that an evaluation found, from which every report is drawn without refitting."""

import html
import re
from typing import Self

import pandas as pd
from pydantic import model_validator

from bayesie.data.writing import csv_text
from bayesie.effect.console import printable
from bayesie.effect.evidence import Supplement
from bayesie.effect.messages import Words
from bayesie.effect.stored import Stored
from bayesie.effect.summary import Summary
from bayesie.effect.wording import number
from bayesie.evaluation.effects_table import EFFECT_COLUMNS, TESTS, effect_rows
from bayesie.evaluation.entries import Analysis, Money

FORMAT = 3


class Record(Stored):
    """All that an evaluation found, as numbers. It names no respondent, and holds no row of data.

    `analyses` has an entry for each target, `money` one for each decision, and `supplements` what stands apart from
    any one estimate. Two records are equal if they differ only in `inputs`, the hashes of the files that were read,
    and in `aliases`.
    """

    format: int = FORMAT
    title: Words
    note: str
    language: str
    engine: str
    seed: int
    inputs: dict[str, str]
    versions: dict[str, str]
    locked: tuple[str, str] | None = None  # the date and fingerprint of locked priors
    not_locked: list[str] = []  # the names of any other priors beside those
    aliases: dict[str, str] = {}  # what reports call each group that is too small to name
    notes: list[Words] = []
    money: list[Money] = []
    analyses: list[Analysis]
    supplements: list[Supplement] = []

    @model_validator(mode="after")
    def _money_is_about_its_analyses(self) -> Self:
        targets = {analysis.target for analysis in self.analyses}
        for money in self.money:
            if not money.benefits or any(benefit.target not in targets for benefit in money.benefits):
                raise ValueError("a decision counts an effect that is not among the analyses")
        return self

    def to_frame(self) -> pd.DataFrame:
        """The rows of `effects.csv`: every estimate, prior and posterior, in the outcome's own units."""
        frame = pd.DataFrame(effect_rows(self.analyses, self.note), columns=EFFECT_COLUMNS)
        return frame.astype(dict.fromkeys([*Summary.model_fields, "threshold", *TESTS], float))

    def effects_csv(self) -> str:
        return csv_text(EFFECT_COLUMNS, effect_rows(self.analyses, self.note))

    def to_json(self) -> str:
        """The text of `results.json`: indented, but with each list of numbers on one line."""
        return re.sub(r"\n *(?=[-\d\]])", "", self.model_dump_json(indent=1, exclude_none=True)) + "\n"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Record):
            return NotImplemented
        aside = {"inputs", "aliases"}
        return self.model_dump_json(exclude=aside) == other.model_dump_json(exclude=aside)

    def _at_a_glance(self) -> pd.DataFrame:
        frame = self.to_frame().drop(columns=["estimand", "n", "note"]).dropna(axis="columns", how="all")
        return frame.map(lambda cell: "" if pd.isna(cell) else number(cell) if isinstance(cell, float) else cell)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.title, self.note, self._at_a_glance().to_string(index=False)]))

    def __str__(self) -> str:
        return printable(repr(self))

    def _repr_html_(self) -> str:
        heading = f"<p><strong>{html.escape(self.title)}</strong> {html.escape(self.note)}</p>"
        return heading + str(self._at_a_glance().to_html(index=False))
