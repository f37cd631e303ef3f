import csv
import json
import subprocess
import sys
import time

import pytest
import torch
from PIL import Image

from holotype.errors import HolotypeError, InputError
from holotype.methods.base import Recipe
from holotype.methods.maml import MAML
from holotype.methods.residual_protonet import ResidualProtoNet
from holotype.networks.residual import ResidualBlock
from holotype.progress import silent
from holotype.training import loop
from holotype.training.evaluate import evaluate
from holotype.training.record import CHECKPOINT, SPLIT, WEIGHTS, Budget, Record
from holotype.training.runs import load_model
from holotype.training.split import Split
from holotype.training.train import train
from holotype.training.weights import load_tensors


@pytest.fixture
def quick(small):
    return small | {"side": 16}


def same_weights(first, second):
    first, second = (load_tensors(run / WEIGHTS)[0] for run in (first, second))
    return all(torch.equal(tensor, second[name]) for name, tensor in first.items())


def curves(run):
    with (run / "curves.csv").open(encoding="utf-8-sig") as file:
        return [{**row, "seconds": None} for row in csv.DictReader(file)]


def test_a_run_is_a_folder_of_data_with_its_whole_configuration(drawn, tmp_path, quick):
    record = train("protonet", drawn, tmp_path, steps=30, options=quick)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors", ".csv", ".png"}
    assert Record.read(tmp_path) == record
    assert record.settings.options["rate"] == 1e-3
    assert Image.open(tmp_path / "curves.png").width > 500

    validations = [row for row in curves(tmp_path) if row["part"] == "validation"]
    best = max(validations, key=lambda row: (float(row["accuracy"]), -float(row["loss"])))
    assert [row["step"] for row in validations] == ["0", "25", "30"]
    assert record.stages[0].best_step == int(best["step"])
    assert evaluate(tmp_path, drawn, episodes=20).scores.accuracy > 0.6


def test_the_best_weights_are_kept_and_not_the_last(tmp_path):
    network = torch.nn.Linear(1, 1)
    torch.nn.init.zeros_(network.bias)

    def count_up(rng):
        network.bias.grad = -torch.ones(1)
        return 0, 0

    def best_at_fifty():
        return 0, 1 - abs(network.bias.item() - 50) / 100

    optimiser = torch.optim.SGD(network.parameters(), 1)
    stage = loop.Stage("count", 1, network, optimiser, Recipe(schedule="constant"), count_up, best_at_fifty)
    (outcome,) = loop.run_stages([stage], Budget(steps=100), 0, tmp_path, silent).finished
    assert (outcome.steps, outcome.best_step, network.bias.item()) == (100, 50, 50)


def test_the_seed_moves_the_weights_but_not_the_split(drawn, tmp_path, quick):
    for seed in 0, 1:
        train("protonet", drawn, tmp_path / str(seed), steps=1, seed=seed, options=quick)
    assert Split.read(tmp_path / "0" / SPLIT) == Split.read(tmp_path / "1" / SPLIT)
    assert not same_weights(tmp_path / "0", tmp_path / "1")


@pytest.mark.parametrize(
    ("method", "options", "stop_at"),
    [
        ("matching-net", {"dropout": 0.2}, 3),
        ("meta-baseline", {"backbone": "conv4"}, 2),
        ("meta-baseline", {"backbone": "conv4"}, 7),
    ],
)
def test_an_interrupted_run_goes_on_to_the_same_result(
    drawn, tmp_path, quick, monkeypatch, method, options, stop_at
):
    steps, cut = [], []

    def counting(items, label, total):
        for item in items:
            steps.extend([label] if label.startswith("Training") else [])
            if len(steps) == stop_at and label.startswith("Training") and not cut:
                cut.append(label)
                raise KeyboardInterrupt
            yield item

    whole = train(method, drawn, tmp_path / "whole", steps=8, options=quick | options)
    # The last weights decide the curves, so they are compared even if an earlier step is the best.
    monkeypatch.setattr(loop._Trainer, "_save_is_due", lambda self: True)
    with pytest.raises(KeyboardInterrupt):
        train(method, drawn, tmp_path / "cut", steps=8, options=quick | options, progress=counting)
    with pytest.raises(InputError, match="has not finished"):
        load_model(tmp_path / "cut")
    resumed = train(method, drawn, tmp_path / "cut", steps=8, options=quick | options, progress=counting)
    assert len(steps) == 8
    assert [stage.best_step for stage in resumed.stages] == [stage.best_step for stage in whole.stages]
    assert curves(tmp_path / "cut") == curves(tmp_path / "whole")
    assert same_weights(tmp_path / "cut", tmp_path / "whole")
    assert not (tmp_path / "cut" / CHECKPOINT).exists()


def test_a_killed_run_keeps_the_minutes_that_it_has_spent(drawn, tmp_path, quick):
    changes = [f"--set={name}={value}" for name, value in quick.items()]
    command = [sys.executable, "-m", "holotype", "train", "protonet", drawn, "-o", tmp_path, "--minutes=0.1"]
    with subprocess.Popen([*command, *changes], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / CHECKPOINT).exists():
            time.sleep(0.02)
        process.kill()
    before = json.loads(load_tensors(tmp_path / CHECKPOINT)[1])
    stage = train("protonet", drawn, tmp_path, minutes=0.1, options=quick).stages[0]
    assert stage.steps > before["step"] > 0
    assert stage.seconds >= 6
    assert float(curves(tmp_path)[len(before["points"]) - 1]["loss"]) == pytest.approx(
        before["points"][-1]["loss"]
    )


def test_a_loss_that_is_not_finite_stops_training(drawn, tmp_path, quick):
    with pytest.raises(HolotypeError, match=r"loss is (nan|inf) after \d+ steps.*lower rate"):
        train("protonet", drawn, tmp_path, steps=20, options=quick | {"rate": 1e30})
    assert train("protonet", drawn, tmp_path, steps=1, options=quick).stages


def test_nothing_is_written_over(drawn, tmp_path, quick, caplog):
    train("protonet", drawn, tmp_path / "run", steps=1, options=quick)
    written = (tmp_path / "run" / WEIGHTS).stat().st_mtime_ns
    train("protonet", drawn, tmp_path / "run", steps=1, options=quick)
    assert "already finished" in caplog.text
    with pytest.raises(InputError, match="holds another run: steps is 1; shot is 1"):
        train("protonet", drawn, tmp_path / "run", steps=2, options=quick | {"shot": 2})
    with pytest.raises(InputError, match="holds other files"):
        train("protonet", drawn, tmp_path, steps=1, options=quick)
    assert (tmp_path / "run" / WEIGHTS).stat().st_mtime_ns == written


def test_a_step_is_the_same_however_many_tasks_run_at_once(drawn, tmp_path, small, monkeypatch):
    options = small | {"tasks": 3, "order": "first", "optimiser": "sgd", "inner_steps": 1, "rate": 0.1}
    for at_once in 1, 2:
        monkeypatch.setattr(MAML, "tasks_at_once", lambda self, device, at_once=at_once: at_once)
        train("maml", drawn, tmp_path / str(at_once), steps=2, options=options)
    alone, together = ([float(row["loss"]) for row in curves(tmp_path / name)] for name in "12")
    assert together == pytest.approx(alone, rel=1e-3)


def test_scarce_species_are_padded_or_left_out_and_named(tmp_path, draw_collection, quick, caplog):
    folder = draw_collection(
        tmp_path / "data", {"A": 3, "B": 3, "C": 3, "Pair": 2, "Single": 1, "V": 2, "W": 2}
    )
    Split(("a", "B", "C", "Pair", "Single"), ("V", "W"), ()).write(split := tmp_path / "split.json")
    assert (
        train("protonet", folder, tmp_path / "pad", steps=3, options=quick, split=split).species[-1] == "Pair"
    )
    assert "fewer than 2 independent photos: Single (1)" in caplog.text
    assert "rotated copies: Pair (2)" in caplog.text
    dropping = quick | {"scarce": "drop"}
    assert (
        train("protonet", folder, tmp_path / "drop", steps=1, options=dropping, split=split).species[-1]
        == "C"
    )
    with pytest.raises(
        InputError, match=r"need 4 training species with at least 3 .* are 5 .* and 3 of them"
    ):
        train("protonet", folder, tmp_path / "no", steps=1, options=dropping | {"way": 4}, split=split)
    assert not (tmp_path / "no").exists()


def test_frozen_layers_run_once_a_photo_and_view(drawn, tmp_path, small, monkeypatch):
    monkeypatch.setenv("HOLOTYPE_CACHE", str(tmp_path / "cache"))
    photos, forward = [], ResidualBlock.forward

    def counting(block, maps):
        photos.extend([len(maps)] if block.norm.num_features == 256 else [])
        return forward(block, maps)

    monkeypatch.setattr(ResidualBlock, "forward", counting)
    options = small | {"side": 64, "views": 2, "validation_episodes": 10}
    train("residual-protonet", drawn, tmp_path / "first", steps=6, options=options)
    probes = 2 + 1  # One photo of each part is run first, to learn the size of its features.
    assert sum(photos) == 5 * 4 * 2 + 3 * 4 + probes
    photos.clear()
    train("residual-protonet", drawn, tmp_path / "second", steps=1, seed=1, options=options)
    assert sum(photos) == probes


def test_episodic_pre_training_then_the_last_block(drawn, tmp_path, small, draw_collection):
    others = draw_collection(tmp_path / "others", dict.fromkeys(["Species A", *"bcdefg"], 3), seed=1)
    Split(("Species A", "b", "c"), ("d", "e"), ()).write(split := tmp_path / "split.json")
    options = small | {"side": 64}
    scratch = options | {"weights": "scratch", "tune": "all"}
    train("residual-protonet", others, tmp_path / "pre", steps=1, options=scratch, split=split)
    record = train(
        "residual-protonet", drawn, tmp_path / "tuned", steps=1, options=options, start=tmp_path / "pre"
    )
    assert record.started_from == "the run pre, which started from scratch"
    before, after = (load_model(tmp_path / name).method for name in ("pre", "tuned"))
    assert isinstance(after, ResidualProtoNet)
    torch.testing.assert_close(after.network.blocks[2].state_dict(), before.network.blocks[2].state_dict())
    assert {"b", "e"} < set(json.loads((tmp_path / "tuned" / "seen.json").read_text())["species"])


@pytest.mark.parametrize("method", ["maml", "matching-net", "meta-lstm", "protonet", "relation-net"])
def test_the_papers_presets_train(drawn, tmp_path, small, method):
    record = train(method, drawn, tmp_path, steps=1, preset="paper", options=small)
    assert record.settings.options["schedule"] != "one-cycle"
    assert record.stages[0].steps == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"method": "protnet"}, "Did you mean protonet"),
        ({"method": "no_such_module:Class"}, "Cannot load the method"),
        ({"method": "json:loads"}, "not a subclass"),
        ({"options": {"rat": 1}}, "Did you mean rate"),
        ({"options": {"rate": "fast"}}, "rate cannot be 'fast'"),
        ({"options": {"way": 1}}, "way cannot be 1"),
        ({"options": {"shot": 4, "way": 3}}, "2 validation species with at least 5"),
        ({"method": "sim-alexnet", "options": {"way": 5}}, "no option 'way'"),
        ({"minutes": 1}, "not both"),
        ({"steps": None, "minutes": float("nan")}, "above 0"),
        ({"preset": "fast"}, "only one is `paper`"),
        ({"device": "abacus"}, "no device 'abacus'"),
        ({"start": "nowhere"}, "not a run"),
        ({"split": "nowhere.json"}, "Cannot read"),
    ],
)
def test_a_wrong_call_is_explained(drawn, tmp_path, call, message):
    with pytest.raises(InputError, match=message):
        train(**{"method": "protonet", "data": drawn, "run": tmp_path / "run", "steps": 1, **call})
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"train": [], "test": []}', "has no 'validation'"),
        ('{"train": "Species A", "validation": [], "test": []}', "train is not a list"),
        ('{"train": ["Species A"], "validation": ["species a"], "test": []}', "more than once: Species A"),
        ('{"train": ["Yeti"], "validation": [], "test": []}', "not in the data: Yeti"),
        ('{"version": 2}', "format 2"),
        ("species,part", "is not a split"),
    ],
)
def test_a_wrong_split_is_explained(drawn, tmp_path, content, message):
    (tmp_path / "split.json").write_text(content, encoding="utf-8-sig")
    with pytest.raises(InputError, match=message):
        train("protonet", drawn, tmp_path / "run", steps=1, split=tmp_path / "split.json")


def test_a_directory_named_run_json_is_not_a_run(tmp_path):
    (tmp_path / "run.json").mkdir()
    with pytest.raises(InputError, match="is not a run"):
        Record.read(tmp_path)
