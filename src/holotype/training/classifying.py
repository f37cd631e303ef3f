"""Training on batches of labelled photos: the classifiers, and a few-shot method's warm-up."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.supervised import SupervisedMethod
from holotype.training.augment import VARIATIONS, Variation
from holotype.training.collection import Example
from holotype.training.distil import Teacher
from holotype.training.episodes import Pick
from holotype.training.inputs import Bench, Pixels
from holotype.training.loop import Figures, Stage
from holotype.training.parts import Parts


class Labelled:
    """Photos with their species' numbers."""

    def __init__(self, examples: Sequence[Example], species: Sequence[str], device: torch.device) -> None:
        number = {name: index for index, name in enumerate(species)}
        labels = np.array([number[example.species] for example in examples])
        self.picks, self.labels = [Pick(example) for example in examples], torch.tensor(labels, device=device)
        # Every species is drawn as often, so that a common one does not swallow a rare one.
        odds = 1 / np.bincount(labels)[labels]
        self._chances = odds / odds.sum()

    def at(self, indices: list[int]) -> tuple[list[Pick], Tensor]:
        return [self.picks[index] for index in indices], self.labels[indices]

    def batch(self, size: int, rng: Generator) -> tuple[list[Pick], Tensor]:
        return self.at(rng.choice(len(self.picks), size, p=self._chances).tolist())


def accuracy(logits: Tensor, labels: Tensor) -> float:
    return (logits.argmax(-1) == labels).float().mean().item()


def classifier_stages(
    method: SupervisedMethod, parent: SupervisedMethod | None, parts: Parts, bench: Bench
) -> list[Stage]:
    """A `parent` is trained first, and `method` then inherits from it."""
    species = parts.species
    seen, held_out = (Labelled(each, species, bench.device) for each in (parts.training, parts.validation))
    varied = Pixels(seen.picks, method.side, VARIATIONS[method.options.augmentation], bench)
    whole = Pixels(held_out.picks, method.side, Variation(), bench)

    def stage(name: str, network: SupervisedMethod, begin: Callable[[], None]) -> Stage:
        lesson = _Lesson(network.to(bench.device), seen, varied, bench)
        validate = partial(_validate, network, held_out, whole)
        return Stage(name, 1, lesson, lesson.optimiser(), network.options, lesson.gradients, validate, begin)

    if parent is None:
        return [stage("classifier", method, lambda: None)]
    parent.initialise()
    return [
        stage("parent", parent, lambda: None),
        stage("classifier", method, partial(method.inherit, parent)),
    ]


class _Lesson(nn.Module):
    """A classifier with its teacher, if it has one."""

    def __init__(self, method: SupervisedMethod, photos: Labelled, pixels: Pixels, bench: Bench) -> None:
        super().__init__()
        self.method, self._photos, self._pixels = method, photos, pixels
        self._teacher: Teacher | None = None
        if pupil := method.pupil():
            self._teacher = Teacher(method, pupil, photos.picks, bench)
            self.projection = self._teacher.projection
            bench.cleanup.enter_context(pupil.layer.register_forward_hook(self._note_maps))

    def optimiser(self) -> torch.optim.Optimizer:
        optimiser = self.method.optimiser()
        if self._teacher:
            optimiser.add_param_group({"params": list(self.projection.parameters())})
        return optimiser

    def gradients(self, rng: Generator) -> Figures:
        """The loss that is reported is the cross-entropy alone."""
        options = self.method.options
        picks, labels = self._photos.batch(options.batch, rng)
        views = [self._pixels.variation.draw(rng) for _ in picks]
        with self.method.mixed_precision(labels.device):
            logits = self.method(self._pixels.seen_as(picks, views)).float()
        loss = F.cross_entropy(logits, labels, label_smoothing=options.smoothing)
        (loss + self._teacher.loss(self._maps, picks, views) if self._teacher else loss).backward()
        self.method.clip_gradients()
        return loss.item(), accuracy(logits, labels)

    def _note_maps(self, layer: nn.Module, inputs: object, maps: Tensor) -> None:
        self._maps = maps


def _validate(method: SupervisedMethod, photos: Labelled, pixels: Pixels) -> Figures:
    size, rng, batches = method.options.batch, np.random.default_rng(0), []
    for picks in batched(photos.picks, size, strict=False):
        with method.mixed_precision(photos.labels.device):
            batches.append(method(pixels(picks, rng)).float())
    logits = torch.cat(batches)
    return F.cross_entropy(logits, photos.labels).item(), accuracy(logits, photos.labels)
