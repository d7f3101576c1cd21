"""bayesie replaces or deletes only what it wrote."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from simulated import trial

import bayesie as bi
from bayesie.data import staging

ROOT = Path(__file__).parent.parent
PLAIN = 'data = "data.csv"\n[design]\ntreatment = "d"\n[[outcome]]\nname = "y"\n'
RANKING = '[[heterogeneity]]\noutcome = "y"\ncovariates = "x"\nscores = "x"\nrank = "new.csv"\nid = "who"\n'


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["table.tex", "effects.csv", "results.json", "ranking-y.csv", "figures"])
def test_a_file_of_the_users_is_refused_before_any_work(study, tmp_path, name):
    out = tmp_path / "out"
    out.mkdir()
    (out / name).write_text("mine")
    steps = []
    with pytest.raises(bi.InputError, match=name):
        bi.run(study(RANKING, text=PLAIN), out, progress=steps.append)
    assert steps == []
    assert contents(out) == {name: b"mine"}


def test_output_that_the_user_edited_is_theirs(study, tmp_path):
    bi.run(study(text=PLAIN), tmp_path / "out")
    with (tmp_path / "out/table.tex").open("a") as table:
        table.write("% my note")
    with pytest.raises(bi.InputError, match=r"table\.tex.*edited"):
        bi.run(study(text=PLAIN), tmp_path / "out")


def test_the_users_brief_and_figure_stay(study, tmp_path):
    out = tmp_path / "out"
    (out / "figures").mkdir(parents=True)
    theirs = ["brief-es.html", "ranking-y.csv", "figures/y-the-effect-before-and-after-the-data.svg"]
    for name in theirs:
        (out / name).write_text("mine")
    bi.run(study(text=PLAIN), out)
    bi.redraw(out)
    with pytest.raises(bi.InputError, match="brief-es"):
        bi.redraw(out, language="es")
    assert [contents(out)[name] for name in theirs] == [b"mine"] * 3
    assert (out / "figures/y-the-effect-before-and-after-the-data-2.svg").is_file()


def test_a_ranking_keeps_its_ids_and_lasts_as_long_as_its_run(study, tmp_path):
    out, path = tmp_path / "out", study(RANKING, text=PLAIN)
    ids = ["00123", "0123", "19850123456789011", "1.50", "12E3", "NA"]
    (path.parent / "new.csv").write_text("who,x\n" + "".join(f"{who},1\n" for who in ids))
    bi.run(path, out)
    bi.redraw(out, language="es")
    bi.redraw(out)
    assert [line.split(",")[0] for line in (out / "ranking-y.csv").read_text().split()[1:]] == ids
    assert (out / "brief-es.html").is_file()
    bi.run(study(text=PLAIN), out)
    assert not {"ranking-y.csv", "brief-es.html"} & set(contents(out))


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_a_folder_from_an_earlier_release_is_run_into_again(study, tmp_path, release):
    out = tmp_path / "out"
    out.mkdir()
    shutil.copy(ROOT / "tests/files" / release / "results.json", out)
    outcome = bi.read_record(out).analyses[0].outcome
    policy = """content="default-src 'none'; img-src data:; style-src 'unsafe-inline'\""""
    for page in ("report.html", "brief.html"):
        (out / page).write_text(f'<!doctype html><meta http-equiv="Content-Security-Policy" {policy}>')
    pd.DataFrame(columns=["Outcome", "SD or SE"]).to_excel(out / "table.xlsx")
    (out / "figures").mkdir()
    (out / "figures/effect.png").write_text("drawn")
    (out / "figures/.drawn").write_text("figures/effect.png")
    (out / f"ranking-{outcome}.csv").write_text("who,priority,rank,treat\n")
    (out / "figures/mine.png").write_text("mine")
    bi.run(study(text=PLAIN), out)
    bi.run(study(text=PLAIN), tmp_path / "fresh")
    assert set(contents(out)) == {*contents(tmp_path / "fresh"), "figures/mine.png"}


@pytest.mark.slow
def test_other_commands_share_a_folder_and_leave_the_users_files(study, cli, tmp_path):
    path = study("[outcome.grid]\nedges = [-0.5, 0, 0.5, 1]\n[plan]\ncontrol_sd = 1\nsizes = [100]")
    commands = [("plan", path), ("elicit", path), ("priors", "fit", path), ("priors", "lock", path)]
    theirs = ["plan.html", "xlsform.xlsx", "priors.json", "priors.locked-appendix.html"]
    (tmp_path / "theirs").mkdir()
    for name, command in zip(theirs, commands, strict=True):
        (tmp_path / "theirs" / name).write_text("mine")
        assert name in cli(*command, "--out", "theirs", code=1)
        cli(*command, "--out", "ours")
    assert contents(tmp_path / "theirs") == dict.fromkeys(theirs, b"mine")
    assert set(theirs) <= set(contents(tmp_path / "ours"))


@pytest.mark.parametrize("failing", range(1, 6))
def test_a_move_that_fails_halfway_is_undone(tmp_path, monkeypatch, failing):
    for name in ("a", "b", "stale"):
        (tmp_path / name).write_text("earlier")
    before, moves, replace = contents(tmp_path), [], os.replace

    def flaky(source, target):
        moves.append(source)
        if len(moves) == failing:
            raise PermissionError(13, "Open in Excel")
        replace(source, target)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(bi.InputError, match="Earlier output is unchanged"), staging.staged(tmp_path, ["stale"]) as new:
        for name in ("a", "b"):
            (new / name).write_text("later")
    assert contents(tmp_path) == before


def test_a_failure_that_cannot_be_undone_says_where_the_earlier_files_are(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("earlier")
    replace = os.replace

    def fail(source, target):
        if Path(target).parent == tmp_path:
            raise OSError(5, "Input/output error")
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail)
    monkeypatch.setattr(os, "rename", fail)
    with pytest.raises(bi.InputError, match="now incomplete") as caught, staging.staged(tmp_path) as new:
        (new / "a").write_text("later")
    assert "unchanged" not in str(caught.value)
    assert list(contents(tmp_path).values()) == [b"earlier"]


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_termination_while_drawing_leaves_no_staging_folder(study, tmp_path):
    code = (
        "import os, sys, bayesie as bi; from bayesie.report import output;"
        f"output.latex = lambda *_: os.kill(os.getpid(), {signal.SIGTERM.value}); bi.run(*sys.argv[1:])"
    )
    done = subprocess.run([sys.executable, "-c", code, study(text=PLAIN, data=trial(40)), tmp_path / "out"])
    assert done.returncode == 143
    assert list((tmp_path / "out").iterdir()) == []
