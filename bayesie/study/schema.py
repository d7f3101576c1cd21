"""The study file, and reading it."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from bayesie.data.cells import key
from bayesie.data.text import read_text, require_file
from bayesie.errors import InputError, listed, suggestion
from bayesie.study.outcome import (
    DecisionSettings,
    EarlierStudy,
    ElicitationSettings,
    GridSettings,
    OutcomeSettings,
    PlanSettings,
)
from bayesie.study.sections.base import DesignSection, OutcomeSection
from bayesie.study.sections.graph import Graph
from bayesie.study.sections.heterogeneity import Heterogeneity, Quantiles
from bayesie.study.sections.long_term import Persistence, Surrogate
from bayesie.study.sections.observables import Aipw, Match, PolicySection, ResponseSurface
from bayesie.study.sections.quasi_experiments import Differences, Discontinuity, Instruments, InterruptedSeries
from bayesie.study.sections.trial import Trial
from bayesie.study.settings import Columns, OneOrMany, Settings, Values

MAX_MEGABYTES = 1
MAX_OUTCOMES = 100


class Study(Settings):
    """Keys at the top of the file, before any `[table]`. Paths are relative to the study file."""

    title: str = Field(default="Impact evaluation", description="The report's title.")
    note: str = Field(
        default="", description="Shown on every report, table and figure: say here if data are simulated."
    )
    data: str | None = Field(default=None, description="The data: CSV, TSV, Excel, Stata, SPSS or Parquet.")
    beans: Columns = Field(default=[], description="A file of beans, several, or a folder of saved answers.")
    priors: str | None = Field(default=None, description="A saved or locked prior file, instead of `beans`.")
    literature: str | list[EarlierStudy] = Field(
        default=[], description="Earlier studies: `[[literature]]` tables, or a file with those columns."
    )
    missing: Values = Field(default=[], description="Codes in the data that mean no answer, such as `[-99, -88]`.")
    not_missing: Values = Field(
        default=[], description="Values or labels that look like codes for no answer, but are real."
    )
    categorical: Columns = Field(default=[], description="Numeric columns that are codes for categories.")
    keep: dict[str, Values] = Field(default={}, description="Use only rows with these values: `{ region = [1, 2] }`.")
    drop: dict[str, Values] = Field(default={}, description="Leave out rows with any of these values.")
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The data's decimal mark, where the numbers leave it in doubt."
    )
    sheet: str | None = Field(default=None, description="The data's sheet, in an Excel file with several.")
    language: Literal["en", "es"] = Field(default="en", description="The language of the forms and the brief.")
    seed: int = Field(default=1, ge=0, lt=2**31, description="Seeds everything random.")
    workers: int = Field(
        default=1, ge=1, description="Processes for bootstraps and refits. Results do not depend on it."
    )
    dask: str | None = Field(default=None, description="The address of a Dask scheduler to use for them instead.")

    outcome: Annotated[list[OutcomeSettings], OneOrMany] = Field(min_length=1, max_length=MAX_OUTCOMES)
    design: Trial | None = None
    surrogate: Annotated[list[Surrogate], OneOrMany] = []
    heterogeneity: Annotated[list[Heterogeneity], OneOrMany] = []
    quantiles: Annotated[list[Quantiles], OneOrMany] = []
    response_surface: Annotated[list[ResponseSurface], OneOrMany] = []
    aipw: Annotated[list[Aipw], OneOrMany] = []
    match: Annotated[list[Match], OneOrMany] = []
    policy: Annotated[list[PolicySection], OneOrMany] = []
    iv: Annotated[list[Instruments], OneOrMany] = []
    did: Annotated[list[Differences], OneOrMany] = []
    interrupted_series: Annotated[list[InterruptedSeries], OneOrMany] = []
    rd: Annotated[list[Discontinuity], OneOrMany] = []
    persistence: Annotated[list[Persistence], OneOrMany] = []
    graph: Graph | None = None
    elicitation: ElicitationSettings = ElicitationSettings()
    decision: DecisionSettings | None = None
    plan: PlanSettings | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if twice := [name for name, n in Counter(key(outcome.name) for outcome in self.outcome).items() if n > 1]:
            raise ValueError(f"the outcome {listed(twice)} is listed twice. Give one another `name`, and a `column`.")
        if self.beans and self.priors:
            raise ValueError("both `beans` and `priors` are given. Keep the one that the report should use.")
        if bool(self.valued) != (self.decision is not None):
            raise ValueError("money needs both a `cost` under [decision] and a `value_per_unit` on an outcome.")
        self._check_arms()
        self._check_plan()
        self._sum_waves_their_way()
        return self

    @property
    def arms(self) -> list[str]:
        """The treated arms, if there are several."""
        return [str(arm) for arm in self.design.treated] if self.design and len(self.design.treated) > 1 else []

    @property
    def valued(self) -> list[OutcomeSettings]:
        return [outcome for outcome in self.outcome if outcome.value_per_unit is not None]

    def _check_arms(self) -> None:
        tables = {f"the threshold of '{outcome.name}'": outcome.threshold for outcome in self.outcome}
        by_arm = {
            name: list(given)
            for name, given in (*tables.items(), ("`cost`", self.decision and self.decision.cost))
            if isinstance(given, dict)
        }
        chosen = {
            "`arms`": self.elicitation.arms,
            "`arm`": [self.plan.arm] if self.plan and self.plan.arm is not None else [],
        }
        for name, named in (by_arm | {name: list(map(str, arms)) for name, arms in chosen.items()}).items():
            if named and not self.arms:
                raise ValueError(f"{name} names arms, but [design] does not list several as `treated`.")
            if unknown := [arm for arm in named if key(arm) not in map(key, self.arms)]:
                hint = suggestion(unknown[0], self.arms)
                raise ValueError(f"{name} names the arm '{unknown[0]}', which is not in `treated`. {hint}")
            if name in by_arm and (absent := [arm for arm in self.arms if key(arm) not in map(key, named)]):
                raise ValueError(f"{name} is given by arm, but not for {listed(absent)}. Add that.")

    def _sum_waves_their_way(self) -> None:
        """A sum of waves for which lower is better is itself better lower, unless the file says otherwise."""
        lower = {key(outcome.name) for outcome in self.outcome if outcome.better == "lower"}
        sums = {key(one.outcome) for one in self.persistence if lower.issuperset(map(key, one.waves))}
        for i, outcome in enumerate(self.outcome):
            if key(outcome.name) in sums and "better" not in outcome.model_fields_set:
                self.outcome[i] = outcome.model_copy(update={"better": "lower"})

    def _check_plan(self) -> None:
        if self.plan is None:
            return
        names = [outcome.name for outcome in self.outcome]
        for field, given in self.plan.model_dump(include={"control_mean", "control_sd", "baseline"}).items():
            for name in given if isinstance(given, dict) else ():
                if key(name) not in map(key, names):
                    raise ValueError(f"`{field}` names '{name}', which is no outcome. {suggestion(name, names)}")

    def sections(self) -> Iterator[tuple[str, DesignSection]]:
        """Every design in the file, by its key."""
        for name in type(self).model_fields:
            value = getattr(self, name)
            for section in value if isinstance(value, list) else [value]:
                if isinstance(section, DesignSection):
                    yield name, section

    def further_files(self) -> list[str]:
        """The rankings that a run will write."""
        return [section.ranking_file for section in self.heterogeneity if section.rank]

    def designs(self) -> list[tuple[str, DesignSection]]:
        """The sections to run, once it is clear that they analyse every outcome. Forms and plans need none."""
        sections = list(self.sections())
        if not sections:
            raise InputError('The study file has no design. For a trial, add [design] with treatment = "column".')
        named = [section.outcome for _, section in sections if isinstance(section, OutcomeSection)]
        names = [outcome.name for outcome in self.outcome]
        for name in named:
            if key(name) not in map(key, names):
                raise InputError(f"There is no [[outcome]] called '{name}'. {suggestion(name, names)}")
        for outcome in () if self.design else self.outcome:
            if outcome.model != "gaussian" or outcome.subgroups:
                raise InputError(
                    f"'{outcome.name}' sets `model` or `subgroups`, which need a trial. Add [design], or remove them."
                )
            if key(outcome.name) not in map(key, named):
                raise InputError(
                    f"No section of the study file analyses '{outcome.name}'. Name it in one, or remove it."
                )
        return sections


def read_study(path: Path) -> Study:
    require_file(path, MAX_MEGABYTES)
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1 if found else -1]
        raise InputError(f"{path.name}: {error}.\n  {line.strip()[:200]}\n{_toml_cure(line, str(error))}") from None
    except RecursionError:
        raise InputError(f"{path.name} has brackets nested too deeply to read. Look for a run of [ or {{.") from None
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        faults = {_where(content, fault["loc"]): fault for fault in reversed(error.errors())}
        lines = [f"{path.name}{where}: {_what(fault)}" for where, fault in reversed(faults.items())]
        raise InputError("\n".join(lines[:10])) from None


def _toml_cure(line: str, error: str) -> str:
    if re.search("[“”‘’]", line):
        return 'Use straight quotation marks ("), not curly ones.'
    if "\\" in line:
        return "Write paths with / instead of \\."
    if re.search("overwrite|twice", error):
        return "That key or table is given twice. Keep one; start each outcome with [[outcome]]."
    return 'Write key = value, with text in "quotation marks", numbers as 0.05, and true or false in lower case.'


def _where(content: Any, location: tuple[int | str, ...]) -> str:
    """A place such as ", outcome 2, threshold", leaving out pydantic's names for the members of a union."""
    words: list[str] = []
    for step in location:
        if isinstance(step, int):
            if isinstance(content, list) and step < len(content):
                words[-1:], content = [f"{words[-1]} {step + 1}"], content[step]
        elif re.fullmatch(r"[a-z_]+", step) and step not in ("str", "int", "float", "bool"):
            words.append(step)
            content = (
                {name.lower(): value for name, value in content.items()}.get(step)
                if isinstance(content, dict)
                else None
            )
    return "".join(f", {word}" for word in words)


def _what(fault: Any) -> str:
    if fault["type"] == "missing":
        return "this is required, but missing. Add it; `bayesie init` writes an example."
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
        unknown = re.match("the key '(.*?)' is not known here. ", message)
        homes: dict[str, type[Settings]] = {
            "at the top of the file, above the first [table]": Study,
            "under an [[outcome]], above its [outcome.grid]": OutcomeSettings,
            "under [design]": Trial,
            "under [decision]": DecisionSettings,
            "under [outcome.grid]": GridSettings,
        }
        home = next(
            (place for place, table in homes.items() if unknown and key(unknown[1]) in table.model_fields), None
        )
        return f"{unknown[0]}It belongs {home}." if unknown and home else message
    return f"{fault['msg'].replace('Input', 'this')}, but is {str(fault['input'])[:80]!r}."
