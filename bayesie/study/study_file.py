"""Reading a study file, and saying where it is wrong."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bayesie.data.cells import key
from bayesie.data.text import read_text, require_file
from bayesie.errors import InputError
from bayesie.study.money import DecisionSettings
from bayesie.study.outcome import GridSettings, OutcomeSettings
from bayesie.study.schema import Study
from bayesie.study.sections.trial import Trial
from bayesie.study.settings import Settings

MAX_MEGABYTES = 1


def read_study(path: Path) -> Study:
    require_file(path, MAX_MEGABYTES)
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line_number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(line_number[1]) - 1 if line_number else -1]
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
                words[-1:] = [f"{words[-1]} {step + 1}"]
                content = content[step]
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
