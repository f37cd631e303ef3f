"""A collection's photos, dealt out by a split."""

from collections.abc import Sequence
from dataclasses import dataclass

from holotype.errors import InputError
from holotype.plurals import listed
from holotype.training.collection import Example, bursts_by_species, named, of_species
from holotype.training.episodes import able_species
from holotype.training.record import Seen
from holotype.training.split import FEWEST_BURSTS, Split, check_bursts_whole, split_photos, split_species


@dataclass(frozen=True, slots=True)
class Parts:
    split: Split
    training: Sequence[Example]
    validation: Sequence[Example]

    @property
    def species(self) -> tuple[str, ...]:
        """Of the training photos."""
        return _species_of(self.training)

    def seen(self) -> Seen:
        both = [*self.training, *self.validation]
        return Seen(frozenset(_species_of(both)), frozenset(example.digest for example in both))


def divide_species(examples: Sequence[Example], given: Split | None) -> Parts:
    species = _species_of(examples)
    split = given.matched_to(species, "species") if given else split_species(species)
    return Parts(split, of_species(examples, split.train), of_species(examples, split.validation))


def divide_photos(examples: Sequence[Example], given: Split | None) -> Parts:
    if given:
        split = given.matched_to((example.name for example in examples), "photos")
        check_bursts_whole(split, examples)
    else:
        able = able_species(bursts_by_species(examples), FEWEST_BURSTS, "the classifier")
        split = split_photos([example for example in examples if example.species in able])
    parts = Parts(split, named(examples, split.train), named(examples, split.validation))

    if len(parts.species) < 2:
        raise InputError(
            f"A classifier needs 2 species with at least {FEWEST_BURSTS} independent photos each, "
            f"and the data has {len(parts.species)}. `holotype identify` works from one photo of each."
        )
    if not parts.validation:
        raise InputError("The split has no validation photos. They choose the weights, and calibrate them.")
    if untrained := set(_species_of(parts.validation)) - set(parts.species):
        raise InputError(
            f"The split has validation photos but no training photos of {listed(sorted(untrained))}."
        )
    return parts


def _species_of(examples: Sequence[Example]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(example.species for example in examples))
