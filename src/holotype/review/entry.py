"""A row of the table, with what the queue needs to know of it at hand."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from holotype.identifier.result import Status
from holotype.results.row import Row


class Kind(StrEnum):
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"
    IDENTIFIED = "identified"
    ERROR = "error"
    DECIDED = "decided"


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    """The same in every review of this photo, so that a page outlasts a restart."""
    row: Row
    burst: str
    """Shared by the entries that one decision covers."""
    kind: Kind
    label: str | None
    """The person's name for it, or else the model's best guess."""
    doubt: float
    """Higher for what a person should see sooner. It is 1 or more for uncertain and unknown rows."""

    @classmethod
    def of(cls, row: Row, burst: int) -> Entry:
        identity = _short_hash(row.name, row.region, row.digest)
        # Which animal of one frame is which in the next is not known, so each is decided alone.
        shared = identity if row.region else str(burst)
        return cls(identity, row, shared, *_standing(row))

    def with_row(self, row: Row) -> Entry:
        return Entry(self.id, row, self.burst, *_standing(row))

    @property
    def stamp(self) -> str:
        """Changes with the decision, so that a page cannot replace one that it has not seen."""
        return _short_hash(self.row.decision)

    @property
    def is_open(self) -> bool:
        return self.kind not in (Kind.DECIDED, Kind.ERROR)


def _standing(row: Row) -> tuple[Kind, str | None, float]:
    if row.decision:
        return Kind.DECIDED, row.decision.species, -1.0
    result = row.result
    kind = Kind(result.status)
    if not result.candidates:
        return kind, None, 0.0
    best = result.candidates[0]
    return kind, best.species, 1 - best.probability + (result.status is not Status.IDENTIFIED)


def _short_hash(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
