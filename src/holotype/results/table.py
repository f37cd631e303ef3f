"""The results table's columns, and a row as its cells."""

import json
import os
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from holotype.identifier.result import Candidate
from holotype.photos.box import Box
from holotype.photos.tables import Cell, write_table
from holotype.results.row import Row

RANKS = (1, 2, 3)
BOX_COLUMNS = Box._fields
COLUMNS = (
    "path",
    "status",
    "species",
    "decided_by",
    *(f"{column}_{rank}" for rank in RANKS for column in ("candidate", "probability")),
    "genus",
    "novelty",
    "nearest_reference",
    *BOX_COLUMNS,
    "taken_at",
    "latitude",
    "longitude",
    "error",
)
DIGITS = 4


def write_rows(stream: TextIO, rows: Iterable[Row], own_columns: Sequence[str] = ()) -> None:
    cells = (
        [*_cells(row), *(_own_cell(row.notes.get(column, "")) for column in own_columns)] for row in rows
    )
    write_table(stream, [*COLUMNS, *own_columns], cells)


def name_in(folder: Path, photo: Path) -> str:
    """How a table in `folder` names a photo: relative to itself, unless it is on another drive."""
    if photo.is_relative_to(folder):
        return photo.relative_to(folder).as_posix()
    try:
        # From the real folder, since `..` leads elsewhere from a link.
        return Path(os.path.relpath(photo, folder.resolve())).as_posix()
    except ValueError:
        return photo.as_posix()


def plain(text: str | None) -> str:
    """Text without the differences that typing and spreadsheets bring."""
    return " ".join(unicodedata.normalize("NFKC", text or "").split()).casefold()


def signature(name: str, status: str, species: str | None, decided_by: str, box: Box | None) -> str:
    """The cells of a line that make up a decision."""
    return json.dumps([name, plain(status), plain(species), plain(decided_by), box])


def signature_of(row: Row) -> str:
    return signature(row.name, row.status, row.species, row.decided_by, row.box)


def _cells(row: Row) -> list[Cell]:
    result, metadata = row.result, row.metadata
    return [
        row.name,
        row.status,
        row.species,
        row.decided_by,
        *_candidate_cells(result.candidates),
        row.genus,
        None if result.novelty is None else round(result.novelty, DIGITS),
        result.nearest_reference,
        *(row.box or [None] * len(BOX_COLUMNS)),
        metadata.taken_at.isoformat() if metadata.taken_at else None,
        metadata.latitude,
        metadata.longitude,
        result.error,
    ]


def _candidate_cells(candidates: Sequence[Candidate]) -> list[Cell]:
    cells: list[Cell] = [None] * (2 * len(RANKS))
    for index, candidate in enumerate(candidates[: len(RANKS)]):
        cells[2 * index : 2 * index + 2] = candidate.species, round(candidate.probability, DIGITS)
    return cells


def _own_cell(text: str) -> Cell:
    """A negative number that a person typed stays a number. As text it would get an apostrophe."""
    is_negative_number = text.startswith("-") and text[1:].replace(".", "", 1).isdecimal()
    return Decimal(text) if is_negative_number and str(Decimal(text)) == text else text
