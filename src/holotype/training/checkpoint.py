"""Everything needed to go on after a kill, in one file that is replaced whole."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn

from holotype.training.curves import Point
from holotype.training.record import StageOutcome
from holotype.training.weights import load_tensors, save_tensors


@dataclass
class Position:
    """Where training stands. Random numbers are drawn from the seed and the step, so they have no state."""

    finished: list[StageOutcome] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    step: int = 0
    seconds: float = 0
    """Spent on this stage, validation included."""
    step_seconds: float = 0
    recent: list[tuple[float, float]] = field(default_factory=list)
    """Loss and accuracy of the steps that no point shows yet."""


@dataclass(frozen=True, slots=True)
class Checkpoint:
    position: Position
    current: dict[str, Tensor]
    best: dict[str, Tensor]
    optimiser: dict[str, Tensor]

    def write(self, path: Path) -> None:
        groups = {"current": self.current, "best": self.best, "optimiser": self.optimiser}
        tensors = {
            f"{group}/{name}": each for group, members in groups.items() for name, each in members.items()
        }
        save_tensors(path, tensors, json.dumps(asdict(self.position)))

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        tensors, note = load_tensors(path)
        position = json.loads(note)
        position["finished"] = [StageOutcome(**each) for each in position["finished"]]
        position["points"] = [Point(**each) for each in position["points"]]
        groups: dict[str, dict[str, Tensor]] = {"current": {}, "best": {}, "optimiser": {}}
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups[group][name] = tensor
        return cls(Position(**position), **groups)


def changing_state(network: nn.Module) -> dict[str, Tensor]:
    """All that training can change: the state without the frozen parameters."""
    parameters = network.named_parameters(remove_duplicate=False)
    frozen = {name for name, parameter in parameters if not parameter.requires_grad}
    return {name: tensor for name, tensor in network.state_dict().items() if name not in frozen}


def optimiser_state(optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    states = optimiser.state_dict()["state"]
    return {f"{index}/{name}": each for index, state in states.items() for name, each in state.items()}


def restore_optimiser(optimiser: torch.optim.Optimizer, tensors: dict[str, Tensor]) -> None:
    states: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        index, name = key.split("/")
        states.setdefault(int(index), {})[name] = tensor
    optimiser.load_state_dict({**optimiser.state_dict(), "state": states})
