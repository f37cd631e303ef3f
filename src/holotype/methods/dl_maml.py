"""DL-MAML (Zhao Gewei, Xu Shengquan and Xie Juanying): MAML on the features of a frozen extractor."""

from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.few_shot import species_means
from holotype.methods.maml import FOUR_BLOCKS, MAML, MAMLOptions
from holotype.networks.extractor import SIDE, TILES, Adjustment, Extractor, as_tiles

_GAIN = 3
"""Batch norm undoes a kernel's size, but a larger kernel is moved less by an inner step."""
_LIFT = 8
"""A bias of this many deviations keeps ReLU from cutting off a tile."""


class DLMAMLOptions(MAMLOptions):
    side: Literal[84] = 84
    """The learner's input. An extractor sees 224 px."""
    extractor: Literal["resnet34", "vgg16", "none"] = "resnet34"
    """The frozen ImageNet network in front of the learner."""
    whiten: bool = True
    """Shrink the directions in which a species varies, before the features become tiles."""
    kernels: Literal["pass-through", "random"] = "pass-through"
    """With an extractor, the learner's first weights carry the tiles to its head, or are random."""
    extra_blocks: bool = True
    l2: NonNegativeFloat = 0.2
    optimiser: Literal["adam", "sgd"] = "sgd"
    tasks: PositiveInt = 8


class DLMAML(MAML):
    Options = DLMAMLOptions
    options: DLMAMLOptions
    extractor: Extractor | None

    def __init__(self, options: DLMAMLOptions) -> None:
        super().__init__(options)
        if options.extractor != "none":
            self.extractor = Extractor(options.extractor)
            self.adjustment = Adjustment(self.extractor.widths)

    @property
    def side(self) -> int:
        return 224 if self.extractor else SIDE

    def initialise(self) -> str:
        if not self.extractor:
            return "scratch"
        self.extractor.load_imagenet()
        if self.options.kernels == "pass-through":
            self._pass_tiles_through()
        return str(self.extractor.pretrained)

    def prepare(self, features: Tensor, labels: Tensor) -> None:
        self.adjustment.fit(features, species_means(features, labels)[labels], self.options.whiten)

    def embed(self, inputs: Tensor) -> Tensor:
        return self.adjustment(inputs) if self.extractor else inputs

    def as_images(self, embedded: Tensor) -> Tensor:
        return as_tiles(embedded) if self.extractor else embedded

    @torch.no_grad()
    def _pass_tiles_through(self) -> None:
        """Start the learner as a nearly linear map of the tiles.

        Its head, learned from zero, then does as well as nearest centroid on the extractor's features.
        Random kernels between max-pools lose most of what the extractor knew.
        """
        kernels = [convolution.get_parameter("weight") for convolution in self.learner.convolutions]
        for kernel in kernels[: len(FOUR_BLOCKS)]:
            filters, channels = kernel.shape[:2]
            kernel.zero_()
            kernel[:, :, 1, 1] = torch.eye(filters) if channels == filters else _both_signs(filters)
        if self.options.extra_blocks:
            # Each of the fifth block's channels reads one tile, and the sixth looks for it in that place.
            wide, dense = kernels[len(FOUR_BLOCKS) :]
            tile = F.one_hot(torch.arange(len(wide)) % TILES**2).view(-1, TILES, TILES)
            wide.normal_(std=wide.shape[1] ** -0.5).mul_(tile[:, None])
            dense.normal_(std=dense.shape[1] ** -0.5).mul_(tile)
        for index, convolution in enumerate(self.learner.convolutions):
            gain = _GAIN if index < len(FOUR_BLOCKS) else 1
            convolution.get_parameter("weight").mul_(gain)
            convolution.get_parameter("bias").fill_(gain * _LIFT)
        if self.learner.head:
            for parameter in self.learner.head.parameters():
                nn.init.zeros_(parameter)


def _both_signs(filters: int) -> Tensor:
    """(filters, 3) random directions and their opposites, so that max-pooling keeps highs and lows alike."""
    directions = F.normalize(torch.randn(filters // 2, 3))
    return torch.cat([directions, -directions])
