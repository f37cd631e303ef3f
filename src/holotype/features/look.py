"""What ResNet sees in one window of a photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from holotype.features import imagenet
from holotype.features.backbones import RESNET
from holotype.features.device import Device
from holotype.features.foreground import (
    blurred,
    centre_weights,
    extent,
    foreground,
    patch_around,
    peak,
    resized,
)
from holotype.features.specimen import Specimen
from holotype.photos.box import Box
from holotype.vectors import Floats, softmax

_OUTLINE = 0.55  # the level of the foreground map at the animal's edge
_OUTLINE_GRID = 42


@dataclass(frozen=True)
class Look:
    window: Box
    box: Box
    """Around everything that looks like the animal."""
    activity: Floats
    """(7, 7): how strongly the last layer responds."""
    foreground: Floats
    """(14, 14), from 0 to 1."""
    local: Floats
    """(14, 14, 512): the features of each place, midway between texture and meaning."""
    classes: Floats
    """ImageNet's probabilities (1000,)."""

    @property
    def animal(self) -> float:
        """The probability that this is any animal."""
        return float(self.classes[imagenet.ANIMALS].sum())

    @property
    def likeliest_animal(self) -> float:
        """The probability of the likeliest one. Leaves and bark get a little of many, but not much of any."""
        return float(self.classes[imagenet.ANIMALS].max())

    @property
    def is_close_up(self) -> bool:
        return self.animal > 0.95 and self.box.area > 0.25 * self.window.area

    def has_only(self, part: Box) -> bool:
        """Whether nothing else in the window draws nearly as strong a response as this part of it."""
        response = self.local.mean(axis=-1)
        grid = Box(0, 0, *response.shape).part(part.shares_of(self.window))
        inside = np.s_[grid.top : grid.bottom, grid.left : grid.right]
        strongest = response[inside].max()
        response[inside] = 0
        return bool(response.max() < 0.62 * strongest)

    def spills_over(self, frame: Box) -> bool:
        """Whether the animal goes on beyond a side of the window, where the frame shows more."""
        inside = self.foreground > _OUTLINE
        sides = zip((inside[:, 0], inside[0], inside[:, -1], inside[-1]), self.window, frame, strict=True)
        return any(side.mean() > 0.3 for side, edge, limit in sides if edge != limit)


def look_at(specimen: Specimen, window: Box, amid_clutter: bool = False) -> Look:
    side = RESNET.side
    image = specimen.pixels(side, window).resize((side, side), Image.Resampling.BILINEAR)
    texture, local, activity, logits = RESNET(image, specimen.device)
    seed = activity
    if amid_clutter:
        # The last layer's response spreads far around a small animal. The local features' is narrower.
        near_middle = resized(activity * centre_weights(len(activity)), *local.shape[:2])
        seed = near_middle * np.sqrt(blurred(local.mean(axis=-1)))
    animal = foreground(seed, local, texture)
    fine = resized(animal, _OUTLINE_GRID, _OUTLINE_GRID)
    start = peak(fine * resized(seed, *fine.shape))
    box = window.part(extent(patch_around(fine > _OUTLINE, start)))
    return Look(window, box, activity, animal, local, softmax(logits))


def survey(image: Image.Image, side: int, device: Device) -> Sequence[Floats]:
    """Texture, local features and activity of a photo in its own shape, at an area of `side` squared."""
    height, width = shape_at(image, side, 32)
    return RESNET(image.resize((width, height), Image.Resampling.BILINEAR), device)[:3]


def shape_at(image: Image.Image, side: int, multiple: int) -> tuple[int, int]:
    """The height and width of the photo's shape at an area of `side` squared."""
    stretch = float(np.clip(image.width / image.height, 1 / 8, 8)) ** 0.5
    return round(side / stretch / multiple) * multiple, round(side * stretch / multiple) * multiple
