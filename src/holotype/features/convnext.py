"""ConvNeXt-T (Liu et al. 2022) as an ONNX graph, in dynamic int8 or in float.

The outputs are `map` (1, side / 32, side / 32, 768) and `gain` (1, 768), by which the network's last norm
scales the pooled map. The depthwise convolutions are a fortieth of the work and stay in float.
"""

from holotype.features.dense import DenseBuilder
from holotype.features.graph import Ranges, Weights

_BLOCKS = (3, 3, 9, 3)


class _Builder(DenseBuilder):
    def network(self, side: int) -> dict[str, str]:
        graph, weights = self.graph, self.weights
        side //= 4
        x = self.norm(self.embedded_patches("stem.0", side, 4), "stem.1")
        for stage, count in enumerate(_BLOCKS):
            if stage:
                side //= 2
                layer = f"stages.{stage}.downsample"
                kernel = weights[f"{layer}.1.weight"].transpose(0, 2, 3, 1)
                x = self.patches(self.norm(x, f"{layer}.0"), side, 2)
                x = self.linear(x, kernel.reshape(len(kernel), -1), weights[f"{layer}.1.bias"])
            for index in range(count):
                block = f"stages.{stage}.blocks.{index}"
                mixed = self._depthwise(x, f"{block}.conv_dw")
                x = graph("Add", x, self.perceptron(mixed, f"{block}.norm", f"{block}.mlp", f"{block}.gamma"))
        return {"map": x, "gain": graph("Identity", weights["head.norm.weight"][None])}

    def _depthwise(self, x: str, layer: str) -> str:
        kernel, bias = self.weights[f"{layer}.weight"], self.weights[f"{layer}.bias"]
        x = self.graph("Transpose", x, perm=[0, 3, 1, 2])
        x = self.graph("Conv", x, kernel, bias, group=len(kernel), pads=[3] * 4)
        return self.graph("Transpose", x, perm=[0, 2, 3, 1])


def build(weights: Weights, ranges: Ranges | None, side: int, calibrating: bool) -> bytes:
    """The graph for photos of `side` pixels square, a multiple of 32."""
    return _Builder(weights, ranges).finish(side, calibrating)
