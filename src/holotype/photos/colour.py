"""Pixels of any depth and colour model, as 8-bit RGB."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.errors import PhotoError

NEUTRAL = (128, 128, 128)
"""The ground under what is transparent."""

_DEEP_GREYS = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
_WHITES = (1, 255, 4095, 65535)
_STRIP_ROWS = 512


def to_rgb(image: Image.Image, scale: int = 1) -> Image.Image:
    """`image` as RGB at 1/`scale` of its size. It is the same object if there is nothing to do."""
    if image.mode == "RGB" and not image.has_transparency_data:
        return image.reduce(scale) if scale > 1 else image

    white = None
    if image.mode in _DEEP_GREYS:
        white = max(_white_of(np.asarray(strip)) for _, strip in _strips(image))
    rgb = Image.new("RGB", (ceil(image.width / scale), ceil(image.height / scale)))
    for top, strip in _strips(image):
        shallow = Image.fromarray(_to_bytes(np.asarray(strip), white)) if white else strip
        rgb.paste(_on_neutral(shallow).reduce(scale), (0, top // scale))
    return rgb


def from_array(array: NDArray[Any]) -> Image.Image:
    """An image of an array of shape (height, width) or (height, width, 1 to 4 channels)."""
    has_channels = array.ndim == 3 and array.shape[2] <= 4
    if not (array.ndim == 2 or has_channels) or array.size == 0 or array.dtype.kind not in "buif":
        raise PhotoError(
            f"An array of {array.dtype} with shape {array.shape} is not a photo. "
            "Pass numbers of shape (height, width) or (height, width, 3), in RGB order."
        )
    if has_channels and array.shape[2] == 1:
        array = array[:, :, 0]
    return Image.fromarray(array if array.dtype == np.uint8 else _to_bytes(array, _white_of(array)))


def _strips(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    """Each strip with its top row. Converting by strips spares a large photo several whole copies."""
    for top in range(0, image.height, _STRIP_ROWS):
        yield top, image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))


def _white_of(values: NDArray[Any]) -> float:
    """The value that stands for white. Deep files do not say: microscopes keep 12 bits in 16, for one."""
    peak = float(np.nan_to_num(values, posinf=0).max())
    # Sharpening leaves floating-point values a little above their white.
    overshoot = 2 if values.dtype.kind == "f" else 1
    return next((white for white in _WHITES if peak <= white * overshoot), peak)


def _to_bytes(values: NDArray[Any], white: float) -> NDArray[np.uint8]:
    scaled = np.nan_to_num(values.astype(np.float32) * (255 / white))
    return scaled.round().clip(0, 255).astype(np.uint8)


def _on_neutral(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    ground = Image.new("RGB", image.size, NEUTRAL)
    figure = image.convert("RGBA")
    ground.paste(figure, mask=figure)
    return ground
