"""The frozen networks. Each is built from its downloaded weights on first use, and then kept."""

import threading
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import load_file

from holotype.errors import HolotypeError
from holotype.features.device import CPU, Device
from holotype.features.weights import fetch, models_folder
from holotype.files import replacing, sha256_of

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

DATA = Path(__file__).with_name("data")

_GRAPH_VERSION = 1
"""Raise it when a graph or its ranges change, so that kept models and cached features are made anew."""
_opening = threading.Lock()


@dataclass(frozen=True)
class Backbone:
    name: str
    architecture: str
    """The module of this package whose `build` makes the graph. It is imported only to do so."""
    side: int
    repo: str
    revision: str
    sha256: str

    @property
    def key(self) -> str:
        return self._name_on(CPU)

    @property
    def ranges_file(self) -> Path:
        return DATA / f"{self.name}.safetensors"

    def path(self, device: Device = CPU) -> Path:
        """Where the model is kept."""
        return models_folder() / f"{self._name_on(device)}.onnx"

    def __call__(self, image: Image.Image, device: Device = CPU) -> list[NDArray[np.float32]]:
        """The network's outputs for one photo, without the batch axis."""
        with _opening:
            session = _session(self, device)
        return [output[0] for output in session.run(None, {"pixels": np.asarray(image)[None]})]

    def graph(self, int8: bool, calibrating: bool = False) -> bytes:
        """The ONNX model. For `calibrating`, it also outputs every activation that needs a range."""
        path = fetch(self.repo, self.revision)
        if sha256_of(path).hex() != self.sha256:
            raise HolotypeError(
                f"{path.resolve()} is cut short, or is not the weights of {self.repo}. "
                "Delete it and run this again."
            )
        ranges = load_file(self.ranges_file) if int8 else None
        ranges = ranges and {name: values.astype(np.float32) for name, values in ranges.items()}
        return import_module(f"holotype.features.{self.architecture}").build(
            load_file(path), ranges, self.side, calibrating
        )

    def prepare(self, device: Device = CPU) -> Path:
        """Download and build the model, unless it is already here."""
        if not self.path(device).is_file():
            self.keep(self.graph(device.int8), device)
        return self.path(device)

    def keep(self, model: bytes, device: Device = CPU) -> None:
        models_folder().mkdir(parents=True, exist_ok=True)
        with replacing(self.path(device)) as draft:
            draft.write_bytes(model)

    def _name_on(self, device: Device) -> str:
        return f"{self.name}-{self.side}-{self.revision[:8]}-{device.precision}-{_GRAPH_VERSION}"


@cache
def _session(backbone: Backbone, device: Device) -> InferenceSession:
    from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf

    from holotype.features.runtime import open_session

    try:
        return open_session(backbone.prepare(device), device)
    except Fail, InvalidArgument, InvalidProtobuf:
        backbone.path(device).unlink()
        return open_session(backbone.prepare(device), device)


RESNET = Backbone(
    "resnet50",
    "resnet",
    224,
    "timm/resnet50.a1_in1k",
    "767268603ca0cb0bfe326fa87277f19c419566ef",
    "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
)
CONVNEXT = Backbone(
    "convnext-t",
    "convnext",
    192,
    "timm/convnext_tiny.fb_in22k",
    "342f2588bb2ea79d793d0712c9be16ec6ae0149a",
    "2b40f8d53b566a8c08c0c75f93ff5ac6fa33bd213afb27ee40766af7ffe5943b",
)
DINO_SMALL = Backbone(
    "dinov2-s",
    "dinov2",
    168,
    "timm/vit_small_patch14_dinov2.lvd142m",
    "4610ca143709d58a633b6397a74412c2c3842454",
    "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
)
DINO_BASE = Backbone(
    "dinov2-b",
    "dinov2",
    168,
    "timm/vit_base_patch14_dinov2.lvd142m",
    "4685c99dabffe5affac90bd99dbffd25801ae58d",
    "55cbb5d887b336d430e649c277b85a1429e724871f9d02ac16203235886d8c7b",
)
BACKBONES = (RESNET, CONVNEXT, DINO_SMALL, DINO_BASE)
