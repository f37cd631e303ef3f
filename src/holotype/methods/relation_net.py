"""Relation Network (Sung and others, 2018)."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.base import Preset
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score, Tasks, species_means
from holotype.networks.conv4 import block


class RelationOptions(EpisodeOptions):
    side: int = Field(84, ge=28, le=1024)


class RelationNet(FewShotMethod):
    """A relation is the sigmoid of the logit that `fit` gives."""

    Options = RelationOptions

    def __init__(self, options: RelationOptions) -> None:
        super().__init__(options)
        self.network = nn.Sequential(
            block(3, padding=0), block(64, padding=0), block(64, pool=False), block(64, pool=False)
        )
        side = ((options.side - 2) // 2 - 2) // 2
        padding = 1 if side < 10 else 0  # As the authors do for Omniglot's 5×5 maps.
        for _ in range(2):
            side = (side + 2 * padding - 2) // 2
        first = block(128, padding=padding)
        self.join = first.pop(0)
        self.compare = nn.Sequential(
            first,
            block(64, padding=padding),
            nn.Flatten(),
            nn.Linear(64 * side**2, 8),
            nn.ReLU(),
            nn.Linear(8, 1),
        )

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {
            "queries": 15 if given.get("shot", 1) == 1 else 10,
            "schedule": "halving",
            "halve_every": 100_000,
            "augmentation": "none",
            "full_steps": 500_000,
        }

    def initialise(self) -> str:
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out")
                nn.init.zeros_(layer.get_parameter("bias"))
            elif isinstance(layer, nn.Linear):
                nn.init.normal_(layer.weight, std=0.01)
                nn.init.ones_(layer.bias)
        return "scratch"

    def embed(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        # The paper sums a species' maps. This is that sum at the trained shot, and as large at any other.
        sums = species_means(support, labels) * self.options.shot
        # Convolving a concatenation is convolving each half and adding: once a photo, not once a pair.
        assert isinstance(self.join, nn.Conv2d)
        for_species, for_query = self.join.weight.chunk(2, dim=1)
        species = F.conv2d(sums, for_species, self.join.bias, padding=self.join.padding)
        padding = self.join.padding

        def score(queries: Tensor) -> Tensor:
            pairs = F.conv2d(queries, for_query, padding=padding)[:, None] + species
            pairs = pairs.flatten(0, 1).contiguous(memory_format=torch.channels_last)
            return self.compare(pairs).view(len(queries), -1)

        return score

    def forward(self, tasks: Tasks) -> Tensor:
        with self.mixed_precision(tasks.support.device):
            return super().forward(tasks).to(tasks.support.dtype)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.mse_loss(logits.sigmoid(), F.one_hot(labels, logits.shape[1]).to(logits.dtype))

    def clip_gradients(self) -> None:
        nn.utils.clip_grad_norm_(self.network.parameters(), 0.5)
        nn.utils.clip_grad_norm_([*self.join.parameters(), *self.compare.parameters()], 0.5)
