"""Write the two reference pages from the code: `python docs/generate.py`."""

import inspect
import json
import re
import tomllib
from pathlib import Path
from typing import get_args, get_origin

import bayesie as bi
from bayesie.study.outcome import OutcomeSettings
from bayesie.study.schema import Study
from bayesie.study.settings import Settings

HERE = Path(__file__).parent
SHARED = tomllib.loads((HERE / "parameters.toml").read_text(encoding="utf-8"))
CONSTRUCTED = ("Alternative", "Dag", "Grid", "Mixture", "Normal", "Programme", "Range", "SkewNormal", "TrialPlan")
WITH_METHODS = ("Dag", "Evidence", "Posterior", "Prior", "Record")


def _tables_in(annotation):
    if inspect.isclass(annotation) and not get_args(annotation) and issubclass(annotation, Settings):
        return [annotation]
    return [found for inner in get_args(annotation) for found in _tables_in(inner)]


def _table(model, heading):
    lines, below = (
        [f"## {heading}", "", inspect.getdoc(model), "", "| Key | Default | Meaning |", "| --- | --- | --- |"],
        [],
    )
    for name, field in model.model_fields.items():
        if model is Study or (name == "grid" and model is OutcomeSettings):
            repeated = any(get_origin(kind) is list for kind in (field.annotation, *get_args(field.annotation)))
            title = f"[[{name}]]" if repeated else f"[{name}]" if model is Study else f"[outcome.{name}]"
            below += [line for inner in _tables_in(field.annotation) for line in _table(inner, f"`{title}`")]
        if field.description:
            empty = field.default is None or field.default in ("", [], {})
            default = "required" if field.is_required() else "" if empty else f"`{json.dumps(field.default)}`"
            choices = [
                c
                for kind in (field.annotation, *get_args(field.annotation))
                for c in get_args(kind)
                if isinstance(c, str)
            ]
            options = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
            lines.append(f"| `{name}` | {default} | {field.description}{options} |")
    return [*lines, "", *below]


def study_file():
    intro = (
        "Generated from the schema. A table in double brackets may be repeated. A list of one may be written "
        "without its brackets. The limits are 100 outcomes and 1 MB."
    )
    return "\n".join(["# The study file", "", intro, "", *_table(Study, "Top level")])


def _text_and_parameters(thing):
    """Its docstring, and the meanings that are listed there under "Parameters"."""
    text, _, listing = inspect.getdoc(thing).partition("\n\nParameters:\n")
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", listing, flags=re.MULTILINE)
    return text, {name: " ".join(meaning.split()) for name, meaning in entries}


def _bare_signature(thing):
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values() if p.name != "self"
    ]
    return inspect.Signature(parameters)


def _methods(thing):
    for name, method in inspect.getmembers(thing, inspect.isfunction):
        if not name.startswith("_") and method.__doc__ and method.__module__.startswith("bayesie"):
            yield f"- `{name}{_bare_signature(method)}`: {' '.join(method.__doc__.split())}"


def _entry(name):
    """A parameter with no meaning fails here, with a KeyError."""
    thing = getattr(bi, name)
    text, own = _text_and_parameters(thing)
    lines = [f"## {name}", ""]
    if not (inspect.isfunction(thing) or name in CONSTRUCTED):
        lines += [text, ""]
    else:
        signature = _bare_signature(thing)
        is_prior = inspect.isclass(thing) and issubclass(thing, bi.Prior)
        meanings = SHARED["anywhere"] | (SHARED["priors"] if is_prior else {}) | own
        lines += [f"`{name}{signature}`", "", text, "", "| Parameter | Meaning |", "| --- | --- |"]
        lines += [*(f"| `{parameter}` | {meanings[parameter]} |" for parameter in signature.parameters), ""]
    if name in WITH_METHODS:
        lines += [*_methods(thing), ""]
    return lines


def api():
    intro = "Generated from the source. Everything here is `bi.name`, after `import bayesie as bi`."
    entries = [line for name in sorted(bi.__all__, key=str.casefold) for line in _entry(name)]
    return "\n".join(["# Python", "", intro, "", *entries])


PAGES = {"study-file.md": study_file, "api.md": api}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (HERE / page).write_text(write(), encoding="utf-8")
