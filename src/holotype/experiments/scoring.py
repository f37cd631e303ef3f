"""Scoring one model in the columns of a table. Scores are stored, so each is worked out once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from holotype.experiments.claims import SCORES, Measure
from holotype.experiments.design import Column, Control, Photos, Run
from holotype.experiments.material import Material
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.identifier.model import Model
from holotype.parallel import in_threads
from holotype.progress import Progress
from holotype.training.collection import hash_of
from holotype.training.documents import reading_document, write_document
from holotype.training.episodes import Shape, scored_episodes
from holotype.training.metrics import by_burst, by_episode
from holotype.training.on_episodes import EpisodeScorer
from holotype.training.on_photos import float_logits
from holotype.training.runs import load_model
from holotype.training.trained import TrainedModel

type Percentages = dict[Measure, NDArray[np.float64]]
"""Each measure on each episode or, for a classifier, the accuracy on each burst of test photos."""


@dataclass
class Examiner:
    model: Run | Control
    folder: Path
    """The model's own."""
    material: Material
    seed: int
    cache: FeatureCache
    progress: Progress

    def scores(self, column: Column, episodes: int) -> Percentages:
        if isinstance(self.model, Control):
            episodes = min(episodes, self.model.most_episodes or episodes)
        tested = [
            (each.digest, each.species, each.burst, each.region)
            for each in self.material.tests[column.photos]
        ]
        questions = hash_of([column.way, column.shot, column.queries, episodes, self.seed, tested])
        file = self.folder / "scores" / f"{questions[:16]}.json"
        if not file.exists():
            shares = self._on_episodes(column, episodes) if column.way else [self._on_photos()]
            file.parent.mkdir(parents=True, exist_ok=True)
            write_document(file, {key.name: list(each) for key, each in zip(SCORES, shares, strict=False)})
        with reading_document(file, "a model's scores") as stored:
            return {Measure[name]: 100 * np.array(each) for name, each in stored.items()}

    def _on_episodes(self, column: Column, count: int) -> Sequence[NDArray[np.float64]]:
        shape = Shape(column.way, column.shot, column.queries)
        episodes = scored_episodes(self.material.pool(column), shape, count, self.seed)
        label = f"Scoring {self.model.name}, {column.label}"
        return list(by_episode([self._scorer.count(each) for each in self.progress(episodes, label, count)]))

    def _on_photos(self) -> NDArray[np.float64]:
        examples, species = self.material.tests[Photos.TEST], self.material.data.parts.species
        logits = in_threads(self._classifier(), (each.specimen(self.cache) for each in examples))
        guesses = [
            each.argmax() for each in self.progress(logits, f"Scoring {self.model.name}", len(examples))
        ]
        right = [species[guess] == each.species for guess, each in zip(guesses, examples, strict=True)]
        return by_burst([each.burst for each in examples], right)

    def _classifier(self) -> Callable[[Specimen], NDArray[np.floating]]:
        if isinstance(self.model, Run):
            return float_logits(self.folder, self.model.method)
        parts = self.material.data.parts
        labels = np.array([parts.species.index(each.species) for each in parts.training])
        score = self.model.make().fit([each.specimen(self.cache) for each in parts.training], labels)
        return lambda specimen: score([specimen])[0]

    @cached_property
    def _scorer(self) -> EpisodeScorer:
        model: Model
        if isinstance(self.model, Run):
            model = load_model(self.folder, self.model.method, self.model.batch_statistics)
        else:
            model = self.model.make()
        # What a small network makes of a photo is large, quick to compute, and of no use afterwards.
        is_small = isinstance(model, TrainedModel) and model.method.extractor is None
        return EpisodeScorer(model, None if is_small else self.cache)
