"""Windows, macOS and Python inside Stata, by fakes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import cmdstanpy
import pytest
from simulated import trial

import bayesie as bi
from bayesie.data.staging import write_text
from bayesie.inference.stan import toolchain
from bayesie.inference.stan.interrupts import stoppable

ROOT = Path(__file__).parent.parent


def test_a_windows_console_shows_a_harm_with_its_minus_sign(study, tmp_path):
    path = study(text='data = "data.csv"\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"', data=trial(effect=-3))
    script = ["-c", "import bayesie as bi; print(bi.from_estimate(-3, 1))"]
    for arguments in (["-m", "bayesie", "run", path], script):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([sys.executable, *arguments], env=environment, cwd=tmp_path, capture_output=True)
        assert b"interval -" in done.stdout
        assert b"?" not in done.stdout


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A cache that holds a made-up CmdStan, on a machine with no other."""

    def no_other():
        raise ValueError

    cmdstan = tmp_path / "toolchain/cmdstan"
    cmdstan.mkdir(parents=True)
    (cmdstan / "makefile").write_text("CMDSTAN_VERSION := 2.37.0")
    variables = {"CMDSTAN": str(cmdstan), "PATH": str(tmp_path / "bin"), "SDKROOT": ""}
    (cmdstan.parent / "activation.json").write_text(json.dumps(variables))
    monkeypatch.setenv("BAYESIE_CACHE", str(tmp_path))
    monkeypatch.setattr(cmdstanpy, "cmdstan_path", no_other)
    return cmdstan


def test_a_cmdstan_that_was_removed_is_not_found(installed):
    assert toolchain.find().version == "2.37.0"
    (installed / "makefile").unlink()
    assert toolchain.find() is None


def test_a_mac_without_the_command_line_tools_is_told_how_to_get_them(installed, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("SDKROOT", "")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(bi.ToolchainError, match="xcode-select --install"):
        toolchain.compiled("itt", toolchain.find())
    (installed / "makefile").unlink()
    with pytest.raises(bi.ToolchainError, match="xcode-select --install"):
        toolchain.ensure()


def test_activation_does_not_double_the_path(installed, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + "/made-up")
    toolchain._activation(installed.parent)
    script = next(installed.parent.glob("activate.*")).read_text()
    assert script.count("/made-up") == 1
    assert not any(old in script for old in ("%PATH%", "${PATH}", "$PATH"))
    with toolchain.activated(toolchain.find()):
        folders = toolchain.find().variables["PATH"].split(os.pathsep)
    assert len(folders) == len(set(folders))


def test_a_signal_handler_that_the_host_set_is_left_alone(tmp_path, monkeypatch):
    changed = []
    monkeypatch.setattr(signal, "getsignal", lambda number: None)
    monkeypatch.setattr(signal, "signal", lambda number, handler: changed.append(number))
    with stoppable("nowhere"):
        write_text(tmp_path / "a.txt", "written")
    assert (tmp_path / "a.txt").read_text() == "written"
    assert changed == []


@pytest.mark.skipif(os.name == "nt", reason="a shell script stands for the old Python")
def test_make_names_a_python_that_is_too_old(tmp_path):
    old = tmp_path / "python3.9"
    old.write_text(f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = (3, 9, 0); $2"\n')
    old.chmod(0o755)
    done = subprocess.run(["make", f"PYTHON={old}", f"VENV={tmp_path}/v"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode
    assert "python3.9 is 3.9" in done.stderr
