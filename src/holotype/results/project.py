"""What lies beside a table: the identifier, the model's results, and a person's decisions and notes."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

from holotype.identifier.result import Result, Status
from holotype.photos.box import Box
from holotype.results import database, records
from holotype.results.decision import SAME_ANIMAL, Decision, Verdict, match
from holotype.results.row import Row, key_of_name

type Setting = Literal["identifier", "revision", "table_digest", "own_columns", "bursts"]

_PART = 64 * 10**6
"""Bytes. SQLite takes no value over 1 GB, which the identifier of 20,000 references can be."""
_OF_SETTING = "FROM settings WHERE name BETWEEN :name AND :name || ' 9999'"


class Project:
    def __init__(self, connection: sqlite3.Connection, table: Path) -> None:
        self._sql = connection
        self.table = table
        self.folder = table.parent.resolve()

    @classmethod
    @contextmanager
    def open(cls, table: Path) -> Iterator[Project]:
        """The table's project, locked. Changes are on disk when the block ends, and undone if it fails."""
        with database.locked(database.project_file(table)) as connection:
            yield cls(connection, table)

    @classmethod
    @contextmanager
    def snapshot(cls, table: Path) -> Iterator[Project]:
        """A copy to work in, which changes no file. It is empty if the table has no project."""
        with database.scratch(database.project_file(table)) as connection:
            yield cls(connection, table)

    @classmethod
    @contextmanager
    def draft(cls, table: Path) -> Iterator[Project]:
        """An empty project in which results collect until there is a whole run to save."""
        with database.scratch() as connection:
            yield cls(connection, table)

    def commit(self) -> None:
        self._sql.commit()

    def roll_back(self) -> None:
        self._sql.rollback()

    def copy_to(self, other: Project) -> None:
        self._sql.backup(other._sql)

    def get(self, setting: Setting) -> bytes | None:
        return b"".join(self._parts(setting)) or None

    def set(self, setting: Setting, value: bytes | None) -> None:
        whole = memoryview(value or b"")
        self._set_parts(setting, (whole[start : start + _PART] for start in range(0, len(whole), _PART)))

    def take_setting_of(self, other: Project, setting: Setting) -> None:
        self._set_parts(setting, other._parts(setting))

    def _parts(self, setting: Setting) -> Iterator[bytes]:
        found = self._sql.execute(f"SELECT value {_OF_SETTING} ORDER BY name", {"name": setting})
        return (part for (part,) in found if part)

    def _set_parts(self, setting: Setting, parts: Iterable[bytes | memoryview]) -> None:
        self._sql.execute(f"DELETE {_OF_SETTING}", {"name": setting})
        for number, part in enumerate(parts):
            if number == 1:
                self._sql.execute(f"PRAGMA user_version = {database.WITH_PARTS}")
            name = f"{setting} {number:04}" if number else setting
            self._sql.execute("INSERT INTO settings VALUES (?, ?)", [name, part])

    def revise(self) -> None:
        """Mark the project as changed, for any review that has it open."""
        self.set("revision", secrets.token_bytes(8))

    @property
    def own_columns(self) -> list[str]:
        """The columns that a person added to the table."""
        return json.loads(self.get("own_columns") or "[]")

    def path_of(self, name: str) -> Path:
        return Path(os.path.normpath(os.path.join(self.folder, name)))  # noqa: PTH118 (twice as fast)

    # The model's results

    def add_result(self, name: str, result: Result) -> None:
        values = [_blob(name), records.dump_region(result.region), records.dump_result(result)]
        self._sql.execute("INSERT INTO results VALUES (?, ?, TRUE, ?)", values)

    def update_result(self, name: str, result: Result) -> None:
        values = [records.dump_result(result), _blob(name), records.dump_region(result.region)]
        self._sql.execute("UPDATE results SET record = ? WHERE name = ? AND region = ?", values)

    def take_results_of(self, other: Project) -> None:
        self._sql.execute("DELETE FROM results")
        results = other._sql.execute("SELECT * FROM results ORDER BY rowid")
        self._sql.executemany("INSERT INTO results VALUES (?, ?, ?, ?)", results)

    def unlist_all(self) -> None:
        self._sql.execute("UPDATE results SET listed = FALSE")

    def mark_listed(self, row: Row) -> None:
        values = [_blob(row.name), records.dump_region(row.result.region)]
        self._sql.execute("UPDATE results SET listed = TRUE WHERE name = ? AND region = ?", values)

    # What a person said

    def decisions(self, photo: str) -> list[Decision]:
        found = self._sql.execute("SELECT record, region FROM decisions WHERE photo = ?", [photo])
        return [records.load_decision(*each) for each in found]

    def decided_photos(self) -> frozenset[str]:
        return frozenset(photo for (photo,) in self._sql.execute("SELECT photo FROM decisions"))

    def decide(self, photo: str, decision: Decision) -> None:
        values = [photo, records.dump_region(decision.region), records.dump_decision(decision)]
        self._sql.execute("REPLACE INTO decisions VALUES (?, ?, ?)", values)

    def retract(self, photo: str, region: Box | None) -> None:
        values = [photo, records.dump_region(region)]
        self._sql.execute("DELETE FROM decisions WHERE photo = ? AND region = ?", values)

    def note(self, row: Row, cells: Mapping[str, str]) -> None:
        values = [row.photo, _blob(row.name), records.dump_region(row.result.region), json.dumps(cells)]
        self._sql.execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", values)

    def copy_marks(self, old: str, new: str) -> None:
        """Give one photo the decisions and notes of another, where it has none of its own."""
        for table, columns in (("decisions", "region, record"), ("notes", "name, region, cells")):
            query = f"INSERT OR IGNORE INTO {table} SELECT ?, {columns} FROM {table} WHERE photo = ?"
            self._sql.execute(query, [new, old])

    def drop_marks(self, photo: str) -> None:
        self._sql.execute("DELETE FROM decisions WHERE photo = ?", [photo])
        self._sql.execute("DELETE FROM notes WHERE photo = ?", [photo])

    def noted_photos(self) -> frozenset[str]:
        return frozenset(photo for (photo,) in self._sql.execute("SELECT photo FROM notes"))

    def known_lines(self) -> frozenset[str]:
        return frozenset(line for (line,) in self._sql.execute("SELECT line FROM known_lines"))

    def remember_lines(self, lines: Iterable[str]) -> None:
        self._sql.execute("DELETE FROM known_lines")
        self._sql.executemany("REPLACE INTO known_lines VALUES (?)", ([line] for line in lines))

    # Both together

    def rows(self) -> Iterator[Row]:
        """The table's rows, sorted by path."""
        found = self._sql.execute("SELECT name, listed, record FROM results ORDER BY name, rowid")
        for name, group in groupby(found, itemgetter(0)):
            yield from self._join(name.decode(errors="surrogatepass"), [each[1:] for each in group])

    def rows_of(self, name: str, unlisted_too: bool = False) -> list[Row]:
        query = "SELECT listed OR ?, record FROM results WHERE name = ? ORDER BY rowid"
        return list(self._join(name, self._sql.execute(query, [unlisted_too, _blob(name)]).fetchall()))

    def _join(self, name: str, stored: list[tuple[bool, str]]) -> Iterator[Row]:
        if not any(listed for listed, _ in stored):
            return
        path = self.path_of(name)
        results = [records.load_result(record, path) for _, record in stored]
        photo = results[0].digest or key_of_name(name)
        decisions = self.decisions(photo)
        matched = match(results, decisions) if decisions else {}
        for index, result in enumerate(results):
            if stored[index][0]:
                yield Row(name, result, matched.get(index), self._notes(photo, name, result))
        for decision in decisions:
            if decision.verdict is not Verdict.NOTHING and decision not in matched.values():
                blank = _without_answer(results[0], decision)
                yield Row(name, blank, decision, self._notes(photo, name, blank), added=True)

    def _notes(self, photo: str, name: str, result: Result) -> dict[str, str]:
        """The notes on the same animal: those typed for this very file, or else for it under another name."""
        query = """SELECT region, cells FROM notes WHERE photo = ?
                   ORDER BY name = ? DESC, region = ? DESC, rowid DESC"""
        values = [photo, _blob(name), records.dump_region(result.region)]
        for text, cells in self._sql.execute(query, values).fetchall():
            region = records.load_region(text)
            if region is None or result.region is None or region.iou(result.region) >= SAME_ANIMAL:
                return json.loads(cells)
        return {}


def _without_answer(result: Result, decision: Decision) -> Result:
    """The facts of a photo, for an animal in it that the model has not judged."""
    return replace(
        result,
        status=Status.UNKNOWN,
        candidates=(),
        genus=None,
        novelty=None,
        nearest_reference=None,
        box=decision.box,
        region=decision.region,
    )


def _blob(name: str) -> bytes:
    """A file's name need not be valid Unicode, which SQLite's text must be."""
    return name.encode(errors="surrogatepass")
