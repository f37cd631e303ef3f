"""Convolution and pooling with their first and second derivatives written out.

MAML differentiates through a gradient. PyTorch can do that for any layer, but it does so in many
passes over the largest maps. These two operations give the same numbers in a few passes, and are
most of the reason that meta-training is quick. Neither has a third derivative.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional as F


class Layout(NamedTuple):
    """The last arguments of `conv2d`, in its order."""

    stride: int
    padding: int
    dilation: int
    groups: int


def convolve(maps: Tensor, kernel: Tensor, bias: Tensor, layout: Layout) -> Tensor:
    return _Convolve.apply(maps, kernel, bias, layout)


def pool(maps: Tensor, scale: Tensor, stride: int) -> tuple[Tensor, Tensor]:
    """Pool 2×2 windows ahead of a batch norm, and say which place in each was chosen.

    Batch norm is one affine map per channel, so it can follow the max-pool, on a quarter of the
    numbers. Where its `scale` is negative, the window's minimum becomes the maximum, and is taken.
    """
    # On a GPU, asking whether a scale is negative costs more than the multiplication.
    if maps.is_cpu and scale.min() >= 0:
        return F.max_pool2d(maps, 2, stride, return_indices=True)
    sign = maps.new_ones(len(scale)).copysign(scale.detach().to(maps.dtype))[:, None, None]
    pooled, chosen = F.max_pool2d(maps * sign, 2, stride, return_indices=True)
    return pooled * sign, chosen


def pool_with_moments(maps: Tensor, scale: Tensor, stride: int, relu: bool) -> tuple[Tensor, Tensor, Tensor]:
    """`pool`, and each channel's mean and mean square from before it.

    With `relu`, the maps are first rectified in place: fresh memory costs more than the arithmetic.
    """
    return _Pool.apply(maps, scale.detach(), stride, relu)


def _convolution_gradients(
    upstream: Tensor, maps: Tensor, kernel: Tensor, layout: Layout, of_maps: bool
) -> tuple[Tensor | None, Tensor, Tensor]:
    geometry = [layout.stride] * 2, [layout.padding] * 2, [layout.dilation] * 2, False, [0, 0], layout.groups
    wanted = [of_maps, True, True]
    return torch.ops.aten.convolution_backward(upstream, maps, kernel, [len(kernel)], *geometry, wanted)


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, kernel: Tensor, bias: Tensor, layout: Layout) -> Tensor:
        ctx.save_for_backward(maps, kernel)
        ctx.layout = layout
        return F.conv2d(maps, kernel, bias, *layout)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        return *_ConvolveBack.apply(upstream, *ctx.saved_tensors, ctx.layout, ctx.needs_input_grad[0]), None


class _ConvolveBack(Function):
    """A convolution's gradients are bilinear, so their own gradients are convolutions again."""

    @staticmethod
    def forward(
        ctx: Any, upstream: Tensor, maps: Tensor, kernel: Tensor, layout: Layout, of_maps: bool
    ) -> Any:
        ctx.save_for_backward(upstream, maps, kernel)
        ctx.layout = layout
        return _convolution_gradients(upstream, maps, kernel, layout, of_maps)

    @staticmethod
    def backward(ctx: Any, by_maps: Tensor | None, by_kernel: Tensor, by_bias: Tensor) -> Any:
        upstream, maps, kernel = ctx.saved_tensors
        of_upstream = F.conv2d(maps, by_kernel, by_bias, *ctx.layout)
        of_maps = of_kernel = None
        if by_maps is not None:
            of_upstream += F.conv2d(by_maps, kernel, None, *ctx.layout)
            of_maps, of_kernel, _ = _convolution_gradients(upstream, by_maps, by_kernel, ctx.layout, True)
        return of_upstream, of_maps, of_kernel, None, None


def _as_rows(maps: Tensor) -> Tensor:
    """(photos, channels, height, width) as (photos, positions, channels). Free for channels-last maps."""
    return maps.permute(0, 2, 3, 1).flatten(1, 2)


def _as_maps(rows: Tensor, shape: torch.Size) -> Tensor:
    return rows.unflatten(1, shape[2:]).permute(0, 3, 1, 2)


def _new_maps(like: Tensor, shape: torch.Size) -> Tensor:
    """Gradients are written into maps that are no view, since autograd then adds them up in place."""
    return torch.empty(shape, dtype=like.dtype, device=like.device, memory_format=torch.channels_last)


def _where_active(gradient: Tensor, rectified: Tensor, out: Tensor) -> Tensor:
    return torch.ops.aten.threshold_backward(gradient, rectified, 0, grad_input=out)


class _Pool(Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, scale: Tensor, stride: int, relu: bool) -> Any:
        active = maps.relu_() if relu else maps
        pooled, chosen = pool(active, scale, stride)
        rows = _as_rows(active)
        ctx.save_for_backward(maps, rows, _as_rows(chosen))
        ctx.relu = relu
        return pooled, rows.mean((0, 1)), rows.square().mean((0, 1))

    @staticmethod
    def backward(ctx: Any, by_pooled: Tensor, by_mean: Tensor, by_square: Tensor) -> Any:
        return _PoolBack.apply(*ctx.saved_tensors, by_pooled, by_mean, by_square, ctx.relu), None, None, None


class _PoolBack(Function):
    @staticmethod
    def forward(
        ctx: Any,
        maps: Tensor,
        rows: Tensor,
        chosen: Tensor,
        by_pooled: Tensor,
        by_mean: Tensor,
        by_square: Tensor,
        relu: bool,
    ) -> Tensor:
        count = rows.shape[0] * rows.shape[1]
        slope = by_square * (2 / count)
        ctx.save_for_backward(rows, chosen, slope)
        ctx.count, ctx.relu, ctx.shapes = count, relu, (maps.shape, by_pooled.shape)
        of_maps = _new_maps(rows, maps.shape)
        gradient = torch.addcmul(by_mean / count, rows, slope, out=_as_rows(of_maps))
        gradient.scatter_add_(1, chosen, _as_rows(by_pooled))
        if relu:
            _where_active(gradient, rows, gradient)
        return of_maps

    @staticmethod
    def backward(ctx: Any, by_gradient: Tensor) -> Any:
        rows, chosen, slope = ctx.saved_tensors
        maps_shape, pooled_shape = ctx.shapes
        of_maps = _new_maps(rows, maps_shape)
        given, upstream = _as_rows(by_gradient), _as_rows(of_maps)
        upstream = _where_active(given, rows, upstream) if ctx.relu else upstream.copy_(given)
        of_pooled = _as_maps(upstream.gather(1, chosen), pooled_shape)
        of_mean = upstream.sum((0, 1)) / ctx.count
        of_square = (upstream * rows).sum((0, 1)) * (2 / ctx.count)
        upstream.mul_(slope)
        return of_maps, None, None, of_pooled, of_mean, of_square, None
