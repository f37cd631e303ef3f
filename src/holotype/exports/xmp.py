"""Keyword sidecars for Lightroom, digiKam and darktable."""

import logging
import shutil
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

from holotype.exports.job import Job
from holotype.exports.keywords import BLANK, with_keywords
from holotype.files import path_exists, replacing
from holotype.photos.find import DEVELOPED_SUFFIXES, RAW_SUFFIXES
from holotype.plurals import counted

log = logging.getLogger(__name__)


def write(job: Job) -> list[str]:
    files_by_stem = lru_cache(maxsize=32)(_files_by_stem)
    tally: Counter[str] = Counter()
    for rows in job.photos():
        photo, species = rows[0].path, {row.species for row in rows if row.species}
        if not photo.is_file():
            tally["missing"] += bool(species)
            continue
        for sidecar in _sidecars(photo, files_by_stem(photo.parent)):
            target = job.output / _inside(rows[0].name).with_name(sidecar.name) if job.output else sidecar
            try:
                tally["written"] += _update(sidecar, target, species)
            except (ValueError, PermissionError) as error:
                log.warning("Left %s as it is: %s.", target, getattr(error, "strerror", error))
                tally["refused"] += 1

    place = f"in {job.output}" if job.output else "beside the photos"
    notes = [f"Wrote or updated {counted(tally['written'], 'sidecar')} {place}."]
    if tally["refused"]:
        notes.append(f"Could not update {counted(tally['refused'], 'sidecar')}.")
    if tally["missing"]:
        notes.append(f"Could not find {counted(tally['missing'], 'photo')} where the table says.")
    return [
        *notes,
        "Lightroom reads sidecars only for camera RAW files. digiKam and darktable read them for all.",
    ]


def _files_by_stem(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        files[path.stem.lower()].append(path)
    return files


def _sidecars(photo: Path, files_by_stem: dict[str, list[Path]]) -> list[Path]:
    """digiKam and darktable look for `photo.ext.xmp`, and Lightroom for `photo.xmp` beside a RAW file."""
    namesakes = files_by_stem.get(photo.stem.lower(), [])
    raws = [path for path in namesakes if path.suffix.lower() in RAW_SUFFIXES]
    developed = [path for path in namesakes if path.suffix.lower() in DEVELOPED_SUFFIXES]

    def sidecar(stem: str) -> Path:
        existing = (path for path in files_by_stem.get(stem.lower(), []) if path.suffix.lower() == ".xmp")
        return next((path for path in existing if path.stem == stem), photo.with_name(f"{stem}.xmp"))

    # A RAW file and its JPEG are one row. But a.jpg and a.png are two, and neither may claim a.xmp.
    if len(developed) > 1 or (not developed and len(raws) > 1):
        return [sidecar(photo.name)]
    sidecars = [sidecar(path.name) for path in dict.fromkeys([photo, *raws])]
    short = sidecar((raws or [photo])[0].stem)
    return [*sidecars, short] if raws or short.exists() else sidecars


def _inside(name: str) -> Path:
    """A table's path without the parts that would lead out of the output folder."""
    path = Path(name)
    return Path(*(part for part in path.parts if part not in ("..", path.anchor)))


def _update(sidecar: Path, target: Path, species: set[str]) -> bool:
    """Whether anything had to be written. A copy in another folder starts from the photo's own sidecar."""
    source = next(filter(path_exists, (target, sidecar)), None)
    old = (source.read_bytes() if source else b"") or BLANK
    new = with_keywords(old, species)
    if new == old and (source == target or not species):
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target.resolve()) as draft:
        draft.write_bytes(new)
        if source == target:
            target.open("rb+").close()  # Raises for a sidecar that was made read-only.
            shutil.copymode(target, draft)
    return True
