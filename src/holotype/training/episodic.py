"""Training a few-shot method on episodes, and validating it on species that it is not trained on."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.methods.few_shot import FewShotMethod, Tasks, WarmUp
from holotype.parallel import workers
from holotype.training.augment import VARIATIONS, Variation
from holotype.training.classifying import Labelled, accuracy
from holotype.training.episodes import Episode, Pick, training_episode
from holotype.training.inputs import Bench, Inputs, inputs_for
from holotype.training.loop import Figures, Stage
from holotype.training.syllabus import Syllabus

_PREPARED_BYTES = 2**25
"""`prepare` sees a sample of the training photos, whose features take this much memory."""
_BATCH = 32

type Spread = Callable[[Callable[[Tasks], Any], Iterable[Tasks]], Iterable[Any]]
"""`map`, or a version of it that uses threads."""


def few_shot_stages(method: FewShotMethod, syllabus: Syllabus, bench: Bench) -> list[Stage]:
    options, picks = method.to(bench.device).options, syllabus.picks()
    held_out = syllabus.validation_picks()
    inputs = inputs_for(method, picks, VARIATIONS[options.augmentation], bench)
    whole = inputs_for(method, held_out, Variation(), bench)
    validate = partial(_validate, method, syllabus.validation, held_out, whole)
    photos = Labelled([pick.example for pick in picks if not pick.rotated], list(syllabus.pool), bench.device)
    if method.extractor is not None:
        _prepare(method, photos, inputs)

    spread = _task_spreader(method, bench)

    def gradients(rng: Generator) -> Figures:
        episodes = [training_episode(syllabus.pool, syllabus.shape, rng) for _ in range(options.tasks)]
        return _episode_gradients(method, episodes, inputs, rng, bench.device, spread)

    warm_up = method.warm_up(len(syllabus.pool))
    share = 1 - warm_up.share if warm_up else 1
    stage = Stage("episodes", share, method, method.optimiser(), options, gradients, validate)
    if not (warm_up and warm_up.share):
        return [stage]
    return [_warm_up_stage(method, warm_up, photos, inputs, stage), stage]


def _task_spreader(method: FewShotMethod, bench: Bench) -> Spread:
    """A small task keeps one core far busier than it keeps two, so where it can, each core takes its own."""
    batches = math.ceil(method.options.tasks / method.tasks_at_once(bench.device))
    if not method.stateless or bench.device.type != "cpu" or batches == 1:
        return map
    # The threads live as long as the run, since each keeps its own compiled kernels and memory.
    bench.cleanup.callback(torch.set_num_threads, torch.get_num_threads())
    threads = ThreadPoolExecutor(min(workers(), batches), initializer=torch.set_num_threads, initargs=(1,))
    return bench.cleanup.enter_context(threads).map


def _episode_gradients(
    method: FewShotMethod,
    episodes: Sequence[Episode],
    inputs: Inputs,
    rng: Generator,
    device: torch.device,
    spread: Spread,
) -> Figures:
    """Leave the gradient of the episodes' mean loss in `method`."""
    first, parameters, at_once = episodes[0], method.trainable(), method.tasks_at_once(device)
    labels, truth = (
        torch.tensor(first.labels(side), device=device) for side in (first.support, first.queries)
    )

    def tasks_of(batch: Sequence[Episode]) -> Tasks:
        photos = inputs([pick for episode in batch for pick in episode.support + episode.queries], rng)
        support, queries = photos.unflatten(0, (len(batch), -1)).tensor_split([len(labels)], dim=1)
        return Tasks(support, queries, labels)

    def learn(tasks: Tasks) -> tuple[Sequence[Tensor], list[Figures]]:
        count = len(tasks.support)
        logits, wanted = method(tasks).flatten(0, 1), truth.repeat(count)
        loss = method.loss(logits, wanted)
        gradients = torch.autograd.grad(loss * count / len(episodes), parameters, materialize_grads=True)
        return gradients, [(loss.item(), accuracy(logits, wanted))] * count

    batches = map(tasks_of, batched(episodes, at_once, strict=False))
    for parameter in parameters:
        parameter.grad = torch.zeros_like(parameter)
    figures = []
    for gradients, found in spread(learn, batches):
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad += gradient
        figures += found
    method.clip_gradients()
    return _mean(figures)


def _prepare(method: FewShotMethod, photos: Labelled, inputs: Inputs) -> None:
    rng = np.random.default_rng(0)
    most = _PREPARED_BYTES // inputs(photos.picks[:1], rng).nbytes + 1
    picks, labels = photos.at(rng.permutation(len(photos.picks))[:most].tolist())
    with torch.no_grad():
        method.prepare(inputs(picks, rng), labels.unique(return_inverse=True)[1])


def _warm_up_stage(
    method: FewShotMethod, warm_up: WarmUp, photos: Labelled, inputs: Inputs, after: Stage
) -> Stage:
    head = warm_up.head.to(photos.labels.device)

    def gradients(rng: Generator) -> Figures:
        picks, labels = photos.batch(warm_up.batch, rng)
        logits = head(method.embed_quickly(inputs(picks, rng)))
        loss = F.cross_entropy(logits, labels)
        loss.backward()
        method.clip_gradients()
        return loss.item(), accuracy(logits, labels)

    network = nn.ModuleDict({"method": method, "head": head})
    optimiser = warm_up.optimiser([*method.trainable(), *head.parameters()])
    recipe = after.recipe.model_copy(update={"schedule": warm_up.schedule})
    return Stage("classifier", warm_up.share, network, optimiser, recipe, gradients, after.validate)


def _validate(
    method: FewShotMethod, episodes: Sequence[Episode], picks: Sequence[Pick], inputs: Inputs
) -> Figures:
    rng = np.random.default_rng(0)
    batches = [method.embed_quickly(inputs(batch, rng)) for batch in batched(picks, _BATCH, strict=False)]
    embedded, place = torch.cat(batches), {pick: index for index, pick in enumerate(picks)}

    figures = []
    for episode in episodes:
        sides = episode.support, episode.queries
        support, queries = (embedded[[place[pick] for pick in side]] for side in sides)
        labels, truth = (torch.from_numpy(episode.labels(side)).to(embedded.device) for side in sides)
        logits = method.fit(support, labels)(queries)
        figures.append((method.loss(logits, truth).item(), accuracy(logits, truth)))
    return _mean(figures)


def _mean(figures: Sequence[Figures]) -> Figures:
    loss, right = np.mean(figures, 0).tolist()
    return loss, right
