"""Writing a file whole or not at all."""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from holotype.errors import InputError

type AnyPath = str | os.PathLike[str]


def _draft_of(path: Path) -> Path:
    return path.with_name(f".holotype-{secrets.token_hex(6)}.part")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` once the block succeeds."""
    draft = _draft_of(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """`replacing`, as a stream that leaves line ends and undecodable file names as they are."""
    with (
        replacing(path) as draft,
        draft.open("w", encoding=encoding, errors="surrogateescape", newline="") as stream,
    ):
        yield stream


@contextmanager
def standard_output(encoding: str = "utf-8") -> Iterator[TextIO]:
    """Standard output, with line ends and undecodable file names left as they are.

    `encoding` is for a file that the shell opened. A pipe or a terminal gets UTF-8 without Excel's mark.
    """
    is_file = sys.stdout.seekable() and not sys.stdout.isatty()
    stream = TextIOWrapper(sys.stdout.buffer, encoding if is_file else "utf-8", "surrogateescape", newline="")
    try:
        yield stream
    finally:
        stream.detach()


def path_exists(path: Path, follow_symlinks: bool = True) -> bool:
    """Return whether `path` exists, or raise OSError if that cannot be determined.

    `Path.exists` returns False for a permission or I/O error too, so a caller would overwrite the file.
    """
    try:
        path.stat(follow_symlinks=follow_symlinks)
    except FileNotFoundError, NotADirectoryError:
        return False
    return True


def sha256_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def check_writable(path: Path) -> None:
    """Refuse an output file that could not be saved, before any work is spent on it."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if not (path_exists(path.parent) and path.parent.is_dir()):
        raise InputError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    try:
        if path_exists(path):
            path.open("rb+").close()
        draft = _draft_of(path)
        draft.touch()
        draft.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. "
            "If it is open in another program, close it; otherwise choose another place."
        ) from error


def check_own_folder(folder: Path, marker: str, contents: str) -> None:
    """Refuse an output folder with other files in it. One that we began holds the file `marker`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder to keep {contents} in.")
    if not (folder / marker).exists() and any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds other files. Give a new or empty folder to keep {contents} in.")
