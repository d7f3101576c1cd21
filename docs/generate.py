"""Write the two reference pages from the code: `python docs/generate.py`."""

import inspect
import json
from pathlib import Path
from typing import get_args, get_origin

import bayesie as bi
from bayesie.study.schema import Study
from bayesie.study.settings import Settings

HERE = Path(__file__).parent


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
        if model is Study or name == "grid":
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


def api():
    lines = [
        "# Python",
        "",
        "Generated from the docstrings. Everything here is `bi.name`, after `import bayesie as bi`.",
        "",
    ]
    for name in sorted(bi.__all__, key=str.casefold):
        thing = getattr(bi, name)
        lines += [f"## {name}", ""]
        if inspect.isfunction(thing) or name in ("Dag", "Grid", "Mixture", "Normal", "SkewNormal"):
            bare = [p.replace(annotation=p.empty) for p in inspect.signature(thing).parameters.values()]
            lines += [f"`{name}{inspect.Signature(bare)}`", ""]
        lines += [inspect.getdoc(thing), ""]
        members = {
            n: m
            for base in reversed(getattr(thing, "__mro__", []))
            if base.__module__.startswith("bayesie")
            for n, m in vars(base).items()
        }
        if name in ("Dag", "Evidence", "Posterior", "Prior"):
            documented = {
                n: m.__doc__ for n, m in members.items() if n[0] != "_" and inspect.isfunction(m) and m.__doc__
            }
            lines += [*(f"- `{n}()`: {doc.splitlines()[0]}" for n, doc in sorted(documented.items())), ""]
    return "\n".join(lines)


PAGES = {"study-file.md": study_file, "api.md": api}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (HERE / page).write_text(write(), encoding="utf-8")
