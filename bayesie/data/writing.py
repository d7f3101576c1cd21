"""File names, fingerprints and CSV, in which users' text stays text."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_name(text: str) -> str:
    """Users' text as a harmless part of a file name."""
    return re.sub(r"\W+", "-", text.casefold()).strip("-")[:60].strip("-") or "figure"


def without_controls(text: str) -> str:
    """XML cannot hold control characters, so each becomes a space. A new line stays."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f\ufffe\uffff]", " ", text)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula is marked as text."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if value != value else f"{value:.10g}"
        return "'" + value if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([cell(value) for value in row] for row in [header, *rows])
    return text.getvalue()
