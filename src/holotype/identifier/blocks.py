"""The kinds of features that the head can blend, each scored on its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np
from safetensors.numpy import load_file

from holotype.features.backbones import CONVNEXT, DATA, DINO_BASE, DINO_SMALL
from holotype.features.encoders import Embedding, Sighting
from holotype.features.specimen import Encoder, Specimen, encode_missing
from holotype.identifier.prototypes import Usual
from holotype.progress import Progress, silent
from holotype.vectors import Floats

PATTERN = "pattern"
CENTRES = DATA / "centres.safetensors"


class VectorEncoder(Encoder, Protocol):
    def vector(self, specimen: Specimen) -> Floats:
        """The unit vector among the specimen's features."""


@dataclass(frozen=True, eq=False)
class Block:
    name: str
    encoder: VectorEncoder
    usual: Usual

    def describe(self, specimens: Sequence[Specimen], progress: Progress = silent) -> None:
        encode_missing(specimens, self.encoder, progress, f"Describing with {self.name}")

    def vectors(self, specimens: Sequence[Specimen], progress: Progress = silent) -> Floats:
        """(specimens, D)."""
        self.describe(specimens, progress)
        return np.array([self.encoder.vector(specimen) for specimen in specimens], np.float32)


def pattern_block(sighting: Sighting, butterflies: bool) -> Block:
    pattern = sighting.pattern
    return Block(PATTERN, sighting, Usual(pattern.butterfly if butterflies else pattern.assorted, 0.22))


def deep_blocks(sighting: Sighting) -> list[Block]:
    """The costlier networks, cheapest first."""
    return [
        Block(backbone.name, Embedding(backbone, sighting), Usual(_centres()[backbone.name], 0.45))
        for backbone in (CONVNEXT, DINO_SMALL, DINO_BASE)
    ]


def outside_block(encoder: VectorEncoder) -> Block:
    """A backbone of the user's choice, of which nothing usual is known."""
    return Block("backbone", encoder, Usual(0.0, 0.5))


@cache
def _centres() -> dict[str, Floats]:
    return {name: centre.astype(np.float32) for name, centre in load_file(CENTRES).items()}
