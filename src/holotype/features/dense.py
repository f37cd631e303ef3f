"""The layers that DINOv2 and ConvNeXt share, in dynamic int8 or in float.

Dynamic int8 takes one scale from its whole input. So these graphs take one photo at a time, and
channels far louder than the rest are dealt with first: after a layer norm they are turned down, and
in a hidden layer they stay in float. Left in, three neurons of DINOv2-B drown all the others.
"""

from abc import ABC, abstractmethod

import numpy as np

from holotype.features import imagenet
from holotype.features.graph import Graph, Ranges, Weights
from holotype.vectors import Floats

_EPSILON = 1e-6


class DenseBuilder(ABC):
    """Activations are channels last. Without ranges the graph is in float."""

    def __init__(self, weights: Weights, ranges: Ranges | None) -> None:
        self.graph = Graph()
        self.weights = weights
        self.ranges = ranges
        self._to_calibrate: dict[str, str] = {}

    @abstractmethod
    def network(self, side: int) -> dict[str, str]:
        """Add the layers for photos of `side` pixels square, and return the outputs by name."""

    def finish(self, side: int, calibrating: bool) -> bytes:
        outputs = self.network(side)
        return self.graph.finish(outputs | self._to_calibrate if calibrating else outputs)

    def patches(self, x: str, across: int, patch: int) -> str:
        """(1, across × patch, across × patch, C) to (1, across, across, patch × patch × C)."""
        x = self.graph("Reshape", x, [across, patch, across, -1])
        return self.graph("Reshape", self.graph("Transpose", x, perm=[0, 2, 1, 3]), [1, across, across, -1])

    def embedded_patches(self, layer: str, across: int, patch: int) -> str:
        """The first convolution, with ImageNet's normalisation folded in."""
        kernel = self.weights[f"{layer}.weight"].transpose(0, 2, 3, 1) / imagenet.DEVIATION_BYTES
        bias = self.weights[f"{layer}.bias"] - kernel.sum(axis=(1, 2)) @ imagenet.MEAN_BYTES
        pixels = self.graph("Cast", self.patches("pixels", across, patch), to=1)
        return self.graph.linear(pixels, kernel.reshape(len(kernel), -1), bias, int8=False)

    def norm(self, x: str, norm: str) -> str:
        affine = self.weights[f"{norm}.weight"], self.weights[f"{norm}.bias"]
        return self.graph("LayerNormalization", x, *affine, epsilon=_EPSILON)

    def normalised(self, x: str, norm: str, layer: str) -> tuple[str, Floats, Floats]:
        """A layer norm's output, and the matrix and bias of the layer that reads it."""
        matrix, gamma = self.weights[f"{layer}.weight"], self.weights[f"{norm}.weight"]
        gain = np.ones_like(gamma)
        if self.ranges:
            gain = np.sqrt(np.maximum(self.ranges[norm] / np.median(self.ranges[norm]), 1))
        x = self._to_calibrate[norm] = self.graph("LayerNormalization", x, gamma / gain, epsilon=_EPSILON)
        return x, matrix * gain, self.weights[f"{layer}.bias"] + matrix @ self.weights[f"{norm}.bias"]

    def scaled(self, layer: str, scale: str) -> tuple[Floats, Floats]:
        """A layer's matrix and bias, with the scale that follows it folded in."""
        gamma = self.weights[scale]
        return self.weights[f"{layer}.weight"] * gamma[:, None], self.weights[f"{layer}.bias"] * gamma

    def perceptron(self, x: str, norm: str, mlp: str, scale: str) -> str:
        x, first, first_bias = self.normalised(x, norm, f"{mlp}.fc1")
        second, second_bias = self.scaled(f"{mlp}.fc2", scale)
        loud = np.zeros(len(first), bool)
        if self.ranges:
            loud = self.ranges[mlp] > 2 * np.quantile(self.ranges[mlp], 0.99)
        hidden = self.graph("Gelu", self.linear(x, first * ~loud[:, None], first_bias * ~loud))
        self._to_calibrate[mlp] = hidden
        y = self.linear(hidden, second * ~loud, second_bias)
        if not loud.any():
            return y
        hidden = self.graph("Gelu", self.graph.linear(x, first[loud], first_bias[loud], int8=False))
        return self.graph("Add", y, self.graph("MatMul", hidden, second[:, loud].T))

    def linear(self, x: str, matrix: Floats, bias: Floats) -> str:
        return self.graph.linear(x, matrix, bias, int8=bool(self.ranges))
