import os
import shutil
import subprocess
import sys

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # tests already run side by side
    os.environ.setdefault(name, "1")

import pytest  # noqa: E402
from simulated import trial  # noqa: E402

BINS = ["<-0.5", '"[-0.5,0)"', '"[0,0.5)"', '"[0.5,1)"', ">=1"]
ANSWERS = {("Private Name", "a"): [0, 4, 10, 5, 1], ("A2", "a"): [1, 7, 9, 3, 0], ("B1", "b"): [0, 1, 6, 9, 4]}
STUDY = """title = "Simulated trial"
data = "data.csv"
beans = "beans.csv"
[design]
treatment = "d"
strata = "s"
[[outcome]]
name = "y"
covariates = ["x"]
threshold = 0.2
"""


@pytest.fixture
def study(tmp_path):
    """Writes a small study, with made-up beans, into a folder with a space and an accent in its name."""
    folder = tmp_path / "mi evaluación"
    folder.mkdir()

    def write(extra="", top="", text=STUDY, data=None):
        (trial() if data is None else data).to_csv(folder / "data.csv", index=False)
        rows = [
            f"{who},{group},y,{b},{n}" for (who, group), ns in ANSWERS.items() for b, n in zip(BINS, ns, strict=True)
        ]
        (folder / "beans.csv").write_text("\n".join(["respondent,group,outcome,bin,beans", *rows]))
        (folder / "study.toml").write_text(f"{top}\n{text}{extra}", encoding="utf-8")
        return folder / "study.toml"

    return write


@pytest.fixture
def record():
    """Runs a study file to its record, without the time that drawing takes."""
    from bayesie.study.inputs import Inputs
    from bayesie.study.runner import run_study

    return lambda path, engine=None: run_study(Inputs(path), engine=engine)[0]


@pytest.fixture
def cli(tmp_path):
    def run(*words, code=0):
        done = subprocess.run(
            [sys.executable, "-m", "bayesie", *map(str, words)], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium, if there is one. CI must have one."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path and not os.environ.get("CI"):
        pytest.skip("No Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
