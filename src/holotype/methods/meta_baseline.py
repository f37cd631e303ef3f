"""Meta-Baseline (Chen and others, 2021): train a classifier, then tune it on episodes scored by cosine."""

from functools import partial
from typing import Literal

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.base import Preset, Schedule
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score, WarmUp, species_means
from holotype.networks.conv4 import Conv4
from holotype.networks.resnet12 import ResNet12

_SGD = partial(torch.optim.SGD, momentum=0.9, weight_decay=5e-4)


class MetaBaselineOptions(EpisodeOptions):
    side: int = Field(80, ge=16, le=1024)
    backbone: Literal["resnet12", "conv4"] = "resnet12"
    """The authors' network, or the far cheaper one of the other baselines."""
    classifier_share: float = Field(0.7, ge=0, lt=1)
    """The part of the budget that the classifier stage takes."""
    classifier_rate: PositiveFloat = 0.02
    """Its highest learning rate."""
    classifier_schedule: Schedule = "one-cycle"
    """How that rate changes."""
    batch: PositiveInt = 16
    """Its photos a step."""


class MetaBaseline(FewShotMethod):
    Options = MetaBaselineOptions
    options: MetaBaselineOptions

    def __init__(self, options: MetaBaselineOptions) -> None:
        super().__init__(options)
        self.network = ResNet12() if options.backbone == "resnet12" else Conv4(options.side)
        self.temperature = nn.Parameter(torch.tensor(10.0))

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        # 100 epochs of mini-ImageNet are 30,000 steps, and 4,000 steps of episodes follow.
        return {
            "classifier_share": 30 / 34,
            "classifier_rate": 0.1,
            "batch": 128,
            "tasks": 4,
            "queries": 15,
            "classifier_schedule": "late-drop",
            "schedule": "constant",
            "full_steps": 34_000,
        }

    def warm_up(self, species: int) -> WarmUp:
        options = self.options
        head = nn.Linear(self.network.width, species)
        optimiser = partial(_SGD, lr=options.classifier_rate)
        return WarmUp(options.classifier_share, head, optimiser, options.classifier_schedule, options.batch)

    def optimiser(self) -> torch.optim.Optimizer:
        return _SGD(self.trainable(), self.options.rate)

    def embed(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        prototypes = F.normalize(species_means(support, labels))
        return lambda queries: self.temperature * F.normalize(queries) @ prototypes.T
