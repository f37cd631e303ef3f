"""The project file as an SQLite database: its name, its version, and its lock."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from holotype.errors import HolotypeError, InputError
from holotype.files import path_exists

VERSION = 1
WITH_PARTS = 2
"""The version of a file that has held a setting in several parts, of which a reader of 1 would see one."""
_APPLICATION = int.from_bytes(b"Holo")
_PATIENCE = 120  # Seconds to wait for another run to finish saving.

_SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {_APPLICATION};
    PRAGMA user_version = {VERSION};
    CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB);
    -- The model's answers. A row is not listed once a person has deleted it from the table.
    CREATE TABLE results (name BLOB, region TEXT, listed INTEGER, record TEXT);
    CREATE INDEX results_by_name ON results (name);
    CREATE TABLE decisions (photo TEXT, region TEXT, record TEXT, PRIMARY KEY (photo, region));
    CREATE TABLE notes (photo TEXT, name BLOB, region TEXT, cells TEXT, PRIMARY KEY (photo, name, region));
    -- The person's lines that the table held when last seen. Any other is newly typed.
    CREATE TABLE known_lines (line TEXT PRIMARY KEY);
    COMMIT;
"""


def project_file(table: Path) -> Path:
    return table.with_name(f"{table.name}.project")


@contextmanager
def locked(file: Path) -> Iterator[sqlite3.Connection]:
    """Open or create the file, and keep every other run out until the block ends, across commits."""
    with _explained(file), closing(sqlite3.connect(file, timeout=_PATIENCE)) as database:
        database.execute("BEGIN EXCLUSIVE")
        # Set only once the lock is held, or two runs could each sit on a shared lock.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.commit()
        _prepare(database, file)
        yield database
        database.commit()


@contextmanager
def scratch(copy_of: Path | None = None) -> Iterator[sqlite3.Connection]:
    """A temporary database, on disk once it is large, that starts as a copy if that file exists."""
    with _explained(copy_of or "a temporary file"), closing(sqlite3.connect("")) as database:
        if copy_of and path_exists(copy_of):
            with closing(sqlite3.connect(copy_of, timeout=_PATIENCE)) as original:
                original.backup(database)
        _prepare(database, copy_of)
        yield database


def _prepare(database: sqlite3.Connection, file: Path | None) -> None:
    database.execute("PRAGMA trusted_schema = OFF")
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        database.executescript(_SCHEMA)
    if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
        raise InputError(f"{file} is not a Holotype project. Move it away, or name the table otherwise.")
    if database.execute("PRAGMA user_version").fetchone()[0] not in (VERSION, WITH_PARTS):
        raise InputError(f"{file} was written by a newer Holotype. Upgrade to open it.")


@contextmanager
def _explained(file: Path | str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise HolotypeError(f"Cannot use {file}: {error}. What was saved before is as it was.") from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{file} is damaged, or is not a Holotype project ({error}). Move it away and run "
            "`holotype identify` again: the decisions that the table shows are kept."
        ) from error
