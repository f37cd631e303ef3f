"""MAML on the network that Finn, Abbeel and Levine use for Omniglot's 28 px drawings."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import PositiveInt

from holotype.methods.base import Preset
from holotype.methods.maml import MAML, MAMLOptions
from holotype.networks.learner import Block


class OmniglotOptions(MAMLOptions):
    side: Literal[28] = 28  # type: ignore[assignment]
    test_steps: PositiveInt = 3
    """Inner steps once training is over."""


class OmniglotMAML(MAML):
    """The authors' head reads the mean of the last 2×2 map. Ours reads all of it."""

    Options = OmniglotOptions  # type: ignore[assignment]
    options: OmniglotOptions

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        changes = {"tasks": 32, "inner_steps": 1, "inner_rate": 0.4, "optimiser": "adam"}
        return {**super().paper(given), **changes, "augmentation": "none", "full_steps": 60_000}

    @property
    def inner_steps(self) -> int:
        return self.options.inner_steps if self.training else self.options.test_steps

    def blocks(self) -> Sequence[Block]:
        return [Block(64, None, padding=1, relu_first=False, epsilon=1e-3, stride=2)] * 4

    def tasks_at_once(self, device: torch.device) -> int:
        return max(4 // self.options.shot, 1) if device.type == "cpu" else self.options.tasks
