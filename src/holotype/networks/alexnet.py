"""The 2012 AlexNet, the three improvements that make it Sim AlexNet, and ZFNet."""

from collections import OrderedDict
from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CENTRES = [(17.5 + 16 * step) / 227 for step in range(13)]
"""Where the rows and columns of the last convolution's map look in the image, as shares of its side."""


class ResponseNorm(nn.Module):
    """Local response normalisation with n = 5, k = 2, α = 0.0001 and β = 0.75.

    PyTorch's own divides α by n, and takes longer on a CPU than the convolution before it.
    """

    def forward(self, maps: Tensor) -> Tensor:
        squares = F.pad(maps.square().permute(0, 2, 3, 1), (2, 2))
        channels = maps.shape[1]
        around = reduce(torch.add, (squares[..., first : first + channels] for first in range(5)))
        root = torch.rsqrt(2 + 1e-4 * around)
        return maps * (root * root.sqrt()).permute(0, 3, 1, 2)


class AlexNet(nn.Module):
    """Images (photos, 3, 227, 227) pass through `convolutions`, `hidden` and `head`.

    - `slim` is improvement 1: no fourth convolution, fewer filters, and batch norm after the pooling.
    - `one_hidden` is improvement 2: one hidden layer of 1,024 in place of two of 4,096.
    - `averaged` is improvement 3: an average pool after the last max-pool.
    - `zeiler` gives ZFNet's first two convolutions, with their smaller kernel and strides.
    """

    def __init__(
        self,
        species: int,
        slim: bool = False,
        one_hidden: bool = False,
        averaged: bool = False,
        zeiler: bool = False,
    ) -> None:
        super().__init__()
        second, third, fifth = (64, 200, 64) if slim else (256, 384, 256)
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        layers["conv1"] = nn.Conv2d(3, 96, 7, 2, 1) if zeiler else nn.Conv2d(3, 96, 11, 4)
        layers["pool1"] = _pool_and_normalise(96, slim)
        layers["conv2"] = nn.Conv2d(96, second, 5, 2, 1) if zeiler else nn.Conv2d(96, second, 5, padding=2)
        layers["pool2"] = _pool_and_normalise(second, slim)
        layers["conv3"], layers["relu3"] = nn.Conv2d(second, third, 3, padding=1), nn.ReLU()
        if not slim:
            layers["conv4"], layers["relu4"] = nn.Conv2d(third, third, 3, padding=1), nn.ReLU()
        layers["conv5"] = nn.Conv2d(third, fifth, 3, padding=1)
        layers["pool5"] = nn.Sequential(nn.MaxPool2d(3, 2), nn.ReLU())
        if averaged:
            layers["average"] = nn.AvgPool2d(3, 2)
        self.convolutions = nn.Sequential(layers)

        width = fifth * (2 if averaged else 6) ** 2
        self.hidden = nn.Sequential(nn.Flatten())
        for units, dropout in [(1024, 0.25)] if one_hidden else [(4096, 0.5), (4096, 0.5)]:
            self.hidden.extend([nn.Linear(width, units), nn.ReLU(), nn.Dropout(dropout)])
            width = units
        self.head = nn.Linear(width, species)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.hidden(self.convolutions(images)))

    @torch.no_grad()
    def inherit(self, parent: AlexNet) -> None:
        """Copy the first convolution whole, and the leading filters and channels of the others."""
        for name, own in self.convolutions.named_parameters():
            if name.startswith("conv"):
                leading = tuple(slice(size) for size in own.shape)
                own.copy_(parent.convolutions.get_parameter(name)[leading])


def _pool_and_normalise(channels: int, slim: bool) -> nn.Sequential:
    if slim:
        # ReLU and max-pool commute, and this order is cheaper.
        return nn.Sequential(nn.MaxPool2d(3, 2), nn.ReLU(), nn.BatchNorm2d(channels))
    return nn.Sequential(nn.ReLU(), ResponseNorm(), nn.MaxPool2d(3, 2))
