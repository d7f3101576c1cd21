"""Time and memory at the usual size, and at ten times it."""

import multiprocessing

import workloads as jobs
from validate import machine, markdown

LIMIT = 45  # seconds for one job
SIZES = {
    "`itt` and an exact update": (jobs.exact, 5000),
    "Collapsed Stan": (jobs.collapsed, 5000),
    "CR2": (jobs.clustered, 100_000),
    "Logistic model": (jobs.logistic, 2000),
    "Subgroup model": (jobs.subgroups, 5000),
    "Reading and fitting beans": (jobs.beans, 1000),
    "Surrogate index": (jobs.surrogate, 1_000_000),
    "Propensity matching": (jobs.matching, 150_000),
    "Causal forest": (jobs.forest, 17_755),
}


def cost(workload, size):
    try:
        return "{:.3g} s, {:,.0f} MB".format(*jobs.alone(workload, size, LIMIT))
    except multiprocessing.TimeoutError:
        return f"**not finished** in {LIMIT} s"


def measure():
    rows = []
    for name, (workload, size) in SIZES.items():
        cells = [cost(workload, rows) for rows in (size, 10 * size)]
        rows.append([name, f"{size:,}", *cells])
        print(rows[-1], flush=True)
    return markdown(["Job", "Usual size", "At that size", "At ten times"], rows) + f"\n\n{machine()}"
