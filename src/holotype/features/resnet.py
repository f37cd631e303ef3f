"""ResNet-50 (He et al. 2016) as an ONNX graph, in static int8 or in float.

For a 224 px photo the outputs are the end of layer 3 (1, 14, 14, 1024), the first convolution of layer 4
(1, 14, 14, 512), the mean over channels at the end of layer 4 (1, 7, 7), and ImageNet's logits (1, 1000).

One int8 scale serves a whole activation, yet its channels differ in range a hundredfold. So each channel
is divided by a gain, which the next convolution multiplies back in. That is exact, because ReLU and
max-pooling commute with a positive factor.
"""

from dataclasses import dataclass, replace

import numpy as np

from holotype.features import imagenet
from holotype.features.graph import Graph, Ranges, Weights, to_int8
from holotype.vectors import Floats

_BLOCKS = {"layer1": 3, "layer2": 4, "layer3": 6, "layer4": 3}
_GREY = 115  # the pixel value that pads the photo, close to ImageNet's mean


@dataclass(frozen=True)
class _Activation:
    name: str
    gain: Floats
    """The true value is the stored one times this, for each channel."""
    step: float = 1.0
    """The int8 scale of the stored value."""
    mean: Floats | None = None
    """The usual stored value of each channel."""


class _Builder:
    def __init__(self, weights: Weights, ranges: Ranges | None) -> None:
        self.graph = Graph()
        self.weights = weights
        self.ranges = ranges
        self.activations: dict[str, _Activation] = {}
        self._network()

    def finish(self, calibrating: bool) -> bytes:
        graph, last = self.graph, self.activations["layer4.2"]
        outputs = {name: self._channels_last(name) for name in ("layer3.5", "layer4.0.conv1")}
        meaning = self._channels_last("layer4.2")
        outputs["activity"] = graph("ReduceMean", meaning, [3], keepdims=0)
        places = graph("Reshape", meaning, [1, -1, len(last.gain)])
        pooled = graph("ReduceMean", places, [1], keepdims=0)
        outputs["logits"] = graph.linear(
            pooled, self.weights["fc.weight"], self.weights["fc.bias"], bool(self.ranges)
        )
        if calibrating:
            outputs |= {name: self._channels_last(name) for name in self.activations if name not in outputs}
        return self.graph.finish(outputs)

    def _channels_last(self, name: str) -> str:
        x = self.activations[name]
        return self.graph("Mul", self.graph("Transpose", x.name, perm=[0, 2, 3, 1]), x.gain)

    def _network(self) -> None:
        x = self._stem()
        for layer, count in _BLOCKS.items():
            blocks = [f"{layer}.{index}" for index in range(count)]
            # The blocks of a layer add into one stream, so they share its gains.
            gain = self._gain(f"{layer}.0.conv3", blocks)
            for block in blocks:
                x = self._block(x, block, gain, stride=2 if block.endswith("0") and layer != "layer1" else 1)

    def _stem(self) -> _Activation:
        kernel, bias = self._folded("conv1", "bn1")
        kernel = kernel / imagenet.DEVIATION_BYTES[:, None, None]
        bias = bias + kernel.sum(axis=(2, 3)) @ (_GREY - imagenet.MEAN_BYTES)
        pixels = self.graph("Transpose", "pixels", perm=[0, 3, 1, 2])
        centred = self.graph("DequantizeLinear", pixels, np.float32(1), np.uint8(_GREY))
        x = _Activation(centred, np.ones(3, np.float32))
        gain = self._gain("conv1", ["conv1"])
        x = self._rectified("conv1", self._convolve(x, kernel, bias, gain, 2), gain)
        pooled = self.graph("MaxPool", x.name, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        return replace(x, name=self._rounded(pooled, x.step), mean=None)

    def _block(self, x: _Activation, block: str, stream: Floats, stride: int) -> _Activation:
        y = x
        for index, each_stride in ((1, 1), (2, stride)):
            name = f"{block}.conv{index}"
            gain = self._gain(name, [name])
            kernel, bias = self._folded(name, f"{block}.bn{index}")
            y = self._rectified(name, self._convolve(y, kernel, bias, gain, each_stride), gain)

        def term(source: _Activation, conv: str, norm: str, stride: int) -> str:
            value = self._convolve(
                source, *self._folded(f"{block}.{conv}", f"{block}.{norm}"), stream, stride
            )
            # Far below minus the sum's own range, a term would only be cut off by the ReLU.
            return self._rounded(value, 2 * self._step(block, stream), zero=128)

        shortcut = term(x, "downsample.0", "downsample.1", stride) if block.endswith("0") else x.name
        return self._rectified(block, self.graph("Add", shortcut, term(y, "conv3", "bn3", 1)), stream)

    def _folded(self, conv: str, norm: str) -> tuple[Floats, Floats]:
        """A convolution's kernel and bias with its batch norm folded in."""
        weights = self.weights
        factor = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + np.float32(1e-5))
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * factor
        return weights[f"{conv}.weight"] * factor[:, None, None, None], bias

    def _convolve(self, x: _Activation, kernel: Floats, bias: Floats, gain: Floats, stride: int) -> str:
        kernel = kernel * x.gain[:, None, None] / gain[:, None, None, None]
        bias = bias / gain
        shape = {"strides": [stride] * 2, "pads": [kernel.shape[-1] // 2] * 4}
        if self.ranges is None:
            return self.graph("Conv", x.name, kernel, bias, **shape)
        integers, steps = to_int8(kernel)
        if x.mean is not None:
            # Rounding the kernel shifts the usual output, and the bias takes that back.
            bias = bias + (kernel - integers * steps[:, None, None, None]).sum(axis=(2, 3)) @ x.mean
        bias_steps = steps * np.float32(x.step)
        return self.graph(
            "Conv",
            x.name,
            self.graph("DequantizeLinear", integers, steps, np.zeros(len(steps), np.int8), axis=0),
            self.graph("DequantizeLinear", np.rint(bias / bias_steps).astype(np.int32), bias_steps, axis=0),
            **shape,
        )

    def _rectified(self, name: str, value: str, gain: Floats) -> _Activation:
        step = self._step(name, gain)
        mean = self.ranges[f"{name}.mean"] / gain if self.ranges else None
        self.activations[name] = _Activation(self._rounded(self.graph("Relu", value), step), gain, step, mean)
        return self.activations[name]

    def _gain(self, conv: str, activations: list[str]) -> Floats:
        if self.ranges is None:
            return np.ones(len(self.weights[f"{conv}.weight"]), np.float32)
        reach = np.max([self.ranges[name] for name in activations], axis=0)
        # The root shares the spread between activations and weights. The floor leaves room for a
        # channel that the calibration photos never woke.
        return np.sqrt(np.maximum(reach / reach.max(), 0.05))

    def _step(self, name: str, gain: Floats) -> float:
        return float((self.ranges[name] / gain).max()) / 255 if self.ranges else 1.0

    def _rounded(self, value: str, step: float, zero: int = 0) -> str:
        """Mark a value as held in eight bits. ONNX Runtime then fuses its neighbours into integer kernels."""
        if self.ranges is None:
            return value
        scale = np.float32(step), np.uint8(zero)
        return self.graph("DequantizeLinear", self.graph("QuantizeLinear", value, *scale), *scale)


def build(weights: Weights, ranges: Ranges | None, side: int, calibrating: bool) -> bytes:
    """The graph, which takes photos of any size."""
    return _Builder(weights, ranges).finish(calibrating)
