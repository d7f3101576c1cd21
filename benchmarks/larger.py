"""Time and memory at the usual size and at ten times it, beside a peer's."""

import peers
import workloads as jobs
from footprint import LIMIT, footprint
from validate import machine, markdown

JOBS = [
    ("`itt` and an exact update", jobs.exact, 5000, "Bambi", peers.bambi_gaussian),
    ("`itt` and an exact update", jobs.exact, 1_000_000, "pyfixest's regression", peers.pyfixest),
    ("Collapsed Stan", jobs.collapsed, 5000, "row-by-row Stan", peers.row_by_row),
    ("Logistic model", jobs.logistic, 2000, "Bambi", peers.bambi_logistic),
    ("Causal forest", jobs.forest, 17_755, "EconML's defaults", peers.econml),
    ("Count model, 100 clusters", jobs.count, 2000, None, None),
    ("Two-part model, 100 clusters", jobs.two_part, 2000, None, None),
    ("Subgroup model", jobs.subgroups, 5000, None, None),
    ("CR2", jobs.clustered, 100_000, None, None),
    ("Reading and fitting beans", jobs.beans, 1000, None, None),
    ("Surrogate index", jobs.surrogate, 1_000_000, None, None),
    ("Propensity matching", jobs.matching, 150_000, None, None),
]


def told(took, megabytes):
    if took > LIMIT:
        return f"stopped after {LIMIT} s, at {megabytes:,.0f} MB"
    return f"{took:{',.0f' if took >= 10 else '.2g'}} s, {megabytes:,.0f} MB"


def measure():
    rows = []
    for name, workload, size, peer, theirs in JOBS:
        usual, larger = (footprint(workload, rows) for rows in (size, 10 * size))
        beside = ["", ""]
        if theirs:
            other = footprint(theirs, 10 * size)
            ratio = larger[0] / min(other[0], LIMIT)
            shown = f"{ratio:.2f}" if ratio > 0.1 else f"1/{1 / ratio:,.0f}"
            beside = [f"{peer}: {told(*other)}", "below " * (other[0] > LIMIT) + shown]
        rows.append([name, f"{size:,}", told(*usual), told(*larger), *beside])
        print(rows[-1], flush=True)
    header = ["Job", "Usual size", "At that size", "At ten times", "Peer, at ten times", "Ratio of times"]
    return markdown(header, rows) + f"\n\n{machine()}"
