"""An identifier's answers. They are cached like features, so a second run scores nothing again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from holotype.features.specimen import Specimen
from holotype.identifier.default import Cascade
from holotype.identifier.result import Result
from holotype.identifier.rows import Rows, rows_by_label, spread
from holotype.identifier.verdict import Checklist, Verdict
from holotype.parallel import computed_once
from holotype.photos.box import Box
from holotype.vectors import Floats

_MOST_COMPARED = 200  # references of the best species, in the search for the nearest


@dataclass(frozen=True, eq=False)
class Answers:
    """An encoder. Its features are familiarity, novelty, nearest reference, box and probabilities."""

    verdicts: Callable[[Sequence[Specimen]], list[Verdict]]
    cascade: Cascade
    checklist: Checklist
    reference_names: list[str]
    key: str
    remembered: bool
    """False if `key` does not name everything that the verdicts depend on."""

    def __getstate__(self) -> dict[str, object]:
        """A cluster's worker has no references, so it needs their vectors ready."""
        return vars(self) | {"_references": self._references}

    def result(self, specimen: Specimen) -> Result:
        """From this specimen alone, so that not even a last digit depends on its neighbours."""
        return self._unpacked(specimen, specimen.features(self) if self.remembered else self.encode(specimen))

    def results(self, specimens: Sequence[Specimen]) -> list[Result]:
        return list(map(self._unpacked, specimens, self._packed(specimens), strict=True)) if specimens else []

    def encode(self, specimen: Specimen) -> Floats:
        return self._packed([specimen])[0]

    def _packed(self, specimens: Sequence[Specimen]) -> Floats:
        verdicts = self.verdicts(specimens)
        probabilities = np.array([each.probabilities for each in verdicts])
        nearest = self._nearest(specimens, probabilities.argmax(axis=1))
        sighting = self.cascade.model.sighting
        facts = [
            (verdict.familiarity, verdict.novelty, reference, *sighting.box(specimen))
            for specimen, verdict, reference in zip(specimens, verdicts, nearest, strict=True)
        ]
        return np.hstack([facts, probabilities], dtype=np.float32)

    def _unpacked(self, specimen: Specimen, packed: Floats) -> Result:
        familiarity, novelty, nearest, *box = packed[:7].tolist()
        verdict = Verdict(packed[7:], familiarity, novelty)
        return self.checklist.result(
            specimen, verdict, Box(*map(int, box)), self.reference_names[int(nearest)]
        )

    def _nearest(self, specimens: Sequence[Specimen], species: Rows) -> Rows:
        """For each specimen, the reference of its best species that it most resembles."""
        vectors = self.cascade.leading_block.vectors(specimens)
        nearest = np.empty(len(specimens), np.intp)
        for queries in rows_by_label(species):
            rows, references = self._references[species[queries[0]]]
            nearest[queries] = rows[(vectors[queries] @ references.T).argmax(axis=1)]
        return nearest

    @computed_once
    def _references(self) -> list[tuple[Rows, Floats]]:
        samples, block = self.cascade.samples, self.cascade.leading_block
        members = [samples.rows[spread(rows, _MOST_COMPARED)] for rows in rows_by_label(samples.labels)]
        return [(rows, block.vectors([samples.specimens[row] for row in rows])) for rows in members]
