"""Prototypical Networks (Snell, Swersky and Zemel, 2017)."""

from torch import Tensor, nn

from holotype.methods.base import Preset
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score, species_means
from holotype.networks.conv4 import Conv4


def nearest_prototype(support: Tensor, labels: Tensor) -> Score:
    """Logits are minus the squared distance to each species' mean of `support` (photos, width)."""
    prototypes = species_means(support, labels)
    return lambda queries: -(queries[:, None] - prototypes).square().sum(2)


class ProtoNet(FewShotMethod):
    def __init__(self, options: EpisodeOptions) -> None:
        super().__init__(options)
        self.network = Conv4(options.side)

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {
            "train_way": 30 if given.get("shot", 1) == 1 else 20,
            "queries": 15,
            "schedule": "halving",
            "augmentation": "none",
            "full_steps": 20_000,
        }

    def initialise(self) -> str:
        # From the usual scale of 1, squared distances start in the hundreds and the softmax is saturated.
        nn.init.constant_(self.network.get_parameter("3.1.weight"), 4 / self.network.width**0.5)
        return "scratch"

    def embed(self, inputs: Tensor) -> Tensor:
        return self.network(inputs)

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        return nearest_prototype(support, labels)
