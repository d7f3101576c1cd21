"""Writing files so that a failure leaves the previous ones whole, and so that text stays text."""

import csv
import hashlib
import io
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bayesie.errors import InputError


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_name(text: str) -> str:
    """Users' text as a harmless part of a file name."""
    return re.sub(r"\W+", "-", text.casefold()).strip("-")[:60].strip("-") or "figure"


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text that a spreadsheet would run as a formula is marked as text."""

    def cell(value: object) -> object:
        if isinstance(value, float):
            return "" if value != value else f"{value:.10g}"
        return "'" + value if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([cell(value) for value in row] for row in [header, *rows])
    return text.getvalue()


@contextmanager
def staged(folder: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only once all of them are written.

    `stale` names earlier output to remove then. Nothing else in `folder` is touched.
    """
    scratch = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".bayesie-", dir=folder))
        yield scratch
        written = {path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file()}
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            if (folder / name).exists():
                (folder / name).open("ab").close()  # fails now, not halfway, if Excel holds the file
        with _uninterrupted():
            for name in written:
                os.replace(scratch / name, folder / name)
            for name in set(map(Path, stale)) - written:
                (folder / name).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror or error}). Free some space, close any file open there, "
            "or choose another folder. Earlier output is unchanged."
        ) from None
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, signal.SIG_IGN) for number in (signal.SIGINT, signal.SIGTERM) if main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")
