"""The fish paper's network: a stem, then four blocks of residual unit, batch norm, ReLU and max-pool."""

from itertools import pairwise

import torch
from torch import nn
from torchvision.models.resnet import BasicBlock

from holotype.networks.pretrained import RESNET18


class ResidualBlock(nn.Module):
    """With `strided`, the maps are halved as in ResNet-18, by the unit's first convolution, not by a pool."""

    def __init__(self, inputs: int, filters: int, strided: bool) -> None:
        super().__init__()
        stride, shortcut = 1, None
        if inputs != filters:
            stride = 2 if strided else 1
            shortcut = nn.Sequential(
                nn.Conv2d(inputs, filters, 1, stride, bias=False), nn.BatchNorm2d(filters)
            )
        self.unit = nn.Sequential(BasicBlock(inputs, filters, stride, shortcut), BasicBlock(filters, filters))
        self.norm = nn.BatchNorm2d(filters)
        self.pool = nn.Identity() if strided else nn.MaxPool2d(2)

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.pool(self.norm(self.unit(maps))).relu()


class ResidualNetwork(nn.Module):
    """`stem` and `blocks` take 224 px images to maps of 512 channels."""

    def __init__(self, strided: bool) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.MaxPool2d(3, 2, 1), nn.ReLU()
        )
        widths = pairwise((64, 64, 128, 256, 512))
        self.blocks = nn.ModuleList(ResidualBlock(inputs, filters, strided) for inputs, filters in widths)

    def load_imagenet(self) -> None:
        """Take ResNet-18's weights. The added norms are new, and so start as the identity."""
        places = {"conv1": "stem.0", "bn1": "stem.1"} | {
            f"layer{n + 1}": f"blocks.{n}.unit" for n in range(4)
        }
        state = self.state_dict()
        for name, tensor in RESNET18.weights().items():
            layer, _, rest = name.partition(".")
            if layer in places:
                state[f"{places[layer]}.{rest}"].copy_(tensor)
