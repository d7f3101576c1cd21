"""Leaving no Stan process behind."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def stoppable(folder: str) -> Iterator[None]:
    """On Ctrl-C or termination, end the chains or the compiler at work in `folder`.

    CmdStanPy would wait for them, or leave them running.
    """
    import psutil

    def stop(number: int, frame: object) -> None:
        doomed = []
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if any(folder in word for word in child.cmdline()):
                    doomed += [child, *child.children(recursive=True)]
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        raise KeyboardInterrupt

    signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
