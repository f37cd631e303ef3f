"""References as the head sees them: frames of one burst count once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holotype.features.encoders import Sighting
from holotype.features.specimen import Specimen
from holotype.identifier.rows import Rows, rows_by_label
from holotype.photos.bursts import Frame, group_bursts
from holotype.vectors import Floats

SAME_SHOT = 0.9
"""Patterns this alike are of one shot, even where a shaken hand hides that from the pixels."""
_SAME_VIEW = 0.75
"""Frames of a burst that are less alike show the animal from another side, so each is worth keeping."""
_RECENT = 64


@dataclass(frozen=True, eq=False)
class Samples:
    specimens: Sequence[Specimen]
    every_label: Rows
    every_burst: Rows
    sighting: Sighting

    @cached_property
    def rows(self) -> Rows:
        """The specimens that the head learns from: one for each view in each burst."""
        return np.sort([view for frames in rows_by_label(self.every_burst) for view in self._views(frames)])

    @cached_property
    def chosen(self) -> list[Specimen]:
        return [self.specimens[row] for row in self.rows]

    @property
    def labels(self) -> Rows:
        return self.every_label[self.rows]

    @property
    def bursts(self) -> Rows:
        return self.every_burst[self.rows]

    @property
    def independent(self) -> Rows:
        """(species,): how many bursts each has."""
        return np.bincount(self.every_label[np.unique(self.every_burst, return_index=True)[1]])

    def _views(self, frames: Rows) -> Rows:
        if len(frames) == 1:
            return frames
        patterns = _patterns(self.specimens, frames, self.sighting)
        views = [0]
        for index in range(1, len(frames)):
            if (patterns[views[-_RECENT:]] @ patterns[index]).max() < _SAME_VIEW:
                views.append(index)
        return frames[views]


def _patterns(specimens: Sequence[Specimen], rows: Rows, sighting: Sighting) -> Floats:
    return np.array([sighting.vector(specimens[row]) for row in rows], np.float32)


def find_bursts(
    specimens: Sequence[Specimen],
    labels: Rows,
    sighting: Sighting,
    groups: Sequence[str | None] | None = None,
) -> Rows:
    """Number the bursts by the usual rule, which the networks' sense of likeness adds to."""
    groups = groups or [None] * len(specimens)
    frames = [
        Frame(str(label), specimen.metadata.taken_at, specimen.fingerprint, group)
        for specimen, label, group in zip(specimens, labels, groups, strict=True)
    ]
    alike: list[tuple[int, int]] = []
    for rows in rows_by_label(labels):
        for start in range(0, len(rows), _RECENT):
            near = rows[start : start + 2 * _RECENT]
            patterns = _patterns(specimens, near, sighting)
            first, second = np.nonzero(np.triu(patterns @ patterns.T, 1) > SAME_SHOT)
            alike += zip(near[first].tolist(), near[second].tolist(), strict=True)
    return np.array(group_bursts(frames, alike), np.intp)
