"""Scoring few-shot models, the default identifier among them, on the same episodes of unseen species."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path

from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.identifier.model import Model
from holotype.photos.labelled import LabelledPhoto, same_name
from holotype.plurals import listed
from holotype.progress import Progress
from holotype.training.collection import Example, bursts_by_species, open_examples
from holotype.training.episodes import Episode, Shape, able_species, check_way, scored_episodes
from holotype.training.evaluation import Evaluation, Standing
from holotype.training.metrics import Counts, accuracy_of, confusion, score_episodes
from holotype.training.record import SPLIT, Seen
from holotype.training.runs import load_model
from holotype.training.split import Split

log = logging.getLogger(__name__)

DEFAULT = "default"
_REMEMBERED = 2048
"""Photos whose features stay in memory. The rest come back from the cache."""


def evaluate_on_episodes(
    names: Sequence[str],
    photos: Sequence[LabelledPhoto],
    part: str,
    split: Split | None,
    methods: Mapping[str, str | None],
    batch_statistics: bool,
    shape: Shape,
    count: int,
    seed: int,
    progress: Progress,
) -> Evaluation:
    runs, cache = [Path(name) for name in names if name != DEFAULT], FeatureCache()
    models = [_load(name, methods.get(name), batch_statistics) for name in names]
    wanted, basis = _part_of_species(runs, {photo.species for photo in photos}, part, split)
    examples = open_examples([photo for photo in photos if photo.species in wanted], cache, progress)

    familiar = familiar_species(examples, reduce(or_, map(Seen.read, runs), Seen()))
    if familiar and part == "test":
        log.warning("Left out, as they were used in training (--part all scores them): %s.", listed(familiar))
        examples = [example for example in examples if example.species not in familiar]
    elif familiar:
        log.warning(
            "These species were used in training, so the scores flatter the model: %s.", listed(familiar)
        )

    everything = bursts_by_species(examples)
    pool = able_species(everything, shape.shot + 1, "the episodes")
    check_way(pool, everything, shape.way, shape.shot + 1, basis, "Lower --way or --shot.")

    standings = []
    for name, model in zip(names, models, strict=True):
        scorer = EpisodeScorer(model, cache)
        episodes = progress(scored_episodes(pool, shape, count, seed), f"Scoring {name}", count)
        counts = [scorer.count(episode) for episode in episodes]
        standings.append(Standing(name, score_episodes(counts), tuple(map(accuracy_of, counts))))
    return Evaluation(tuple(standings), tuple(pool), f"{len(pool)} {basis} species", shape)


def _load(name: str, method: str | None, batch_statistics: bool) -> Model:
    if name != DEFAULT:
        return load_model(Path(name), method, batch_statistics)
    from holotype.identifier.default import DefaultModel

    return DefaultModel()


def _part_of_species(
    runs: Sequence[Path], present: set[str], part: str, split: Split | None
) -> tuple[set[str], str]:
    """A part of the split if the data is what the split was made for, and otherwise every species."""
    if part == "all":
        return present, "seen and unseen" if runs else "available"
    if split:
        return set(getattr(split.matched_to(present, "species"), part)), part
    spelling = {same_name(name): name for name in present}
    for run in runs:
        own = [same_name(name) for name in getattr(Split.read(run / SPLIT), part)]
        if own and all(name in spelling for name in own):
            return {spelling[name] for name in own}, part
    if part != "test":
        raise InputError(f"--part {part} needs a run on its own data, or a --split.")
    return present, "unseen" if runs else "available"


def familiar_species(examples: Sequence[Example], seen: Seen) -> list[str]:
    """Those that have been `seen`, by their name or by any of their photos."""
    names = set(map(same_name, seen.species))
    return sorted(
        {each.species for each in examples if each.digest in seen.photos or same_name(each.species) in names}
    )


class EpisodeScorer:
    def __init__(self, model: Model, cache: FeatureCache | None) -> None:
        self._model = model
        self._specimen = lru_cache(_REMEMBERED)(lambda example: example.specimen(cache))

    def count(self, episode: Episode) -> Counts:
        support, queries = (
            [self._specimen(pick.example) for pick in side] for side in (episode.support, episode.queries)
        )
        logits = self._model.fit(support, episode.labels(episode.support))(queries)
        return confusion(episode.labels(episode.queries), logits.argmax(1), len(episode.species))
