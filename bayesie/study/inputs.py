"""The files that a study names: data, beans, prior files and earlier studies."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.files import read_data, read_table
from bayesie.data.missing import without_no_answers
from bayesie.data.request import Request
from bayesie.data.writing import sha256
from bayesie.effect.arrays import Bools
from bayesie.effect.priors import Prior
from bayesie.effect.units import read_units
from bayesie.elicitation.beans import Beans, read_beans
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.prior_file import read_priors
from bayesie.elicitation.priors import Priors, fit_priors
from bayesie.errors import InputError, listed, suggestion
from bayesie.inference.literature import GROUP, literature_prior
from bayesie.study.outcome import EarlierStudy, OutcomeSettings
from bayesie.study.record import FLAT
from bayesie.study.schema import read_study


class Inputs:
    """Reads each file once, and remembers its hash."""

    def __init__(self, path: Path) -> None:
        self.study, self.folder = read_study(path), path.parent
        self.hashes = {path.name: sha256(path)}
        self.notes: list[str] = []
        self.opened: set[Path] = set()
        self._frames: dict[str, pd.DataFrame] = {}

    def path(self, name: str) -> Path:
        path = self.folder / Path(name.replace("\\", "/")).expanduser()
        self.opened.add(path.resolve())
        return path

    def _hashed(self, name: str) -> Path:
        path = self.path(name)
        if path.is_file():
            self.hashes[path.name if Path(name).is_absolute() else name] = sha256(path)
        return path

    def load(self, name: str | None = None) -> pd.DataFrame:
        """The study's data, or another file read in the same way. `keep` and `drop` apply to the first only."""
        study = self.study
        if (name := name or study.data) is None:
            raise InputError('The study file names no data. Add a line such as data = "trial.csv" at the top.')
        if name not in self._frames:
            main = name == study.data
            used = set(_words(study.model_dump(exclude={"title", "note", "elicitation"}, exclude_defaults=True)))
            ranked = [section for section in study.heterogeneity if section.rank == name and not main]
            request = Request(
                expected=used,
                only=used | set(study.keep) | set(study.drop),
                as_written=[section.id for section in ranked if section.id],
                decimal=study.decimal,
                sheet=study.sheet if main else None,
            )
            frame = read_table(self._hashed(name), request, study.missing)
            answered = without_no_answers(frame, study.missing, study.not_missing)
            for column in study.categorical:
                if main or key(column) in map(key, answered.columns):
                    label = columns.find(answered, column)
                    answered[label] = answered[label].astype("category")
            self._frames[name] = answered[self._wanted_rows(frame)] if main else answered
        return self._frames[name]

    def _wanted_rows(self, frame: pd.DataFrame) -> Bools:
        """By the values as the file has them, so that `drop` can name a label such as Refused."""
        kept = np.ones(len(frame), dtype=bool)
        for rule, wanted in ((self.study.keep, True), (self.study.drop, False)):
            for name, values in rule.items():
                column = frame[[columns.find(frame, name)]]
                column = without_no_answers(column, self.study.missing, [*self.study.not_missing, *values])
                found = columns.categories(column, name)
                matches = np.isin(found.codes, [columns.code_of(column, name, found, value) for value in values])
                lost = kept & (matches != wanted)
                kept &= ~lost
                self.notes.append(f"{lost.sum():,} rows left out, as '{name}' is {'not ' * wanted}{listed(values)}.")
        return kept

    def label(self, outcome: OutcomeSettings) -> str | None:
        """Its own label, or else its Stata or SPSS label, if the data exist yet."""
        name = self.study.data or ""
        if outcome.label or not (name.lower().endswith((".dta", ".sav")) and self.path(name).is_file()):
            return outcome.label
        return columns.variable_label(self.load(), outcome.source)

    def grids(self) -> list[Grid]:
        return [
            Grid(
                outcome.name,
                outcome.grid.edges,
                label=outcome.label,
                baseline=None if outcome.grid.baseline is None else str(outcome.grid.baseline),
                **outcome.grid.model_dump(include={"units", "beans", "open_ends", "question"}),
                **outcome.references,
            )
            for outcome in self.study.outcome
            if outcome.grid and outcome.grid.edges is not None
        ]

    def bean_options(self) -> dict[str, Any]:
        return self.study.elicitation.model_dump(exclude={"groups", "arms", "wording", "family"}) | {
            "grids": self.grids()
        }

    @cached_property
    def beans(self) -> Beans | None:
        if not self.study.beans:
            return None
        beans = read_beans([self.path(name) for name in self.study.beans], **self.bean_options())
        # A saved answer's file name may be its respondent's.
        self.hashes |= {f"beans {i}": digest for i, digest in enumerate(beans.sources, 1)}
        return beans

    @cached_property
    def elicited(self) -> Priors:
        if self.study.priors:
            return read_priors(self._hashed(self.study.priors))
        return fit_priors(self.beans, self.study.elicitation.family, **self.references()) if self.beans else Priors([])

    def references(self) -> dict[str, Any]:
        """The `reference_mean` and `reference_sd` that are given, by outcome."""
        by_field: dict[str, dict[str, float]] = defaultdict(dict)
        for outcome in self.study.outcome:
            for field, value in outcome.references.items():
                by_field[field][outcome.name] = value
        return by_field

    @cached_property
    def priors(self) -> dict[str, dict[str, Prior]]:
        """Every prior, by the key of its outcome and then by group."""
        priors: dict[str, dict[str, Prior]] = defaultdict(dict)
        names = [outcome.name for outcome in self.study.outcome]
        literature = self._literature(names)
        for prior in [*self.elicited.values(), *literature]:
            name, group = str(prior.outcome), str(prior.group)
            if key(name) not in map(key, names) and key(name.partition("[")[0]) not in map(key, names):
                raise InputError(
                    f"There are priors for '{name}', but the study has no such outcome. {suggestion(name, names)} "
                    "Correct the name, or add an [[outcome]] for it."
                )
            if key(group) == FLAT or key(group) in map(key, priors[key(name)]):
                raise InputError(f"The group name '{group}' is taken by the {key(group)} prior. Rename the group.")
            priors[key(name)][group] = prior
        return dict(priors)

    def priors_about(self, name: str, arm: str | None) -> dict[str, Prior]:
        """An outcome's priors by group, unless they are about other arms."""
        arms = [key(str(one)) for one in self.study.elicitation.arms]
        return self.priors.get(key(name), {}) if arm is None or not arms or key(arm) in arms else {}

    def _literature(self, names: list[str]) -> list[Prior]:
        given = self.study.literature
        by_outcome: dict[str, list[EarlierStudy]] = defaultdict(list)
        for i, row in enumerate(self._earlier_studies(given) if isinstance(given, str) else given, 1):
            if not row.outcome and len(names) > 1:
                raise InputError(f"{GROUP} {i} does not say which `outcome` it is about. Add that.")
            by_outcome[key(row.outcome or names[0])].append(row)
        priors: list[Prior] = []
        for rows in by_outcome.values():
            outcome, units = rows[0].outcome or names[0], {read_units(row.units) for row in rows}
            if len(units) > 1:
                raise InputError(
                    f"The earlier studies of '{outcome}' mix units: {listed(sorted(units))}. Convert them to one."
                )
            labels = [row.study or f"Study {j}" for j, row in enumerate(rows, 1)]
            estimates, ses = [row.estimate for row in rows], [row.se for row in rows]
            priors.append(literature_prior(estimates, ses, names=labels, units=units.pop(), outcome=outcome))
        return priors

    def _earlier_studies(self, name: str) -> list[EarlierStudy]:
        frame = read_data(self._hashed(name), decimal=self.study.decimal, expected=list(EarlierStudy.model_fields))
        table: dict[str, Any] = {field: columns.numbers(frame, field) for field in ("estimate", "se")}
        for position in np.flatnonzero(np.isnan(table["estimate"] + table["se"])):
            raise InputError(f"{columns.place(frame, int(position))}: the estimate or se is blank. Fill it in.")
        for field in {"study", "outcome", "units"} & set(map(key, frame.columns)):
            table[field] = frame[columns.find(frame, field)].astype(object).fillna("").map(str).tolist()
        return [EarlierStudy(**row) for row in pd.DataFrame(table).to_dict("records")]


def _words(value: object) -> Iterator[str]:
    """Every piece of text in the settings: among them are the columns that the header must hold."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _words(inner)
