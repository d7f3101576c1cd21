"""Writing several files together, so that a failure leaves the earlier ones whole."""

import os
import shutil
import signal
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bayesie.data.signals import handled
from bayesie.errors import InputError

NEW = "new"
EARLIER = "earlier"


@contextmanager
def staged(folder: Path, stale: Collection[str] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only once all of them are written.

    `stale` names earlier output to remove then. Nothing else in `folder` is touched.
    """
    try:
        with ExitStack() as stack:
            stack.enter_context(handled(_terminate, [signal.SIGTERM]))
            folder.mkdir(parents=True, exist_ok=True)
            with handled(signal.SIG_IGN):
                scratch = Path(tempfile.mkdtemp(prefix=".bayesie-", dir=folder))
                stack.callback(_remove, scratch)
            (scratch / NEW).mkdir()
            yield scratch / NEW
            with handled(signal.SIG_IGN):
                _swap(scratch, folder, stale)
    except OSError as error:
        raise InputError(f"{_cannot_write(folder, error)} Earlier output is unchanged.") from None


def write_text(path: Path, text: str) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_text(text, encoding="utf-8")


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _terminate(number: int, frame: object) -> None:
    """By default the process would end at once, with no tidying up."""
    raise SystemExit(128 + number)


def _remove(scratch: Path) -> None:
    """Earlier files that could not be put back are kept."""
    with handled(signal.SIG_IGN):
        shutil.rmtree(scratch / NEW if files_in(scratch / EARLIER) else scratch, ignore_errors=True)


def _cannot_write(folder: Path, error: OSError) -> str:
    return (
        f"Cannot write to {folder} ({error.strerror or error}). Free some space, close any file open there, "
        "or choose another folder."
    )


def _swap(scratch: Path, folder: Path, stale: Collection[str]) -> None:
    """Set the earlier files aside and move the new ones in. If any move fails, undo the others."""
    written = files_in(scratch / NEW)
    outgoing = [name for name in dict.fromkeys([*written, *stale]) if (folder / name).is_file()]
    moves = [(folder / name, scratch / EARLIER / name) for name in outgoing]
    moves += [(scratch / NEW / name, folder / name) for name in written]
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            os.replace(source, target)
            done.append((source, target))
    except OSError as error:
        try:
            for source, target in reversed(done):
                os.rename(target, source)
        except OSError:
            raise InputError(
                f"{_cannot_write(folder, error)} Its output is now incomplete. The earlier files that could not be "
                f"put back are in {scratch / EARLIER}."
            ) from None
        raise
    shutil.rmtree(scratch / EARLIER, ignore_errors=True)
