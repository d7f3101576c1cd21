"""A study file drafted from a data file: the columns that may have each role, as comments to choose among."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesie.commands.examples import free_study_path
from bayesie.data import columns
from bayesie.data.columns import Categories
from bayesie.data.files import LABELLED, PARQUET, read_data
from bayesie.data.identifiers import looks_like_an_id
from bayesie.data.staging import write_text
from bayesie.data.text import SPREADSHEETS
from bayesie.designs.shared.repetition import is_nested
from bayesie.errors import InputError
from bayesie.regression.variance import MIN_CLUSTERS

DATA_FILES = (".csv", ".tsv", ".txt", *SPREADSHEETS, *LABELLED, *PARQUET)
MOST_LISTED = 6  # for each role
MOST_OUTCOMES = 40
FEW_ARMS = 8
FEW_ROUNDS = 12
_TREATMENT = re.compile(
    r"treat|assign|\barm\b|random|lotter|voucher|tratam|asigna|\b(t|z|tx|trt|itt)\b|interven|control"
)
_STRATA = re.compile(r"strat|block|\bpair|triplet|quadrup|estrato|bloque")
_CLUSTER = re.compile(r"clust|vill|school|\bsch|area|communit|\bclass|\bpsu\b|\bslum|escuela|comunidad|conglomerado")
_PLACE = re.compile(r"\b(district|region|zone|division|province|county|site|cent(re|er)|distrito|región)\b")
_ROUND = re.compile(r"round|wave|\byear\b|period|\btime\b|visit|follow ?up|ronda|\bola\b")
_WEIGHT = re.compile(r"^(w|wt|wgt|pw|pweight) ?$|sampl\w* weight|^weights?\b|ponderador")
_NUMBERED = re.compile(
    r"(?P<before>.*?[^\d_])_?(?P<round>\d\d?|(?:19|20)\d\d)|(?P<prefix>[rwy]|el|fu)(?P<number>\d)_(?P<after>.+)"
)


class Column(NamedTuple):
    name: str
    label: str
    categories: Categories
    values: list[str]  # with their labels, if there are few

    @property
    def size(self) -> int:
        return len(self.categories.labels)

    def sounds_like(self, role: re.Pattern[str]) -> int:
        """2 if its name does, 1 if only its label does."""
        name = re.sub(r"[\W_\d]+", " ", self.name.casefold())
        return 2 if role.search(name) else int(bool(role.search(self.label.casefold())))

    def line(self, setting: str, facts: str) -> str:
        return _comment(f"{setting} = {_quoted(self.name)}", "; ".join(filter(None, [self.label, facts])))


def write_draft(data_file: Path, path: Path) -> Path:
    path = free_study_path(path)
    data = read_data(data_file)
    described = list(_columns(data))
    treatments = _ranked([column for column in described if 2 <= column.size <= FEW_ARMS], _TREATMENT, unnamed=True)
    lines = [
        _comment(f"A draft from {data_file.name}: {len(data):,} rows and {len(data.columns):,} columns."),
        "# These are guesses from names, labels and values. Remove the # before each line that is true of your trial.",
        "",
        f"title = {_quoted(data_file.stem)}",
        f"data = {_quoted(_seen_from(path.parent, data_file))}",
        "",
        "[design]",
        *_section("The arm that each row was assigned to. Choose one.", map(_treatment, treatments), "treatment"),
        *_design(described, treatments[:1], len(data)),
        *_outcomes(data, described),
    ]
    write_text(path, "\n".join(lines) + "\n")
    return path


def _seen_from(folder: Path, file: Path) -> str:
    within = file.resolve().is_relative_to(folder.resolve().parent)
    return Path(os.path.relpath(file.resolve(), folder.resolve()) if within else file.resolve()).as_posix()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str, aside: str = "") -> str:
    """Whatever a label holds, it stays within its one line."""
    line = f"# {text:<34}  # {aside[:140]}" if aside else f"# {text}"
    return "".join(character if character.isprintable() else " " for character in line)


def _columns(data: pd.DataFrame) -> Iterator[Column]:
    for name in map(str, data.columns):
        with suppress(InputError, TypeError):  # a run says what is wrong with such a column, if it is used
            categories = columns.categories(data, name)
            values = []
            if len(categories.labels) <= FEW_ROUNDS:
                pairs = zip(categories.all_labels(), columns.named_values(data, name, categories), strict=True)
                values = [value if value == label else f"{value} = {label}" for value, label in pairs]
            yield Column(name, columns.variable_label(data, name) or "", categories, values)


def _ranked(candidates: Sequence[Column], role: re.Pattern[str], unnamed: bool = False) -> list[Column]:
    """Those that sound like it, and the most complete first. With `unnamed`, any 0/1 columns follow."""
    fitting = [
        column
        for column in candidates
        if column.sounds_like(role) or (unnamed and column.categories.all_labels() == ["0", "1"])
    ]
    fitting.sort(key=lambda column: (-column.sounds_like(role), np.count_nonzero(column.categories.codes < 0)))
    return fitting[:MOST_LISTED]


def _section(heading: str, lines: Iterable[str], setting: str) -> list[str]:
    return ["", f"# {heading}", *(list(lines) or [_comment(f'{setting} = "..."', "no column looks like it")])]


def _treatment(column: Column) -> str:
    if column.categories.all_labels() == ["0", "1"]:
        return column.line("treatment", ", ".join(column.values))
    return column.line("treatment", f"name its `treated` and `control`, from {', '.join(column.values)}")


def _assigned_whole(groups: Column, treatment: Column) -> bool:
    known = (groups.categories.codes >= 0) & (treatment.categories.codes >= 0)
    return bool(known.any()) and is_nested(groups.categories.codes[known], treatment.categories.codes[known])


def _design(described: Sequence[Column], likeliest: Sequence[Column], rows: int) -> list[str]:
    """`likeliest` holds the likeliest treatment, if there is one."""
    groupings = [column for column in described if 2 <= column.size <= rows / 2]
    whole = {column.name for column in groupings if any(_assigned_whole(column, arm) for arm in likeliest)}

    def groups(column: Column, setting: str) -> str:
        within = f", each within one arm of {likeliest[0].name}" if column.name in whole else ""
        return column.line(setting, f"{column.size:,} groups{within}")

    def is_a_cluster(column: Column) -> bool:
        is_named = looks_like_an_id(column.name) or (column.sounds_like(_CLUSTER) == 2 and column.name.count("_") < 2)
        return column.size >= MIN_CLUSTERS and is_named and _is_a_code(column)

    clusters = sorted(filter(is_a_cluster, groupings), key=lambda column: column.name not in whole)[:MOST_LISTED]
    ids = [
        column for column in described if looks_like_an_id(column.name) and 1 < rows / max(column.size, 1) <= FEW_ROUNDS
    ]
    rounds = _ranked([column for column in groupings if column.size <= FEW_ROUNDS], _ROUND) if ids else []
    strata = _ranked(groupings, _STRATA) or _ranked(list(filter(_is_a_code, groupings)), _PLACE)
    weights = _ranked([column for column in described if column.size > 1], _WEIGHT)
    lines = [
        *_section("The strata, if it was drawn within groups.", (groups(c, "strata") for c in strata), "strata"),
        *_section("The cluster, if whole groups were assigned.", (groups(c, "cluster") for c in clusters), "cluster"),
    ]
    if weights:
        lines += _section("Sampling weights.", (column.line("weights", "") for column in weights), "weights")
    if rounds:
        choices = [column.line("id", f"{column.size:,} units") for column in ids[:MOST_LISTED]]
        choices += [column.line("round", ", ".join(column.values)) for column in rounds]
        choices.append(_comment('baseline_round = "..."', "the round, if any, that came before the programme"))
        lines += _section("If there is a row for each unit and round, choose one of each.", choices, "round")
    return lines


def _is_a_code(column: Column) -> bool:
    """Whether it could name groups, as an average over a school could not."""
    return not any(isinstance(value, float) and not value.is_integer() for value in column.categories.labels)


def _outcomes(data: pd.DataFrame, described: Sequence[Column]) -> list[str]:
    amounts = [column for column in described if column.size > 1 and not columns.is_text(data, column.name)]
    by_stem: dict[str, dict[str, Column]] = defaultdict(dict)
    for column in amounts:
        if (numbered := _NUMBERED.fullmatch(column.name)) and not column.sounds_like(_WEIGHT):
            by_stem[numbered["before"] or numbered["after"]][numbered["round"] or numbered["number"]] = column
    in_rounds = {stem: by_round for stem, by_round in by_stem.items() if len(by_round) > 1}
    lines = [
        "",
        "# Repeat this block for each outcome.",
        "[[outcome]]",
        _comment('name = "..."', "its column"),
        _comment('baseline_outcome = ["..."]', "the same, measured before the programme"),
        _comment('threshold = "0.1 sd"', "the effect at which it pays: pp, percent, sd, or a bare number"),
    ]
    if in_rounds:
        lines += [
            "",
            "# These may be rounds of one outcome. Move any that came before the programme to baseline_outcome.",
        ]
    for stem, by_round in list(in_rounds.items())[:MOST_OUTCOMES]:
        follow_ups = [(name, by_round[name]) for name in sorted(by_round, key=int) if int(name)]
        table = ", ".join(f"{name} = {_quoted(column.name)}" for name, column in follow_ups)
        labels = "; ".join(dict.fromkeys(column.label for column in by_round.values() if column.label))
        lines += [
            "#",
            "# [[outcome]]",
            _comment(f"name = {_quoted(stem)}", labels),
            _comment(f"rounds = {{ {table} }}"),
        ]
        lines += [
            _comment(f"baseline_outcome = [{_quoted(by_round[name].name)}]") for name in by_round if not int(name)
        ]
    if len(in_rounds) > MOST_OUTCOMES:
        lines += ["#", _comment(f"Also in rounds: {', '.join(list(in_rounds)[MOST_OUTCOMES:][:200])}.")]
    return lines
