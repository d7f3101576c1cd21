"""What users wait for: each feature through the command and through Python, beside 0.2.0 and a peer."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from features import FEATURES, TRIAL, made_up_beans, trial
from validate import ROOT, machine, markdown, verdict

EARLIER = "7968472"  # the commit of 0.2.0
IN_PYTHON = """
import time, pandas as pd, bayesie as bi
whole = pd.read_csv("data.csv")
for data in (pd.read_csv("warm_up.csv"), whole):
    start = time.perf_counter()
    {}
print(time.perf_counter() - start)
"""
IN_R = """
library({}); data <- read.csv("data.csv")
for (run in 1:2) {{ start <- Sys.time(); {} }}
cat(as.numeric(Sys.time() - start, units = "secs"))
"""


def watched(command, folder, source=ROOT):
    """Seconds, the most megabytes that it and its children were seen to hold, and what it printed."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PYTHONPATH"] = f"{source}{os.pathsep}{source / 'stan'}"
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        most = 0
        while True:
            with suppress(psutil.Error):
                most = max(most, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.1)
                break
        took = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if code:
        raise RuntimeError(printed)
    return took, most / 1e6, printed


def command(words, folder, source):
    shutil.rmtree(folder / "report", ignore_errors=True)
    return watched([sys.executable, "-m", "bayesie", *words], folder, source)[:2]


def printed_seconds(program, folder, source=ROOT):
    _, megabytes, printed = watched(program, folder, source)
    return float(printed.split()[-1]), megabytes


def told(took, megabytes):
    return f"{took:{'.0f' if took >= 10 else '.2g'}} s, {megabytes:,.0f} MB"


def features(folder, versions):
    rows = []
    for feature in FEATURES:
        rng = np.random.default_rng(30)
        (folder / "study.toml").write_text(
            f'data = "data.csv"\n[[outcome]]\nname = "{feature.outcome}"\n{feature.tables}'
        )
        script = [sys.executable, "-c", IN_PYTHON.format(feature.script)]
        feature.data(rng, min(feature.rows, 200)).to_csv(folder / "warm_up.csv", index=False)
        shutil.copy(folder / "warm_up.csv", folder / "data.csv")
        for source in versions:
            watched(script, folder, source)  # so that no compiler counts towards time or memory
        for size in (feature.rows, 10 * feature.rows):
            feature.data(rng, size).to_csv(folder / "data.csv", index=False)
            in_python = [told(*printed_seconds(script, folder, source)) for source in versions]
            commands = [told(*command(["run"], folder, source)) for source in versions]
            peer = ""
            if feature.peer and shutil.which("Rscript"):
                in_r = printed_seconds(["Rscript", "-e", IN_R.format(*feature.peer)], folder)
                peer = f"{feature.peer[0]}: {told(*in_r)}"
            rows.append([feature.name, f"{size:,}", *commands, *in_python, peer])
            print(rows[-1], flush=True)
    return markdown(["Feature", "Rows", "Command", "0.2.0", "Python", "0.2.0", "Peer"], rows)


def whole_runs(folder, versions):
    rng = np.random.default_rng(31)
    data = trial(rng, 500)
    names = [f"y{number}" for number in range(14)]
    data[names] = data[["y"]].to_numpy() + rng.normal(size=(len(data), 14))
    data.to_csv(folder / "data.csv", index=False)
    for study, listed, model in (("fourteen", names, "gaussian"), ("logistic", ["logistic"], "logistic")):
        made_up_beans(listed, rng).to_csv(folder / f"{study}.csv", index=False)
        tables = [f'[[outcome]]\nname = "{name}"\nmodel = "{model}"\nthreshold = 0.1\n' for name in listed]
        (folder / f"{study}.toml").write_text(f'data = "data.csv"\nbeans = "{study}.csv"\n{TRIAL}' + "".join(tables))
    command(["demo", "--out", "demo"], folder, versions[1])
    rows = []
    for name, words, repeats, target in (
        ("`bayesie run` on 0.2.0's demo study", ["run", "demo/exports-inputs/study.toml"], 7, 4),
        ("14 outcomes, three groups of six each", ["run", "fourteen.toml"], 3, 6),
        ("A logistic outcome with three priors", ["run", "logistic.toml"], 7, 3),
        ("`bayesie --help`", ["--help"], 7, 4),
    ):
        # They take turns, so that a slow spell of the machine does not fall on one version alone.
        turns = [[command(words, folder, source) for source in versions] for _ in range(repeats)]
        ours, theirs = (min(runs) for runs in zip(*turns, strict=True))
        times = theirs[0] / ours[0]
        rows.append([name, told(*ours), told(*theirs), f"{times:.1f}", f"≥ {target}", verdict(times >= target)])
        print(rows[-1], flush=True)
    return markdown(["Whole run", "Now", "0.2.0", "Times as fast", "Target", "Result"], rows)


def measure():
    with tempfile.TemporaryDirectory() as earlier, tempfile.TemporaryDirectory() as work:
        archive = subprocess.run(["git", "archive", EARLIER], cwd=ROOT, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        versions = (ROOT, Path(earlier))
        return "\n\n".join([whole_runs(Path(work), versions), features(Path(work), versions), machine()])
