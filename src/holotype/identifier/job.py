"""Running any judge over photos: lazily, in order, on every core, and one photo at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from io import IOBase
from itertools import chain, groupby
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from holotype.errors import HolotypeError, InputError, PhotoError
from holotype.features.backbones import Backbone
from holotype.features.cache import FeatureCache
from holotype.features.device import CPU, Device, find_device
from holotype.features.original import Source
from holotype.features.specimen import Specimen
from holotype.files import AnyPath
from holotype.identifier.result import Result, Status
from holotype.identifier.verdict import result_for
from holotype.parallel import in_threads
from holotype.photos.box import Box
from holotype.photos.boxes import GivenBox, read_boxes
from holotype.photos.decode import refuse_half_pictures
from holotype.photos.find import Search, find_photos

type Given = AnyPath | Image.Image | NDArray[Any] | bytes
type Photos = Given | Iterable[Given] | Search
type Judge = Callable[[Specimen], Result]


@dataclass(frozen=True)
class Job:
    judge: Judge
    cache: FeatureCache | None
    backbones: Sequence[Backbone]
    """Those that it may run."""
    each: bool = False
    device: Device = CPU
    boxes: Mapping[Path, Sequence[GivenBox]] | None = None

    def __call__(self, source: Source | PhotoError) -> list[Result]:
        """The rows of one photo."""
        if isinstance(source, PhotoError):
            return [Result(None, Status.ERROR, error=str(source))]
        specimen = Specimen(source, self.cache, device=self.device)
        try:
            return self.rows(specimen)
        except PhotoError as error:
            if specimen.path and _is_gone(specimen.path.parent):
                raise HolotypeError(
                    f"The folder {specimen.path.parent} can no longer be read. If its drive was unplugged, "
                    "plug it in and run this again: the job goes on from where it stopped."
                ) from error
            return [Result(specimen.path, Status.ERROR, error=str(error))]

    def rows(self, specimen: Specimen) -> list[Result]:
        """It raises `PhotoError` if the photo cannot be read."""
        regions = self._regions(specimen)
        if regions is None:
            return [self.judge(specimen)]
        animals = [self.judge(specimen.within(region)) for region in sorted(set(regions))]
        return animals or [result_for(specimen, Status.UNKNOWN)]

    def _regions(self, specimen: Specimen) -> list[Box] | None:
        """The animals to name one by one, or None to name the photo's main one."""
        if self.boxes and specimen.path and specimen.path in self.boxes:
            return [box.on(specimen.size) for box in self.boxes[specimen.path]]
        if not self.each:
            return None
        from holotype.features.crowd import Crowd  # SciPy is slow to import.

        return [specimen.frame.part(shares) for shares in specimen.features(Crowd())] or None


class Workforce(Protocol):
    """Other machines than this one: a `holotype.Cluster`."""

    def run(self, job: Job, photos: Sequence[Path]) -> Iterator[list[Result]]:
        """The rows of each photo, lazily and in order."""


def choose_device(name: str, *, on_cluster: bool, own_network: bool) -> Device:
    """Refuse a GPU that is missing, or that would stand idle while the CPU did the work."""
    if name == "cuda" and on_cluster:
        raise InputError("A cluster's workers use their CPUs. Choose either the cluster or the GPU.")
    if name == "cuda" and own_network:
        raise InputError(
            "Only the networks that come with Holotype run on the GPU, not a trained run or another "
            "backbone. Choose the device cpu."
        )
    return find_device(name)


def run_job(job: Job, photos: Photos, boxes: AnyPath | None, cluster: Workforce | None) -> Iterator[Result]:
    sources: Iterable[Source | PhotoError] = _sources(photos)
    if boxes is not None:
        if job.each:
            raise InputError("Either Holotype finds each animal, or a file gives their boxes. Choose one.")
        sources = list(sources)
        given = read_boxes(Path(boxes), [source for source in sources if isinstance(source, Path)])
        job = replace(job, boxes=given)
    by_photo = cluster.run(job, list(map(_file, sources))) if cluster else in_threads(job, sources)
    return chain.from_iterable(by_photo)


def _file(source: Source | PhotoError) -> Path:
    if not isinstance(source, Path):
        raise InputError("A cluster takes photos that are files, and one of these is an image in memory.")
    return source


def _sources(photos: Photos) -> Iterator[Source | PhotoError]:
    """Paths that stand together are searched together, so each of their photos comes once, in order."""
    if isinstance(photos, Search):
        yield from photos.paths
        return
    is_one = isinstance(photos, str | os.PathLike | Image.Image | bytes | IOBase) or (
        isinstance(photos, np.ndarray) and photos.ndim < 4 and photos.dtype.kind in "biuf"
    )
    given: Iterable[Any] = [photos] if is_one else photos  # type: ignore[assignment]
    for are_paths, run in groupby(given, lambda each: isinstance(each, str | os.PathLike)):
        if are_paths:
            yield from find_photos(map(Path, run)).paths
        else:
            yield from map(_held, run)


def _held(pixels: object) -> Source | PhotoError:
    """A copy, since a caller may close an image or fill an array anew while its turn is still to come."""
    if isinstance(pixels, bytes):
        return pixels
    if isinstance(pixels, Image.Image):
        refuse_half_pictures()
        try:
            copy = pixels.copy()
        except OSError as error:
            return PhotoError(f"The image is cut short or damaged ({error}).")
        copy.info["exif"] = pixels.getexif().tobytes()
        return copy
    if isinstance(pixels, np.ndarray):
        return pixels.copy()
    raise InputError(
        f"A photo is a path, a Pillow image, a NumPy array or a file's bytes, not {type(pixels).__name__}."
    )


def _is_gone(folder: Path) -> bool:
    """An unplugged drive takes its folders with it, or leaves an empty mount point."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except PermissionError:
        return False
    except OSError:
        return True
