"""The four-block network of the metric-learning papers."""

from torch import nn


def block(inputs: int, filters: int = 64, padding: int = 1, pool: bool = True) -> nn.Sequential:
    """Convolution, batch norm, ReLU and max-pool. The last two commute, and this order is cheaper."""
    return nn.Sequential(
        nn.Conv2d(inputs, filters, 3, padding=padding),
        nn.BatchNorm2d(filters),
        nn.MaxPool2d(2) if pool else nn.Identity(),
        nn.ReLU(),
    )


class Conv4(nn.Sequential):
    """Images (photos, 3, side, side) to vectors (photos, width): 1,600 numbers at 84 px, 64 at 28."""

    def __init__(self, side: int, dropout: float = 0) -> None:
        blocks = [block(inputs).append(nn.Dropout(dropout)) for inputs in (3, 64, 64, 64)]
        super().__init__(*blocks, nn.Flatten())
        self.width = 64 * (side // 16) ** 2
