"""Make the int8 calibration files in src/holotype/features/data.

    python scripts/calibrate_int8.py PHOTOS

PHOTOS is a folder of assorted photos. The shipped files were made from 100 classes of Tiny ImageNet,
which share no photo with the sets that Holotype is scored on.
"""

import sys
from pathlib import Path

import numpy as np
import onnx.parser
from PIL import Image
from safetensors.numpy import save_file

from holotype.features.backbones import BACKBONES, DATA, RESNET
from holotype.features.runtime import open_session
from holotype.photos.find import find_photos

MOSAICS = 96
INTEGER_PRODUCT = """
<ir_version: 9, opset_import: ["" : 20]>
product (uint8[16, 64] x, int8[64, 16] w) => (int32[16, 16] sums) { sums = MatMulInteger(x, w) }
"""


def mosaic(paths: list[Path], across: int, rng: np.random.Generator) -> Image.Image:
    """Small photos side by side: one is blurred like a distant animal, nine are as sharp as a close-up."""
    sheet = Image.new("RGB", (64 * across, 64 * across))
    for cell in range(across**2):
        tile = Image.open(paths[rng.integers(len(paths))]).convert("RGB").resize((64, 64))
        sheet.paste(tile, (64 * (cell % across), 64 * (cell // across)))
    return sheet


def measure(graph: bytes, photos: list[Image.Image]) -> dict[str, np.ndarray]:
    session = open_session(graph)
    names = [output.name for output in session.get_outputs()]
    ranges: dict[str, np.ndarray] = {}
    for photo in photos:
        for name, values in zip(names, session.run(None, {"pixels": np.asarray(photo)[None]}), strict=True):
            values = values.reshape(-1, values.shape[-1])
            ranges[name] = np.maximum(ranges.get(name, 0), np.abs(values).max(axis=0))
            ranges[f"{name}.mean"] = ranges.get(f"{name}.mean", 0) + values.mean(axis=0) / len(photos)
    return ranges


def main(folder: Path) -> None:
    onnx.save(onnx.parser.parse_model(INTEGER_PRODUCT), DATA / "integer-product.onnx")
    paths = find_photos([folder]).paths
    rng = np.random.default_rng(0)
    mosaics = [mosaic(paths, 1 + index % 3, rng) for index in range(MOSAICS)]
    for backbone in BACKBONES:
        graph = backbone.graph(int8=False, calibrating=True)
        photos = [each.resize((backbone.side,) * 2, Image.Resampling.BILINEAR) for each in mosaics]
        # Static int8 clips whatever exceeds a range. Dynamic int8 only needs to know the loud channels.
        static = backbone is RESNET
        ranges = measure(graph, photos if static else photos[: MOSAICS // 4])
        ranges = {name: values for name, values in ranges.items() if static or not name.endswith(".mean")}
        save_file({name: values.astype(np.float16) for name, values in ranges.items()}, backbone.ranges_file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
