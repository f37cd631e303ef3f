"""What every trainable method has: options, a paper's preset, starting weights and an optimiser."""

from collections.abc import Mapping
from typing import Any, Literal

import torch
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt
from torch import nn

from holotype.networks.hardware import has_fast_bfloat16

# Not `type` statements: `holotype methods` reads an option's choices from its `Literal` annotation.
Augmentation = Literal["none", "crop", "crop-mirror", "vertical-flip", "strong"]
Schedule = Literal["one-cycle", "constant", "halving", "late-drop"]
type Preset = Mapping[str, object]


class Recipe(BaseModel):
    """A method's options. Each can be changed with `--set name=value`, and all are stored with the run."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    side: int = Field(84, ge=16, le=1024)
    """Photos are squeezed to this many pixels square."""
    augmentation: Augmentation = "crop-mirror"
    """How training photos are varied."""
    rate: PositiveFloat = 1e-3
    """The optimiser's highest learning rate."""
    schedule: Schedule = "one-cycle"
    """How the rate changes during training."""
    halve_every: PositiveInt = 2000
    """Steps between halvings, for the schedule `halving`."""
    keep: Literal["accuracy", "loss"] = "accuracy"
    """Which validation measure chooses the weights that are kept."""
    precision: Literal["auto", "float32"] = "auto"
    """With `auto`, large layers train in bfloat16 on hardware that has it."""
    full_steps: PositiveInt | None = None
    """How long to train when neither steps nor minutes are given. Without it, ten minutes."""


class Method(nn.Module):
    """The constructor only builds layers. It downloads nothing, as stored weights may soon fill them."""

    options: Any

    @property
    def side(self) -> int:
        """Of the images that it takes."""
        return self.options.side

    @classmethod
    def paper(cls, given: Preset) -> Preset:
        """The options of `--preset paper`. They may depend on those that the user has `given`."""
        return {}

    def initialise(self) -> str:
        """Set the weights that training starts from, and say where they came from."""
        return "scratch"

    def optimiser(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.trainable(), self.options.rate, fused=True)

    def clip_gradients(self) -> None:
        """Called before each step of the optimiser."""

    def trainable(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def uses_bfloat16(self, device: torch.device) -> bool:
        return self.options.precision == "auto" and has_fast_bfloat16(device)

    def mixed_precision(self, device: torch.device) -> torch.autocast:
        """Inside this context, convolutions and matrix products take the fastest format allowed."""
        kind = "cuda" if device.type == "cuda" else "cpu"
        return torch.autocast(kind, torch.bfloat16, enabled=self.uses_bfloat16(device))
