"""The command's second process changes no result, and never outlasts the command."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from joblib import cpu_count
from simulated import trial

import bayesie as bi
from bayesie.elicitation.refits import WORTH_SHARING
from bayesie.errands import Errand, helper

RUN = [sys.executable, "-m", "bayesie", "run"]


@pytest.fixture
def study(tmp_path):
    """Simulated data, and made-up beans for enough priors to share."""
    rng = np.random.default_rng(0)
    trial(100).to_csv(tmp_path / "trial.csv", index=False)
    bins = ["<0", "0 to 0.2", "0.2 to 0.4", "0.4 to 0.6", ">=0.6"]
    beans = pd.DataFrame(rng.multinomial(20, [0.1, 0.3, 0.3, 0.2, 0.1], 3 * WORTH_SHARING), columns=bins)
    beans.assign(respondent=beans.index, group=beans.index // 3, outcome="y").to_csv(
        tmp_path / "beans.csv", index=False
    )
    text = 'data = "trial.csv"\nbeans = "beans.csv"\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"\n'
    (tmp_path / "study.toml").write_text(text)
    return tmp_path


@pytest.mark.slow
def test_the_command_and_python_write_the_same(study):
    subprocess.run(RUN, cwd=study, check=True, capture_output=True)
    bi.run(study / "study.toml", study / "alone")
    for name in ("results.json", "report.html", "figures/main.png", "figures/main.pdf"):
        assert (study / "report" / name).read_bytes() == (study / "alone" / name).read_bytes(), name


def test_the_helper_runs_errands_and_passes_on_their_errors():
    with helper(os.getpid):
        where = Errand(os.getpid)
        failing = Errand(bi.Normal, 0, -1)
        where.offer()
        failing.offer()
        time.sleep(0.5)  # for it to take them
        assert (where.result != os.getpid()) == (cpu_count() > 1)
        with pytest.raises(bi.InputError, match="sd"):
            print(failing.result)
    assert Errand(os.getpid).result == os.getpid()


def test_errands_are_still_done_if_the_helper_is_killed():
    with helper(partial(os._exit, 1)):
        taken = Errand(os.getpid)
        taken.offer()
        time.sleep(0.5)
        assert taken.result == os.getpid()
        later = Errand(os.getpid)
        later.offer()
        assert later.result == os.getpid()


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize("step", ["", "Drawing"])
def test_an_interrupt_leaves_no_helper_no_traceback_and_no_report(study, step):
    process = psutil.Popen(
        [*RUN, "--figures", "png,pdf"], cwd=study, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    if step:
        assert any(step in line for line in process.stderr)
    while cpu_count() > 1 and not any("popen_loky" in " ".join(child.cmdline()) for child in process.children()):
        time.sleep(0.01)
    time.sleep(0.05 if cpu_count() > 1 else 0.5)
    children = process.children()
    os.killpg(process.pid, signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert process.returncode
    assert "Traceback" not in said
    assert not (study / "report/report.html").exists()
    assert all(child.status() == "zombie" for child in psutil.wait_procs(children, timeout=2)[1])
