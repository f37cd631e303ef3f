"""The residual prototypical network for fish (Yuan Peisen, Song Jin and Xu Huanliang)."""

from typing import Literal

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from holotype.methods.base import Preset
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score
from holotype.methods.protonet import nearest_prototype
from holotype.networks.pretrained import RESNET18
from holotype.networks.residual import ResidualNetwork


class ResidualOptions(EpisodeOptions):
    side: int = Field(224, ge=64, le=1024)
    views: PositiveInt = 4
    """How many views of each training photo the frozen blocks compute, once."""
    weights: Literal["imagenet", "scratch"] = "imagenet"
    """What the network starts from, unless `--start` names a run."""
    tune: Literal["last-block", "all"] = "last-block"
    """Which blocks are trained. Pre-training is `weights=scratch` with `tune=all`."""
    downsample: Literal["pool", "stride"] = "stride"
    """A max-pool after each block, as the paper states, or ResNet-18's strides."""


class ResidualProtoNet(FewShotMethod):
    Options = ResidualOptions
    options: ResidualOptions

    def __init__(self, options: ResidualOptions) -> None:
        super().__init__(options)
        self.network = ResidualNetwork(strided=options.downsample == "stride")
        self.first_tuned = 3 if options.tune == "last-block" else 0
        if self.first_tuned:
            self.extractor = nn.Sequential(self.network.stem, *self.network.blocks[:3]).requires_grad_(False)

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {
            "shot": 15,
            "queries": 15,
            "tasks": 20,
            "rate": 1e-3,
            "schedule": "constant",
            "augmentation": "crop",
            "downsample": "pool",
            "full_steps": 1000,
        }

    def initialise(self) -> str:
        if self.options.weights == "scratch":
            return "scratch"
        self.network.load_imagenet()
        return str(RESNET18)

    def embed(self, inputs: Tensor) -> Tensor:
        maps = inputs if self.first_tuned else self.network.stem(inputs)
        for block in self.network.blocks[self.first_tuned :]:
            maps = block(maps)
        return maps.mean((2, 3))

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        return nearest_prototype(support, labels)
