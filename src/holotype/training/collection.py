"""A labelled collection, opened once to learn which photos are readable, copies, or frames of one burst."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from holotype.features.cache import FeatureCache
from holotype.features.labelled import describe_readable
from holotype.features.specimen import Specimen
from holotype.photos.box import Box
from holotype.photos.bursts import Frame, group_bursts
from holotype.photos.labelled import LabelledPhoto
from holotype.progress import Progress


@dataclass(frozen=True, slots=True)
class Example:
    path: Path
    name: str
    species: str
    digest: str
    burst: int
    """Examples that share it stay on one side of every split and episode."""
    genus: str | None = None
    region: Box | None = None
    """The part of the photo to use, if not all."""

    def specimen(self, cache: FeatureCache | None) -> Specimen:
        return Specimen(self.path, cache, self.region)

    def pixels(self, side: int, cache: FeatureCache | None) -> NDArray[np.uint8]:
        """(side, side, 3)"""
        return self.specimen(cache).squeezed(side)


type Burst = Sequence[Example]


def open_examples(photos: Sequence[LabelledPhoto], cache: FeatureCache, progress: Progress) -> list[Example]:
    """The readable photos, in the order given, with each file's content once."""

    def describe(photo: LabelledPhoto, specimen: Specimen) -> tuple[str, LabelledPhoto, Frame]:
        frame = Frame(photo.species, specimen.metadata.taken_at, specimen.fingerprint, photo.group)
        return specimen.digest, photo, frame

    kept: dict[str, tuple[LabelledPhoto, Frame]] = {}
    for digest, photo, frame in describe_readable(photos, describe, cache, progress, "Reading photos"):
        kept.setdefault(digest, (photo, frame))
    bursts = group_bursts(frame for _, frame in kept.values())
    return [
        Example(photo.path, photo.name, photo.species, digest, burst, photo.genus)
        for (digest, (photo, _)), burst in zip(kept.items(), bursts, strict=True)
    ]


def of_species(examples: Iterable[Example], species: Iterable[str]) -> list[Example]:
    wanted = set(species)
    return [example for example in examples if example.species in wanted]


def named(examples: Iterable[Example], names: Iterable[str]) -> list[Example]:
    wanted = set(names)
    return [example for example in examples if example.name in wanted]


def bursts_by_species(examples: Iterable[Example]) -> dict[str, list[Burst]]:
    grouped: dict[str, dict[int, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        grouped[example.species][example.burst].append(example)
    return {species: list(bursts.values()) for species, bursts in grouped.items()}


def collection_hash(examples: Iterable[Example]) -> str:
    """Differs when the photos' contents, species or bursts do."""
    return hash_of((example.digest, example.species, example.burst) for example in examples)


def hash_of(things: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(things)).encode()).hexdigest()
