"""One line of a table that may have been through a spreadsheet and a person's hands."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from holotype.identifier.result import Candidate, Result, Status
from holotype.photos import tables
from holotype.photos.box import Box
from holotype.photos.metadata import Metadata
from holotype.results.table import BOX_COLUMNS, COLUMNS, DIGITS, RANKS, plain, signature

_REQUIRED = COLUMNS[:3]
_EMPTY = {"NA", "N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null"}  # As R, pandas and Excel write it.


@dataclass(frozen=True, slots=True)
class Line:
    cells: tables.Row

    def __getitem__(self, column: str) -> str:
        text = self.cells[column]
        return "" if text in _EMPTY else text

    def has(self, column: str) -> bool:
        return column in self.cells.cells

    def number(self, column: str) -> float | None:
        return self.cells.number(column) if self[column] else None

    def share(self, column: str) -> float | None:
        """A number from 0 to 1, which a spreadsheet may show in per cent."""
        if percent := re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*%", self[column]):
            return float(percent[1].replace(",", ".")) / 100
        return self.number(column)

    @property
    def name(self) -> str:
        if not self.cells["path"]:
            raise self.cells.error("the path is empty. Name the photo, or delete the row.")
        return self.cells["path"]

    @property
    def species(self) -> str:
        # A species may really be called NA, and then it is among the candidates.
        return (
            self.cells["species"] if self.cells["species"] == self.cells["candidate_1"] else self["species"]
        )

    @property
    def by_person(self) -> bool:
        """Initials or a name will do as well as `person`."""
        return bool(self["decided_by"]) and "model" not in plain(self["decided_by"])

    @property
    def box(self) -> Box | None:
        edges = [edge for column in BOX_COLUMNS if (edge := self.number(column)) is not None]
        if not edges:
            return None
        if len(edges) == len(BOX_COLUMNS) and all(edge.is_integer() for edge in edges):
            box = Box(*map(int, edges))
            if 0 <= box.left < box.right and 0 <= box.top < box.bottom:
                return box
        raise self.cells.error(
            "the box needs whole pixels without thousands separators, and left < right and top < bottom."
        )

    @property
    def signature(self) -> str:
        return signature(self.name, self["status"], self.species, self["decided_by"], self.box)

    @property
    def own_cells(self) -> dict[str, str]:
        """The cells of columns that a person added."""
        return {column: text for column, text in self.cells.cells.items() if column not in COLUMNS}

    def comes_from(self, result: Result) -> bool:
        """Whether the line was written from this result, and not from another run's."""
        best = result.candidates[0].probability if result.candidates else None
        return self._shows("probability_1", best) and self._shows("novelty", result.novelty)

    def metadata(self, recorded: Metadata) -> Metadata:
        """The date and place, which are those `recorded` from the photo unless a person changed them."""
        return Metadata(
            self._taken_at(recorded.taken_at) if self.has("taken_at") else recorded.taken_at,
            self._degrees("latitude", limit=90) if self.has("latitude") else recorded.latitude,
            self._degrees("longitude", limit=180) if self.has("longitude") else recorded.longitude,
        )

    def as_result(self, photo: Result) -> Result:
        """What the model said, going by the line alone. `photo` gives the facts of the file."""
        guesses = ((self.cells[f"candidate_{rank}"], self.share(f"probability_{rank}")) for rank in RANKS)
        candidates = tuple(Candidate(species, share) for species, share in guesses if share is not None)
        status = Status.ERROR if self["error"] else Status.UNCERTAIN
        if not self.by_person and plain(self["status"]) in list(Status):
            status = Status(plain(self["status"]))
        if status is Status.IDENTIFIED and not candidates:
            status = Status.UNCERTAIN
        return replace(
            photo,
            status=status,
            candidates=candidates,
            genus=self["genus"] or None,
            novelty=self.share("novelty"),
            nearest_reference=self["nearest_reference"] or None,
            box=self.box or photo.box,
            error=self["error"] or None,
        )

    def _shows(self, column: str, value: float | None) -> bool:
        """A spreadsheet saves numbers as it shows them, so perhaps with fewer digits."""
        shown = self.share(column)
        if shown is None:
            return value is None or not self.has(column) or bool(self["candidate_1"])
        if value is None:
            return False
        digits = len(f"{shown:.{DIGITS}f}".rstrip("0").partition(".")[2])
        return abs(round(value, DIGITS) - shown) < 0.501 * 10 ** -max(digits, 2)

    def _degrees(self, column: str, limit: int) -> float | None:
        degrees = self.number(column)
        if degrees is not None and abs(degrees) > limit:
            raise self.cells.error(f"{column} is {self[column]}. Give decimal degrees, -{limit} to {limit}.")
        return degrees

    def _taken_at(self, recorded: datetime | None) -> datetime | None:
        text = self["taken_at"]
        if not text:
            return None
        try:
            typed = datetime.fromisoformat(text).replace(tzinfo=None)
        except ValueError:
            if recorded and _is_respelling(text, recorded):
                return recorded
            raise self.cells.error(
                f"taken_at is “{text}”, in which day and month could be taken for each other. "
                "Write it as 2026-05-17T09:26:00."
            ) from None
        if recorded and typed in (recorded.replace(second=0), recorded.replace(hour=0, minute=0, second=0)):
            return recorded
        return typed


def read_lines(table: Path) -> Iterator[Line]:
    # Under our mark, odd bytes are a file's name. Without it, they are a spreadsheet's other encoding.
    with table.open("rb") as file:
        is_marked = file.read(len(BOM_UTF8)) == BOM_UTF8
    return map(Line, tables.read_table(table, _REQUIRED, COLUMNS[len(_REQUIRED) :], keep_odd_bytes=is_marked))


def _is_respelling(text: str, time: datetime) -> bool:
    """Whether a spreadsheet could have made this text of that time, in some country's format."""
    numbers = {int(digits) for digits in re.findall(r"\d+", text)}
    days_since_1900 = (time - datetime(1899, 12, 30)).days
    parts = {time.year, time.year % 100, time.month, time.day, time.hour, time.hour % 12 or 12, time.minute}
    return days_since_1900 in numbers or (time.day in numbers and numbers <= {*parts, time.second, 0})
