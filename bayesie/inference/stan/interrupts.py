"""Leaving no Stan process behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bayesie.data.signals import handled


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

    with handled(stop):
        yield
