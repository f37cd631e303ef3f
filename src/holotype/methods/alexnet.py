"""Sim AlexNet, the AlexNet that it comes from, each of its three improvements alone, and ZFNet."""

from typing import ClassVar, Literal

from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from holotype.methods.base import Method, Preset
from holotype.methods.supervised import ClassifierOptions, Pupil, SupervisedMethod
from holotype.networks.alexnet import CENTRES, AlexNet


class AlexNetOptions(ClassifierOptions):
    side: Literal[227] = 227
    """The network's input."""
    distil: NonNegativeFloat = 5
    """How strongly the last convolution also learns to imitate a pretrained ResNet-34."""
    first_weights: Literal["pytorch", "keras"] = "pytorch"
    """Which library's way of drawing them to follow. Keras's is Glorot's."""


class WideOptions(AlexNetOptions):
    optimiser: Literal["muon", "adamw", "sgd"] = "adamw"
    """Muon's own work would outweigh a step on hidden layers this wide. SGD has a momentum of 0.9."""
    rate: PositiveFloat = 3e-4


class SimAlexNetOptions(AlexNetOptions):
    transfer: bool = False
    """Train AlexNet first, for the same number of steps, and start from its convolutions."""


class Original(SupervisedMethod):
    Options: ClassVar[type[ClassifierOptions]] = WideOptions
    switches: ClassVar[tuple[str, ...]] = ()

    def __init__(self, options: AlexNetOptions, species: int) -> None:
        super().__init__(options, species)
        self.network = AlexNet(species, **dict.fromkeys(self.switches, True))

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {**super().paper(given), "distil": 0, "first_weights": "keras"}

    def initialise(self) -> str:
        if self.options.first_weights == "keras":
            for layer in self.modules():
                if isinstance(layer, nn.Conv2d | nn.Linear):
                    nn.init.xavier_uniform_(layer.weight)
                    nn.init.zeros_(layer.get_parameter("bias"))
        return "scratch"

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)

    def pupil(self) -> Pupil | None:
        layer = self.network.convolutions.get_submodule("conv5")
        assert isinstance(layer, nn.Conv2d)
        return Pupil(layer, CENTRES, self.options.distil) if self.options.distil else None


class Improvement1(Original):
    switches = ("slim",)


class Improvement2(Original):
    switches = ("one_hidden",)


class Improvement3(Original):
    switches = ("averaged",)


class ZFNet(Original):
    switches = ("zeiler",)


class SimAlexNet(Original):
    Options = SimAlexNetOptions
    inherits_from = "alexnet"
    switches = ("slim", "one_hidden", "averaged")

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        return {**super().paper(given), "transfer": True}

    def parent(self) -> Original | None:
        if not self.options.transfer:
            return None
        options = self.options
        if options.optimiser == "muon":
            options = WideOptions(**options.model_dump(exclude={"transfer", "optimiser", "rate"}))
        return Original(options, self.network.head.out_features)

    def inherit(self, parent: Method) -> None:
        assert isinstance(parent, Original)
        self.network.inherit(parent.network)
