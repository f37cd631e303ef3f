"""Omniglot as the few-shot papers prepare it: 28 px, ink on zero, and each quarter turn a new class."""

import hashlib
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.parallel import in_threads
from holotype.photos.find import find_photos
from holotype.progress import Progress
from holotype.training.augment import GROUND
from holotype.training.collection import Example
from holotype.training.split import Split, deal_species

SIDE = 28
CHARACTERS = 1623
TURNS = (0, 90, 180, 270)
_TESTED, _VALIDATING = 423 / CHARACTERS, 100 / CHARACTERS
_FEWEST_CHARACTERS = 6
_COLOUR_OF_INK = np.linspace(GROUND, 255, 256).round().astype(np.uint8)
"""The networks must see the paper as zero, or their padding would draw a frame around each character."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Drawing(Example):
    ink: NDArray[np.uint8] = field(compare=False, repr=False)

    def specimen(self, cache: FeatureCache | None) -> Specimen:
        return Specimen(self.pixels(SIDE, cache), cache)

    def pixels(self, side: int, cache: FeatureCache | None) -> NDArray[np.uint8]:
        return _COLOUR_OF_INK[self.ink] if side == SIDE else Example.pixels(self, side, cache)

    def __hash__(self) -> int:
        return self.burst


def open_drawings(folder: Path, progress: Progress) -> tuple[list[Example], Split]:
    """Each folder of pictures, at any depth, is a character. They are split before they are turned."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Unpack Omniglot, and give the folder of its alphabets.")
    paths = find_photos([folder]).paths
    names = [path.relative_to(folder.absolute()) for path in paths]
    characters = {name.parent.as_posix() for name in names}
    if len(characters) < _FEWEST_CHARACTERS:
        raise InputError(
            f"{folder} has {len(characters)} folders of drawings, and Omniglot has {CHARACTERS:,}."
        )

    drawings: list[Example] = []
    inks = progress(in_threads(_ink, paths), "Reading drawings", len(paths))
    for ink, path, name in zip(inks, paths, names, strict=True):
        digest, character = hashlib.sha256(ink.tobytes()).hexdigest(), name.parent.as_posix()
        for degrees in TURNS:
            turned, species = np.rot90(ink, degrees // 90), _turned(character, degrees)
            drawings.append(Drawing(path, name.as_posix(), species, digest, len(drawings), ink=turned))

    tested, validating = (max(round(share * len(characters)), 2) for share in (_TESTED, _VALIDATING))
    split = deal_species(characters, tested, validating)
    return drawings, Split(*map(_in_every_turn, astuple(split)))


def _in_every_turn(characters: Iterable[str]) -> tuple[str, ...]:
    return tuple(_turned(character, degrees) for character in characters for degrees in TURNS)


def _turned(character: str, degrees: int) -> str:
    return f"{character} at {degrees}°"


def _ink(path: Path) -> NDArray[np.uint8]:
    try:
        with Image.open(path) as picture:
            return 255 - np.asarray(picture.convert("L").resize((SIDE, SIDE), Image.Resampling.LANCZOS))
    except OSError as error:
        raise InputError(f"Cannot read the drawing {path}: {error}") from error
