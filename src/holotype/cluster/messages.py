"""What passes between the driver and its workers: an order for each photo, and its outcome."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

import pyarrow

from holotype.photos.boxes import GivenBox


@dataclass(frozen=True)
class Order:
    name: bytes
    """The photo's path, which need not be valid Unicode."""
    given: str
    """Its boxes from a detector, as JSON."""

    @classmethod
    def of(cls, path: Path, boxes: Sequence[GivenBox] | None) -> Order:
        return cls(os.fsencode(path), json.dumps(boxes and list(map(astuple, boxes))))

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.name))

    @property
    def boxes(self) -> dict[Path, list[GivenBox]]:
        """As `Job` takes them."""
        boxes = json.loads(self.given)
        return {} if boxes is None else {self.path: [GivenBox(*box) for box in boxes]}


@dataclass(frozen=True)
class Outcome:
    name: bytes
    """As in the order."""
    machine: str
    failure: str = ""
    """Why the worker could not read the photo. Then the rest is empty."""
    stamp: str = ""
    """`stamp_of` the file that it read."""
    rows: list[str] = field(default_factory=list)
    facts: bytes = b""
    features: bytes = b""
    """Safetensors, by their keys in the cache."""


def stamp_of(status: os.stat_result) -> str:
    """What machines that share a file agree on, unlike its inode's number."""
    return f"{status.st_size} {status.st_mtime_ns}"


def to_table(messages: Iterable[Order] | Iterable[Outcome]) -> pyarrow.Table:
    return pyarrow.Table.from_pylist(list(map(vars, messages)))
