"""From probabilities to a status: the one rule for when a name is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holotype.features.specimen import Specimen
from holotype.identifier.calibration import Familiarity, Sharpness
from holotype.identifier.result import Candidate, Result, Status
from holotype.photos.box import Box
from holotype.vectors import Floats

CANDIDATES = 3

_BARS = {1: (0.985, 0.9), 2: (0.95, 0.88), 3: (0.85, 0.81)}
"""By a species' independent references: the least probability that names it, among the species and then
with strangers counted in. With one or two, little could be cross-validated, so the bar is higher."""


@dataclass(frozen=True, eq=False, slots=True)
class Verdict:
    probabilities: Floats
    """(species,), supposing that the photo shows one of them."""
    familiarity: float
    """The probability that it does."""
    novelty: float


def verdicts_of(scores: Floats, sharpness: Sharpness, familiarity: Familiarity) -> list[Verdict]:
    """One for each row of `scores` (photos, species)."""
    known, novelty = familiarity(scores).tolist(), familiarity.novelty(scores).tolist()
    return list(map(Verdict, sharpness(scores), known, novelty, strict=True))


@dataclass(frozen=True, slots=True)
class Species:
    name: str
    genus: str | None
    references: int
    """How many independent photos it was learned from."""

    def is_named_at(self, probability: float, familiarity: float) -> bool:
        among_species, with_strangers = _BARS[min(self.references, max(_BARS))]
        return probability >= among_species and probability * familiarity >= with_strangers


class Checklist:
    """The species that can be named, in the order of a verdict's probabilities."""

    def __init__(self, species: Sequence[Species]) -> None:
        self.species = tuple(species)
        self._genera = np.unique([each.genus or "" for each in species], return_inverse=True)[1]

    def result(
        self,
        specimen: Specimen,
        verdict: Verdict,
        box: Box | None = None,
        nearest_reference: str | None = None,
    ) -> Result:
        probabilities = verdict.probabilities
        ranked = np.argsort(-probabilities, kind="stable")[:CANDIDATES]
        best = self.species[ranked[0]]
        if best.is_named_at(probabilities[ranked[0]], verdict.familiarity):
            status = Status.IDENTIFIED
        else:
            status = Status.UNKNOWN if verdict.novelty > 0.5 else Status.UNCERTAIN
        of_genus = probabilities[self._genera == self._genera[ranked[0]]].sum()
        return result_for(
            specimen,
            status,
            candidates=tuple(
                Candidate(self.species[each].name, float(probabilities[each])) for each in ranked
            ),
            genus=best.genus if best.is_named_at(of_genus, verdict.familiarity) else None,
            novelty=verdict.novelty,
            nearest_reference=nearest_reference,
            box=box,
        )


def result_for(
    specimen: Specimen,
    status: Status,
    candidates: tuple[Candidate, ...] = (),
    genus: str | None = None,
    novelty: float | None = None,
    nearest_reference: str | None = None,
    box: Box | None = None,
) -> Result:
    """An answer, joined with the facts of its photo."""
    return Result(
        specimen.path,
        status,
        candidates,
        genus,
        novelty,
        nearest_reference,
        box=specimen.region or box,
        region=specimen.region,
        metadata=specimen.metadata,
        digest=specimen.digest,
        size=specimen.size,
        fingerprint=specimen.fingerprint,
    )
