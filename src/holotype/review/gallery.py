"""The reference photos that the page shows beside each candidate."""

import hashlib
from collections import defaultdict

from holotype.identifier.identifier import Identifier

_SHOWN = 3


class Gallery:
    def __init__(self) -> None:
        self.jpegs: dict[str, bytes] = {}
        """By key. Those of an undone lesson stay, as a page may still show them."""
        self._identifier: Identifier | None = None
        self._of_species: dict[str, list[tuple[str, str]]] = {}

    def show(self, identifier: Identifier | None) -> None:
        if identifier is None or identifier is self._identifier:
            return
        of_species = defaultdict(list)
        for reference in identifier.references:
            key = hashlib.blake2b(reference.jpeg, digest_size=8).hexdigest()
            self.jpegs[key] = reference.jpeg
            of_species[reference.species].append((reference.name, key))
        self._identifier, self._of_species = identifier, of_species

    def keys(self, species: str, first: str | None = None) -> list[str]:
        """A few of a species' references, led by the one named `first` if it is among them."""
        references = sorted(self._of_species.get(species, []), key=lambda pair: pair[0] != first)
        return [key for _, key in references[:_SHOWN]]
