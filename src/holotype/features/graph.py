"""A small builder of ONNX graphs, so that a backbone can be made from its weights without PyTorch."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from holotype.vectors import Floats

type Weights = dict[str, Floats]
type Ranges = dict[str, Floats]
"""For each activation, the largest magnitude that each of its channels reached in calibration.

Under the activation's name plus `.mean`, each channel's mean."""


class Graph:
    """Its one input, `pixels`, is uint8 (1, height, width, 3)."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Add a node and return the name of its output. An input that is not a name is a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        domain, _, operator = operator.rpartition(".")
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def linear(self, x: str, matrix: Floats, bias: Floats, int8: bool) -> str:
        """A linear layer with `matrix` (outputs, inputs). In int8 it takes one scale from all of `x`."""
        if not int8:
            return self("Add", self("MatMul", x, matrix.T), bias)
        integers, steps = to_int8(matrix)
        zeros = np.zeros(len(steps), np.int8)
        return self("com.microsoft.DynamicQuantizeMatMul", x, integers.T, steps, zeros, bias)

    def finish(self, outputs: dict[str, str]) -> bytes:
        """Serialise the graph, with float outputs under the given names."""
        nodes = self._nodes + [
            helper.make_node("Identity", [value], [name]) for name, value in outputs.items()
        ]
        pixels = helper.make_tensor_value_info("pixels", onnx.TensorProto.UINT8, [1, "height", "width", 3])
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(nodes, "backbone", [pixels], results, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def to_int8(weights: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Quantise weights (outputs, ...) symmetrically, and return them with one scale for each output."""
    rows = weights.reshape(len(weights), -1)
    reach = np.abs(rows).max(axis=1)
    # The floor keeps the integer bias of a dead channel within 32 bits.
    scales = np.maximum(reach, reach.max() / 1000).astype(np.float32) / 127
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weights.shape), scales
