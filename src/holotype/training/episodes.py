"""Drawing episodes. The support and the queries never share a burst, let alone a photo or a copy of it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from holotype.errors import InputError
from holotype.plurals import listed
from holotype.training.collection import Burst, Example

log = logging.getLogger(__name__)

type Pool = Mapping[str, Sequence[Burst]]
"""The bursts of each species."""


@dataclass(frozen=True, slots=True)
class Shape:
    way: int
    shot: int
    queries: int


@dataclass(frozen=True, slots=True)
class Pick:
    example: Example
    rotated: bool = False
    """A copy that pads a species with too few photos."""


@dataclass(frozen=True, slots=True)
class Episode:
    """Both sides run species by species, with the same number of photos of each."""

    species: tuple[str, ...]
    support: tuple[Pick, ...]
    queries: tuple[Pick, ...]

    def labels(self, side: Sequence[Pick]) -> NDArray[np.intp]:
        return np.arange(len(self.species)).repeat(len(side) // len(self.species))


def able_species(pool: Pool, fewest: int, purpose: str) -> Pool:
    """The species with at least `fewest` bursts. The user is told of the others."""
    if short := [f"{name} ({len(bursts)})" for name, bursts in pool.items() if len(bursts) < fewest]:
        log.warning(
            "Left out of %s, with fewer than %d independent photos: %s.", purpose, fewest, listed(short)
        )
    return {name: bursts for name, bursts in pool.items() if len(bursts) >= fewest}


def check_way(able: Pool, pool: Pool, way: int, fewest: int, part: str, remedy: str) -> None:
    if len(able) < way:
        raise InputError(
            f"The episodes need {way} {part} species with at least {fewest} independent photos each. "
            f"There are {len(pool)} {part} species, and {len(able)} of them have that many. {remedy}"
        )


def training_episode(pool: Pool, shape: Shape, rng: Generator) -> Episode:
    """A side that is short of photos is filled with rotated copies of its own."""
    species = _choose_species(pool, shape.way, rng)
    support: list[Pick] = []
    queries: list[Pick] = []
    wanted = shape.shot + shape.queries
    for name in species:
        photos = _one_frame_each(pool[name], wanted, rng)
        boundary = min(max(round(len(photos) * shape.shot / wanted), 1), len(photos) - 1)
        support += _padded(photos[:boundary], shape.shot)
        queries += _padded(photos[boundary:], shape.queries)
    return Episode(species, tuple(support), tuple(queries))


def scored_episodes(pool: Pool, shape: Shape, count: int, seed: int) -> Iterator[Episode]:
    """Episodes that depend on the photos and the seed alone, and hold no copies.

    Each has as many queries a species as its scarcest species can spare, up to `shape.queries`.
    """
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        species = _choose_species(pool, shape.way, rng)
        wanted = min(shape.shot + shape.queries, *(len(pool[name]) for name in species))
        drawn = [[Pick(photo) for photo in _one_frame_each(pool[name], wanted, rng)] for name in species]
        support = tuple(pick for picks in drawn for pick in picks[: shape.shot])
        yield Episode(species, support, tuple(pick for picks in drawn for pick in picks[shape.shot :]))


def _choose_species(pool: Pool, way: int, rng: Generator) -> tuple[str, ...]:
    names = list(pool)
    return tuple(names[index] for index in rng.choice(len(names), way, replace=False))


def _one_frame_each(bursts: Sequence[Burst], most: int, rng: Generator) -> list[Example]:
    indices = rng.choice(len(bursts), min(most, len(bursts)), replace=False).tolist()
    chosen = [bursts[index] for index in indices]
    frames = rng.integers([len(burst) for burst in chosen])
    return [burst[frame] for burst, frame in zip(chosen, frames, strict=True)]


def _padded(photos: Sequence[Example], count: int) -> list[Pick]:
    return [Pick(photos[index % len(photos)], rotated=index >= len(photos)) for index in range(count)]
