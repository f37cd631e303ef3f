"""Telling the animal from its background in ResNet's maps, with no training for the task."""

from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.vectors import Floats


def stretched(values: Floats) -> Floats:
    """The values scaled to run from 0 to 1."""
    raised = values - values.min()
    return raised / max(float(raised.max()), 1e-9)


def resized(values: Floats, height: int, width: int) -> Floats:
    """As Pillow would resize the map. For one so small, two matrix products are much quicker."""
    rows, columns = values.shape
    return _resampling(rows, height) @ values @ _resampling(columns, width).T


@cache
def _resampling(old: int, new: int) -> Floats:
    identity = Image.fromarray(np.eye(old, dtype=np.float32))
    return np.asarray(identity.resize((old, new), Image.Resampling.BILINEAR))


@cache
def centre_weights(side: int) -> Floats:
    """A broad bell (side, side), since people put their subject near the middle."""
    bell = np.exp(-(((np.arange(side, dtype=np.float32) + 0.5) / side - 0.5) ** 2) / (2 * 0.35**2))
    return np.outer(bell, bell)


def foreground(seed: Floats, *maps: Floats) -> Floats:
    """A map (height, width) from 0 to 1 of how much each place looks like the places where `seed` is high.

    The seed says roughly where the animal is. The finer `maps` (height, width, channels) give its outline.
    """
    height, width, _ = maps[0].shape
    # This is the cosine to the seed's mean, of the maps' unit vectors side by side and centred. It is
    # written as products with the maps as they are, since copying them costs more than all the rest.
    rows = [each.reshape(height * width, -1) for each in maps]
    scales = [1 / np.sqrt(np.vecdot(each, each) + 1e-9) for each in rows]

    def products(weights: Floats) -> Floats:
        """Each place's product with the sum of the places under these weights."""
        return reduce(
            np.add, (scale * (x @ (weights * scale @ x)) for x, scale in zip(rows, scales, strict=True))
        )

    with_mean = products(np.full(height * width, 1 / (height * width), np.float32))
    lengths = np.sqrt(np.maximum(len(maps) - 2 * with_mean + with_mean.mean(), 1e-4))
    weights = stretched(resized(seed, height, width)).ravel() ** 2 / lengths
    likeness = products(weights - weights.mean())
    return stretched((likeness - likeness.mean()) / lengths).reshape(height, width)


def patch_around(inside: NDArray[np.bool_], start: tuple[int, int]) -> NDArray[np.bool_]:
    """The connected part of `inside` that holds the place `start`."""
    # The places are the bits of one integer, so that a step of the flood is four shifts. A blank
    # column keeps the end of one row from touching the start of the next.
    height, width = inside.shape
    spaced = np.zeros((height, width + 1), bool)
    spaced[:, :width] = inside
    allowed = int.from_bytes(np.packbits(spaced, bitorder="little").tobytes(), "little")
    patch, before = 1 << (start[0] * (width + 1) + start[1]), 0
    while patch != before:
        before = patch
        patch |= (patch << 1 | patch >> 1 | patch << width + 1 | patch >> width + 1) & allowed
    bits = np.frombuffer(patch.to_bytes(spaced.size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(bits, count=spaced.size, bitorder="little").reshape(spaced.shape)[:, :width] > 0


def extent(mask: NDArray[np.bool_]) -> Floats:
    """Left, top, right and bottom of the true places, as shares of the mask's size."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    edges = [columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]
    return np.divide(edges, mask.shape[::-1] * 2, dtype=np.float32)


def peak(values: Floats) -> tuple[int, int]:
    row, column = divmod(int(values.argmax()), values.shape[1])
    return row, column


def blurred(values: Floats) -> Floats:
    """Each place averaged with its neighbours."""
    padded = np.pad(values, 1, mode="edge")
    across = (padded[:, :-2] + 4 * padded[:, 1:-1] + padded[:, 2:]) / 6
    return (across[:-2] + 4 * across[1:-1] + across[2:]) / 6
