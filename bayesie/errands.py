"""Work that a second process may do meanwhile. The results are the same wherever it is done."""

import gc
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeVar

IDLE_SECONDS = 60  # after which the helper leaves, so that it does not outlive a command that was killed
Done = TypeVar("Done")


class _Helper(NamedTuple):
    pool: Any
    tasks: list[Any]


_helper: ContextVar[_Helper | None] = ContextVar("helper", default=None)


@contextmanager
def helper(get_ready: Callable[[], None]) -> Iterator[None]:
    """Within this block, a spare core runs errands. Only the main thread may enter it."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    if cpu_count() == 1:
        yield
        return
    deaf = (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=signal.signal, initargs=deaf)
    handler = signal.signal(*deaf)  # the helper inherits this, so Ctrl-C cannot reach it even as it starts
    tasks = [pool.submit(_start, get_ready)]
    signal.signal(signal.SIGINT, handler)
    earlier = _helper.set(_Helper(pool, tasks))
    try:
        yield
    finally:
        _helper.reset(earlier)
        for task in tasks:
            task.cancel()
        pool.shutdown()  # killing it can hang, once some of its work has been cancelled


def _start(get_ready: Callable[[], None]) -> None:
    """Loading libraries makes many objects and no garbage, so none is looked for in them, then or on the way out."""
    gc.disable()
    get_ready()
    gc.freeze()
    gc.enable()


class Errand(Generic[Done]):
    """A call whose `result` this process works out when it is wanted, unless the helper has started on it."""

    def __init__(self, work: Callable[..., Done], *arguments: Any) -> None:
        self._work = partial(work, *arguments)
        self._task: Any = None

    def offer(self) -> None:
        """To the helper, if there is one. It takes errands in the order of their offers."""
        if helping := _helper.get():
            with suppress(BrokenExecutor):
                self._task = helping.pool.submit(self._work)
                helping.tasks.append(self._task)

    @cached_property
    def result(self) -> Done:
        if self._task and not self._task.cancel():
            with suppress(BrokenExecutor):  # as when a machine that is short of memory kills the helper
                done: Done = self._task.result()
                return done
        return self._work()
