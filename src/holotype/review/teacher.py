"""A correction teaches: named photos become references, and the undecided are judged again."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain

import numpy as np

from holotype.errors import PhotoError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.identifier.identifier import Identifier
from holotype.identifier.result import Result, Status
from holotype.parallel import in_threads
from holotype.photos.box import Box
from holotype.results.row import Row
from holotype.review.advice import advise
from holotype.review.entry import Entry, Kind
from holotype.review.pictures import specimen_of

MOST_LESSONS = 20
"""For one species. More would add little accuracy, and make every correction slower."""
_PART = 250


@dataclass(frozen=True, slots=True)
class Lesson:
    photo: str
    region: Box | None
    species: str


class Teacher:
    def __init__(self, first: Identifier, cache: FeatureCache | None) -> None:
        self.first = first
        """The identifier that made the table."""
        self.identifier = first
        self.lessons: list[Lesson] = []
        self.has_learned = False
        """Whether the table's scores may be out of date, even if every lesson has been undone since."""
        self._cache = cache
        self._specimens: dict[tuple[str, Box | None], Specimen] = {}

    def learn(self, entries: Iterable[Entry]) -> None:
        """Learn from the decisions among `entries`, and forget any others."""
        examples = self._examples(entries)
        if list(examples) == self.lessons:
            return
        pairs = [(specimen, lesson.species) for lesson, specimen in examples.items()]
        self.identifier = self.first.taught(pairs) if pairs else self.first
        self.lessons, self.has_learned = list(examples), True

    def specimens(self, entries: Iterable[Entry]) -> dict[str, Specimen]:
        """By id, for the entries whose photos are at hand. They hold their features until `keep_only`."""
        found = ((entry.id, self._specimen(entry.row, entry.row.result.region)) for entry in entries)
        return {identity: specimen for identity, specimen in found if specimen}

    def keep_only(self, specimens: Iterable[Specimen]) -> None:
        """Give back the memory of every other specimen, but for the lessons."""
        wanted = {(specimen.digest, specimen.region) for specimen in specimens}
        wanted |= {(lesson.photo, lesson.region) for lesson in self.lessons}
        self._specimens = {key: specimen for key, specimen in self._specimens.items() if key in wanted}

    def judge(self, entries: Sequence[Entry]) -> dict[str, Result]:
        """New results by id. Each keeps the box and the facts that it had."""
        specimens = self.specimens(entries)
        entries = [entry for entry in entries if entry.id in specimens]
        results = chain.from_iterable(_in_parts(self.identifier.judge, list(specimens.values())))
        judged = {}
        for entry, specimen, result in zip(entries, specimens.values(), results, strict=True):
            if result.status is Status.ERROR:
                self._specimens.pop((specimen.digest, specimen.region), None)
            else:
                judged[entry.id] = _with_answer(entry.row.result, result)
        for specimen in specimens.values():
            specimen.release()
        return judged

    def most_instructive(self, entries: Sequence[Entry]) -> list[str]:
        """The ids of the doubtful entries whose names would help most with the others, best first."""
        specimens = self.specimens(entries)
        entries = [entry for entry in entries if entry.id in specimens]
        doubtful = np.flatnonzero([entry.kind is not Kind.IDENTIFIED for entry in entries])
        if len(doubtful) == 0:
            return []
        identifier = self.identifier
        labels = identifier.cascade.samples.every_label
        photos = np.vstack(list(_in_parts(identifier.embed, list(specimens.values()))))
        return [entries[index].id for index in advise(photos, doubtful, identifier.reference_vectors, labels)]

    def look(self, row: Row, box: Box) -> Result:
        """What the identifier makes of a box that a person drew."""
        return self.identifier.judge([specimen_of(row, self._cache, box)])[0]

    def _examples(self, entries: Iterable[Entry]) -> dict[Lesson, Specimen]:
        """One frame of each named burst. Those that the model had got most wrong come first."""
        named = [entry for entry in entries if entry.row.decision and entry.label]
        named.sort(key=lambda entry: (_belief_in_label(entry), entry.id))
        references = {(reference.digest, None) for reference in self.first.references}
        taken: set[object] = set(references)
        counts: Counter[str] = Counter()
        examples = {}
        for entry in named:
            row, species = entry.row, entry.label or ""
            region = row.region if row.box == row.result.box else row.box
            keys = {(row.photo, region), (entry.burst, species)}
            if counts[species] < MOST_LESSONS and not keys & taken and (found := self._specimen(row, region)):
                examples[Lesson(row.photo, region, species)] = found
                counts[species] += 1
                taken |= keys
        return examples

    def _specimen(self, row: Row, region: Box | None) -> Specimen | None:
        if (row.photo, region) not in self._specimens:
            try:
                specimen = specimen_of(row, self._cache, region)
            except PhotoError:
                return None
            specimen.release()
            if region and region.shared_area(Box(0, 0, *specimen.size)) < region.area:
                return None  # Typed into the table, and not inside the photo.
            self._specimens[row.photo, region] = specimen
        return self._specimens[row.photo, region]


def _in_parts[R](work: Callable[[Sequence[Specimen]], R], specimens: list[Specimen]) -> Iterator[R]:
    """On every core, in parts that are large enough for matrix products to be quick."""
    return in_threads(work, batched(specimens, _PART, strict=False))


def _belief_in_label(entry: Entry) -> float:
    return sum(each.probability for each in entry.row.result.candidates if each.species == entry.label)


def _with_answer(old: Result, new: Result) -> Result:
    return replace(
        old,
        status=new.status,
        candidates=new.candidates,
        genus=new.genus,
        novelty=new.novelty,
        nearest_reference=new.nearest_reference,
    )
