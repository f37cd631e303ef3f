"""A tiny likeness of a photo, by which frames of one burst are told without a clock.

Two frames of a burst are one scene, slightly moved and exposed anew. So one fingerprint is shifted,
zoomed and turned onto the other (Lucas and Kanade, 1981), and then their edges are compared. Two photos
that merely share a layout, such as a spread butterfly on green, agree in outline but not in edges.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.vectors import Floats, unit

type Mask = NDArray[np.bool_]

SIDE = 20
_EDGES_AGREE, _EDGES_AGREE_IF_TIMED = 0.975, 0.85  # Correlations.
_STILL = 0.15  # Pixels.
_SPOT, _SHARP_SPOT = 0.55, 0.35  # Standard deviations of the photo's greys.

_APART = np.subtract.outer(range(SIDE), range(SIDE))
_BLUR = np.where(abs(_APART) <= 4, np.exp(-0.5 * (_APART / 0.9) ** 2), 0).astype(np.float32)
_ALIGNING_STEPS = 6
_Y, _X = (axis.ravel().astype(np.float32) - (SIDE - 1) / 2 for axis in np.indices((SIDE, SIDE)))
_ONE, _ZERO = np.ones_like(_X), np.zeros_like(_X)
# How each pixel moves under a shift across, a shift down, a zoom and a turn: (4, SIDE²) each.
_MOVES_X = np.stack([_ONE, _ZERO, _X / SIDE, -_Y / SIDE])
_MOVES_Y = np.stack([_ZERO, _ONE, _Y / SIDE, _X / SIDE])
_LARGEST_MOVE = 0.2 * SIDE


def fingerprint_of(image: Image.Image) -> bytes:
    """The photo in grey, SIDE pixels square."""
    return image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR, reducing_gap=3).tobytes()


def unpack(fingerprints: Sequence[bytes]) -> Floats:
    """(N, SIDE²) unit vectors, free of brightness and contrast. Their dot product is a rough likeness."""
    greys = np.frombuffer(b"".join(fingerprints), np.uint8).reshape(len(fingerprints), SIDE * SIDE)
    return unit(greys - greys.mean(axis=1, keepdims=True, dtype=np.float32))


def same_scene(first: Floats, second: Floats, close_in_time: Mask) -> Mask:
    """Which of N pairs of unpacked fingerprints, (N, SIDE²) each, are frames of one burst.

    A fixed camera sees one scene all season. So unless a clock says that two frames are close in time,
    no spot in them may differ: that may be another animal.
    """
    moved, inside, distance = _align(first, second)
    # Resampling loses fine detail, so the two are compared without it, unless the camera stood still.
    ours, theirs = _blurred(first, inside), _blurred(moved, inside)
    agreement = (unit(_edges(ours, inside)) * unit(_edges(theirs, inside))).sum(axis=1)
    differs = _worst_spot(ours, theirs, inside) > _SPOT
    differs |= (distance < _STILL) & (_worst_spot(first, moved, inside) > _SHARP_SPOT)
    return np.where(close_in_time, agreement > _EDGES_AGREE_IF_TIMED, (agreement > _EDGES_AGREE) & ~differs)


def _align(fixed: Floats, moving: Floats) -> tuple[Floats, Mask, Floats]:
    """`moving` laid over `fixed`, which pixels it still covers, and about how many pixels it was moved."""
    down, across = (g.reshape(len(fixed), 1, -1) for g in np.gradient(_squares(fixed), axis=(1, 2)))
    change = across * _MOVES_X + down * _MOVES_Y
    normal = change @ change.transpose(0, 2, 1) + 1e-4 * np.eye(4, dtype=np.float32)
    least_squares = np.linalg.inv(normal) @ change

    move = np.zeros((len(fixed), 4), np.float32)
    moved, inside = moving, np.ones(moving.shape, bool)
    for _ in range(_ALIGNING_STEPS):
        error = (fixed - moved) * inside
        move = (move + (least_squares @ error[:, :, None])[:, :, 0]).clip(-_LARGEST_MOVE, _LARGEST_MOVE)
        moved, inside = _sample(moving, _X + move @ _MOVES_X, _Y + move @ _MOVES_Y)
    return moved, inside, np.linalg.norm(move, axis=1)


def _sample(images: Floats, x: Floats, y: Floats) -> tuple[Floats, Mask]:
    """Bilinear values at positions measured from the centre, and whether each lies on the image."""
    half = (SIDE - 1) / 2
    inside = np.maximum(abs(x), abs(y)) <= half + 0.25
    x, y = (x + half).clip(0, SIDE - 1.001), (y + half).clip(0, SIDE - 1.001)
    column, row = np.floor(x), np.floor(y)
    corner = (row * SIDE + column).astype(np.intp) + SIDE * SIDE * np.arange(len(images))[:, None]
    a, b, c, d = (images.ravel()[step:].take(corner) for step in (0, 1, SIDE, SIDE + 1))
    across = x - column
    upper, lower = a + (b - a) * across, c + (d - c) * across
    return upper + (lower - upper) * (y - row), inside


def _edges(images: Floats, inside: Mask) -> Floats:
    squares, covered = _squares(images), inside.reshape(-1, SIDE, SIDE)
    down = np.diff(squares, axis=1) * (covered[:, 1:] & covered[:, :-1])
    across = np.diff(squares, axis=2) * (covered[:, :, 1:] & covered[:, :, :-1])
    return np.hstack([down.reshape(len(images), -1), across.reshape(len(images), -1)])


def _blurred(images: Floats, inside: Mask) -> Floats:
    total, weight = (_BLUR @ _squares(layer * inside) @ _BLUR for layer in (images, np.ones_like(images)))
    return np.divide(total, weight + 1e-6).reshape(images.shape)


def _worst_spot(first: Floats, second: Floats, inside: Mask) -> Floats:
    return abs(_standardised(first, inside) - _standardised(second, inside)).max(axis=1)


def _standardised(images: Floats, inside: Mask) -> Floats:
    """The covered pixels, in standard deviations from their mean."""
    mean = (images * inside).sum(axis=1, keepdims=True) / inside.sum(axis=1, keepdims=True)
    return unit((images - mean) * inside) * SIDE


def _squares(images: Floats) -> Floats:
    return images.reshape(-1, SIDE, SIDE)
