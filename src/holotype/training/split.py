"""Train, validation and test: by species for few-shot methods, by burst for classifiers. It has no seed."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from holotype.errors import InputError
from holotype.photos.labelled import same_name
from holotype.plurals import listed
from holotype.training.collection import Example, bursts_by_species
from holotype.training.documents import reading_document, write_document

PARTS = ("train", "validation", "test")
FEWEST_SPECIES = 6
FEWEST_BURSTS = 3


@dataclass(frozen=True, slots=True)
class Split:
    """Names of species, or of photos."""

    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]

    def write(self, path: Path) -> None:
        write_document(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> Split:
        with reading_document(path, "a split (JSON with the lists train, validation and test)") as parts:
            for part in PARTS:
                if not (isinstance(parts[part], list) and all(isinstance(name, str) for name in parts[part])):
                    raise TypeError(f"{part} is not a list of names")
            return cls(*(tuple(parts[part]) for part in PARTS))

    def matched_to(self, names: Iterable[str], unit: str) -> Split:
        """The same split in the data's spelling. It must name nothing twice, and nothing absent."""
        spelling = {same_name(name): name for name in names}
        given = [*self.train, *self.validation, *self.test]
        if absent := [name for name in given if same_name(name) not in spelling]:
            raise InputError(f"The split lists {unit} that are not in the data: {listed(absent, 5)}.")
        if twice := [spelling[name] for name, count in Counter(map(same_name, given)).items() if count > 1]:
            raise InputError(f"The split lists these {unit} more than once: {listed(twice, 5)}.")
        return Split(*(tuple(spelling[same_name(name)] for name in getattr(self, part)) for part in PARTS))


def split_species(species: Collection[str], way: int = 5) -> Split:
    """A quarter to test and 15% to validate, but `way` and five where there are enough to spare."""
    count = len(species)
    if count < FEWEST_SPECIES:
        raise InputError(
            f"A few-shot method is trained, validated and tested on different species, so it needs at least "
            f"{FEWEST_SPECIES}, and the data has {count}. `holotype identify` needs no training."
        )
    tested = max(round(0.25 * count), min(way, count // 3))
    return deal_species(species, tested, max(round(0.15 * count), min(5, count // 4), 2))


def deal_species(species: Iterable[str], tested: int, validating: int) -> Split:
    """In the order of a hash of their names. The rest are for training."""
    order = sorted(species, key=lambda name: hashlib.sha256(name.encode(errors="surrogateescape")).digest())
    held = tested + validating
    return Split(*(tuple(sorted(part)) for part in (order[held:], order[tested:held], order[:tested])))


def split_photos(examples: Sequence[Example]) -> Split:
    """Of each species' bursts, 20% to test. Of the rest, a tenth chooses the checkpoint and calibrates."""
    parts: tuple[list[str], ...] = [], [], []
    for bursts in bursts_by_species(examples).values():
        order = sorted(bursts, key=lambda burst: min(example.digest for example in burst))
        tested = max(round(0.2 * len(order)), 1)
        held = tested + max(round(0.08 * len(order)), 1)
        for part, chosen in zip(parts, (order[held:], order[tested:held], order[:tested]), strict=True):
            part += (example.name for burst in chosen for example in burst)
    return Split(*(tuple(sorted(part)) for part in parts))


def check_bursts_whole(split: Split, examples: Sequence[Example]) -> None:
    part_of = {name: part for part in PARTS for name in getattr(split, part)}
    first: dict[int, Example] = {}
    for example in (each for each in examples if each.name in part_of):
        other = first.setdefault(example.burst, example)
        if part_of[other.name] != part_of[example.name]:
            raise InputError(
                f"The split puts {other.name} in {part_of[other.name]} and {example.name} in "
                f"{part_of[example.name]}, but they are frames of one burst. Put them on one side."
            )
