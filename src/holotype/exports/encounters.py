"""From photos to encounters: one species in one burst."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from holotype.exports.job import Job
from holotype.exports.sites import Site, Sites
from holotype.photos.box import Box
from holotype.photos.bursts import Frame, group_bursts
from holotype.photos.metadata import Metadata
from holotype.results.row import Row


@dataclass(frozen=True, slots=True)
class Animal:
    species: str
    region: Box | None
    by_person: bool


@dataclass(frozen=True, slots=True)
class Shot:
    """The little that is kept of each photo, so that a large table fits in memory."""

    name: str
    content: str
    """Stands for the photo, wherever it is moved."""
    metadata: Metadata
    named: tuple[Animal, ...]
    unresolved: tuple[str, ...]
    """The status of each row without a species, but for those that a person found empty."""
    empty: int


@dataclass(frozen=True, slots=True)
class Encounter:
    species: str
    shots: list[Shot]
    """Those that show the species, earliest first."""
    key: str
    """The same in every export, for as long as the burst's first photo is."""

    def sightings(self, shot: Shot) -> list[Animal]:
        return [animal for animal in shot.named if animal.species == self.species]

    @property
    def most_in_one_frame(self) -> int:
        return max(len(self.sightings(shot)) for shot in self.shots)

    @property
    def is_per_animal(self) -> bool:
        """Whether animals were told apart. If not, one row may stand for a flock."""
        return any(animal.region for shot in self.shots for animal in self.sightings(shot))

    @property
    def by_person(self) -> bool:
        return any(animal.by_person for shot in self.shots for animal in self.sightings(shot))


@dataclass(frozen=True, slots=True)
class Burst:
    folder: str
    site: Site
    shots: list[Shot]
    """Earliest first."""

    @property
    def taken_at(self) -> datetime | None:
        return self.shots[0].metadata.taken_at

    @property
    def date(self) -> str | None:
        return self.taken_at.date().isoformat() if self.taken_at else self.site.date

    @property
    def recorded_position(self) -> tuple[float, float] | None:
        positions = ((shot.metadata.latitude, shot.metadata.longitude) for shot in self.shots)
        return next(
            ((north, east) for north, east in positions if north is not None and east is not None), None
        )

    def encounters(self) -> Iterator[Encounter]:
        seen = Counter(animal.species for shot in self.shots for animal in shot.named)
        for rank, (species, _) in enumerate(seen.most_common()):
            sightings = [
                (shot, each) for shot in self.shots for each in shot.named if each.species == species
            ]
            shot, animal = sightings[0]
            # No key holds the species, so that a corrected name updates a record instead of replacing it.
            if animal.region:
                key = f"{shot.content} {tuple(animal.region)}"
            else:
                key = f"{shot.content} besides" if rank else self.shots[0].content
            yield Encounter(species, list(dict.fromkeys(shot for shot, _ in sightings)), key)


def read_bursts(job: Job) -> list[Burst]:
    sites = Sites(job.options.sites)
    shots, frames = [], []
    folders: dict[str, Path] = {}
    for rows in job.photos():
        folder = str(PurePosixPath(rows[0].name).parent)
        folders[folder] = rows[0].path.parent
        shots.append(_shot(rows))
        frames.append(Frame(folder, rows[0].metadata.taken_at, rows[0].fingerprint))

    grouped: dict[tuple[int, str], list[Shot]] = defaultdict(list)
    for shot, frame, number in zip(shots, frames, group_bursts(frames), strict=True):
        grouped[number, frame.place].append(shot)
    bursts = [
        Burst(folder, sites.of(folders[folder]), sorted(members, key=_earliest))
        for (_, folder), members in grouped.items()
    ]
    sites.warn_of_unused()
    return bursts


def _shot(rows: list[Row]) -> Shot:
    return Shot(
        name=rows[0].name,
        content=rows[0].photo,
        metadata=rows[0].metadata,
        named=tuple(Animal(row.species, row.region, bool(row.decision)) for row in rows if row.species),
        unresolved=tuple(row.status for row in rows if not row.species and not row.nothing_there),
        empty=sum(row.nothing_there for row in rows),
    )


def _earliest(shot: Shot) -> tuple[datetime, str]:
    """Ties go by content and not by name, which may change."""
    return shot.metadata.taken_at or datetime.max, shot.content
