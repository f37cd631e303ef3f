"""One row of the table: what the model said, and what a person said since."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from holotype.identifier.result import Result, Status
from holotype.photos.box import Box
from holotype.photos.metadata import Metadata
from holotype.photos.names import genera
from holotype.results.decision import Decision, Verdict


@dataclass(frozen=True, slots=True)
class Row:
    """Where a person and the model differ, the properties give the person's word."""

    name: str
    """The `path` cell: relative to the table where it can be, with forward slashes."""
    result: Result
    """The model's own answer. It has no candidates if a person added the animal."""
    decision: Decision | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    """Cells that a person typed, by column: a date, a place, a genus, or a column of their own."""
    added: bool = False
    """Whether the row is there only because of its decision."""

    @property
    def path(self) -> Path:
        assert self.result.path is not None
        return self.result.path

    @property
    def decided_by(self) -> str:
        return "person" if self.decision else "model"

    @property
    def status(self) -> Status:
        return self.decision.verdict.status if self.decision else self.result.status

    @property
    def species(self) -> str | None:
        return (self.decision or self.result).species

    @property
    def probability(self) -> float | None:
        """Of `species`, when it is the model's."""
        return self.result.candidates[0].probability if self.species and not self.decision else None

    @property
    def genus(self) -> str | None:
        if self.nothing_there:
            return None
        if not self.species:
            return self.notes.get("genus", None if self.status is Status.UNKNOWN else self.result.genus)
        guesses = [candidate.species for candidate in self.result.candidates]
        if not self.decision or (self.result.genus and guesses[:1] == [self.species]):
            return self.result.genus
        return genera({self.species, *guesses}).get(self.species)

    @property
    def nothing_there(self) -> bool:
        return self.decision is not None and self.decision.verdict is Verdict.NOTHING

    @property
    def box(self) -> Box | None:
        return (self.decision or self.result).box

    @property
    def region(self) -> Box | None:
        """Tells the row from the photo's others. None if it is about the whole photo."""
        return (self.decision or self.result).region

    @property
    def metadata(self) -> Metadata:
        metadata = self.result.metadata
        if (time := self.notes.get("taken_at")) is not None:
            metadata = replace(metadata, taken_at=datetime.fromisoformat(time) if time else None)
        if (latitude := self.notes.get("latitude")) is not None:
            metadata = replace(metadata, latitude=float(latitude) if latitude else None)
        if (longitude := self.notes.get("longitude")) is not None:
            metadata = replace(metadata, longitude=float(longitude) if longitude else None)
        return metadata

    @property
    def digest(self) -> str | None:
        return self.result.digest

    @property
    def size(self) -> tuple[int, int] | None:
        return self.result.size

    @property
    def fingerprint(self) -> bytes | None:
        return self.result.fingerprint

    @property
    def photo(self) -> str:
        """What decisions are filed under: the photo's content or, if it could not be read, its name."""
        return self.digest or key_of_name(self.name)


def key_of_name(name: str) -> str:
    return "name " + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
