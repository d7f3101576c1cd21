"""Handling Ctrl-C and termination for a while, wherever Python is able to."""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def handled(handler: Any, numbers: Sequence[signal.Signals] = STOPS) -> Iterator[None]:
    """Set a handler, and restore the earlier one afterwards.

    Only the main thread may. A handler that a host such as Stata set shows as None and cannot be restored, so it stays.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.getsignal(number) for number in numbers}
    restorable = {number: earlier for number, earlier in before.items() if earlier is not None}
    for number in restorable:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number, earlier in restorable.items():
            signal.signal(number, earlier)
