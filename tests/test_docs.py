"""Every code sample in the manual runs, each page in an empty folder."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bayesie.cli import app

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)
PAGES = [
    page
    for page in sorted((ROOT / "docs").glob("*.md"))
    if re.search("```(python|sh)", page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_samples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for file, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            assert tomllib.loads(code)
        else:
            assert language == "sh"
            for line in code.splitlines():
                app(shlex.split(line)[1:], standalone_mode=False)
    printed = capsys.readouterr().out
    assert printed and "object at 0x" not in printed


def test_the_readmes_script_writes_a_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (script,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(script, {})
    assert "experts: posterior" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


def test_generated_pages_are_current():
    for page, write in runpy.run_path(str(ROOT / "docs/generate.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == write(), "Run `make docs`."


def test_the_manual_builds_strictly_and_the_readmes_links_exist(tmp_path):
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "-q", "-d", tmp_path], cwd=ROOT, check=True)
    assert (tmp_path / "tutorial.html").is_file()
    assert all(
        (ROOT / link).is_file() for link in re.findall(r"\]\((.*?)\)", (ROOT / "README.md").read_text(encoding="utf-8"))
    )


def test_the_example_beans_are_the_demos():
    assert (ROOT / "priors/exports_beans_made_up.csv").read_text() == (
        ROOT / "bayesie/commands/files/exports_beans_made_up.csv"
    ).read_text()
