"""The interface of a few-shot method: embed photos, fit on the support, then score queries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.base import Method, Recipe, Schedule

type Score = Callable[[Tensor], Tensor]
"""Embedded queries (queries, ...) to logits (queries, way)."""


class EpisodeOptions(Recipe):
    way: int = Field(5, ge=2)
    """Species in an episode."""
    shot: PositiveInt = 1
    """Support photos of each species."""
    queries: PositiveInt = 5
    """Query photos of each species, in training."""
    tasks: PositiveInt = 1
    """Episodes in one step of the optimiser."""
    train_way: int | None = Field(None, ge=2)
    """Species in a training episode, if more than `way` and as far as the data has them."""
    scarce: Literal["pad", "drop"] = "pad"
    """A species with too few photos for an episode is padded with rotated copies, or left out."""
    views: PositiveInt = 2
    """With a frozen extractor: how many views of each training photo it computes, once."""
    validation_episodes: PositiveInt = 100
    """The fixed episodes, of validation species, that choose the best weights."""


@dataclass(frozen=True, slots=True)
class Tasks:
    """Episodes of one shape. Their inputs are images, or the extractor's features if there is one."""

    support: Tensor
    """(tasks, way × shot, ...)"""
    queries: Tensor
    """(tasks, way × queries, ...)"""
    labels: Tensor
    """Of the support, (way × shot,), the same in every task."""


class FewShotMethod(Method):
    """A subclass builds its layers in `__init__`, and writes `embed` and `fit`. The rest is optional."""

    Options: ClassVar[type[EpisodeOptions]] = EpisodeOptions
    stateless: ClassVar[bool] = False
    """Whether `forward` changes no buffer and draws no random number, so that each core can take a task."""

    def __init__(self, options: EpisodeOptions) -> None:
        super().__init__()
        self.options = options
        self.extractor: nn.Module | None = None
        """Frozen layers before `embed`. They are run once per photo and view, not once per episode."""
        self.batch_statistics = False
        """Whether queries are to be normalised by their own statistics, as some papers test."""

    def embed(self, inputs: Tensor) -> Tensor:
        """Describe each of `inputs` (photos, ...) on its own. Once trained, the result is cached."""
        return inputs

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        """Learn from embedded `support`. `labels` run from 0, for any species in any numbers."""
        raise NotImplementedError

    def forward(self, tasks: Tasks) -> Tensor:
        """Training's logits, (tasks, queries, way)."""
        logits = []
        for support, queries in zip(tasks.support, tasks.queries, strict=True):
            embedded = self.embed_quickly(torch.cat([support, queries]))
            logits.append(self.fit(embedded[: len(support)], tasks.labels)(embedded[len(support) :]))
        return torch.stack(logits)

    def tasks_at_once(self, device: torch.device) -> int:
        """How many of a step's tasks `forward` is given together. It must not change the gradient."""
        return 1

    def embed_quickly(self, inputs: Tensor) -> Tensor:
        """`embed`, in the precision of training."""
        with self.mixed_precision(inputs.device):
            return self.embed(inputs).to(inputs.dtype)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """The mean loss of `logits` (queries, way)."""
        return F.cross_entropy(logits, labels)

    def prepare(self, features: Tensor, labels: Tensor) -> None:
        """Look at the extractor's `features` of a sample of the training photos, before the first step."""

    def warm_up(self, species: int) -> WarmUp | None:
        """A first stage, in which the embedding learns to classify the training `species`."""
        return None

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.extractor is not None:
            self.extractor.eval()  # Its batch statistics are frozen too.
        return self


@dataclass(frozen=True, slots=True)
class WarmUp:
    share: float
    """Of the budget."""
    head: nn.Module
    """From embeddings to logits. It is discarded afterwards."""
    optimiser: Callable[[list[nn.Parameter]], torch.optim.Optimizer]
    schedule: Schedule
    batch: int


def species_weights(labels: Tensor) -> Tensor:
    """(way, support). Each row averages one species, so that a common one cannot swallow a rare one."""
    members = F.one_hot(labels).T
    return members / members.sum(1, keepdim=True)


def species_means(support: Tensor, labels: Tensor) -> Tensor:
    """(way, ...) from `support` (photos, ...)."""
    return torch.tensordot(species_weights(labels).to(support.dtype), support, 1)
