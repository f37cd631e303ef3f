"""Copies of the photos, or links to them, in a folder for each species."""

import filecmp
import os
import shutil
from collections import Counter
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from holotype.exports.job import Job
from holotype.files import path_exists, replacing
from holotype.photos.find import SKIP_MARKER, is_system_name
from holotype.photos.folder_name import folder_name
from holotype.plurals import counted


def write(job: Job) -> list[str]:
    root = job.beside_table("-by-species")
    root.mkdir(parents=True, exist_ok=True)
    if not any(root.iterdir()):
        # If the folder lies among the photos, the next run must not count each of them twice.
        (root / SKIP_MARKER).touch()

    placed: set[Path] = set()
    tally: Counter[str] = Counter()
    for rows in job.photos():
        photo, species = rows[0].path, {row.species for row in rows if row.species}
        if not species or not photo.is_file():
            tally["missing" if species else "unnamed"] += 1
            continue
        for name in species:
            target = _place_for(photo, root / folder_name(name), tag=rows[0].photo[-8:])
            if not path_exists(target):
                tally[_put(photo, target, job.options.link)] += 1
            placed.add(target)
    return _report(job, root, placed, tally)


def _place_for(photo: Path, folder: Path, tag: str) -> Path:
    """A name that is free, or under which the photo already is. Cameras use their names over and over."""
    stems = chain(
        [photo.stem, f"{photo.stem}-{tag}"], (f"{photo.stem}-{tag}-{number}" for number in count(2))
    )
    targets = (folder / f"{stem}{photo.suffix}" for stem in stems)
    return next(
        target
        for target in targets
        if not path_exists(target, follow_symlinks=False) or _holds(target, photo)
    )


def _holds(target: Path, photo: Path) -> bool:
    return target.is_file() and (target.samefile(photo) or filecmp.cmp(target, photo, shallow=False))


def _put(photo: Path, target: Path, link: bool) -> str:
    target.parent.mkdir(exist_ok=True)
    if link:
        with suppress(OSError):  # Windows without developer mode, and memory cards, have no links.
            target.symlink_to(photo.resolve())
            return "linked"
    with replacing(target) as draft:
        shutil.copyfile(photo, draft)
        os.utime(draft, (photo.stat().st_atime, photo.stat().st_mtime))
    return "copied"


def _report(job: Job, root: Path, placed: set[Path], tally: Counter[str]) -> list[str]:
    new = f"{tally['copied']:,} newly copied, {tally['linked']:,} newly linked"
    notes = [f"{root} holds {counted(len(placed), 'photo')} of this table: {new}."]
    if job.options.link and tally["copied"]:
        notes.append("Links cannot be made there, so copies were.")
    if tally["unnamed"]:
        notes.append(f"Left out {counted(tally['unnamed'], 'photo')} without a species.")
    if tally["missing"]:
        notes.append(f"Could not find {counted(tally['missing'], 'photo')} where the table says.")
    others = sorted(path for path in root.glob("*/*") if path not in placed and not is_system_name(path.name))
    if others:
        notes.append(
            f"It also holds {counted(len(others), 'file')} that the table does not put there, such as "
            f"{others[0]}. Nothing is ever deleted: after corrections, export to a new folder."
        )
    return notes
