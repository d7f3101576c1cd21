"""A job's time and peak memory, in a fresh process."""

import math
import multiprocessing
import resource
import time
import warnings
from contextlib import suppress

import psutil
from workloads import seconds

WARM_UP_ROWS = 1000
LIMIT = 600  # seconds


def _measure(workload, size, answer):
    warnings.simplefilter("ignore")
    workload(WARM_UP_ROWS)()  # loads libraries, and compiles
    work = workload(size)
    answer.send("started")
    took = seconds(work, 1)[0]
    answer.send((took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024))


def footprint(workload, size):
    """Seconds, and megabytes: the process's own peak, or the most that it and its children were seen to hold.

    A job that passes the limit is stopped, and takes infinitely long.
    """
    context = multiprocessing.get_context("forkserver")
    reading, writing = context.Pipe(duplex=False)
    process = context.Process(target=_measure, args=(workload, size, writing))
    process.start()
    writing.close()
    reading.recv()
    watched, together, deadline = psutil.Process(process.pid), 0, time.monotonic() + LIMIT
    while not reading.poll() and time.monotonic() < deadline:
        with suppress(psutil.Error):
            children = sum(child.memory_full_info().uss for child in watched.children(recursive=True))
            together = max(together, watched.memory_info().rss + children)
        time.sleep(0.5)
    took, own = reading.recv() if reading.poll() else (math.inf, 0)
    with suppress(psutil.Error):  # idle workers would otherwise linger for minutes
        for one in [*watched.children(recursive=True), watched]:
            one.kill()
    process.join()
    return took, max(own, together) / 1e6
