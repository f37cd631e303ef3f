import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from holotype.errors import InputError
from holotype.methods import METHODS
from holotype.training.evaluate import evaluate
from holotype.training.record import SPLIT, WEIGHTS
from holotype.training.runs import load_model
from holotype.training.split import Split


@pytest.fixture(scope="module")
def run(run_of):
    return run_of("protonet")


def test_its_own_data_is_scored_on_the_test_species(run, drawn, caplog):
    evaluation = evaluate(run, drawn, episodes=5)
    assert evaluation.species == Split.read(run / SPLIT).test
    assert (evaluation.shape.way, evaluation.shape.shot) == (3, 1)
    assert not caplog.text


def test_training_species_are_known_by_name_or_by_their_photos(run, drawn, tmp_path, draw_collection, caplog):
    first, second, *_ = Split.read(run / SPLIT).train
    draw_collection(tmp_path, dict.fromkeys([first.upper(), "x", "y", "z"], 3), seed=5)
    shutil.copytree(drawn / second, tmp_path / "renamed")
    assert evaluate(run, tmp_path, episodes=2).species == ("x", "y", "z")
    assert f"used in training (--part all scores them): {first.upper()}, renamed" in caplog.text
    assert len(evaluate(run, tmp_path, episodes=2, part="all").species) == 5
    assert "the scores flatter the model" in caplog.text


def test_every_model_gets_the_same_episodes(run, run_of, drawn):
    other = run_of("relation-net", side=28)
    together = evaluate(run, drawn, against=[other, "default"], episodes=6, seed=3)
    assert together.standings[1] == evaluate(other, drawn, episodes=6, seed=3).standings[0]
    alone = evaluate("default", drawn, way=3, episodes=6, seed=3, split=run / SPLIT)
    assert together.standings[2] == alone.standings[0]
    assert together.standings[1] != evaluate(other, drawn, episodes=6, seed=4).standings[0]


def test_the_command_prints_and_writes_paired_scores(holotype, run, run_of, drawn, tmp_path):
    other = run_of("relation-net", side=28)
    done = holotype("evaluate", run, drawn, "--against", other, "--episodes", 8, "--json", "-o", tmp_path)
    found = json.loads(done.stdout)
    assert all(0 <= found[name] <= 1 for name in ("accuracy", "ci95", "precision", "recall", "f1"))
    with (tmp_path / "episodes.csv").open(encoding="utf-8-sig") as file:
        _, ours, theirs = np.array(list(csv.reader(file))[1:], float).T
    assert (len(ours), ours.mean()) == (8, pytest.approx(found["accuracy"]))
    assert found["against"][0]["lead"] == pytest.approx((ours - theirs).mean())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"way": 5}, "need 5 test species with at least 2 .* There are 4 test species, and 4 of them"),
        ({"shot": 4}, "at least 5 independent photos"),
        ({"episodes": 0}, "at least 2 ways"),
        ({"part": "tests"}, "no part"),
        ({"against": ["nowhere"]}, "not a run"),
        ({"unquantised": True}, "only to a classifier"),
    ],
)
def test_a_wrong_call_is_explained(run, drawn, call, message):
    with pytest.raises(InputError, match=message):
        evaluate(run, drawn, **call)


@pytest.mark.parametrize("name", [WEIGHTS, "run.json"])
def test_a_damaged_run_is_explained(run, tmp_path, name):
    damaged = shutil.copytree(run, tmp_path / "run") / name
    damaged.write_bytes(damaged.read_bytes()[:100])
    with pytest.raises(InputError, match=name):
        load_model(damaged.parent)


def test_the_method_in_the_docs_runs_and_is_imported_only_when_named(holotype, drawn, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text(encoding="utf-8")
    (tmp_path / "cosine.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    options = "--way=3", "--steps=10", "--set=width=64", "--set=side=16", "--set=validation_episodes=2"
    holotype("train", "cosine:CentredCosine", drawn, "-o", "mine", *options, cwd=tmp_path)
    done = holotype("evaluate", "mine", drawn, "--method=cosine:CentredCosine", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["accuracy"] > 0.6

    (tmp_path / "cosine.py").write_text("open('imported', 'w')")
    assert "--method cosine:CentredCosine" in holotype("evaluate", "mine", drawn, code=2, cwd=tmp_path).stderr
    assert not (tmp_path / "imported").exists()


def test_the_base_install_lists_methods_and_scores_the_default(run, drawn, tmp_path):
    def without_torch(*arguments):
        absent = dict.fromkeys(["torch", "torchvision", "timm", "matplotlib"])
        script = f"import sys; sys.modules.update({absent}); from holotype.cli import main; main()"
        return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)

    assert [each["name"] for each in json.loads(without_torch("methods", "--json").stdout)] == list(METHODS)
    scored = without_torch("evaluate", "default", drawn, "--episodes=2", "--queries=1", "--json")
    assert json.loads(scored.stdout)["accuracy"] > 0.2
    for refused in (
        without_torch("train", "maml", drawn, "-o", tmp_path),
        without_torch("evaluate", run, drawn),
    ):
        assert refused.returncode == 1
        assert "needs the extra holotype[train]" in refused.stderr
