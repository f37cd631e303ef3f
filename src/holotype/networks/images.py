"""From pixels to what the networks take."""

import torch
from torch import Tensor

from holotype.features.imagenet import DEVIATION, MEAN


def normalise(pixels: Tensor) -> Tensor:
    """Turn bytes (photos, side, side, 3) into images (photos, 3, side, side) with ImageNet's statistics."""
    mean, deviation = (torch.tensor(values, device=pixels.device) for values in (MEAN, DEVIATION))
    # Whole rows at a time: a last axis of three numbers is too short for vector instructions.
    width = pixels.shape[2]
    gain, offset = (1 / (255 * deviation)).repeat(width), (-mean / deviation).repeat(width)
    rows = pixels.flatten(2).float().mul_(gain).add_(offset)
    return rows.reshape(pixels.shape).permute(0, 3, 1, 2)
