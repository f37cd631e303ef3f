"""Scoring classifiers on the same unseen photos of their own species."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from holotype.errors import InputError
from holotype.extras import require_extra
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.identifier.classifier import Classifier
from holotype.parallel import in_threads
from holotype.photos.labelled import LabelledPhoto, same_name
from holotype.plurals import listed
from holotype.progress import Progress
from holotype.training.collection import Example, named, open_examples
from holotype.training.evaluation import Evaluation, Standing
from holotype.training.metrics import by_burst, confusion, score_photos
from holotype.training.record import SPLIT, Record, Seen
from holotype.training.runs import load_network
from holotype.training.split import Split

log = logging.getLogger(__name__)


def evaluate_on_photos(
    names: Sequence[str],
    photos: Sequence[LabelledPhoto],
    part: str,
    split: Split | None,
    methods: Mapping[str, str | None],
    unquantised: bool,
    progress: Progress,
) -> Evaluation:
    require_extra("train", "Evaluating a classifier")
    runs, cache = [Path(name) for name in names], FeatureCache()
    species = Record.read(runs[0]).species
    if other := next((run for run in runs if Record.read(run).species != species), None):
        raise InputError(f"{runs[0]} and {other} know different species, so they cannot be compared.")
    number = {same_name(name): index for index, name in enumerate(species)}
    known = [photo for photo in photos if same_name(photo.species) in number]
    if strangers := sorted({photo.species for photo in photos if same_name(photo.species) not in number}):
        log.warning("Left out, as the classifier does not know them: %s.", listed(strangers))

    examples, basis = _part_of_photos(open_examples(known, cache, progress), runs, part, split)
    bursts = [example.burst for example in examples]
    if len(set(bursts)) < 2:
        raise InputError(
            f"The data has {len(examples)} {basis} photos of the classifier's species: too few to score."
        )
    truth = np.array([number[same_name(example.species)] for example in examples])

    standings, matrices = [], []
    for name, run in zip(names, runs, strict=True):
        logits_of = float_logits(run, methods[name]) if unquantised else Classifier.load(run).logits
        logits = in_threads(logits_of, (example.specimen(cache) for example in examples))
        guesses = np.array([each.argmax() for each in progress(logits, f"Scoring {name}", len(examples))])
        matrices.append(confusion(truth, guesses, len(species)))
        trials = by_burst(bursts, guesses == truth)
        standings.append(Standing(name, score_photos(matrices[-1], len(trials)), tuple(trials.tolist())))
    return Evaluation(tuple(standings), species, f"{len(examples):,} {basis} photos", confusion=matrices[0])


def _part_of_photos(
    examples: Sequence[Example], runs: Sequence[Path], part: str, split: Split | None
) -> tuple[Sequence[Example], str]:
    seen = reduce(or_, map(Seen.read, runs))
    familiar = {example.burst for example in examples if example.digest in seen.photos}
    if part != "all" and (split or part != "test"):
        split = (split or Split.read(runs[0] / SPLIT)).matched_to((each.name for each in examples), "photos")
        examples = named(examples, getattr(split, part))
    if part == "test":
        new = [example for example in examples if example.burst not in familiar]
        return new, "test" if familiar else "unseen"
    if used := sum(example.burst in familiar for example in examples):
        log.warning("%d of these photos were used in training, so the scores flatter the model.", used)
    return examples, "seen and unseen" if part == "all" else part


def float_logits(run: Path, method: str | None) -> Callable[[Specimen], NDArray[np.float32]]:
    """A classifier's answer before it was quantised."""
    import torch

    from holotype.networks.hardware import one_thread
    from holotype.networks.images import normalise

    network = load_network(run, method)

    def logits(specimen: Specimen) -> NDArray[np.float32]:
        with one_thread(), torch.no_grad():
            return network(normalise(torch.tensor(specimen.squeezed(network.side))[None]))[0].numpy()

    return logits
