"""The feature cache: what makes a job resumable and a new reference cheap.

One SQLite file holds two tables. `files` remembers what a path held when it had a given size and
modification time, so that an untouched photo is not even read. `features` is keyed by content, so
that a moved photo is not computed again. Everything in it can be recomputed: a cache that is
damaged, locked or out of disk costs time, never a result.
"""

import hashlib
import json
import logging
import os
import shutil
import sqlite3
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from holotype.photos.metadata import Metadata

type Features = NDArray[Any]

log = logging.getLogger(__name__)

# The version is in the name, so that two versions of Holotype never read each other's entries.
_FILE = "features-3.sqlite"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_PATIENCE = 30  # seconds to wait for another run's lock
_LEFT_FREE = 2 * 10**9  # bytes of its disk, for the table and for other programs
_WRITES_A_CHECK = 1000
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER);
    CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER);
"""
_connecting = threading.Lock()


@dataclass(frozen=True, slots=True)
class Facts:
    """What is known of a photo before any model sees it."""

    digest: str
    size: tuple[int, int]
    metadata: Metadata
    fingerprint: bytes

    def to_bytes(self) -> bytes:
        where = self.metadata
        when = where.taken_at and where.taken_at.isoformat()
        fields = [self.digest, self.size, when, where.latitude, where.longitude, self.fingerprint.hex()]
        return json.dumps(fields).encode()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Facts:
        digest, size, when, latitude, longitude, fingerprint = json.loads(stored)
        metadata = Metadata(when and datetime.fromisoformat(when), latitude, longitude)
        return cls(digest, tuple(size), metadata, bytes.fromhex(fingerprint))


@dataclass(frozen=True, slots=True)
class Usage:
    folder: Path
    files: int
    features: int
    bytes: int


def cache_folder() -> Path:
    return Path(os.environ.get("HOLOTYPE_CACHE") or user_cache_path("holotype", appauthor=False))


class FeatureCache:
    """Safe to share between threads, and between processes on one machine."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or cache_folder()
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._given_up = False
        self._writes = 0
        self._has_room = True

    def facts(self, path: Path, status: os.stat_result) -> Facts | None:
        stored = self._get("files", _stamp(path, status))
        return Facts.from_bytes(stored) if stored else None

    def keep_facts(self, path: Path, status: os.stat_result, facts: Facts) -> None:
        self._put("files", _stamp(path, status), facts.to_bytes())

    def features(self, key: str) -> Features | None:
        stored = self._get("features", key.encode())
        if stored is None:
            return None
        header, _, values = stored.partition(b"\n")
        kind, shape = json.loads(header)
        return np.frombuffer(values, kind).reshape(shape).copy()

    def keep_features(self, key: str, features: Features) -> None:
        header = json.dumps([features.dtype.str, features.shape])
        self._put("features", key.encode(), header.encode() + b"\n" + features.tobytes())

    def text(self, key: str) -> str | None:
        stored = self._get("features", key.encode())
        return stored.decode() if stored else None

    def keep_text(self, key: str, text: str) -> None:
        self._put("features", key.encode(), text.encode())

    def usage(self) -> Usage:
        files, features = (self._run(f"SELECT count(*) FROM {table}") for table in ("files", "features"))
        size = sum(path.stat().st_size for path in self._own_files())
        return Usage(self.folder, files[0] if files else 0, features[0] if features else 0, size)

    def clear(self) -> None:
        """Delete the cache's own files, and nothing else in its folder."""
        with self._lock:
            self._discard()

    def close(self) -> None:
        """It opens again when it is next used."""
        if self._connection:
            self._connection.close()
            self._connection = None

    def _get(self, table: str, key: bytes) -> bytes | None:
        row = self._run(f"SELECT value, checksum FROM {table} WHERE key = ?", key)
        # SQLite checks the structure of its pages, but not the bytes inside a value.
        intact = row and isinstance(row[0], bytes) and zlib.crc32(key + row[0]) == row[1]
        return row[0] if row and intact else None

    def _put(self, table: str, key: bytes, value: bytes) -> None:
        if self._may_grow():
            self._run(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", key, value, zlib.crc32(key + value))

    def _may_grow(self) -> bool:
        """A million photos take 12 GB, so a long job could otherwise fill the disk."""
        with self._lock:
            self._writes += 1
            if self._has_room and self._connection and self._writes % _WRITES_A_CHECK == 0:
                with suppress(OSError):  # The write will meet the same fault, and report it.
                    self._has_room = shutil.disk_usage(self.folder).free > _LEFT_FREE
                if not self._has_room:
                    log.warning(
                        "The disk of %s is nearly full, so the feature cache takes nothing more. "
                        "Run `holotype cache --clear`, or set HOLOTYPE_CACHE to a folder on another disk.",
                        self.folder,
                    )
            return self._has_room

    def _run(self, statement: str, *values: bytes | int) -> tuple[Any, ...] | None:
        with self._lock:
            if self._given_up:
                return None
            try:
                self._connection = self._connection or _connect(self.folder / _FILE)
                return self._connection.execute(statement, values).fetchone()
            except (sqlite3.Error, OSError) as error:
                self._recover(error)
                return None

    def _recover(self, error: Exception) -> None:
        if getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
            log.warning("The feature cache in %s was damaged, and starts afresh.", self.folder)
            try:
                return self._discard()
            except OSError as refusal:
                error = refusal
        log.warning("Going on without the feature cache in %s: %s.", self.folder, error)
        self._given_up = True
        return None

    def _discard(self) -> None:
        self.close()
        for path in self._own_files():
            path.unlink(missing_ok=True)

    def _own_files(self) -> list[Path]:
        return list(self.folder.glob("features-*.sqlite*"))


def _connect(file: Path) -> sqlite3.Connection:
    with _connecting:
        # Private to the user, since the cache knows where each photo was taken.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():  # Touching an open database could drop its locks.
            file.touch(mode=0o600)
        give_up_at = time.monotonic() + _PATIENCE
        while True:
            connection = sqlite3.connect(
                file, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            try:
                connection.executescript(_SCHEMA)
                return connection
            except sqlite3.Error as error:
                connection.close()
                # When two runs switch a new file to WAL at once, SQLite fails one without waiting.
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.01)


def _stamp(path: Path, status: os.stat_result) -> bytes:
    # The change time catches an editor that puts the modification time back.
    numbers = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino} "
    return hashlib.sha256(numbers.encode() + os.fsencode(path.absolute())).digest()
