"""What every format is given: the table, where to write, and the user's options."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TextIO

from holotype.errors import InputError, PhotoError
from holotype.files import check_writable, path_exists, replacing_text, standard_output
from holotype.photos.decode import Photo
from holotype.progress import Progress
from holotype.results.reading import read_rows
from holotype.results.row import Row

_MARK_WITHIN = 200  # bytes
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Options:
    """Each format takes some of these, and refuses the others."""

    sites: Path | None = None
    """A CSV of places and dates by folder, for photos that have none."""
    names: Path | None = None
    """A CSV of scientific names, for labels that are not such names."""
    coarsen: float | None = None
    """The side, in degrees, of the grid that hides positions: those of `sensitive` species, or else all."""
    sensitive: tuple[str, ...] = ()
    publisher: str | None = None
    contact: str | None = None
    licence: str | None = None
    link: bool = False


@dataclass(frozen=True, slots=True)
class Job:
    table: Path
    output: Path | None
    options: Options
    progress: Progress

    def photos(self) -> Iterator[list[Row]]:
        """The rows of each photo, in the table's order."""
        by_photo = (list(rows) for _, rows in groupby(read_rows(self.table), lambda row: row.name))
        yield from self.progress(by_photo, "Exporting", None)

    def beside_table(self, ending: str) -> Path:
        """The output, or else a name for it next to the table."""
        return self.output or self.table.with_name(self.table.stem + ending)

    def text_output(self, encoding: str = "utf-8") -> AbstractContextManager[TextIO]:
        """The output file, written whole or not at all, or else standard output."""
        return replacing_text(self.output, encoding) if self.output else standard_output(encoding)

    def write_json(self, document: object) -> None:
        with self.text_output() as stream:
            json.dump(document, stream, indent=1)
            stream.write("\n")


type Writer = Callable[[Job], list[str]]
"""Writes one format, and returns what the user should be told, a sentence an item."""


def check_replaceable(file: Path, mark: str) -> None:
    """Refuse an output that cannot be written, or that would replace anything but an earlier export.

    An export is known by its format's `mark`, which stands near its start or its end.
    """
    check_writable(file)
    if not path_exists(file) or not (size := file.stat().st_size):
        return
    with file.open("rb") as stream:
        start = stream.read(_MARK_WITHIN)
        stream.seek(max(size - _MARK_WITHIN, 0))
        if mark.encode() not in start + stream.read():
            raise InputError(f"{file} exists and is not an earlier export. Choose another name for -o.")


def animals(rows: list[Row]) -> list[Row]:
    """Those of a photo's rows that show, or may show, an animal."""
    return [row for row in rows if not row.nothing_there and (row.species or not row.result.error)]


def size_of(row: Row) -> tuple[int, int] | None:
    """The photo's size: from the project or, if that is lost, from the file. None if it cannot be read."""
    if row.size or row.result.error:
        return row.size
    try:
        return Photo(row.path.read_bytes()).size
    except OSError, PhotoError:
        return None


def xml_text(text: str) -> str:
    """XML cannot hold control characters, nor bytes of a file name that are not UTF-8."""
    return _NOT_IN_XML.sub("\ufffd", text)
