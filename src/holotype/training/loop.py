"""The one training loop: budget, schedule, validation, best weights, curves and checkpoints."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from holotype.errors import HolotypeError
from holotype.files import path_exists
from holotype.methods.base import Recipe
from holotype.progress import Progress
from holotype.training import checkpoint
from holotype.training.checkpoint import Checkpoint, Position
from holotype.training.curves import Point, write_curves
from holotype.training.record import CHECKPOINT, CURVES, Budget, StageOutcome

CHECKPOINT_SECONDS = 5.0
_POINTS = 100
_VALIDATIONS = 20
_FEWEST_STEPS_BETWEEN_VALIDATIONS = 25

type Figures = tuple[float, float]
"""Loss and accuracy."""


class DivergenceError(HolotypeError):
    """The loss is no longer a finite number."""


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    share: float
    """It takes this many times the budget's steps. Minutes are divided in proportion."""
    network: nn.Module
    optimiser: torch.optim.Optimizer
    recipe: Recipe
    """For its schedule, and for which weights to keep."""
    gradients: Callable[[Generator], Figures]
    """Leave one step's gradients in the network."""
    validate: Callable[[], Figures]
    begin: Callable[[], None] = lambda: None
    """Called once, when the stages before it hold their best weights."""

    def rate_factor(self, step: int, done: float) -> float:
        match self.recipe.schedule:
            case "one-cycle":
                return min(0.1 + 18 * done, 1) * (1 + math.cos(math.pi * done)) / 2
            case "halving":
                return 0.5 ** (step // self.recipe.halve_every)
            case "late-drop":
                return 1 if done < 0.9 else 0.1
            case "constant":
                return 1


def run_stages(
    stages: Sequence[Stage], budget: Budget, seed: int, folder: Path, progress: Progress
) -> Position:
    """Train from the folder's checkpoint, if it has one. Each network is left with its best weights."""
    saved = Checkpoint.read(folder / CHECKPOINT) if path_exists(folder / CHECKPOINT) else None
    position = saved.position if saved else Position()
    for stage in stages[len(position.finished) :]:
        if budget.steps is None:
            length = 60 * (budget.minutes or 0) * stage.share / sum(each.share for each in stages)
        else:
            length = round(budget.steps * stage.share)
        trainer = _Trainer(stage, position, length, budget.steps is None, seed, folder)
        if saved:
            trainer.resume(saved)
            saved = None
        else:
            trainer.begin()
        label = f"Training, {stage.name} ({'seconds' if trainer.timed else 'steps'})"
        for _ in progress(trainer.ticks(), label, math.ceil(length - trainer.spent)):
            pass
        position = Position([*position.finished, trainer.finish()], position.points)
    return position


class _Trainer:
    """Takes one stage through its `length`, which is in seconds if `timed`, and else in steps."""

    def __init__(self, stage: Stage, position: Position, length: float, timed: bool, seed: int, folder: Path):
        self.stage, self.position, self.length, self.timed = stage, position, length, timed
        self._seed, self._folder = seed, folder
        self._rates = [group["lr"] for group in stage.optimiser.param_groups]
        self._best: dict[str, Tensor] = {}
        self._validation_seconds = 0.0
        self._save_at = perf_counter() + CHECKPOINT_SECONDS

    @property
    def spent(self) -> float:
        return self.position.seconds if self.timed else self.position.step

    def begin(self) -> None:
        self.stage.begin()
        # Pretrained weights may be better than anything that training makes of them.
        self._validate()

    def resume(self, saved: Checkpoint) -> None:
        self.stage.network.load_state_dict(saved.current, strict=False)
        checkpoint.restore_optimiser(self.stage.optimiser, saved.optimiser)
        self._best = saved.best

    def ticks(self) -> Iterator[None]:
        """Train, and yield once for each step or second of the budget."""
        ticked = int(self.spent)
        # The first validation may have used up a very short time, and a stage still takes one step.
        while self.spent < self.length or (self.length > 0 and self.position.step == 0):
            before = self.spent
            self._step()
            ended = self.spent >= self.length
            if ended or int(before * _POINTS / self.length) < int(self.spent * _POINTS / self.length):
                self._add_point("train", *np.mean(self.position.recent, 0).tolist())
                self.position.recent.clear()
            if ended or self._validation_is_due():
                self._validate()
            if not ended and self._save_is_due():
                self._save()
            yield from [None] * (int(min(self.spent, self.length)) - ticked)
            ticked = int(self.spent)

    def finish(self) -> StageOutcome:
        self.stage.network.load_state_dict(self._best, strict=False)
        self.stage.network.zero_grad()
        best, position = self._best_validation(), self.position
        return StageOutcome(
            self.stage.name, position.step, position.seconds, position.step_seconds, best.step, best.accuracy
        )

    def _step(self) -> None:
        started, stage, position = perf_counter(), self.stage, self.position
        rng = np.random.default_rng([self._seed, len(position.finished), position.step])
        torch.manual_seed(int(rng.integers(2**63)))
        factor = stage.rate_factor(position.step, min(self.spent / self.length, 1))
        for group, rate in zip(stage.optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * factor

        stage.network.train()
        stage.optimiser.zero_grad()
        figures = stage.gradients(rng)
        self._check_finite(figures[0], "training")
        stage.optimiser.step()

        position.step += 1
        position.recent.append(figures)
        took = perf_counter() - started
        position.seconds += took
        position.step_seconds += took

    def _validation_is_due(self) -> bool:
        last = self._validations()[-1]
        if self.timed:
            # Validation counts against the minutes, so it is held to a tenth of them.
            return self.spent - last.seconds >= max(self.length / _VALIDATIONS, 9 * self._validation_seconds)
        return self.spent - last.step >= max(self.length / _VALIDATIONS, _FEWEST_STEPS_BETWEEN_VALIDATIONS)

    def _validate(self) -> None:
        started = perf_counter()
        self.stage.network.eval()
        with torch.no_grad():
            loss, accuracy = self.stage.validate()
        self._check_finite(loss, "validation")
        self._validation_seconds = perf_counter() - started
        self.position.seconds += self._validation_seconds
        self._add_point("validation", loss, accuracy)
        if self._best_validation().step == self.position.step:
            state = checkpoint.changing_state(self.stage.network)
            self._best = {name: tensor.to("cpu", copy=True) for name, tensor in state.items()}

    def _validations(self) -> list[Point]:
        wanted = self.stage.name, "validation"
        return [point for point in self.position.points if (point.stage, point.part) == wanted]

    def _best_validation(self) -> Point:
        if self.stage.recipe.keep == "loss":
            return min(self._validations(), key=lambda point: point.loss)
        return max(self._validations(), key=lambda point: (point.accuracy, -point.loss))

    def _add_point(self, part: str, loss: float, accuracy: float) -> None:
        position = self.position
        position.points.append(Point(self.stage.name, part, position.step, position.seconds, loss, accuracy))

    def _check_finite(self, loss: float, part: str) -> None:
        if not math.isfinite(loss):
            raise DivergenceError(
                f"The {part} loss is {loss} after {self.position.step} steps, so training has stopped. "
                f"Train again with a lower rate, such as --set rate={self._rates[0] / 10:g}."
            )

    def _save_is_due(self) -> bool:
        return perf_counter() >= self._save_at

    def _save(self) -> None:
        started, stage = perf_counter(), self.stage
        current = checkpoint.changing_state(stage.network)
        optimiser = checkpoint.optimiser_state(stage.optimiser)
        Checkpoint(self.position, current, self._best, optimiser).write(self._folder / CHECKPOINT)
        write_curves(self._folder / CURVES, self.position.points)
        # A large network is saved less often, so that saving stays a small part of the time.
        self._save_at = perf_counter() + max(CHECKPOINT_SECONDS, 50 * (perf_counter() - started))
