import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_has_every_file_and_runs_without_writing_beside_itself(tmp_path, study):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site packages é"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    sources = [
        (folder.parent, file)
        for folder in (ROOT / "bayesie", ROOT / "stan/bayesie_stan")
        for file in folder.rglob("*.*")
    ]
    assert all((site / file.relative_to(top)).exists() for top, file in sources if file.suffix != ".pyc")
    before = sorted(site.rglob("*"))
    code = (
        "import bayesie as bi, bayesie_stan, sys; print(bi.__file__, bayesie_stan.__file__, "
        "bi.run(sys.argv[1], 'out', engine='stan').engine)"
    )
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    said = subprocess.run(
        [sys.executable, "-c", code, study()],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    assert said.count(str(site)) == 2 and said.endswith("stan\n") and sorted(site.rglob("*")) == before
