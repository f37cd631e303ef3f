"""What a network is fed. Photos are decoded, and frozen layers run, once; the results wait on disk."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor, nn

from holotype.features.cache import FeatureCache
from holotype.features.specimen import PREPROCESSING, Specimen
from holotype.methods.few_shot import FewShotMethod
from holotype.networks.hardware import frozen_copy, one_thread
from holotype.networks.images import normalise
from holotype.parallel import in_threads
from holotype.progress import Progress
from holotype.training.augment import Variation, View
from holotype.training.episodes import Pick
from holotype.training.weights import weights_digest

_ROTATED_VIEWS = 4
_LARGEST_CACHED = 2**15


@dataclass(frozen=True, slots=True)
class Bench:
    """What the stages of one run share."""

    folder: Path
    device: torch.device
    cache: FeatureCache | None
    progress: Progress
    cleanup: ExitStack


class Inputs(Protocol):
    def __call__(self, picks: Sequence[Pick], rng: Generator) -> Tensor:
        """A random view of each pick, (picks, ...), on the device."""


class Shelf:
    """An array for each pick, in a temporary file, so that memory stays flat."""

    def __init__(self, picks: Iterable[Pick], make: Callable[[Pick], NDArray[Any]], label: str, bench: Bench):
        unique = dict.fromkeys(picks)
        self._places: dict[Pick, tuple[int, tuple[int, ...], np.dtype[Any]]] = {}
        self._file = bench.cleanup.enter_context(TemporaryFile(dir=bench.folder))  # noqa: SIM115
        arrays = bench.progress(in_threads(make, unique), label, len(unique))
        for array, pick in zip(arrays, unique, strict=True):
            self._places[pick] = self._file.tell(), array.shape, array.dtype
            self._file.write(array.tobytes())

    def __getitem__(self, pick: Pick) -> NDArray[Any]:
        start, shape, dtype = self._places[pick]
        self._file.seek(start)
        return np.frombuffer(self._file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


class Pixels:
    """Images, with a fresh view at every draw."""

    def __init__(self, picks: Iterable[Pick], side: int, variation: Variation, bench: Bench) -> None:
        self._side, self.variation, self._device = side, variation, bench.device

        def decode(pick: Pick) -> NDArray[np.uint8]:
            return pick.example.pixels(variation.source_side(side), bench.cache)

        self._shelf = Shelf((Pick(pick.example) for pick in picks), decode, "Decoding photos", bench)

    def __call__(self, picks: Sequence[Pick], rng: Generator) -> Tensor:
        if self.variation == Variation() and not any(pick.rotated for pick in picks):
            return self._as_images([self._shelf[pick] for pick in picks])
        return self.seen_as(picks, [self.variation.draw(rng, pick.rotated) for pick in picks])

    def seen_as(self, picks: Sequence[Pick], views: Sequence[View]) -> Tensor:
        photos = (Image.fromarray(self._shelf[Pick(pick.example)]) for pick in picks)
        return self._as_images([view.of(each, self._side) for each, view in zip(photos, views, strict=True)])

    def _as_images(self, pixels: Sequence[NDArray[np.uint8]]) -> Tensor:
        return normalise(torch.from_numpy(np.stack(pixels)).to(self._device))


class Frozen:
    """An extractor's features, of one of a few fixed views at every draw."""

    def __init__(
        self, picks: Sequence[Pick], method: FewShotMethod, variation: Variation, bench: Bench
    ) -> None:
        self._device = bench.device
        upright = _Views.of(method, variation, bench.device)
        rotated = replace(upright, count=max(upright.count, _ROTATED_VIEWS), rotated=True)
        # Whole maps would fill the user's cache with gigabytes.
        view_bytes = upright.encode(picks[0].example.specimen(None))[0].nbytes
        cache = bench.cache if view_bytes <= _LARGEST_CACHED else None

        def extract(pick: Pick) -> NDArray[np.float32]:
            return pick.example.specimen(cache).features(rotated if pick.rotated else upright)

        self._shelf = Shelf(picks, extract, "Computing frozen layers", bench)

    def __call__(self, picks: Sequence[Pick], rng: Generator) -> Tensor:
        features = [rng.choice(self._shelf[pick]) for pick in picks]
        return torch.from_numpy(np.stack(features)).to(self._device)


def inputs_for(method: FewShotMethod, picks: Sequence[Pick], variation: Variation, bench: Bench) -> Inputs:
    if method.extractor is None:
        return Pixels(picks, method.side, variation, bench)
    return Frozen(picks, method, variation, bench)


@dataclass(frozen=True)
class _Views:
    """An `Encoder`. Views depend on the photo and not on the seed, so runs share them through the cache."""

    method: FewShotMethod
    extractor: nn.Module
    name: str
    variation: Variation
    count: int
    rotated: bool = False

    @classmethod
    def of(cls, method: FewShotMethod, variation: Variation, device: torch.device) -> _Views:
        assert method.extractor is not None
        extractor, fast = method.extractor, method.uses_bfloat16(device)
        count = 1 if variation == Variation() else method.options.views
        name = f"{weights_digest(extractor)} {torch.bfloat16 if fast else torch.float32}"
        return cls(method, frozen_copy(extractor, fast), name, variation, count)

    @property
    def key(self) -> str:
        views = f"{self.method.side} {self.variation} {self.count} {self.rotated}"
        return f"frozen {PREPROCESSING} {self.name} {views}"

    def encode(self, specimen: Specimen) -> NDArray[np.float32]:
        side, rng = self.method.side, np.random.default_rng(int(specimen.digest, 16))
        photo = Image.fromarray(specimen.squeezed(self.variation.source_side(side)))
        views = [self.variation.draw(rng, self.rotated).of(photo, side) for _ in range(self.count)]
        device = next(self.extractor.parameters()).device
        with one_thread(), torch.no_grad(), self.method.mixed_precision(device):
            images = normalise(torch.from_numpy(np.stack(views)).to(device))
            return self.extractor(images).float().cpu().numpy()
