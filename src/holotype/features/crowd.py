"""Finding every animal in a photo, as on a moth sheet or in a tray of specimens."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from holotype.features.backbones import RESNET
from holotype.features.device import Device
from holotype.features.foreground import extent, foreground, resized, stretched
from holotype.features.look import Look, look_at, shape_at, survey
from holotype.features.specimen import PREPROCESSING, Specimen
from holotype.vectors import Floats

type Mask = NDArray[np.bool_]

_SIDES = (512, 800)
"""The photo is seen at both sizes: large animals are solid at the first, small ones part at the second."""
_GRID = 100
_OUTLINE = 0.4
_HALO = 0.5  # in places of the grid
_NECK = 0.6  # of the narrower body's width
_LEAST_ENERGY = 0.22  # ResNet's response to an animal; bare ground gives about 0.04
_BUSY_GROUND = 0.055
_LEAST_SIZE = 0.04  # of the largest animal's area


@dataclass(frozen=True)
class Crowd:
    """An encoder whose features are the animals' boxes (animals, 4), as shares of the photo's size."""

    key: str = f"{RESNET.key}/crowd-{PREPROCESSING}"

    def encode(self, specimen: Specimen) -> Floats:
        frame = specimen.frame
        energy, animals = _maps(specimen.pixels(_SIDES[-1]), specimen.device)
        inside = ndimage.binary_fill_holes(animals > _OUTLINE * np.quantile(animals, 0.995))
        whole = look_at(specimen, frame)

        bodies = []
        for patch in _parts(inside):
            # The wings of a close-up are as narrowly joined as two animals that touch.
            is_one = whole.is_close_up and frame.part(extent(patch)).iou(whole.box) > 0.6
            bodies += [patch] if is_one else list(_split(patch))
        bodies = [body for body in bodies if energy[body].max() > _LEAST_ENERGY]
        largest = max((body.sum() for body in bodies), default=0)
        boxes = [frame.part(_trimmed(body)) for body in bodies if body.sum() > _LEAST_SIZE * largest]

        # On a sheet, whatever stands out is a specimen. Among leaves and flowers, it takes a closer look.
        if np.median(energy[~inside] if not inside.all() else energy) > _BUSY_GROUND:
            looks = [look_at(specimen, box.with_margin(0.1, frame)) for box in boxes]
            boxes = [box for box, look in zip(boxes, looks, strict=True) if _is_animal(look)]
        return np.array([box.shares_of(frame) for box in boxes], np.float32).reshape(-1, 4)


def _is_animal(look: Look) -> bool:
    """ImageNet takes any blur for some animal, so a speck of a few pixels proves nothing."""
    return (
        min(look.window.width, look.window.height) >= 40 and look.animal > 0.8 and look.likeliest_animal > 0.3
    )


def _maps(image: Image.Image, device: Device) -> tuple[Floats, Floats]:
    """How strongly ResNet responds at each place, and how much like an animal each place is."""
    grid = shape_at(image, _GRID, 1)
    energies, likenesses = [], []
    for side in _SIDES:
        texture, local, activity = survey(image, side, device)
        energy = local.mean(axis=-1)
        seed = energy * resized(activity, *energy.shape)
        energies.append(resized(energy, *grid))
        likenesses.append(resized(foreground(seed, local, texture), *grid))
    energy = np.mean(energies, axis=0)
    return energy, np.sqrt(stretched(energy) * stretched(np.mean(likenesses, axis=0)))


def _trimmed(body: Mask) -> Floats:
    """A body's extent, less the halo that ResNet's wide view leaves around it."""
    halo = _HALO / np.array(body.shape[::-1])
    return extent(body) + np.concatenate([halo, -halo])


def _parts(mask: Mask) -> list[Mask]:
    labels, count = ndimage.label(mask)
    return [labels == index + 1 for index in range(count)]


def _split(patch: Mask) -> Iterator[Mask]:
    """Part animals that touch, where the neck between them is much narrower than both."""
    depth = ndimage.distance_transform_edt(np.pad(patch, 1))[1:-1, 1:-1]
    for level in np.arange(1, depth.max() * _NECK, 0.5):
        cores = [core for core in _parts(depth > level) if depth[core].max() * _NECK > level]
        if len(cores) > 1:
            nearest = np.argmin([ndimage.distance_transform_edt(~core) for core in cores], axis=0)
            for index in range(len(cores)):
                yield from _split(patch & (nearest == index))
            return
    yield patch
