"""VGG-16 and ResNet-152, from timm, with their ImageNet weights where those can be had."""

import logging
from typing import Any, ClassVar, Literal

import timm
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from holotype.errors import HolotypeError
from holotype.methods.base import Preset
from holotype.methods.supervised import ClassifierOptions, SupervisedMethod
from holotype.networks import pretrained

log = logging.getLogger(__name__)


class ImageNetOptions(ClassifierOptions):
    side: Literal[224] = 224
    weights: Literal["imagenet", "scratch"] = "imagenet"
    """What the network starts from. If ImageNet's weights do not download, it starts from scratch."""
    optimiser: Literal["muon", "adamw", "sgd"] = "sgd"
    rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 5e-4


class FromTimm(SupervisedMethod):
    Options = ImageNetOptions
    architecture: ClassVar[str]
    imagenet: ClassVar[pretrained.Pretrained]

    def __init__(self, options: ImageNetOptions, species: int) -> None:
        super().__init__(options, species)
        self.network: Any = timm.create_model(self.architecture, num_classes=species)

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {**super().paper(given), "rate": 1e-3, "batch": 16, "full_steps": 9400}

    def initialise(self) -> str:
        if self.options.weights == "scratch":
            return "scratch"
        try:
            weights = self.imagenet.weights()
        except HolotypeError as error:
            log.warning("Training from scratch, which is far less accurate. %s", error)
            return "scratch"
        head = self.network.pretrained_cfg["classifier"]
        body = {name: tensor for name, tensor in weights.items() if not name.startswith(f"{head}.")}
        self.network.load_state_dict(self.network.state_dict() | body)
        return str(self.imagenet)

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)


class VGG16(FromTimm):
    architecture = "vgg16"
    imagenet = pretrained.VGG16


class ResNet152(FromTimm):
    architecture = "resnet152"
    imagenet = pretrained.RESNET152
