import os
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from holotype.errors import HolotypeError
from holotype.features.backbones import CONVNEXT, DINO_BASE, DINO_SMALL, RESNET
from holotype.features.imagenet import DEVIATION_BYTES, MEAN_BYTES
from holotype.features.weights import fetch


def cosine(first, second):
    first, second = np.ravel(first), np.ravel(second)
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.fixture
def photo(drawn):
    return Image.open(min(drawn.references.glob("*/*")))


@pytest.mark.parametrize("backbone", [RESNET, CONVNEXT, DINO_SMALL, DINO_BASE], ids=lambda each: each.name)
def test_int8_agrees_with_timm(backbone, photo):
    image = photo.resize((backbone.side,) * 2)
    size = {"img_size": backbone.side} if backbone.architecture == "dinov2" else {}
    weights = {"file": str(fetch(backbone.repo, backbone.revision))}
    name = backbone.repo.removeprefix("timm/")
    network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=weights, **size).eval()
    pixels = torch.tensor((np.asarray(image) - MEAN_BYTES) / DEVIATION_BYTES).permute(2, 0, 1)[None]
    with torch.inference_mode():
        expected = network.forward_features(pixels)[0].numpy()

    outputs = backbone(image)
    if backbone.architecture == "dinov2":
        assert cosine(outputs[0][0], expected[0]) > 0.97
    elif backbone is RESNET:
        logits = network.forward_head(torch.tensor(expected)[None])[0].detach().numpy()
        assert np.corrcoef(outputs[3], logits)[0, 1] > 0.95
        assert np.corrcoef(outputs[2].ravel(), expected.mean(axis=0).ravel())[0, 1] > 0.95
    else:
        assert cosine(outputs[0].mean(axis=(0, 1)), expected.mean(axis=(1, 2))) > 0.97


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs QEMU for x86 Linux"
)
def test_a_processor_without_vnni_gives_the_same_features(photo, tmp_path):
    image = photo.resize((64, 64))
    image.save(tmp_path / "photo.png")
    here = RESNET(image)[1]
    program = """
import numpy
from PIL import Image
from holotype.features.backbones import RESNET
from holotype.features.runtime import int8_saturates
assert int8_saturates()
numpy.save("there.npy", RESNET(Image.open("photo.png"))[1])
"""
    emulator = [shutil.which("qemu-x86_64"), "-cpu", "Haswell"]
    subprocess.run([*emulator, sys.executable, "-c", program], cwd=tmp_path, check=True, capture_output=True)
    assert cosine(here, np.load(tmp_path / "there.npy")) > 0.995


def test_weights_cut_short_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOTYPE_MODELS", str(tmp_path))
    (tmp_path / "resnet50.a1_in1k.safetensors").write_bytes(b"half a download")
    with pytest.raises(HolotypeError, match=r"resnet50\.a1_in1k\.safetensors is cut short"):
        RESNET.prepare()


def test_offline_says_how_to_carry_the_weights_over_and_that_works(holotype, drawn, tmp_path):
    for backbone in (CONVNEXT, DINO_SMALL, DINO_BASE):
        (tmp_path / backbone.prepare().name).symlink_to(backbone.prepare())
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "HOLOTYPE_MODELS": str(tmp_path)}
    command = "learn", drawn.references, "-o", tmp_path / "a.holotype", "--no-cache"
    by_hand = tmp_path / "resnet50.a1_in1k.safetensors"
    message = holotype(*command, env=os.environ | offline, code=1).stderr
    assert RESNET.revision in message
    assert str(by_hand) in message

    shutil.copyfile(fetch(RESNET.repo, RESNET.revision), by_hand)
    (tmp_path / f"{RESNET.key}.onnx").write_bytes(b"a damaged model is built again")
    assert "Learned 5 species" in holotype(*command, env=os.environ | offline).stderr
