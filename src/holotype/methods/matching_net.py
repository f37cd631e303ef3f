"""Matching Networks (Vinyals and others, 2016), with the settings of Ravi and Larochelle's code."""

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.base import Preset
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score, species_weights
from holotype.networks.conv4 import Conv4

_READS = 3


class MatchingOptions(EpisodeOptions):
    full_context: bool = False
    """Embed the support and each query in the context of the whole support."""
    scale: PositiveFloat = 10
    """Cosines are multiplied by this before the softmax. The paper has 1, which leaves it nearly flat."""
    dropout: float = Field(0, ge=0, lt=1)
    """After each block."""


class FullContext(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.both_ways = nn.LSTM(width, width, bidirectional=True)
        self.reader = nn.LSTMCell(2 * width, width)

    def support(self, embedded: Tensor) -> Tensor:
        forwards, backwards = self.both_ways(embedded)[0].chunk(2, dim=1)
        return embedded + forwards + backwards

    def queries(self, embedded: Tensor, support: Tensor) -> Tensor:
        hidden, cell = embedded, torch.zeros_like(embedded)
        for _ in range(_READS):
            read = (hidden @ support.T).softmax(1) @ support
            hidden, cell = self.reader(torch.cat([embedded, read], 1), (hidden, cell))
            hidden = hidden + embedded
        return hidden


class MatchingNet(FewShotMethod):
    Options = MatchingOptions
    options: MatchingOptions

    def __init__(self, options: MatchingOptions) -> None:
        super().__init__(options)
        self.network = Conv4(options.side, options.dropout)
        self.context = FullContext(self.network.width) if options.full_context else None

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {
            "scale": 1,
            "dropout": 0.1,
            "queries": 15,
            "rate": 1e-4,
            "schedule": "constant",
            "augmentation": "none",
            "full_steps": 75_000,
        }

    def embed(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        if self.context:
            support = self.context.support(support)
        directions = F.normalize(support)
        # A mean where the paper has a sum: the same for even numbers of photos, and fair for uneven ones.
        votes = species_weights(labels).T.to(support.dtype)

        def score(queries: Tensor) -> Tensor:
            if self.context:
                queries = self.context.queries(queries, support)
            attention = (self.options.scale * F.normalize(queries) @ directions.T).softmax(1)
            return (attention @ votes).clamp_min(1e-30).log()

        return score
