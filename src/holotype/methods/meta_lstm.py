"""The Meta-Learner LSTM (Ravi and Larochelle, 2017): the learner's weights are an LSTM's cell state."""

import math
from collections.abc import Sequence

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from holotype.methods.adapting import AdaptingMethod, AdaptingOptions, support_loss
from holotype.methods.base import Preset
from holotype.methods.few_shot import Tasks
from holotype.networks.learner import Block, Weights

_UNITS = 20
_RANGE = 10


class MetaLSTMOptions(AdaptingOptions):
    inner_steps: PositiveInt = 5
    """Updates of the learner, each on the whole support."""


def encode(values: Tensor) -> Tensor:
    """(n,) to (n, 2): size and sign, so that numbers of very different sizes can feed one LSTM."""
    large = values.abs() > math.exp(-_RANGE)
    size = torch.where(large, values.abs().log() / _RANGE, -1)
    sign = torch.where(large, values.sign(), math.exp(_RANGE) * values)
    return torch.stack([size, sign], 1)


class MetaLSTM(AdaptingMethod):
    Options = MetaLSTMOptions
    options: MetaLSTMOptions

    def __init__(self, options: MetaLSTMOptions) -> None:
        super().__init__(options)
        self.lstm = nn.LSTMCell(4, _UNITS)
        # Each gate is affine in the LSTM's output, the weight itself, and the gate's last value.
        self.forget, self.input = nn.Linear(_UNITS + 2, 1), nn.Linear(_UNITS + 2, 1)
        for module in self.lstm, self.forget, self.input:
            for parameter in module.parameters():
                nn.init.uniform_(parameter, -0.01, 0.01)
        nn.init.uniform_(self.forget.bias, 4, 5)
        nn.init.uniform_(self.input.bias, -5, -4)

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        one_shot = given.get("shot", 1) == 1
        return {
            "inner_steps": 12 if one_shot else 8,
            "queries": 15,
            "head": "learned",
            "train_statistics": "batch",
            "schedule": "constant",
            "augmentation": "none",
            "full_steps": 75_000 if one_shot else 50_000,
        }

    def blocks(self) -> Sequence[Block]:
        return [Block(32, 2, padding=1, relu_first=False, epsilon=1e-3)] * 4

    def forward(self, tasks: Tasks) -> Tensor:
        """The LSTM reads one task's loss, so tasks run one at a time."""
        forward = super().forward
        pairs = zip(tasks.support.split(1), tasks.queries.split(1), strict=True)
        return torch.cat([forward(Tasks(support, queries, tasks.labels)) for support, queries in pairs])

    def adapt(self, support: Tensor, labels: Tensor) -> Weights:
        start = self.learner.start(1, int(labels.max()) + 1).tensors

        def unflattened(flat: Tensor) -> Weights:
            parts = flat.split([each.numel() for each in start])
            return Weights([part.view(each.shape) for part, each in zip(parts, start, strict=True)])

        theta = torch.cat([each.flatten() for each in start])
        forget = enter = torch.zeros_like(theta)
        state = None
        for _ in range(self.options.inner_steps):
            # The loss and gradient are inputs, and pass no gradient back. The chain of θ does.
            probe = theta.detach().requires_grad_()
            loss = support_loss(self.learner(support, unflattened(probe)).logits, labels, self.options.way)
            # The authors divide the mean gradient by the batch size once more.
            gradient = torch.autograd.grad(loss, probe)[0] / (self.options.way * self.options.shot)
            with torch.set_grad_enabled(self.training):
                seen = torch.cat([encode(loss.detach()[None]).expand(len(theta), -1), encode(gradient)], 1)
                state = self.lstm(seen, state)
                forget = self.forget(torch.column_stack([state[0], theta, forget])).squeeze(1)
                enter = self.input(torch.column_stack([state[0], theta, enter])).squeeze(1)
                theta = forget.sigmoid() * theta - enter.sigmoid() * gradient
        return unflattened(theta)

    def clip_gradients(self) -> None:
        nn.utils.clip_grad_norm_(self.trainable(), 0.25)
