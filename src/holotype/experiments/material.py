"""The photos that a paper is rerun on: what each run learns from, and what each column is scored on."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from holotype.errors import InputError, PhotoError
from holotype.experiments.design import Column, Given, Paper, Photos, Run
from holotype.features.cache import FeatureCache
from holotype.photos.boxes import read_boxes
from holotype.photos.labelled import read_labelled
from holotype.plurals import listed
from holotype.progress import Progress
from holotype.training.collection import (
    Example,
    bursts_by_species,
    collection_hash,
    named,
    of_species,
    open_examples,
)
from holotype.training.episodes import Pool
from holotype.training.on_episodes import familiar_species
from holotype.training.parts import Parts, divide_photos, divide_species
from holotype.training.record import Seen
from holotype.training.split import FEWEST_SPECIES, Split, split_species

_WHAT_IS_MISSING = {
    Photos.UNSEEN: "no second folder was given (--unseen)",
    Photos.CROPPED: "no boxes file was given (--boxes)",
    Photos.UNCROPPED: "no boxes file was given (--boxes)",
}


@dataclass(frozen=True, slots=True)
class Sources:
    data: Path
    unseen: Path | None = None
    boxes: Path | None = None
    """Of the `unseen` photos or, without those, of the data."""
    pretraining: Path | None = None


@dataclass(frozen=True, slots=True)
class Course:
    """A collection that runs learn from."""

    examples: Sequence[Example]
    parts: Parts
    hash: str

    @classmethod
    def of(cls, examples: Sequence[Example], parts: Parts) -> Course:
        return cls(examples, parts, collection_hash(examples))


@dataclass(frozen=True, slots=True)
class Material:
    data: Course
    pretraining: Course | None
    tests: Mapping[Photos, Sequence[Example]]
    notes: Sequence[str]

    @property
    def given(self) -> Given:
        counts = [len(bursts) for bursts in bursts_by_species(self.data.examples).values()]
        return Given(int(np.quantile(counts, 0.25)), self.pretraining is not None, len(counts))

    def course_of(self, run: Run) -> Course:
        return self.pretraining if run.pretraining and self.pretraining else self.data

    def pool(self, column: Column) -> Pool:
        """The species that can fill its episodes."""
        every = bursts_by_species(self.tests[column.photos])
        return {name: bursts for name, bursts in every.items() if len(bursts) > column.shot}

    def lack(self, column: Column) -> str | None:
        """Why the column cannot be scored."""
        if column.photos not in self.tests:
            return _WHAT_IS_MISSING[column.photos]
        if (able := len(self.pool(column))) < column.way:
            return f"only {able} {column.photos} species have {column.shot + 1} independent photos or more"
        return None


def open_material(paper: Paper, sources: Sources, cache: FeatureCache, progress: Progress) -> Material:
    def read(source: Path) -> list[Example]:
        return open_examples(read_labelled(source), cache, progress)

    examples, split = paper.own_data(sources.data, progress) if paper.own_data else (read(sources.data), None)
    if paper.episodes:
        parts = divide_species(examples, split or _split_for(paper, examples))
        tests = {Photos.TEST: of_species(examples, parts.split.test)}
    else:
        parts = divide_photos(examples, None)
        tests = {Photos.TEST: named(examples, parts.split.test)}
    unit = "species" if paper.episodes else "of them"
    train, validation, test = map(len, astuple(parts.split))
    notes = [
        f"The data has {len(examples):,} photos. It gives {train:,} {unit} "
        f"to training, {validation:,} to validation and {test:,} to the test."
    ]

    pretraining, seen = None, parts.seen()
    if sources.pretraining:
        other = read(sources.pretraining)
        pretraining = Course.of(other, divide_species(other, None))
        seen |= pretraining.parts.seen()
        tests[Photos.TEST] = _new_only(tests[Photos.TEST], seen, notes)
    if sources.unseen:
        tests[Photos.UNSEEN] = _new_only(read(sources.unseen), seen, notes)
    if sources.boxes:
        whole = tests.get(Photos.UNSEEN, tests[Photos.TEST])
        tests[Photos.CROPPED] = _cropped(whole, sources.boxes, cache)
        tests[Photos.UNCROPPED] = [replace(each, region=None) for each in tests[Photos.CROPPED]]
    return Material(Course.of(examples, parts), pretraining, tests, notes)


def _split_for(paper: Paper, examples: Sequence[Example]) -> Split:
    """Species that are too scarce for some of the paper's episodes all go to training."""
    columns = [column for table in paper.tables(Given()) for column in table.columns]
    way, shot = max(each.way for each in columns), max(each.shot for each in columns)
    every = bursts_by_species(examples)
    able = [name for name, bursts in every.items() if len(bursts) > shot]
    if len(able) < FEWEST_SPECIES:
        able = list(every)  # The columns of few shots may still be filled.
    split = split_species(able, way)
    return replace(split, train=tuple(sorted(every.keys() - {*split.validation, *split.test})))


def _new_only(examples: Sequence[Example], seen: Seen, notes: list[str]) -> list[Example]:
    if familiar := familiar_species(examples, seen):
        notes.append(f"Not scored, as training sees them by name or by a photo: {listed(familiar)}.")
    return [each for each in examples if each.species not in familiar]


def _cropped(examples: Sequence[Example], file: Path, cache: FeatureCache) -> list[Example]:
    """Those that have a box, each cut to its largest."""
    boxes = read_boxes(file, [each.path for each in examples])
    cropped = []
    for example in examples:
        try:
            regions = [box.on(example.specimen(cache).size) for box in boxes.get(example.path, ())]
        except PhotoError as error:
            raise InputError(f"{file} does not fit {example.path}. {error}") from error
        if regions:
            cropped.append(replace(example, region=max(regions, key=lambda box: box.area)))
    if not cropped:
        raise InputError(f"{file} has no box on any of the photos that are to be scored.")
    return cropped
