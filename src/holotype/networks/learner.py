"""The small network that MAML, DL-MAML and the Meta-Learner LSTM adapt to each episode.

It runs on weights that are passed in. Several tasks run at once as the groups of a grouped
convolution, so each has its own weights and its own batch statistics.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from holotype.networks.second_order import Layout, convolve, pool, pool_with_moments


@dataclass(frozen=True, slots=True)
class Block:
    """A 3×3 convolution, ReLU and batch norm, then a 2×2 max-pool if it has a stride."""

    filters: int
    pool_stride: int | None
    padding: int = 0
    relu_first: bool = True
    """ReLU before batch norm, as in DL-MAML's paper, or after it."""
    epsilon: float = 1e-5
    stride: int = 1
    """Of the convolution."""

    def side_after(self, side: int) -> int:
        side = (side + 2 * self.padding - 3) // self.stride + 1
        return (side - 2) // self.pool_stride + 1 if self.pool_stride else side


@dataclass(frozen=True, slots=True)
class Moments:
    """Batch norm's statistics, each (tasks × channels,)."""

    mean: Tensor
    variance: Tensor


@dataclass(frozen=True, slots=True)
class Weights:
    tensors: list[Tensor]
    """Kernel, bias, scale and shift of each block, then the head's matrix and bias."""
    updates: tuple[tuple[Tensor, Tensor], ...] = ()
    """The steps of a dense last block, as pairs (tasks, photos, inputs) and (tasks, photos, filters).

    A block whose whole input is one 3×3 window is a linear layer, and a step changes its kernel by a
    sum of outer products, one a photo. In DL-MAML that kernel is 96% of the weights, so the factors
    are kept, and the kernel in `tensors` stays as it started, shared by all tasks.
    """

    def detached(self) -> Weights:
        updates = tuple((inputs.detach(), change.detach()) for inputs, change in self.updates)
        return Weights([each.detach() for each in self.tensors], updates)


@dataclass(frozen=True, slots=True)
class Pass:
    logits: Tensor
    """(tasks, photos, way)"""
    moments: list[Moments]
    dense: tuple[Tensor, Tensor] | None
    """What went into a dense last block, and what came out."""


class Learner(nn.Module):
    """`way` is the size of a learned head. Without one, or at any other way, the head starts from zero."""

    def __init__(self, blocks: Sequence[Block], side: int, way: int | None) -> None:
        super().__init__()
        self.blocks = blocks
        self.sides = [side]
        self.convolutions = nn.ModuleList()
        self.scales, self.shifts = nn.ParameterList(), nn.ParameterList()
        channels = 3
        for block in blocks:
            convolution = nn.Conv2d(channels, block.filters, 3)
            nn.init.kaiming_normal_(convolution.weight)
            nn.init.zeros_(convolution.get_parameter("bias"))
            self.convolutions.append(convolution)
            self.scales.append(nn.Parameter(torch.ones(block.filters)))
            self.shifts.append(nn.Parameter(torch.zeros(block.filters)))
            self.sides.append(block.side_after(self.sides[-1]))
            channels = block.filters
        self.width = channels * self.sides[-1] ** 2
        self.head = nn.Linear(self.width, way) if way else None
        ends_dense = self.sides[-2] == 3 and blocks[-1].pool_stride is None and not blocks[-1].padding
        self._dense_kernel = 4 * (len(blocks) - 1) if ends_dense else None

    def start(self, tasks: int, way: int) -> Weights:
        """The weights before any adaptation, with a copy for each task stacked along the first axis."""
        tensors: list[Tensor] = []
        for convolution, scale, shift in zip(self.convolutions, self.scales, self.shifts, strict=True):
            tensors += [convolution.get_parameter("weight"), convolution.get_parameter("bias"), scale, shift]
        if self.head is not None and self.head.out_features == way:
            tensors += [self.head.weight, self.head.bias]
        else:
            shapes = (way, self.width), (way,)
            tensors += [tensors[0].new_zeros(shape, requires_grad=True) for shape in shapes]
        return Weights(
            [
                each if at == self._dense_kernel else torch.cat([each] * tasks)
                for at, each in enumerate(tensors)
            ]
        )

    def forward(self, images: Tensor, weights: Weights, moments: Sequence[Moments] | None = None) -> Pass:
        """Run `images` (tasks, photos, 3, side, side), normalised by `moments` or else by their own."""
        tasks, photos = images.shape[:2]
        maps = images.transpose(0, 1).flatten(1, 2).contiguous(memory_format=torch.channels_last)
        used, dense = [], None
        for index, block in enumerate(self.blocks):
            kernel, bias, scale, shift = weights.tensors[4 * index : 4 * index + 4]
            if 4 * index == self._dense_kernel:
                inputs = maps.reshape(photos, tasks, -1).transpose(0, 1)
                outputs = inputs @ kernel.flatten(1).T + bias.view(tasks, 1, -1)
                for earlier, change in weights.updates:
                    outputs = outputs + inputs @ earlier.mT @ change
                dense = inputs, outputs
                maps = outputs.transpose(0, 1).reshape(photos, -1, 1, 1)
            else:
                maps = convolve(maps, kernel, bias, Layout(block.stride, block.padding, 1, tasks))
            maps, statistics = _finish_block(block, maps, scale, shift, moments[index] if moments else None)
            used.append(statistics)

        matrix, bias = weights.tensors[-2:]
        features = maps.reshape(photos, tasks, -1).transpose(0, 1)
        logits = features @ matrix.view(tasks, -1, self.width).mT + bias.view(tasks, 1, -1)
        return Pass(logits, used, dense)

    def descend(
        self, weights: Weights, result: Pass, loss: Tensor, rate: float, second_order: bool
    ) -> Weights:
        """Take one step of gradient descent on a `loss` that was computed from `result`."""
        moving = list(weights.tensors)
        if self._dense_kernel is not None and result.dense:
            moving[self._dense_kernel] = result.dense[1]
        gradients = torch.autograd.grad(loss, moving, create_graph=second_order)
        tensors = [
            each if at == self._dense_kernel else each.sub(gradients[at], alpha=rate)
            for at, each in enumerate(weights.tensors)
        ]
        if self._dense_kernel is None or not result.dense:
            return Weights(tensors)
        inputs = result.dense[0] if second_order else result.dense[0].detach()
        return Weights(tensors, (*weights.updates, (inputs, -rate * gradients[self._dense_kernel])))


def _finish_block(
    block: Block, maps: Tensor, scale: Tensor, shift: Tensor, moments: Moments | None
) -> tuple[Tensor, Moments]:
    """Everything that follows the convolution."""
    if block.pool_stride and moments is None:
        maps, mean, square = pool_with_moments(maps, scale, block.pool_stride, block.relu_first)
        moments = Moments(mean, (square - mean.square()).clamp_min(0))
    else:
        maps = pool(maps, scale, block.pool_stride)[0] if block.pool_stride else maps
        maps = maps.relu() if block.relu_first else maps
    if moments is None:
        mean = maps.mean((0, 2, 3))
        moments = Moments(mean, (maps - mean[:, None, None]).square().mean((0, 2, 3)))
    gain = scale * (moments.variance + block.epsilon).rsqrt()
    maps = torch.addcmul((shift - moments.mean * gain)[:, None, None], maps, gain[:, None, None])
    return (maps if block.relu_first else maps.relu()), moments
