"""Finding the photos among files and folders."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from holotype.errors import InputError
from holotype.files import path_exists

RAW_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
)
DEVELOPED_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv".split()  # noqa: SIM905
)
SKIP_MARKER = ".holotype-skip"
"""A subfolder that holds a file of this name is not searched."""

_SYSTEM_NAMES = frozenset(
    {"__macosx", "@eadir", "#recycle", "$recycle.bin", "system volume information", "lost+found"}
    | {"thumbs.db", "desktop.ini"}
)
_SYSTEM_SUFFIXES = (".xmp", ".aae", ".lrdata")

log = logging.getLogger(__name__)


class Skipped(Enum):
    """Why something is not among the photos, worded for one and for several."""

    VIDEO = ("video", "videos")
    RAW_TWIN = ("RAW file beside its JPEG", "RAW files beside their JPEGs")
    SYSTEM = ("hidden, system or sidecar file", "hidden, system or sidecar files")
    OTHER = ("file that is not a photo", "files that are not photos")
    EXPORT = ("folder of exported copies", "folders of exported copies")
    CLOSED = ("folder that could not be opened", "folders that could not be opened")


@dataclass(frozen=True, slots=True)
class Search:
    paths: list[Path]
    """Absolute and sorted, each photo once."""
    skipped: Counter[Skipped]

    def describe_skipped(self) -> str:
        """A sentence or two for the summary; empty if nothing was skipped."""
        counts = [(self.skipped[kind], *kind.value) for kind in Skipped if self.skipped[kind]]
        parts = [f"{count:,} {one if count == 1 else several}" for count, one, several in counts]
        text = f"Skipped {'; '.join(parts)}." if parts else ""
        if self.skipped[Skipped.VIDEO]:
            text += " Videos are not read yet. To take a frame a second from one:"
            text += " ffmpeg -i clip.mp4 -vf fps=1 clip_%04d.jpg"
        return text


def is_system_name(name: str) -> bool:
    """Whether a file or folder was left by an operating system, a file server or a photo library."""
    lowered = name.lower()
    return lowered.startswith(".") or lowered in _SYSTEM_NAMES or lowered.endswith(_SYSTEM_SUFFIXES)


def find_photos(inputs: Iterable[Path]) -> Search:
    """The photos among `inputs`, which are files or folders to search recursively. No photo is opened."""
    walk = _Walk()
    named: dict[Path, list[str]] = {}
    for given in inputs:
        path = Path(os.path.abspath(given))  # noqa: PTH100 (resolve() would rename what is reached by a link)
        if path.is_dir():
            walk.search(path)
        elif path_exists(path, follow_symlinks=False):
            named.setdefault(path.parent, []).append(path.name)
        else:
            raise InputError(f"There is no file or folder {given}.")
    for folder, names in named.items():
        walk.take(folder, names, links={name for name in names if (folder / name).is_symlink()})
    return walk.finish()


class _Walk:
    """Links wait until everything else is found, so that a photo goes by its own path where it can."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._skipped: Counter[Skipped] = Counter()
        self._searched: set[str] = set()
        self._names_met: dict[str, set[str]] = {}  # By real folder.
        self._folder_links: list[Path] = []
        self._file_links: list[Path] = []

    def search(self, top: Path) -> None:
        waiting = [top]
        while waiting:
            folder = waiting.pop()
            real = os.path.realpath(folder)
            if real in self._searched:
                continue
            self._searched.add(real)
            try:
                waiting += self._read(folder)
            except PermissionError as error:
                log.warning("Cannot open the folder %s: %s.", folder, error.strerror)
                self._skipped[Skipped.CLOSED] += 1

    def take(self, folder: Path, names: list[str], links: set[str]) -> None:
        """Sort the files of one folder into photos and the rest."""
        developed = {stem for stem, suffix in map(_split, names) if suffix in DEVELOPED_SUFFIXES}
        real = os.path.realpath(folder)
        for name in names:
            if not self._is_new(real, name):
                continue
            if reason := _reason_to_skip(name, developed):
                self._skipped[reason] += 1
            else:
                (self._file_links if name in links else self._paths).append(folder / name)

    def finish(self) -> Search:
        while self._folder_links:
            links, self._folder_links = sorted(self._folder_links), []
            for link in links:
                # A link to a folder above itself would bring in that folder's other contents too.
                if not link.parent.resolve().is_relative_to(link.resolve()):
                    self.search(link)
        for link in sorted(self._file_links):
            # A dead link stays, to become an error row.
            if not link.exists() or self._is_new(*os.path.split(os.path.realpath(link))):
                self._paths.append(link)
        return Search(sorted(self._paths, key=Path.as_posix), self._skipped)

    def _read(self, folder: Path) -> list[Path]:
        """Take the files of `folder`, and return its subfolders."""
        subfolders: list[Path] = []
        names, links = [], set()
        with os.scandir(folder) as entries:
            for entry in entries:
                is_link = entry.is_symlink()
                # Unlike the entry, os.path answers False for a link that leads in a circle.
                is_folder = os.path.isdir(entry) if is_link else entry.is_dir()  # noqa: PTH112
                if is_folder and is_system_name(entry.name):
                    self._skipped[Skipped.SYSTEM] += 1
                elif is_folder and os.path.lexists(folder / entry.name / SKIP_MARKER):
                    self._skipped[Skipped.EXPORT] += 1
                elif is_folder:
                    (self._folder_links if is_link else subfolders).append(folder / entry.name)
                elif is_link or entry.is_file():
                    names.append(entry.name)
                    if is_link:
                        links.add(entry.name)
        self.take(folder, names, links)
        return sorted(subfolders, reverse=True)

    def _is_new(self, real_folder: str, name: str) -> bool:
        met = self._names_met.setdefault(real_folder, set())
        is_new = name not in met
        met.add(name)
        return is_new


def _split(name: str) -> tuple[str, str]:
    return os.path.splitext(name.lower())  # noqa: PTH122 (a Path for each of 100,000 names is slow)


def _reason_to_skip(name: str, developed_stems: set[str]) -> Skipped | None:
    stem, suffix = _split(name)
    if is_system_name(name):
        return Skipped.SYSTEM
    if suffix in RAW_SUFFIXES:
        return Skipped.RAW_TWIN if stem in developed_stems else None
    if suffix in DEVELOPED_SUFFIXES:
        return None
    return Skipped.VIDEO if suffix in VIDEO_SUFFIXES else Skipped.OTHER
