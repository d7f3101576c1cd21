"""Drawing PNG and PDF in a second process, which loads Matplotlib while the analysis runs."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

from bayesie.report.figures.shapes import Picture, Words

IDLE_SECONDS = 60  # after which the helper leaves, so that it does not outlive a command that was killed


class Helper(NamedTuple):
    pool: Any
    tasks: list[Any]


_helper: ContextVar[Helper | None] = ContextVar("helper", default=None)


@contextmanager
def helper() -> Iterator[None]:
    """Within this block, a spare core shares the drawing. The figures are the same either way."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    if cpu_count() == 1:
        yield
        return
    deaf = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=deaf)
    handler = signal.signal(*deaf)  # the helper inherits this, so Ctrl-C cannot reach it even as it starts
    tasks = [pool.submit(_get_ready)]
    signal.signal(signal.SIGINT, handler)
    earlier = _helper.set(Helper(pool, tasks))
    try:
        yield
    finally:
        _helper.reset(earlier)
        for task in tasks:
            task.cancel()
        pool.shutdown()  # killing it can hang, once some of its work has been cancelled


def _get_ready() -> None:
    _files(Picture(20, (0, 20), [], [Words("0", 0, 10)]), ["png", "pdf"])


def _files(picture: Picture, formats: Sequence[str]) -> dict[str, bytes]:
    from bayesie.report.figures.canvas import as_files

    return as_files(picture, formats)


class Order:
    """For a picture's files. If the helper has not begun them when they are wanted, this process draws them."""

    def __init__(self, picture: Picture, formats: Sequence[str]) -> None:
        self._picture = picture
        self._formats = formats
        self._task = None
        if formats and (helping := _helper.get()):
            self._task = helping.pool.submit(_files, picture, formats)
            helping.tasks.append(self._task)

    @cached_property
    def files(self) -> dict[str, bytes]:
        if self._task and not self._task.cancel():
            return dict(self._task.result())
        return _files(self._picture, self._formats) if self._formats else {}
