"""Showing a result's figures and tables from Python."""

from os import PathLike
from pathlib import Path
from typing import Any

from bayesie.data.staging import staged
from bayesie.effect.exhibits import Drawing, Section, Table, Text
from bayesie.errors import InputError
from bayesie.report.figures import render
from bayesie.report.pages import Page


def draw(result: Any, path: str | PathLike[str], *, title: str = "", note: str = "") -> Path:
    """Save a result's exhibits: all of them as .html, or its first figure as .png or .pdf.

    `result` is evidence, a tree, a forest, a backtest or the like; or one exhibit, such as `dag.diagram()`.
    """
    path, kind = Path(path), Path(path).suffix.lower()[1:]
    found = getattr(result, "exhibits", result)
    found = found() if callable(found) else found
    exhibits = list(found) if isinstance(found, list | tuple) else [found]
    exhibits += result.caveat(0.0).exhibits if getattr(result, "caveat", None) else []
    figures: list[Any] = [exhibit for exhibit in exhibits if isinstance(exhibit, Drawing)]
    if kind not in ("html", "png", "pdf"):
        raise InputError(f"Cannot write {path.name}. End the name with .html, .png or .pdf.")
    if not figures or not all(isinstance(exhibit, Drawing | Table | Text) for exhibit in exhibits):
        raise InputError(
            f"This {type(result).__name__} has no figure to draw. Print it, or use a study file for the full report."
        )
    with staged(path.parent) as scratch:
        if kind == "html":
            values = {
                "title": title or figures[0].title,
                "sections": [Section(title="", exhibits=exhibits)],
                "headed": False,
            }
            Page(scratch, note).write("sections.html", values, path.name)
        else:
            (scratch / path.name).write_bytes(render(figures[0], title, note)[kind])
    return path
