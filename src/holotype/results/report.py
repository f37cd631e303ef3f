"""One HTML file that shows each photo, with its box, beside its nearest reference."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import Protocol

from holotype.errors import InputError, PhotoError
from holotype.files import AnyPath, check_writable
from holotype.identifier.result import Result, Status
from holotype.pages import write_page
from holotype.parallel import in_threads
from holotype.photos.decode import Photo
from holotype.progress import Progress, silent
from holotype.results.selection import DOUBTFUL_FIRST, Selection, filed_under

_THUMBNAIL_SIDE = 320


class Reference(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def species(self) -> str: ...
    @property
    def jpeg(self) -> bytes: ...


@dataclass(frozen=True, slots=True)
class _Card:
    result: Result
    name: str
    species: str
    thumbnail: str | None


def check_report(path: Path) -> None:
    """Refuse, before the work starts, a name that cannot be written or that may be a photo's or a table's."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so its name must end in .html, which {path} does not.")
    check_writable(path)


def write_report(
    path: AnyPath,
    results: Iterable[Result],
    references: Iterable[Reference] = (),
    progress: Progress = silent,
) -> None:
    """Write a page that needs no other file. It holds no GPS position and no absolute path."""
    selection = Selection()
    for result in results:
        selection.add(result)
    write_selection(Path(path), selection, references, progress)


def write_selection(
    path: Path, selection: Selection, references: Iterable[Reference], progress: Progress
) -> None:
    shown, counts = selection.shown(), selection.counts
    thumbnails = progress(in_threads(_thumbnail_of, shown), "Writing the report", len(shown))
    cards = [
        _Card(result, name, filed_under(result), thumbnail)
        for result, name, thumbnail in zip(shown, _names(shown), thumbnails, strict=True)
    ]
    wanted = {result.nearest_reference for result in shown}
    nearest = [reference for reference in references if reference.name in wanted]

    write_page(
        path,
        files(__package__) / "report.html",
        cards=cards,
        counts=counts,
        totals={status: sum(n for (of, _), n in counts.items() if of is status) for status in DOUBTFUL_FIRST},
        species=sorted({name for _, name in counts if name}, key=str.casefold),
        references={reference.name: (number, reference.species) for number, reference in enumerate(nearest)},
        reference_thumbnails=in_threads(_thumbnail, [reference.jpeg for reference in nearest]),
    )


def _names(results: list[Result]) -> list[str]:
    """Each path without the folders that all of them share."""
    folders = [result.path.parent.parts for result in results if result.path]
    levels = (len(set(names)) == 1 for names in zip(*folders, strict=False))
    shared = max(sum(takewhile(bool, levels)), 1)

    def name(path: Path | None) -> str:
        if path is None:
            return "(image in memory)"
        return "/".join(path.parts[shared:]) or path.name

    return [name(result.path) for result in results]


def _thumbnail_of(result: Result) -> str | None:
    if result.path is None or result.status is Status.ERROR:
        return None
    try:
        return _thumbnail(result.path.read_bytes())
    except OSError, PhotoError:  # It has gone or changed since it was identified.
        return None


def _thumbnail(data: bytes) -> str:
    """A small JPEG without metadata, as a data URL."""
    image = Photo(data).pixels(_THUMBNAIL_SIDE * 2 // 3)
    image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    image.info.clear()
    file = BytesIO()
    image.save(file, "JPEG", quality=72)
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
