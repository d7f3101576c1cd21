"""Drawing many figures at once, with further processes that get ready while the analysis runs."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from bayesie.effect.messages import ENGLISH, Language, speaking, spoken

if TYPE_CHECKING:
    from bayesie.report.exhibits import Figure
    from bayesie.report.figures.rendering import Rendered

MOST_HELPERS = 3
IDLE_SECONDS = 30  # after which a helper leaves, so that none outlives a command that was killed
_helpers: ContextVar[Any] = ContextVar("helpers", default=None)


class Job(NamedTuple):
    exhibit: "Figure"
    heading: str
    note: str
    formats: Sequence[str]


@contextmanager
def helpers() -> Iterator[None]:
    """Within this block, spare cores share the drawing. The figures are the same either way."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    spare = min(cpu_count() - 1, MOST_HELPERS)
    if not spare:
        yield
        return
    pool = ProcessPoolExecutor(
        spare, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    for _ in range(spare):
        pool.submit(_get_ready)
    earlier = _helpers.set(pool)
    try:
        yield
    finally:
        _helpers.reset(earlier)
        pool.shutdown()  # killing them can hang, once some of their work has been cancelled


def _get_ready() -> None:
    for module in ("backend_agg", "backend_svg", "backend_pdf"):
        import_module(f"matplotlib.backends.{module}")
    import_module("bayesie.report.figures.rendering")


def _drawn(job: Job, language: Language) -> "Rendered":
    from bayesie.report.figures.rendering import render

    with speaking(language):
        return render(*job)


def draw_all(jobs: Sequence[Job]) -> "list[Rendered]":
    """Helpers work from the first figure, and this process from the last."""
    pool = _helpers.get()
    if pool is None:
        return [_drawn(job, spoken()) for job in jobs]
    marks = spoken()._replace(catalogue=ENGLISH.catalogue)  # the words are already translated
    asked = [pool.submit(_drawn, job, marks) for job in jobs]
    try:
        own = {place: _drawn(jobs[place], marks) for place in reversed(range(len(jobs))) if asked[place].cancel()}
        return [own.get(place) or future.result() for place, future in enumerate(asked)]
    finally:
        for future in asked:
            future.cancel()
