"""ResNet-12, as Meta-Baseline has it."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

_SLOPE = 0.1


def _convolution(inputs: int, filters: int, size: int) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, filters, size, padding=size // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight, _SLOPE, mode="fan_out")
    return nn.Sequential(convolution, nn.BatchNorm2d(filters))


class _Block(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _convolution(inputs, filters, 3),
            nn.LeakyReLU(_SLOPE),
            _convolution(filters, filters, 3),
            nn.LeakyReLU(_SLOPE),
            _convolution(filters, filters, 3),
        )
        self.shortcut = _convolution(inputs, filters, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return F.leaky_relu(F.max_pool2d(self.body(maps) + self.shortcut(maps), 2), _SLOPE)


class ResNet12(nn.Sequential):
    """Images (photos, 3, side, side) to vectors (photos, 512)."""

    width = 512

    def __init__(self) -> None:
        blocks = [_Block(inputs, filters) for inputs, filters in pairwise((3, 64, 128, 256, 512))]
        super().__init__(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten())
