"""The interface of an ordinary classifier, which learns a fixed list of species."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from holotype.methods.base import Augmentation, Method, Preset, Recipe
from holotype.networks.muon import Muon


class ClassifierOptions(Recipe):
    side: int = Field(224, ge=32, le=1024)
    augmentation: Augmentation = "strong"
    batch: PositiveInt = 16
    """Photos in one step of the optimiser."""
    optimiser: Literal["muon", "adamw", "sgd"] = "muon"
    """SGD has a momentum of 0.9."""
    rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 0.1
    """Decoupled from the gradient, except with SGD."""
    keep: Literal["accuracy", "loss"] = "loss"
    smoothing: float = Field(0.1, ge=0, lt=1)
    """The part of each label that is spread over all the species."""


class SupervisedMethod(Method):
    """A subclass builds its layers in `__init__`, and writes `forward`."""

    Options: ClassVar[type[ClassifierOptions]] = ClassifierOptions
    inherits_from: ClassVar[str | None] = None
    """The method whose finished run `--start` may hand to `inherit`, in place of training a parent."""

    def __init__(self, options: ClassifierOptions, species: int) -> None:
        super().__init__()
        self.options = options

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        # The paper states the flip and the loss. The optimiser is that of the 2012 AlexNet, and the steps
        # are 50 epochs of the paper's 2,986 training photos.
        return {
            "augmentation": "vertical-flip",
            "optimiser": "sgd",
            "rate": 0.01,
            "weight_decay": 5e-4,
            "schedule": "late-drop",
            "smoothing": 0,
            "keep": "accuracy",
            "batch": 32,
            "full_steps": 4700,
        }

    def forward(self, images: Tensor) -> Tensor:
        """Images (photos, 3, side, side) to logits (photos, species)."""
        raise NotImplementedError

    def pupil(self) -> Pupil | None:
        """A layer that also learns to imitate a pretrained network."""
        return None

    def parent(self) -> SupervisedMethod | None:
        """A network to be trained first, for as long again, and handed to `inherit`."""
        return None

    def inherit(self, parent: Method) -> None:
        """Take weights from the trained `parent`."""

    def optimiser(self) -> torch.optim.Optimizer:
        rate, decay = self.options.rate, self.options.weight_decay
        if self.options.optimiser == "muon":
            return Muon(self.trainable(), rate, decay)
        if self.options.optimiser == "adamw":
            return torch.optim.AdamW(self.trainable(), rate, weight_decay=decay, fused=True)
        return torch.optim.SGD(self.trainable(), rate, momentum=0.9, weight_decay=decay, fused=True)

    def clip_gradients(self) -> None:
        nn.utils.clip_grad_norm_(self.trainable(), 5)


@dataclass(frozen=True, slots=True)
class Pupil:
    layer: nn.Conv2d
    centres: Sequence[float]
    """Where each row, or column, of the layer's map looks in the image, as shares of its side."""
    weight: float
    """Of the imitation's loss, beside the cross-entropy's 1."""
