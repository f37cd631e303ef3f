import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from holotype.features.cache import FeatureCache


def rows_of(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_demo(holotype, tmp_path):
    said = holotype("demo", "-o", tmp_path / "demo").stderr
    rows = rows_of(tmp_path / "demo" / "results.csv")
    assert "drawings" in said
    assert {row["status"] for row in rows} >= {"identified", "unknown"}
    assert all((tmp_path / "demo" / row["path"]).is_file() for row in rows)
    assert rows[0]["species"] in (tmp_path / "demo" / "report.html").read_text(encoding="utf-8")
    assert "other files" in holotype("demo", "-o", tmp_path, code=2).stderr


def test_learn_then_identify_prints_the_same_table(holotype, drawn, tmp_path):
    holotype("learn", drawn.references, "-o", tmp_path / "a.holotype")
    direct = holotype("identify", drawn.references, drawn.season)
    assert holotype("identify", tmp_path / "a.holotype", drawn.season, "--no-cache").stdout == direct.stdout
    assert len(direct.stdout.splitlines()) == len(drawn.truth) + 1
    assert "cross-validate at 100%" in direct.stderr


def test_references_inside_the_photos_and_what_is_skipped(holotype, drawn, tmp_path):
    shutil.copytree(drawn.references, tmp_path / "references")
    (tmp_path / "clip.mp4").touch()
    (tmp_path / "broken.jpg").touch()
    said = holotype("identify", tmp_path / "references", tmp_path, "-o", tmp_path / "out.csv").stderr
    broken, *rows = rows_of(tmp_path / "out.csv")
    assert (broken["status"], broken["error"]) == ("error", "The file is empty.")
    assert all(row["path"].split("/")[1] == row["species"] for row in rows)
    assert "1 video" in said


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["{references}", "{season}", "-o", "missing/out.csv"], "does not exist"),
        (["{references}", "{season}", "--report", "photo.jpg"], ".html"),
        (["{references}", "{season}", "-o", "out.xlsx"], "ends in .csv"),
        (["{references}", "nowhere"], "no file or folder"),
        (["{references}", "."], "no photos"),
        (["nowhere.holotype", "{season}"], "Cannot read"),
        (["{references}", "{season}", "--each", "--boxes", "boxes.json"], "Choose one"),
    ],
)
def test_a_wrong_call_exits_with_2(holotype, drawn, tmp_path, arguments, cause):
    arguments = [each.format(**vars(drawn)) for each in arguments]
    assert cause in holotype("identify", *arguments, cwd=tmp_path, code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_job_leaves_no_table_and_goes_on(holotype, drawn, tmp_path, stop):
    season = tmp_path / "season"
    season.mkdir()
    for number in range(120):
        (season / f"{number}.jpg").write_bytes(min(drawn.truth).read_bytes() + bytes(number))
    environment = os.environ | {"HOLOTYPE_CACHE": str(tmp_path / "cache")}
    arguments = ["identify", drawn.references, season, "-o", tmp_path / "out.csv"]
    cache = FeatureCache(tmp_path / "cache")

    def heed_ctrl_c():  # A test run in the background inherits an order to ignore it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "holotype", *arguments]
    job = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c)
    while cache.usage().files < 45 and job.poll() is None:
        time.sleep(0.02)
    job.send_signal(stop)
    assert b"Traceback" not in job.communicate()[1]
    assert job.returncode != 0
    assert not (tmp_path / "out.csv").exists()
    assert cache.usage().files >= 45

    holotype(*arguments, env=environment)
    assert [row["status"] for row in rows_of(tmp_path / "out.csv")] == ["identified"] * 120


def test_two_runs_share_a_new_cache(drawn, tmp_path):
    environment = os.environ | {"HOLOTYPE_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "holotype", "identify", drawn.references, drawn.season]
    jobs = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (job.communicate()[0] for job in jobs)
    assert first == second
    assert first.count(b"identified") == sum(map(bool, drawn.truth.values()))


def test_check_as_json(holotype, drawn, tmp_path):
    references = shutil.copytree(drawn.references, tmp_path / "references")
    first, *_, last = sorted(references.iterdir())
    stray = (first / "3.jpg").rename(last / "stray.jpg")
    found = json.loads(holotype("check", references, "--json").stdout)
    assert found["suspects"] == [str(stray)]
    assert 0.8 < found["accuracy"] < 1
    assert f"stray.jpg looks like {first.name}" in holotype("check", references).stdout


def test_the_cache_is_shown_and_cleared_and_can_be_left_alone(holotype, drawn, tmp_path):
    environment = os.environ | {"HOLOTYPE_CACHE": str(tmp_path / "cache")}
    learn = "learn", drawn.references, "-o", tmp_path / "a.holotype"
    holotype(*learn, "--no-cache", env=environment)
    assert not (tmp_path / "cache").exists()
    holotype(*learn, env=environment)
    assert "25 photos" in holotype("cache", env=environment).stdout
    holotype("cache", "--clear", env=environment)
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize(("arguments", "heavy"), [(["--help"], "numpy"), (["demo"], "torch")])
def test_heavy_imports_are_not_made(holotype, tmp_path, arguments, heavy):
    imports = holotype(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert " typer\n" in imports
    assert f" {heavy}\n" not in imports
