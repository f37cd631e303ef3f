"""Random views of a training photo."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from holotype.features import imagenet

GROUND = tuple(round(255 * channel) for channel in imagenet.MEAN)
"""ImageNet's mean colour, which the networks see as zero."""


@dataclass(frozen=True, slots=True)
class View:
    """A crop, then a turn, then flips, then a change of light."""

    corner: NDArray[np.float64]
    size: NDArray[np.float64]
    """Across and down, as shares of the photo's side. So is the corner."""
    angle: float
    mirrored: bool
    flipped: bool
    brightness: float
    gamma: float

    def of(self, photo: Image.Image, side: int) -> NDArray[np.uint8]:
        """(side, side, 3), from a square `photo`."""
        left, top = photo.width * self.corner
        right, bottom = photo.width * np.minimum(self.corner + self.size, 1)
        view = photo.resize((side, side), Image.Resampling.BILINEAR, (left, top, right, bottom))
        view = view.rotate(self.angle, Image.Resampling.NEAREST, fillcolor=GROUND)
        if self.mirrored:
            view = view.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        if self.flipped:
            view = view.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        if (self.brightness, self.gamma) != (1, 1):
            # All channels change alike, since hue tells species apart.
            levels = np.clip(self.brightness * np.linspace(0, 1, 256) ** self.gamma, 0, 1)
            view = view.point((255 * levels).round().astype(int).tolist() * 3)
        return np.asarray(view)

    def locate(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Where `points` (..., 2) of the view lie in the photo, as shares of its side, or -1 if nowhere."""
        centred = (points - 0.5) * [-1 if self.mirrored else 1, -1 if self.flipped else 1]
        cosine, sine = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        unturned = centred @ np.array([[cosine, sine], [-sine, cosine]])
        return np.where(abs(unturned) <= 0.5, self.corner + (unturned + 0.5) * self.size, -1)


@dataclass(frozen=True, slots=True)
class Variation:
    smallest_crop: float = 1
    """As a share of each side."""
    stretch: float = 0
    """The most by which the logarithms of the crop's width and height differ."""
    mirror: bool = False
    flip: bool = False
    turn: float = 0
    """Degrees, either way."""
    light: float = 0
    """The most by which the logarithm of brightness, or of gamma, changes."""

    def source_side(self, side: int) -> int:
        """How large to keep a photo, so that its crops are not blurred."""
        return side if self.smallest_crop == 1 else side * 8 // 7

    def draw(self, rng: Generator, rotated: bool = False) -> View:
        """A `rotated` view is turned by any angle."""
        share = rng.uniform(self.smallest_crop, 1) * np.exp(rng.uniform(-0.5, 0.5, 2) * self.stretch)
        size = np.minimum(share, 1)
        corner = rng.random(2) * (1 - size)
        angle = rng.uniform(-1, 1) * (180 if rotated else self.turn)
        mirrored, flipped = (allowed and rng.random() < 0.5 for allowed in (self.mirror, self.flip))
        brightness, gamma = np.exp(rng.uniform(-self.light, self.light, 2)) if self.light else (1, 1)
        return View(corner, size, angle, mirrored, flipped, brightness, gamma)


VARIATIONS = {
    "none": Variation(),
    "crop": Variation(smallest_crop=0.8),
    "crop-mirror": Variation(smallest_crop=0.8, mirror=True),
    "vertical-flip": Variation(flip=True),
    "strong": Variation(smallest_crop=0.55, stretch=0.4, mirror=True, turn=45, light=0.3),
}
