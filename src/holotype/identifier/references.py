"""The trusted photos that an identifier learns from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.features.encoders import Sighting
from holotype.features.labelled import describe_readable
from holotype.features.specimen import Specimen
from holotype.photos.labelled import LabelledPhoto, read_labelled
from holotype.progress import Progress

MAX_SPECIES = 5_000
MAX_REFERENCES = 50_000

_COPY_SIDE = 448

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reference:
    name: str
    """Its path within the references, never an absolute one."""
    species: str
    digest: str
    jpeg: bytes = field(repr=False)
    """A small copy of the animal and its surroundings, with no metadata."""
    specimen: Specimen = field(repr=False, compare=False)
    genus: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class SmallCopy:
    """An encoder whose features are the bytes of a JPEG, so that an untouched reference is not read again."""

    sighting: Sighting

    @property
    def key(self) -> str:
        return f"{self.sighting.key}/copy-{_COPY_SIDE}"

    def encode(self, specimen: Specimen) -> NDArray[np.uint8]:
        # The margin is wide, so that a later version that finds animals better has all of this one.
        image = specimen.pixels(224, self.sighting.box(specimen).with_margin(1.2, specimen.frame))
        image.thumbnail((_COPY_SIDE, _COPY_SIDE), Image.Resampling.BILINEAR)
        image.info = {}  # Pillow would carry a comment over.
        stream = BytesIO()
        image.save(stream, "JPEG", quality=88)
        return np.frombuffer(stream.getvalue(), np.uint8)


def make_reference(
    specimen: Specimen,
    sighting: Sighting,
    name: str,
    species: str,
    genus: str | None = None,
    group: str | None = None,
) -> Reference:
    specimen.features(sighting)
    small_copy = SmallCopy(sighting)
    jpeg = specimen.features(small_copy).tobytes()
    specimen.known[small_copy.key] = np.frombuffer(jpeg, np.uint8)  # So that it is in memory once.
    specimen.release()
    return Reference(name, species, specimen.digest, jpeg, specimen, genus, group)


def read_references(
    source: Path, sighting: Sighting, cache: FeatureCache | None, progress: Progress
) -> list[Reference]:
    """Read a folder of species folders, or a CSV. An unreadable photo is left out, with a warning."""
    photos = read_labelled(source)
    _check_size(source, photos)

    def read(photo: LabelledPhoto, specimen: Specimen) -> Reference:
        return make_reference(specimen, sighting, photo.name, photo.species, photo.genus, photo.group)

    references = list(describe_readable(photos, read, cache, progress, "Reading references"))

    if not references:
        raise InputError(f"None of the references in {source} could be read.")
    for species in sorted({photo.species for photo in photos} - {each.species for each in references}):
        log.warning("%s has no readable reference, so it cannot be named.", species)
    return references


def _check_size(source: Path, photos: Sequence[LabelledPhoto]) -> None:
    species = len({photo.species for photo in photos})
    if species > MAX_SPECIES or len(photos) > MAX_REFERENCES:
        raise InputError(
            f"{source} has {species:,} species and {len(photos):,} references. "
            f"The limits are {MAX_SPECIES:,} and {MAX_REFERENCES:,}. Split it, by region or by family."
        )
