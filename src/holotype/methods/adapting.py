"""What the methods share that adapt a learner's weights to each support set."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor
from torch.nn import functional as F

from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score, Tasks, species_weights
from holotype.networks.learner import Block, Learner, Weights

MOST_SUPPORT = 300
"""A step holds the maps of all its photos, about 4 MB each. Beyond this, each species gives a share."""


class AdaptingOptions(EpisodeOptions):
    head: Literal["zero", "learned"] = "zero"
    """What the last layer starts from in each episode. A learned one serves only the trained way."""
    train_statistics: Literal["support", "batch"] = "support"
    """Training queries are normalised by the support's statistics, as in use, or by their own."""
    validation_episodes: PositiveInt = 50


class AdaptingMethod(FewShotMethod):
    options: AdaptingOptions

    def __init__(self, options: AdaptingOptions) -> None:
        super().__init__(options)
        way = options.train_way or options.way
        self.learner = Learner(self.blocks(), options.side, way if options.head == "learned" else None)

    def blocks(self) -> Sequence[Block]:
        raise NotImplementedError

    def adapt(self, support: Tensor, labels: Tensor) -> Weights:
        """The learner's weights after it has seen images `support` (tasks, photos, 3, side, side)."""
        raise NotImplementedError

    def as_images(self, embedded: Tensor) -> Tensor:
        """What the learner sees of `embedded` (..., photo)."""
        return embedded

    def embed_quickly(self, inputs: Tensor) -> Tensor:
        """Gradients of gradients need float32 throughout."""
        return self.embed(inputs)

    def forward(self, tasks: Tasks) -> Tensor:
        support, queries = (self.as_images(self.embed(each)) for each in (tasks.support, tasks.queries))
        weights = self.adapt(support, tasks.labels)
        by_support = self.options.train_statistics == "support"
        moments = self.learner(support, weights).moments if by_support else None
        return self.learner(queries, weights, moments).logits

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        kept = _even_share(labels, MOST_SUPPORT)
        images = self.as_images(support[kept])[None]
        with torch.enable_grad():
            weights = self.adapt(images, labels[kept]).detached()
        moments = None if self.batch_statistics else self.learner(images, weights).moments
        return lambda queries: self.learner(self.as_images(queries)[None], weights, moments).logits[0]


def support_loss(logits: Tensor, labels: Tensor, trained_way: int) -> Tensor:
    """The mean cross-entropy of each task's `logits` (tasks, photos, way), summed over the tasks.

    Every species weighs 1 / `trained_way`, however many species and photos there are, so that its row of
    the head takes steps of the size that meta-training prepared it for.
    """
    losses = F.cross_entropy(logits.mT, labels.expand(len(logits), -1), reduction="none")
    return (losses * species_weights(labels).sum(0).to(losses.dtype)).sum() / trained_way


def _even_share(labels: Tensor, most: int) -> Tensor:
    """Which photos to keep: as many of each species' first ones as `most` allows, and at least one."""
    members = F.one_hot(labels)
    rank = (members.cumsum(0) * members).sum(1)
    kept_up_to_rank = rank.bincount().cumsum(0)
    return rank <= max(int((kept_up_to_rank <= most).sum()) - 1, 1)
