"""Collections of photos whose species are known: a folder of species folders, or a CSV."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from holotype.errors import InputError
from holotype.files import path_exists
from holotype.photos.find import DEVELOPED_SUFFIXES, RAW_SUFFIXES, Skipped, find_photos, is_system_name
from holotype.photos.layout import species_by_photo
from holotype.photos.names import genera
from holotype.photos.tables import Row, read_table

_ALIASES = {
    "path": ("file_path", "file", "file_name", "image_path", "image", "photo"),
    "species": ("scientific_name", "species_name", "taxon", "label", "class"),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class LabelledPhoto:
    path: Path
    species: str
    name: str
    """The path relative to the folder or CSV, with forward slashes. Never absolute."""
    group: str | None = None
    """Photos of one species and group are not independent: they show one individual, say."""
    genus: str | None = None


def read_labelled(source: Path) -> list[LabelledPhoto]:
    """List a collection, sorted by species and name. No photo is opened."""
    if not path_exists(source):
        raise InputError(f"There is no file or folder {source}.")
    source = Path(os.path.abspath(source))  # noqa: PTH100 (as in find_photos)
    if source.suffix.lower() in DEVELOPED_SUFFIXES | RAW_SUFFIXES and source.is_file():
        raise InputError(
            f"{source} is a photo. Give a folder with one subfolder per species, or a CSV, first."
        )
    photos = _read_folder(source) if source.is_dir() else _read_csv(source)

    spelling = _one_spelling_each(photo.species for photo in photos)
    genus = genera(spelling.values())
    photos = [replace(photo, species=spelling[photo.species]) for photo in photos]
    photos = [replace(photo, genus=photo.genus or genus.get(photo.species)) for photo in photos]
    return sorted(photos, key=lambda photo: (photo.species, photo.name))


def tidy_species(label: str) -> str:
    """A label without what cannot be seen: stray spaces, and whether accents are composed."""
    return unicodedata.normalize("NFC", " ".join(label.split()))


def same_name(name: str) -> str:
    """Equal for two spellings of one name."""
    return tidy_species(name).casefold()


def _one_spelling_each(labels: Iterable[str]) -> dict[str, str]:
    """Labels that differ only in case are one species, under the commonest spelling."""
    counts = Counter(labels)
    chosen: dict[str, str] = {}
    for label, _ in counts.most_common():
        chosen.setdefault(same_name(label), tidy_species(label))
    return {label: chosen[same_name(label)] for label in counts}


def _read_folder(root: Path) -> list[LabelledPhoto]:
    entries = sorted(entry for entry in root.iterdir() if not is_system_name(entry.name))
    found = find_photos([entry for entry in entries if not entry.is_dir()]).paths
    # Each folder is searched alone, so that a photo linked under two species shows under both.
    for folder in filter(Path.is_dir, entries):
        if root.resolve().is_relative_to(folder.resolve()):
            continue  # A link that loops.
        search = find_photos([folder])
        if not search.paths:
            log.warning("%s holds no photos, so it is not a species. %s", folder, search.describe_skipped())
        elif search.skipped[Skipped.VIDEO]:
            log.warning("In %s: %s", folder, search.describe_skipped())
        found += search.paths
    species = species_by_photo(root, found)
    return [LabelledPhoto(path, species[path], path.relative_to(root).as_posix()) for path in species]


def _read_csv(file: Path) -> list[LabelledPhoto]:
    rows = read_table(file, ("path", "species"), ("group", "genus"), _ALIASES)
    photos = []
    for row in rows:
        if not row["path"] or not row["species"]:
            missing = "species" if row["path"] else "path"
            log.warning("%s", row.error(f"no {missing} is given, so the row is left out."))
            continue
        path = _locate(file.parent, row["path"])
        name = (
            path.relative_to(file.parent) if path.is_relative_to(file.parent) else Path(*path.parts[1:][-2:])
        )
        photos.append(
            LabelledPhoto(path, _species(row), name.as_posix(), row["group"] or None, row["genus"] or None)
        )

    if not photos:
        raise InputError(f"{file} lists no photos.")
    if not any(photo.path.is_file() for photo in photos):
        raise InputError(
            f"None of the photos in {file} is there, such as {photos[0].path}. Paths are relative to the CSV."
        )
    return _with_unique_names(list(dict.fromkeys(photos)))


def _species(row: Row) -> str:
    """Beside a genus column, the species column often holds only the epithet."""
    is_epithet = row["genus"] and row["species"].islower() and " " not in row["species"]
    return f"{row['genus']} {row['species']}" if is_epithet else row["species"]


def _locate(folder: Path, written: str) -> Path:
    """The file that a cell means, though it was typed on a system with other slashes or accents."""
    slashed = PureWindowsPath(written).as_posix()
    spellings = [written, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]
    paths = [Path(os.path.normpath(folder / spelling)) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[1])


def _with_unique_names(photos: list[LabelledPhoto]) -> list[LabelledPhoto]:
    """Photos outside the CSV's folder go by the end of their path, which two of them may share."""
    paths_of: dict[str, list[Path]] = {}
    unique = []
    for photo in photos:
        paths = paths_of.setdefault(photo.name, [])
        if photo.path not in paths:
            paths.append(photo.path)
        number = paths.index(photo.path) + 1
        unique.append(replace(photo, name=f"{photo.name} ({number})") if number > 1 else photo)
    return unique
