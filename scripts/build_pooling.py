"""Make src/holotype/features/data/pooling.onnx, the graph that pools local features into a pattern.

The square root of a second moment XᵀX is QᵀX, where Q is X with all its singular values set to 1. Newton and
Schulz's iteration finds Q by matrix products alone. Iterating on XᵀX itself is a little quicker, but runs
away where rounding has left an eigenvalue below zero.
"""

from collections.abc import Iterator

import numpy as np
import onnx

from holotype.features.pattern import KEPT_FEATURES, POOLING

FAINTEST = 1e-3
"""A direction with less than this share of the root's length comes out too short."""

GRAPH = """
<ir_version: 9, opset_import: ["" : 20]>
pooling (
    float[places, features] local,
    float[places, 1] weights,
    float[features, {kept}] basis,
    float[directions, entries] nuisance
) => (float[1, entries] pattern)
<float tiny = {{1e-12}}, int64[2] row = {{1, -1}}>
{{
    mixed = MatMul(local, basis)
    x = Mul(mixed, weights)
    size = ReduceL2(x)
    safe_size = Max(size, tiny)
    q0 = Div(x, safe_size)
    {iteration}
    root = Gemm<transA = 1>(q{steps}, q0)

    flat = Reshape(root, row)
    half = GatherElements<axis = 1>(flat, triangle)
    weighted = Mul(half, importance)
    vector = LpNormalization(weighted)

    along = Gemm<transB = 1>(vector, nuisance)
    unwanted = MatMul(along, nuisance)
    cleaned = Sub(vector, unwanted)
    pattern = LpNormalization(cleaned)
}}
"""
STEP = """
    moment{step} = Gemm<transA = 1>(q{step}, q{step})
    q{next} = Gemm<alpha = {cubic}, beta = {linear}>(q{step}, moment{step}, q{step})
"""


def cubics() -> Iterator[tuple[float, float]]:
    """Each step takes a singular value s to `linear` s + `cubic` s³, which raises the least the most."""
    least = FAINTEST
    while least < 0.9999:
        stretch = (3 / (1 + least + least**2)) ** 0.5
        linear, cubic = 1.5 * stretch, -0.5 * stretch**3
        yield linear, cubic
        least = linear * least + cubic * least**3


def build() -> onnx.ModelProto:
    steps = [
        STEP.format(step=step, next=step + 1, linear=linear, cubic=cubic)
        for step, (linear, cubic) in enumerate(cubics())
    ]
    text = GRAPH.format(kept=KEPT_FEATURES, iteration="".join(steps), steps=len(steps))
    model = onnx.parser.parse_model(text)

    rows, columns = np.tril_indices(KEPT_FEATURES)
    triangle = rows * KEPT_FEATURES + columns
    # An entry off the diagonal stands for two.
    importance = np.where(rows == columns, 0.5**0.5, 1).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(triangle[None].astype(np.int32), "triangle"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(importance, "importance"))
    return model


if __name__ == "__main__":
    onnx.save(build(), POOLING)
