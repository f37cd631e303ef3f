"""What Holotype says about one photo, or one animal in it."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from holotype.photos.box import Box
from holotype.photos.metadata import Metadata


class Status(StrEnum):
    IDENTIFIED = "identified"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Candidate:
    species: str
    probability: float


@dataclass(frozen=True, slots=True)
class Result:
    path: Path | None
    """None for a Pillow image or an array."""
    status: Status
    candidates: tuple[Candidate, ...] = ()
    """The best three guesses, whatever the status."""
    genus: str | None = None
    """Filled when the genus is beyond doubt, even if the species is not."""
    novelty: float | None = None
    """0 to 1; higher is less like any reference."""
    nearest_reference: str | None = None
    """The `name` of one of the identifier's references."""
    box: Box | None = None
    """Where the animal is."""
    region: Box | None = None
    """The part of the photo that this result is about, when there is one per animal; None for all of it."""
    metadata: Metadata = Metadata()  # noqa: RUF009 (it is frozen)
    digest: str | None = None
    """SHA-256 of the file, in hexadecimal."""
    size: tuple[int, int] | None = None
    """Width and height of the upright photo."""
    fingerprint: bytes | None = None
    """A tiny likeness of the photo, by which frames of one burst are told."""
    error: str | None = None

    @property
    def species(self) -> str | None:
        """The name, only when identified, so that a guess is never counted."""
        return self.candidates[0].species if self.status is Status.IDENTIFIED else None
