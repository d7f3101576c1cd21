"""A job's time and peak memory, in a fresh process."""

import multiprocessing
import resource
import time
import warnings
from contextlib import suppress

import psutil
from workloads import seconds

WARM_UP_ROWS = 1000


def _measure(workload, size, answer):
    warnings.simplefilter("ignore")
    workload(WARM_UP_ROWS)()  # loads libraries, and compiles
    took = seconds(workload(size), 1)[0]
    answer.send((took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024))


def footprint(workload, size):
    """Seconds, and megabytes: the process's own peak, or the most that it and its children were seen to hold."""
    context = multiprocessing.get_context("forkserver")
    reading, writing = context.Pipe(duplex=False)
    process = context.Process(target=_measure, args=(workload, size, writing))
    process.start()
    writing.close()
    watched, together = psutil.Process(process.pid), 0
    while not reading.poll():
        with suppress(psutil.Error):
            children = sum(child.memory_full_info().uss for child in watched.children(recursive=True))
            together = max(together, watched.memory_info().rss + children)
        time.sleep(0.5)
    took, own = reading.recv()
    process.join()
    return took, max(own, together) / 1e6
