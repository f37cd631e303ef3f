"""How long a method's steps take on this machine. It needs no download, and keeps nothing."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import torch

from holotype.methods.few_shot import FewShotMethod
from holotype.methods.supervised import SupervisedMethod
from holotype.parallel import workers
from holotype.progress import silent
from holotype.training.classifying import classifier_stages
from holotype.training.episodic import few_shot_stages
from holotype.training.inputs import Bench
from holotype.training.loop import Stage
from holotype.training.parts import Parts
from holotype.training.syllabus import Syllabus

_CLASSIFIER_PHOTOS = 64


@dataclass(frozen=True, slots=True)
class Pace:
    steps: tuple[float, ...]
    """The seconds that each of a few steps took."""
    shot: float = 0
    """The seconds to score an episode of embedded photos, divided by its shots."""

    @property
    def step(self) -> float:
        return float(np.mean(self.steps))


def measure_pace(
    method: type[FewShotMethod | SupervisedMethod], recipe: Any, parts: Parts, device: torch.device
) -> Pace:
    """Take real steps, with random weights, on a few of the training photos."""
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        cleanup.enter_context(torch.random.fork_rng([]))
        bench = Bench(Path(folder), device, None, silent, cleanup)
        if issubclass(method, FewShotMethod):
            return _few_shot_pace(method(recipe), parts, bench)
        network = method(recipe, len(parts.species))
        sample = parts.training[:: len(parts.training) // _CLASSIFIER_PHOTOS + 1]
        few = replace(parts, training=sample, validation=sample[:1])
        (stage,) = classifier_stages(network, None, few, bench)
        _step(stage)  # A large network's memory settles only after two steps.
        return Pace(_timed(partial(_step, stage), 3, fewest=2))


def _few_shot_pace(method: FewShotMethod, parts: Parts, bench: Bench) -> Pace:
    options = method.options
    syllabus = Syllabus.of(options, parts.training, parts.validation)
    way, photos = syllabus.shape.way, options.shot + options.queries
    pool = {name: bursts[:photos] for name, bursts in islice(syllabus.pool.items(), way)}
    one = replace(syllabus.validation[0], queries=syllabus.validation[0].queries[:1])

    # Enough tasks to fill the cores tell the time of any number, and one view that of any.
    tasks = min(options.tasks, method.tasks_at_once(bench.device) * workers())
    method.options = options.model_copy(update={"tasks": tasks, "views": 1})
    stages = few_shot_stages(method, replace(syllabus, pool=pool, validation=[one]), bench)
    means = [stage.share * np.mean(_timed(partial(_step, stage), 0.5)) for stage in stages]
    return Pace(
        (float(sum(means)) * options.tasks / tasks,), _episode_seconds(method, bench.device) / options.shot
    )


@torch.no_grad()
def _episode_seconds(method: FewShotMethod, device: torch.device) -> float:
    options = method.eval().options
    image = torch.randn(1, 3, method.side, method.side, device=device)
    embedded = method.embed(image if method.extractor is None else method.extractor(image))
    labels = torch.arange(options.way, device=device).repeat_interleave(options.shot)
    support = torch.randn(len(labels), *embedded.shape[1:], device=device)
    return float(np.mean(_timed(lambda: method.fit(support, labels)(support).cpu(), 0.1)))


def _step(stage: Stage) -> None:
    stage.network.train()
    stage.optimiser.zero_grad()
    stage.gradients(np.random.default_rng(0))
    stage.optimiser.step()


def _timed(work: Callable[[], object], seconds: float, fewest: int = 1) -> tuple[float, ...]:
    work()  # The first call also compiles kernels and takes memory.
    took: list[float] = []
    while sum(took) < seconds or len(took) < fewest:
        started = perf_counter()
        work()
        took.append(perf_counter() - started)
    return tuple(took)
