"""DINOv2 (Oquab et al. 2024) as an ONNX graph, in dynamic int8 or in float.

The output `tokens` is (1, 1, width): the class token alone.
"""

import numpy as np
from PIL import Image

from holotype.features.dense import DenseBuilder
from holotype.features.graph import Ranges, Weights
from holotype.vectors import Floats

_PATCH = 14
_HEAD_WIDTH = 64
_DEPTH = 12


class _Builder(DenseBuilder):
    def network(self, side: int) -> dict[str, str]:
        graph, across = self.graph, side // _PATCH
        positions = self.weights["pos_embed"][0]
        x = graph("Reshape", self.embedded_patches("patch_embed.proj", across, _PATCH), [1, across**2, -1])
        x = graph("Add", x, _resampled(positions[1:], across))
        x = graph("Concat", self.weights["cls_token"] + positions[0], x, axis=1)
        for index in range(_DEPTH):
            block = f"blocks.{index}"
            x = graph("Add", x, self._attention(x, block, positions.shape[1]))
            x = graph("Add", x, self.perceptron(x, f"{block}.norm2", f"{block}.mlp", f"{block}.ls2.gamma"))
        return {"tokens": self.norm(graph("Slice", x, [0], [1], [1]), "norm")}

    def _attention(self, x: str, block: str, width: int) -> str:
        mixed = self.linear(*self.normalised(x, f"{block}.norm1", f"{block}.attn.qkv"))
        parts = [self.graph("Slice", mixed, [start], [start + width], [2]) for start in (0, width, 2 * width)]
        x = self.graph("com.microsoft.MultiHeadAttention", *parts, num_heads=width // _HEAD_WIDTH)
        return self.linear(x, *self.scaled(f"{block}.attn.proj", f"{block}.ls1.gamma"))


def _resampled(positions: Floats, across: int) -> Floats:
    """Position embeddings (37 × 37, width), resized to (across × across, width)."""
    trained = round(len(positions) ** 0.5)
    planes = np.ascontiguousarray(positions.T).reshape(-1, trained, trained)
    smaller = [Image.fromarray(plane).resize((across, across), Image.Resampling.BICUBIC) for plane in planes]
    return np.stack(list(map(np.asarray, smaller)), axis=-1).reshape(across**2, -1)


def build(weights: Weights, ranges: Ranges | None, side: int, calibrating: bool) -> bytes:
    """The graph for photos of `side` pixels square, a multiple of 14."""
    return _Builder(weights, ranges).finish(side, calibrating)
