import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from holotype.errors import HolotypeError, InputError
from holotype.identifier.classifier import MODEL, Classifier
from holotype.identifier.result import Status
from holotype.methods.imagenet import VGG16, ResNet152
from holotype.networks import pretrained
from holotype.networks.muon import Muon
from holotype.training.augment import Variation
from holotype.training.evaluate import evaluate
from holotype.training.record import SPLIT
from holotype.training.runs import load_model
from holotype.training.split import Split
from holotype.training.train import train

NAMES = ["=cmd()", "Papilio machaon", "Papilio xuthus", "Érèbe $x^$"]


@pytest.fixture(scope="module")
def photos(tmp_path_factory, draw_collection):
    return draw_collection(tmp_path_factory.mktemp("photos"), dict.fromkeys(NAMES, 20) | {"Rare": 2})


@pytest.fixture(scope="module")
def run(tmp_path_factory, photos):
    run = tmp_path_factory.mktemp("classifier")
    train("sim-alexnet", photos, run, steps=50, options={"batch": 8, "augmentation": "crop"})
    return run


def test_the_exported_model_is_small_and_as_accurate(run, photos):
    assert (run / MODEL).stat().st_size < 1_000_000
    small, exact = evaluate(run, photos), evaluate(run, photos, unquantised=True)
    assert small.basis == "16 test photos"
    assert small.scores.accuracy == exact.scores.accuracy > 0.9


def test_the_model_file_stands_alone(run, photos, tmp_path):
    classifier = Classifier.load(shutil.copy(run / MODEL, tmp_path / "moths.onnx"))
    assert classifier.species == tuple(NAMES)
    assert str(Path(__file__).parents[2]).encode() not in (run / MODEL).read_bytes()

    names = Split.read(run / SPLIT).test
    *results, unreadable = classifier.identify([*(photos / name for name in names), b"not a photo"])
    assert unreadable.status is Status.ERROR
    assert (
        np.mean([each.species == name.split("/")[0] for each, name in zip(results, names, strict=True)]) > 0.7
    )
    assert {each.genus for each in results if "Papilio" in (each.species or "")} == {"Papilio"}
    assert list(classifier.identify(photos / names[3])) == results[3:4]


def test_the_command_identifies_with_a_run(holotype, run, photos):
    table = holotype("identify", run, photos / "Papilio xuthus").stdout
    assert table.count("identified,Papilio xuthus") > 14


def test_evaluate_writes_scores_by_species_and_a_confusion_matrix(holotype, run, photos):
    found = json.loads(holotype("evaluate", run, photos, "--json", "--against", run).stdout)
    assert [each["species"] for each in found["per_species"]] == NAMES
    assert np.trace(found["confusion"]) / np.sum(found["confusion"]) == found["accuracy"]
    assert found["against"][0]["lead"] == 0
    assert Image.open(run / "evaluation" / "confusion.png").width > 300
    assert "\n=cmd" not in (run / "evaluation" / "confusion.csv").read_text(encoding="utf-8")


def test_training_photos_are_known_under_any_name(run, photos, tmp_path, caplog):
    split = Split.read(run / SPLIT)
    for number, name in enumerate(split.train[::10] + split.test[::4]):
        (tmp_path / Path(name).parent).mkdir(exist_ok=True)
        shutil.copy(photos / name, tmp_path / Path(name).parent / f"renamed {number}.png")
    assert evaluate(run, tmp_path).confusion.sum() == 4
    evaluate(run, photos, part="train")
    assert f"{len(split.train)} of these photos were used in training" in caplog.text


def test_a_classifier_is_not_taken_for_a_few_shot_model(run, run_of, photos, tmp_path):
    with pytest.raises(InputError, match="takes no references"):
        load_model(run)
    with pytest.raises(InputError, match="cannot be compared"):
        evaluate(run, photos, against=["default"])
    with pytest.raises(InputError, match="needs references"):
        Classifier.load(run_of("protonet"))
    (tmp_path / MODEL).write_bytes((run / MODEL).read_bytes()[:1000])
    with pytest.raises(InputError, match="damaged"):
        Classifier.load(tmp_path)


def test_the_papers_recipe_trains_alexnet_first_and_times_both(photos, tmp_path):
    record = train("sim-alexnet", photos, tmp_path, steps=1, preset="paper", options={"batch": 2})
    assert [(stage.name, stage.steps) for stage in record.stages] == [("parent", 1), ("classifier", 1)]
    assert all(stage.step_seconds > 0 for stage in record.stages)
    assert record.settings.options["augmentation"] == "vertical-flip"


def test_a_split_cannot_part_a_burst(tmp_path, draw_collection):
    draw_collection(tmp_path, {"A": 2, "B": 1})
    (tmp_path / "photos.csv").write_text(
        "path,species,group\nA/00.png,A,moth 1\nA/01.png,A,moth 1\nB/00.png,B,\n"
    )
    Split(("A/00.png", "B/00.png"), ("A/01.png",), ()).write(tmp_path / "split.json")
    with pytest.raises(InputError, match="frames of one burst"):
        train(
            "sim-alexnet", tmp_path / "photos.csv", tmp_path / "run", steps=1, split=tmp_path / "split.json"
        )


def test_a_network_says_which_weights_it_started_from(monkeypatch, caplog):
    vgg = VGG16(VGG16.Options(), 3)
    assert vgg.initialise().startswith("timm/vgg16.tv_in1k@")
    assert torch.equal(vgg.network.pre_logits.fc2.bias, pretrained.VGG16.weights()["pre_logits.fc2.bias"])

    def offline(repo, revision):
        raise HolotypeError("Could not download.")

    monkeypatch.setattr(pretrained, "fetch", offline)
    with torch.device("meta"):
        assert ResNet152(ResNet152.Options(), 3).initialise() == "scratch"
    assert "Training from scratch" in caplog.text


@pytest.mark.parametrize("seed", range(4))
def test_the_teachers_map_is_read_where_the_view_looks(seed):
    across = np.broadcast_to(np.arange(256, dtype=np.uint8), (256, 256))
    photo = Image.fromarray(np.stack([across, across.T, 0 * across], -1))
    view = Variation(0.5, 0.4, mirror=True, flip=True, turn=90).draw(np.random.default_rng(seed))
    centres = (np.arange(64) + 0.5) / 64
    places, pixels = view.locate(np.stack(np.meshgrid(centres, centres), -1)), view.of(photo, 64)
    inside = pixels[..., 2] == 0
    assert (inside == (places >= 0).all(-1)).mean() > 0.99
    assert np.median(abs(256 * places - pixels[..., :2])[inside]) < 1.5


def test_muon_steps_equally_far_in_every_direction():
    torch.manual_seed(0)
    kernel = torch.nn.Parameter(torch.zeros(8, 4, 3, 3))
    kernel.grad = torch.randn_like(kernel) * torch.logspace(-1, 0.5, 8)[:, None, None, None]
    Muon([kernel], rate=1, weight_decay=0).step()
    sizes = torch.linalg.svdvals(kernel.flatten(1))
    assert sizes.max() < 2 * sizes.min()
    assert (kernel * kernel.grad).sum() < 0
