"""Train a method on a labelled collection, into a run's folder."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import torch

from holotype import __version__
from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.files import check_own_folder, path_exists, sha256_of
from holotype.methods import Kind
from holotype.methods.base import Method, Recipe
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod
from holotype.methods.lookup import find_method
from holotype.methods.supervised import SupervisedMethod
from holotype.networks.hardware import choose_device
from holotype.photos.labelled import read_labelled
from holotype.progress import Progress, silent
from holotype.training.classifying import classifier_stages
from holotype.training.collection import Example, collection_hash, hash_of, open_examples
from holotype.training.curves import plot_curves, write_curves
from holotype.training.episodic import few_shot_stages
from holotype.training.export import export_classifier
from holotype.training.inputs import Bench
from holotype.training.loop import run_stages
from holotype.training.options import check_minutes_and_seed, resolve_options
from holotype.training.parts import divide_photos, divide_species
from holotype.training.record import (
    CHECKPOINT,
    CURVES,
    PLOT,
    RECORD,
    SPLIT,
    WEIGHTS,
    Budget,
    Record,
    Seen,
    Settings,
)
from holotype.training.runs import load_network
from holotype.training.split import Split
from holotype.training.syllabus import Syllabus
from holotype.training.weights import fill, load_tensors, save_tensors

log = logging.getLogger(__name__)

DEFAULT_MINUTES = 10


def train(
    method: str,
    data: Path | str | Sequence[Example],
    run: Path | str,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    preset: str | None = None,
    options: Mapping[str, object] | None = None,
    split: Path | str | Split | None = None,
    start: Path | str | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> Record:
    """Train `method`, a name or `module:Class`, or go on with it if `run` holds the same settings.

    `options` change the method's own, `way` and `shot` among them. `split` is a file like a run's
    `split.json`. `start` is a finished run whose weights this one starts from: of the same few-shot method,
    or of the classifier that this one inherits from.
    """
    run, start, cache = Path(run), Path(start) if start else None, FeatureCache()
    method_class, chosen_device = find_method(method), choose_device(device)
    recipe = resolve_options(method, method_class, preset, options or {})
    check_minutes_and_seed(minutes, seed)
    budget = _budget(steps, minutes, recipe)
    _check_start(start, method, method_class)
    check_own_folder(run, RECORD, "the run")
    given = Split.read(Path(split)) if isinstance(split, Path | str) else split

    if isinstance(data, Path | str):
        data = open_examples(read_labelled(Path(data)), cache, progress)
    parts = (divide_species if isinstance(recipe, EpisodeOptions) else divide_photos)(data, given)
    start_hash = sha256_of(start / WEIGHTS).hex() if start else None
    hashes = collection_hash(data), hash_of([parts.split]), start_hash
    settings = Settings(method, recipe.model_dump(mode="json"), budget, seed, *hashes)
    if finished := _finished_already(run, settings):
        return finished

    with ExitStack() as cleanup:
        cleanup.enter_context(torch.random.fork_rng([]))
        torch.manual_seed(seed)
        bench = Bench(run, chosen_device, cache, progress, cleanup)
        network: FewShotMethod | SupervisedMethod
        if issubclass(method_class, FewShotMethod):
            syllabus = Syllabus.of(recipe, parts.training, parts.validation)
            network, kind, species = method_class(recipe), Kind.FEW_SHOT, tuple(syllabus.pool)
        else:
            network, kind, species = method_class(recipe, len(parts.species)), Kind.SUPERVISED, parts.species
        origin = _start_from(start, network) if start else network.initialise()
        parameters = sum(each.numel() for each in network.trainable())
        software = f"holotype {__version__}, torch {torch.__version__}"
        record = Record(settings, kind, preset, species, origin, parameters, software, str(chosen_device))

        run.mkdir(parents=True, exist_ok=True)
        record.write(run)
        parts.split.write(run / SPLIT)
        (parts.seen() | (Seen.read(start) if start else Seen())).write(run)
        if isinstance(network, FewShotMethod):
            stages = few_shot_stages(network, syllabus, bench)
        else:
            stages = classifier_stages(network, None if start else network.parent(), parts, bench)
        position = run_stages(stages, budget, seed, run, progress)

    save_tensors(run / WEIGHTS, network.state_dict())
    write_curves(run / CURVES, position.points)
    plot_curves(run / PLOT, position.points, f"{method}, in {run.resolve().name}")
    if not isinstance(network, FewShotMethod):
        export_classifier(network.cpu().eval(), parts, run, cache, progress)
    record = replace(record, stages=tuple(position.finished))
    record.write(run)
    (run / CHECKPOINT).unlink(missing_ok=True)
    return record


def _budget(steps: int | None, minutes: float | None, recipe: Recipe) -> Budget:
    if steps is not None and minutes is not None:
        raise InputError("Give a budget in steps or in minutes, not both.")
    if steps is not None and steps < 0:
        raise InputError(f"The steps must be 0 or more, not {steps}.")
    if steps is None and minutes is None:
        return Budget(recipe.full_steps) if recipe.full_steps else Budget(minutes=DEFAULT_MINUTES)
    return Budget(steps, minutes)


def _check_start(start: Path | None, method: str, method_class: type[Method]) -> None:
    if start is None:
        return
    wanted = method_class.inherits_from if issubclass(method_class, SupervisedMethod) else method
    if wanted is None:
        raise InputError(f"{method} is a classifier that inherits from no other, so it takes no --start.")
    if (other := Record.of_finished(start).settings.method) != wanted:
        raise InputError(f"{start} is a run of {other}, and {method} can start only from one of {wanted}.")


def _start_from(start: Path, network: Method) -> str:
    if isinstance(network, SupervisedMethod):
        network.initialise()
        network.inherit(load_network(start))
    else:
        fill(network, load_tensors(start / WEIGHTS)[0], start)
    return f"the run {start.resolve().name}, which started from {Record.read(start).started_from}"


def _finished_already(run: Path, settings: Settings) -> Record | None:
    """Refuse to write over another run's work."""
    if not path_exists(run / RECORD):
        return None
    earlier = Record.read(run)
    differences = earlier.settings.differences(settings)
    if differences and (earlier.stages or path_exists(run / CHECKPOINT)):
        raise InputError(
            f"{run} holds another run: {'; '.join(differences)}. Give a new folder, or delete this one."
        )
    if earlier.stages:
        log.warning("%s has already finished with these settings, and is left as it is.", run)
        return earlier
    return None
