"""Scenes composed from close-ups, where the place and species of every animal is known."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from holotype.photos.box import Box


@dataclass(frozen=True)
class Animal:
    path: Path
    species: str
    box: Box


def field_animals(data: Path) -> list[Animal]:
    with (data / "field-boxes.csv").open(encoding="utf-8") as file:
        return [
            Animal(
                data / "field" / row["path"], row["species"], Box(*(int(row[edge]) for edge in Box._fields))
            )
            for row in csv.DictReader(file)
        ]


def fish_animals(data: Path) -> list[Animal]:
    """The fish have no true boxes. Each lies in the middle of its crop, which is taken as its box."""
    animals = []
    for path in sorted(data.glob("fish/*/*")):
        width, height = Image.open(path).size
        animals.append(
            Animal(path, path.parent.name, Box(width // 5, height // 5, width * 4 // 5, height * 4 // 5))
        )
    return animals


def sheet(size: tuple[int, int], colour: tuple[int, int, int], rng: np.random.Generator) -> Image.Image:
    """Cloth or open water: one colour, unevenly lit, with grain."""
    light = Image.fromarray(rng.normal(0, 12, (3, 4)).astype(np.float32)).resize(
        size, Image.Resampling.BICUBIC
    )
    shade = np.asarray(light) + 3 * rng.standard_normal(size[::-1], np.float32)
    return Image.fromarray((shade[..., None] + np.float32(colour)).clip(0, 255).astype(np.uint8))


def foliage(size: tuple[int, int], animals: list[Animal], rng: np.random.Generator) -> Image.Image:
    """Leaves and flowers, from the parts of the close-ups that lie beside the animal."""
    ground = sheet(size, (80, 110, 60), rng)
    for _ in range(90):
        animal = animals[rng.integers(len(animals))]
        photo = Image.open(animal.path)
        left = Box(0, 0, animal.box.left, photo.height)
        right = Box(animal.box.right, 0, photo.width, photo.height)
        strip = max(left, right, key=lambda box: box.area)
        if strip.width > 100:
            _blend(
                ground,
                photo.crop(strip),
                int(rng.integers(-80, size[0])),
                int(rng.integers(-200, size[1])),
                25,
            )
    return ground


def landscape(size: tuple[int, int], data: Path, rng: np.random.Generator) -> Image.Image:
    """A real view of a town, a hill or a park."""
    views = sorted(data.glob("cameras/gps/*"))
    return Image.open(views[rng.integers(len(views))]).resize(size, Image.Resampling.BICUBIC)


def scatter(ground: Image.Image, animals: list[Animal], share: float, rng: np.random.Generator) -> list[Box]:
    """Paste the animals apart from each other, each filling `share` of the frame, and return their boxes."""
    boxes: list[Box] = []
    for animal in animals:
        scale = (share * ground.width * ground.height / animal.box.area) ** 0.5
        width, height = round(animal.box.width * scale), round(animal.box.height * scale)
        while True:
            left, top = int(rng.integers(ground.width - width)), int(rng.integers(ground.height - height))
            box = Box(left, top, left + width, top + height)
            if not any(box.shared_area(other) for other in boxes):
                break
        _blend(ground, Image.open(animal.path).crop(animal.box).resize((width, height)), left, top, 3)
        boxes.append(box)
    return boxes


def _blend(ground: Image.Image, patch: Image.Image, left: int, top: int, feather: int) -> None:
    mask = Image.new("L", patch.size)
    ImageDraw.Draw(mask).rectangle((feather, feather, patch.width - feather, patch.height - feather), 255)
    ground.paste(patch, (left, top), mask.filter(ImageFilter.BoxBlur(feather)))
