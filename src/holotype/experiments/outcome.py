"""What became of one run, and the figures that follow from its training alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holotype.experiments.claims import Reading
from holotype.experiments.design import Curve, Run
from holotype.experiments.plan import Share
from holotype.training.curves import Point
from holotype.training.record import Record

_LEAST_ACCURACY_GAIN = 1
_LEAST_SHARE_OF_ERRORS = 0.1
_LEAST_LOSS_GAIN = 0.01
"""However flat a curve looks, each doubling of its length is allowed so much."""


@dataclass(frozen=True, slots=True)
class Outcome:
    run: Run
    share: Share
    record: Record | None = None
    """None if it was not trained."""
    points: Sequence[Point] = ()
    """Of its last stage."""
    problem: str = ""
    """Why it was not."""
    start: Outcome | None = None

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.record.stages) if self.record else 0

    @property
    def kept_step(self) -> int | None:
        """Of its last stage. It is 0 where training only made the model worse."""
        return self.record.stages[-1].best_step if self.record else None

    @property
    def minutes(self) -> float:
        return sum(stage.seconds for stage in self.record.stages) / 60 if self.record else 0

    @property
    def fraction(self) -> float:
        """Of the paper's training."""
        return self.steps / self.share.need.full_steps

    def curve(self, kind: Curve) -> tuple[list[int], list[float]]:
        """Steps, and the values at them. Accuracies are in percent."""
        part, measure = kind.value
        points, scale = [each for each in self.points if each.part == part], 1 if measure == "loss" else 100
        return [each.step for each in points], [scale * getattr(each, measure) for each in points]

    def room(self, score: float) -> float:
        """The points that full training might add to a `score`.

        Learning curves are close to straight, or flatten, against the logarithm of the steps. So each
        doubling that was cut is allowed what the last one gained on validation. But a curve is also flat
        before it takes off, so a model with many errors is allowed more.
        """
        steps, accuracies = map(np.array, self.curve(Curve.VALIDATION_ACCURACY))
        gain = accuracies.max() - accuracies[steps <= steps[-1] / 2].max()
        errors = 100 - score
        gain = max(gain, _LEAST_ACCURACY_GAIN, _LEAST_SHARE_OF_ERRORS * errors)
        return min(gain * self._doublings_cut(), errors)

    def final_loss(self) -> Reading:
        """Over the last tenth of its curve. It might yet fall, by the same rule."""
        losses = np.array(self.curve(Curve.TRAINING_LOSS)[1])
        tenth, half = math.ceil(len(losses) / 10), math.ceil(len(losses) / 2)
        final = losses[-tenth:]
        gain = max(losses[half - tenth : half].mean() - final.mean(), _LEAST_LOSS_GAIN)
        return Reading(final, self.run.name, -min(gain * self._doublings_cut(), final.mean()))

    def epoch_seconds(self) -> Reading:
        """From the few steps that were timed side by side, before any training."""
        need = self.share.need
        return Reading(np.array(need.pace.steps) * need.epoch_steps, self.run.name)

    def _doublings_cut(self) -> float:
        own = -math.log2(min(max(self.fraction, 1e-9), 1))
        return max(own, self.start._doublings_cut()) if self.start else own
