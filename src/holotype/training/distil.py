"""A second loss for a small classifier: one of its layers imitates a pretrained ResNet-34, place by place.

A label says one thing about a photo, and the teacher's map says something about every part of it. The teacher
costs far more than the pupil, so it sees each photo once, and its map is warped to follow each later view.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.supervised import Pupil, SupervisedMethod
from holotype.networks.extractor import Extractor
from holotype.networks.hardware import frozen_copy, one_thread
from holotype.networks.images import normalise
from holotype.training.augment import View
from holotype.training.episodes import Pick
from holotype.training.inputs import Bench, Shelf

_SIDE = 224
_SAMPLE = 200


class Teacher:
    def __init__(self, method: SupervisedMethod, pupil: Pupil, picks: Sequence[Pick], bench: Bench) -> None:
        extractor = Extractor("resnet34")
        extractor.load_imagenet()
        network = frozen_copy(extractor.network.to(bench.device), method.uses_bfloat16(bench.device))

        def describe(pick: Pick) -> NDArray[np.float32]:
            """The middle layer's map, and as one more channel how much each place belongs to the animal."""
            pixels = torch.tensor(pick.example.pixels(_SIDE, None), device=bench.device)
            with one_thread(), torch.no_grad(), method.mixed_precision(bench.device):
                middle, last = (maps.float() for maps in network(normalise(pixels[None])))
            animal = F.interpolate(last.mean(1, keepdim=True), middle.shape[2:], mode="bilinear")
            return torch.cat([middle.sqrt(), animal / (animal.mean() + 1e-12)], 1)[0].cpu().numpy()

        self._shelf = Shelf(picks, describe, "Computing the teacher's maps", bench)
        sample = self._maps(picks[:: len(picks) // _SAMPLE + 1])[:, :-1].to(bench.device)
        self._deviation, self._mean = torch.std_mean(sample, (0, 2, 3), keepdim=True)
        self._points = np.stack(np.meshgrid(pupil.centres, pupil.centres), -1)
        self._weight = pupil.weight
        self.projection = nn.Conv2d(pupil.layer.out_channels, extractor.widths[0], 1).to(bench.device)
        """From the pupil's channels to the teacher's. It is trained too, and then discarded."""

    def loss(self, maps: Tensor, picks: Sequence[Pick], views: Sequence[View]) -> Tensor:
        """How far the pupil's `maps` of those views point from the teacher's, mostly on the animal."""
        places = torch.from_numpy(np.stack([view.locate(self._points) for view in views])).float()
        taught = F.grid_sample(self._maps(picks), 2 * places - 1, align_corners=False).to(maps.device)
        wanted, animal = (taught[:, :-1] - self._mean).div_(self._deviation + 1e-3), taught[:, -1]
        # `cosine_similarity` gives the same, but slowly.
        guessed = self.projection(maps.float()).contiguous()
        lengths = (guessed.square().sum(1) * wanted.square().sum(1) + 1e-12).sqrt()
        misses = 1 - (guessed * wanted).sum(1) / lengths
        return self._weight * (misses * animal).sum() / (animal.sum() + 1e-12)

    def _maps(self, picks: Sequence[Pick]) -> Tensor:
        return torch.from_numpy(np.stack([self._shelf[pick] for pick in picks]))
