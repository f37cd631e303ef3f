"""The one rule for which photos are frames of one burst, and so not independent of each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import batched, chain, compress, pairwise

import numpy as np
from numpy.typing import NDArray

from holotype.parallel import single_blas_thread
from holotype.photos.likeness import same_scene, unpack
from holotype.vectors import Floats

SHUTTER_GAP = 3
"""Seconds. Frames this close are one burst, whatever they show."""
SCENE_GAP = 60
"""Seconds. Frames this close are one burst if they look alike; frames further apart never are."""
LONGEST_RUN = 30
"""The clock alone joins no more frames than this. A longer run is a time-lapse, or times set by a program."""

_ROUGHLY_ALIKE = 0.4
_CANDIDATES = 4
_BLOCK = 256
_ALIGNED_AT_ONCE = 64  # Pairs. Many more would not fit in the processor's cache.

type Pair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Frame:
    place: str
    """Only frames of one place can be one burst: a species for references, a folder for a season."""
    taken_at: datetime | None = None
    fingerprint: bytes | None = None
    group: str | None = None
    """A person's own grouping, which overrules time and likeness."""


class _Parts:
    """Which frames have been joined so far, by union-find."""

    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def root(self, index: int) -> int:
        parent = self._parent
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    def join(self, first: int, second: int) -> None:
        self._parent[self.root(second)] = self.root(first)

    def numbers(self) -> list[int]:
        numbers: dict[int, int] = {}
        return [numbers.setdefault(self.root(index), len(numbers)) for index in range(len(self._parent))]


def group_bursts(frames: Iterable[Frame], alike: Iterable[Pair] = ()) -> list[int]:
    """A number for each frame, shared by the frames of one burst and counted from 0 as bursts first appear.

    Give frames in order of name: where there is no clock, a frame is compared with the 256 or more before it.
    `alike` are pairs of frames that look like one shot to the caller, and count as such unless a clock or a
    person says otherwise.
    """
    frames = list(frames)
    places: dict[str, dict[int, Frame]] = defaultdict(dict)
    for index, frame in enumerate(frames):
        places[frame.place][index] = frame
    alike = (pair for pair in alike if _may_join(frames[pair[0]], frames[pair[1]]))
    parts = _Parts(len(frames))
    with single_blas_thread():
        for first, second in chain(alike, *(_links(place, parts) for place in places.values())):
            parts.join(first, second)
    return parts.numbers()


def _may_join(first: Frame, second: Frame) -> bool:
    times = [frame.taken_at.replace(tzinfo=None) for frame in (first, second) if frame.taken_at]
    far_apart = len(times) == 2 and abs(times[0] - times[1]).total_seconds() > SCENE_GAP
    return not (first.group or second.group or far_apart)


def _links(frames: Mapping[int, Frame], parts: _Parts) -> Iterator[Pair]:
    yield from _sharing({index: frame.group for index, frame in frames.items() if frame.group})

    free = {index: frame for index, frame in frames.items() if not frame.group}
    seconds = _trusted_seconds(free)
    yield from _quick_runs(seconds)

    prints = {index: frame.fingerprint for index, frame in free.items() if frame.fingerprint}
    yield from _sharing({index: (prints[index], seconds.get(index)) for index in prints})
    yield from _look_alikes(prints, seconds, parts)


def _sharing(keys: Mapping[int, Hashable]) -> Iterator[Pair]:
    first: dict[Hashable, int] = {}
    return ((first.setdefault(key, index), index) for index, key in keys.items())


def _trusted_seconds(frames: Mapping[int, Frame]) -> dict[int, float]:
    """Each frame's time in seconds, unless the clock had stopped or was never set."""
    times = {index: frame.taken_at for index, frame in frames.items() if frame.taken_at}
    shared_by = Counter(times.values())
    if len(shared_by) == 1:
        return {}
    return {
        index: (time.replace(tzinfo=None) - datetime.min).total_seconds()
        for index, time in times.items()
        if shared_by[time] <= LONGEST_RUN and (time.hour, time.minute, time.second) != (0, 0, 0)
    }


def _quick_runs(seconds: Mapping[int, float]) -> Iterator[Pair]:
    runs: list[list[int]] = []
    for index in sorted(seconds, key=seconds.__getitem__):
        if runs and seconds[index] - seconds[runs[-1][-1]] <= SHUTTER_GAP:
            runs[-1].append(index)
        else:
            runs.append([index])
    return (pair for run in runs if len(run) <= LONGEST_RUN for pair in pairwise(run))


def _look_alikes(prints: Mapping[int, bytes], seconds: Mapping[int, float], parts: _Parts) -> Iterator[Pair]:
    """Align each frame with the few earlier ones that are roughly most like it, a block at a time."""
    order = sorted(prints, key=lambda index: seconds.get(index, np.inf))
    for start in range(0, len(order), _BLOCK):
        window = order[max(start - _BLOCK, 0) : start + _BLOCK]
        greys = unpack([prints[index] for index in window])
        times = np.array([seconds.get(index, np.nan) for index in window])

        # Aligning is the costly step, and in a burst most pairs are already joined when their turn comes.
        candidates = _candidates(greys, times, first_new=min(start, _BLOCK))
        apart = ((a, b) for a, b in candidates if parts.root(window[a]) != parts.root(window[b]))
        for batch in batched(apart, _ALIGNED_AT_ONCE, strict=False):
            earlier, later = np.transpose(batch)
            alike = same_scene(greys[earlier], greys[later], times[later] - times[earlier] <= SCENE_GAP)
            yield from ((window[a], window[b]) for a, b in compress(batch, alike))


def _candidates(greys: Floats, times: NDArray[np.float64], first_new: int) -> Iterator[Pair]:
    """Pairs of an earlier frame and a new one: every new frame's likeliest, then its second, and so on."""
    new = np.arange(first_new, len(greys))
    rough = greys[new] @ greys.T
    rough[new[:, None] <= np.arange(len(greys))] = 0
    rough[abs(times[new, None] - times) > SCENE_GAP] = 0
    best = np.argsort(-rough, axis=1)[:, :_CANDIDATES]
    ranks, rows = np.nonzero(np.take_along_axis(rough, best, axis=1).T > _ROUGHLY_ALIKE)
    return zip(best[rows, ranks].tolist(), new[rows].tolist(), strict=True)
