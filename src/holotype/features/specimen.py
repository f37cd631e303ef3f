"""A photo, or one animal in it, that computes each of its features once."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.features.cache import FeatureCache, Features
from holotype.features.device import CPU, Device
from holotype.features.original import Original, Source
from holotype.parallel import in_threads
from holotype.photos.box import Box
from holotype.photos.metadata import Metadata
from holotype.progress import Progress, silent

PREPROCESSING = 1
"""Part of every encoder's key. Raise it when decoding, squeezing, finding or pooling changes."""


class Encoder(Protocol):
    @property
    def key(self) -> str:
        """Names the weights and the preprocessing. Features are cached under it."""

    def encode(self, specimen: Specimen) -> Features:
        """Describe one specimen. It is called from several threads at once."""


class Specimen:
    """Nothing is read until it is asked for, and any property may then raise `PhotoError`."""

    def __init__(
        self,
        source: Source,
        cache: FeatureCache | None = None,
        region: Box | None = None,
        device: Device = CPU,
    ) -> None:
        self._original = Original(source, cache)
        self.region = region
        self.device = device
        self.known: dict[str, Features] = {}
        """The features computed so far, by their encoder's key."""

    @property
    def path(self) -> Path | None:
        source = self._original.source
        return source if isinstance(source, Path) else None

    @property
    def digest(self) -> str:
        return self._original.facts.digest

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of the whole upright photo."""
        return self._original.facts.size

    @property
    def metadata(self) -> Metadata:
        return self._original.facts.metadata

    @property
    def fingerprint(self) -> bytes:
        return self._original.facts.fingerprint

    @property
    def frame(self) -> Box:
        """The whole photo."""
        return Box(0, 0, *self.size)

    def within(self, region: Box) -> Specimen:
        """Another part of the same photo, which shares its decoded pixels."""
        part = copy(self)
        part.region, part.known = region, {}
        return part

    def pixels(self, side: int, box: Box | None = None) -> Image.Image:
        """The upright RGB pixels of `box` or the region: at least `side` each way, if the photo has them."""
        return self._original.photo.pixels(side, box or self.region)

    def squeezed(self, side: int) -> NDArray[np.uint8]:
        """All of it as (side, side, 3) bytes, which is how every trained network sees it."""
        return np.asarray(self.pixels(side).resize((side, side), Image.Resampling.BILINEAR))

    def features(self, encoder: Encoder) -> Features:
        if encoder.key not in self.known:
            self.known[encoder.key] = self._recall_or_encode(encoder)
        return self.known[encoder.key]

    def release(self) -> None:
        """Give back the memory of the pixels, and keep the features."""
        self._original.release()

    def _recall_or_encode(self, encoder: Encoder) -> Features:
        cache = self._original.cache
        if cache is None:
            return encoder.encode(self)
        key = f"{self.digest} {self.region and tuple(self.region)} {encoder.key}"
        if not self.device.int8:
            key += f" in {self.device.precision}"
        features = cache.features(key)
        if features is None:
            features = encoder.encode(self)
            cache.keep_features(key, features)
        return features


def encode_missing(
    specimens: Sequence[Specimen],
    encoder: Encoder,
    progress: Progress = silent,
    label: str = "Computing features",
) -> None:
    """Give every specimen these features, in parallel, and keep no pixels in memory."""

    def encode(specimen: Specimen) -> None:
        specimen.features(encoder)
        specimen.release()

    if len(specimens) == 1:
        specimens[0].features(encoder)  # Its caller is a worker already, and may want the pixels again.
        return
    key = encoder.key
    missing = list(dict.fromkeys(each for each in specimens if key not in each.known))
    if missing:
        for _ in progress(in_threads(encode, missing), label, len(missing)):
            pass


def encode_all(specimens: Sequence[Specimen], encoder: Encoder, progress: Progress = silent) -> Features:
    """The features of every specimen, stacked."""
    encode_missing(specimens, encoder, progress)
    return np.stack([specimen.features(encoder) for specimen in specimens])
