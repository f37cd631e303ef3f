"""Model-Agnostic Meta-Learning (Finn, Abbeel and Levine, 2017), on the learner of the DL-MAML paper."""

from collections.abc import Sequence
from typing import Literal

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from holotype.methods.adapting import AdaptingMethod, AdaptingOptions, support_loss
from holotype.methods.base import Preset
from holotype.networks.learner import Block, Weights

FOUR_BLOCKS = (Block(32, 2), Block(32, 2), Block(32, 2), Block(32, 1))
# The last norm sees one number a photo. With the usual tiny epsilon, a channel in which five support photos
# happen to agree is magnified hundreds of times, and training collapses to chance.
EXTRA_BLOCKS = (Block(512, None), Block(1024, None, epsilon=1))


class MAMLOptions(AdaptingOptions):
    side: Literal[84] = 84
    """The learner's input."""
    tasks: PositiveInt = 4
    inner_rate: PositiveFloat = 0.01
    """The rate of the steps on the support."""
    inner_steps: PositiveInt = 5
    """Their number, in training and afterwards."""
    order: Literal["first", "second"] = "second"
    """First order treats the inner gradients as constants."""
    optimiser: Literal["adam", "sgd"] = "adam"
    """Of the outer loop."""
    extra_blocks: bool = False
    """Two more blocks, of 512 and 1,024 filters."""
    l2: NonNegativeFloat = 0
    """λ. The objective is the mean loss of a step's tasks plus (λ/2)‖θ‖²."""


class MAML(AdaptingMethod):
    Options = MAMLOptions
    options: MAMLOptions
    stateless = True

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {
            "queries": given.get("shot", 1),
            "tasks": 8,
            "order": "second",
            "optimiser": "sgd",
            "rate": 1e-3,
            "schedule": "constant",
            "head": "learned",
            "train_statistics": "batch",
            "augmentation": "crop",
            "full_steps": 10_000,
        }

    @property
    def inner_steps(self) -> int:
        return self.options.inner_steps

    def blocks(self) -> Sequence[Block]:
        return FOUR_BLOCKS + EXTRA_BLOCKS if self.options.extra_blocks else FOUR_BLOCKS

    def tasks_at_once(self, device: torch.device) -> int:
        options = self.options
        if device.type != "cpu":
            return options.tasks
        # One task's maps fit a CPU's cache. But a few small tasks can share one read of the dense kernel.
        return max(20 // (options.way * options.shot), 1) if options.extra_blocks else 1

    def adapt(self, support: Tensor, labels: Tensor) -> Weights:
        options = self.options
        second_order = self.training and options.order == "second"
        weights = self.learner.start(len(support), int(labels.max()) + 1)
        for _ in range(self.inner_steps):
            result = self.learner(support, weights)
            loss = support_loss(result.logits, labels, options.way)
            weights = self.learner.descend(weights, result, loss, options.inner_rate, second_order)
        return weights

    def optimiser(self) -> torch.optim.Optimizer:
        # The gradient of (λ/2)‖θ‖² is λθ, which is what both optimisers add as `weight_decay`.
        kind = torch.optim.Adam if self.options.optimiser == "adam" else torch.optim.SGD
        return kind(self.trainable(), self.options.rate, weight_decay=self.options.l2, fused=True)

    def clip_gradients(self) -> None:
        nn.utils.clip_grad_value_(self.trainable(), 10)  # As in Finn's code.
