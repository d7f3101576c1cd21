"""The files that a study names: data, beans, prior files and earlier studies."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.cells import key
from bayesie.data.files import read_data, read_table
from bayesie.data.missing import without_no_answers
from bayesie.data.remarks import with_history
from bayesie.data.request import Request
from bayesie.data.variables import derive, read_variables
from bayesie.data.writing import sha256
from bayesie.effect.messages import say
from bayesie.effect.priors import Prior
from bayesie.effect.units import read_units
from bayesie.effect.wording import quoted
from bayesie.elicitation.beans import Beans, read_beans
from bayesie.elicitation.grids import Grid
from bayesie.elicitation.priors import Priors, fit_priors, read_priors
from bayesie.errors import InputError, listed
from bayesie.evaluation.gathering import outcome_and_part
from bayesie.inference.literature import GROUP, literature_prior
from bayesie.study.outcome import EarlierStudy, OutcomeSettings
from bayesie.study.study_file import read_study

SUMMARY_ROWS = {"total", "overall", "pooled", "combined", "summary", "average", "mean", "promedio", "media", "global"}


class Inputs:
    """Reads each file once, and remembers its hash."""

    def __init__(self, path: Path) -> None:
        self.study = read_study(path)
        self.folder = path.parent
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
            used = set(
                _words(study.model_dump(exclude={"title", "note", "elicitation", "prior"}, exclude_defaults=True))
            )
            used |= study.columns_in_expressions()
            ranked = [section for section in study.heterogeneity if section.rank == name and not main]
            request = Request(
                expected=used,
                only=used | set(study.keep) | set(study.drop),
                as_written=[section.id for section in ranked if section.id],
                decimal=study.decimal,
                sheet=study.sheet if main else None,
            )
            frame = read_table(self._hashed(name), request, study.missing)
            answered = self._with_variables(without_no_answers(frame, study.missing, study.not_missing), main)
            for column in study.categorical:
                if main or key(column) in map(key, answered.columns):
                    label = columns.find(answered, column)
                    answered[label] = answered[label].astype("category")
            self._frames[name] = self._wanted_rows(answered, frame) if main else answered
        return self._frames[name]

    def _with_variables(self, frame: pd.DataFrame, main: bool) -> pd.DataFrame:
        """Another file than the study's data gets those that it lacks, and has the columns for."""
        for name, expression in read_variables(self.study.variables).items():
            present = set(map(key, frame.columns))
            if main or (key(name) not in present and present.issuperset(map(key, expression.columns))):
                frame = derive(frame, {name: self.study.variables[name]})
        return frame

    def _wanted_rows(self, answered: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
        """By the values as the file's `frame` has them, so that `drop` can name a label such as Refused."""
        if not (self.study.keep or self.study.drop):
            return answered
        notes = []
        kept = np.ones(len(frame), dtype=bool)
        for rule, wanted in ((self.study.keep, True), (self.study.drop, False)):
            for name, values in rule.items():
                source = answered if key(name) in map(key, self.study.variables) else frame
                column = source[[columns.find(source, name)]]
                column = without_no_answers(column, self.study.missing, [*self.study.not_missing, *values])
                categories = columns.categories(column, name)
                matches = np.isin(
                    categories.codes, [columns.code_of(column, name, categories, value) for value in values]
                )
                lost = kept & (matches != wanted)
                kept &= ~lost
                facts = {"rows": lost.sum(), "column": name, "values": quoted(map(str, values))}
                if wanted:
                    notes.append(say("{rows:,} rows left out, as '{column}' is not {values}.", **facts))
                else:
                    notes.append(say("{rows:,} rows left out, as '{column}' is {values}.", **facts))
        self.notes += notes
        return with_history(answered[kept], say("The file has {rows:,} rows.", rows=len(frame)), *notes)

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
                outcome.grid.edges or (),
                better=outcome.better,
                beans=outcome.grid.declared_beans,
                label=outcome.label,
                baseline=None if outcome.grid.baseline is None else str(outcome.grid.baseline),
                **outcome.grid.model_dump(
                    include={"units", "open_ends", "question", "columns", "edge_columns", "threshold_column"}
                ),
                **outcome.references,
            )
            for outcome in self.study.outcome
            if outcome.grid and (outcome.grid.edges is not None or outcome.grid.columns or outcome.grid.edge_columns)
        ]

    def bean_options(self) -> dict[str, Any]:
        return self.study.elicitation.model_dump(exclude={"groups", "arms", "publish", "wording", "family"}) | {
            "grids": self.grids()
        }

    @cached_property
    def beans(self) -> Beans | None:
        if not self.study.beans:
            return None
        return read_beans([self.path(name) for name in self.study.beans], **self.bean_options())

    @cached_property
    def elicited(self) -> Priors:
        if self.study.priors:
            return read_priors(self._hashed(self.study.priors))
        return fit_priors(self.beans, self.study.elicitation.family, **self.references()) if self.beans else Priors([])

    def with_stated(self, priors: Priors) -> Priors:
        """These priors, with the study file's own, and as it would have them published.

        One that a prior file already holds is used from there, and must not have changed.
        """
        names = [outcome.name for outcome in self.study.outcome]
        stated: list[Prior] = []
        for settings in self.study.prior:
            for prior in map(settings.prior, [settings.outcome] if settings.outcome else names):
                _require_outcome(prior, self.study.outcome)
                if _subject(prior) in map(_subject, stated):
                    raise InputError(
                        f"Two [[prior]] tables for '{prior.outcome}' are called '{prior.group}'. Give each its "
                        "own `name`."
                    )
                stored = [other for other in priors.everything if _subject(other) == _subject(prior)]
                if not stored:
                    stated.append(prior)
                elif stored[0].units != prior.units or not np.array_equal(stored[0].parts, prior.parts):
                    raise InputError(
                        f"The [[prior]] '{prior.group}' for '{prior.outcome}' differs from one of that name in "
                        f"{self.study.priors or 'the beans'}. Remove it, or give it another name."
                    )
        return priors.with_priors([*priors.everything, *stated]).publish(*self.study.elicitation.publish)

    def references(self) -> dict[str, Any]:
        """The `reference_mean` and `reference_sd` that are given, by outcome."""
        by_field: dict[str, dict[str, float]] = defaultdict(dict)
        for outcome in self.study.outcome:
            for field, value in outcome.references.items():
                by_field[field][outcome.name] = value
        return by_field

    @cached_property
    def priors(self) -> list[Priors | Prior]:
        """Every prior, as `evaluate` takes them. One about an unknown outcome is refused before any work is done."""
        names = [outcome.name for outcome in self.study.outcome]
        saved = self.with_stated(self.elicited)
        literature = self._literature(names)
        for prior in (*saved.everything, *literature):
            _require_outcome(prior, self.study.outcome)

        def about_its_arms(prior: Prior) -> Prior:
            return prior if prior.arms else prior.about(arms=self.study.elicitation.arms)

        in_file = len(self.elicited.everything)
        everything = [about_its_arms(prior) for prior in (*saved.everything, *literature)]
        return [saved.with_priors(everything[:in_file]), *everything[in_file:]]

    def _literature(self, names: list[str]) -> list[Prior]:
        given = self.study.literature
        by_outcome: dict[str, list[EarlierStudy]] = defaultdict(list)
        for i, row in enumerate(self._earlier_studies(given) if isinstance(given, str) else given, 1):
            if not row.outcome and len(names) > 1:
                raise InputError(f"{GROUP} {i} does not say which `outcome` it is about. Add that.")
            by_outcome[key(row.outcome or names[0])].append(row)
        priors: list[Prior] = []
        for rows in by_outcome.values():
            outcome = rows[0].outcome or names[0]
            units = {read_units(row.units) for row in rows}
            if len(units) > 1:
                raise InputError(
                    f"The earlier studies of '{outcome}' mix units: {listed(sorted(units))}. Convert them to one."
                )
            labels = [row.study or "" for row in rows]
            estimates = [row.estimate for row in rows]
            ses = [row.se for row in rows]
            priors.append(literature_prior(estimates, ses, names=labels, units=units.pop(), outcome=outcome))
        return priors

    def _earlier_studies(self, name: str) -> list[EarlierStudy]:
        frame = read_data(self._hashed(name), decimal=self.study.decimal, expected=list(EarlierStudy.model_fields))
        table: dict[str, Any] = {field: columns.numbers(frame, field) for field in ("estimate", "se")}
        if (blank := np.isnan(table["estimate"] + table["se"])).any():
            raise InputError(f"{columns.place(frame, int(blank.argmax()))}: the estimate or se is blank. Fill it in.")
        for field in {"study", "outcome", "units"} & set(map(key, frame.columns)):
            table[field] = frame[columns.find(frame, field)].astype(object).fillna("").map(str).tolist()
        for row, study in enumerate(table.get("study", [])):
            if key(study) in SUMMARY_ROWS:
                raise InputError(
                    f"{columns.place(frame, row)}: '{study}' looks like a summary of the other rows, which would count "
                    "them twice. Delete that row or, if it is a study, rename it."
                )
        return [EarlierStudy(**row) for row in pd.DataFrame(table).to_dict("records")]


def _require_outcome(prior: Prior, outcomes: Sequence[OutcomeSettings]) -> None:
    keys = [key(name) for outcome in outcomes for name in (outcome.name, *outcome.columns)]
    if outcome_and_part(str(prior.outcome), keys)[0] not in keys:
        raise InputError(
            f"There are priors for '{prior.outcome}', but the study has no such outcome. Its targets are "
            f"{listed([outcome.name for outcome in outcomes], 30)}. Correct the name, or add an [[outcome]] for it."
        )


def _subject(prior: Prior) -> tuple[object, ...]:
    return key(prior.group), key(prior.outcome), key(prior.round), set(map(key, prior.arms))


def _words(value: object) -> Iterator[str]:
    """Every piece of text in the settings: among them are the columns that the header must hold."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _words(inner)
