"""The table under review: its rows in memory, kept in step with the files on disk."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from holotype.errors import HolotypeError, InputError
from holotype.files import check_writable, path_exists
from holotype.identifier.result import Result
from holotype.photos.box import Box
from holotype.results.database import project_file
from holotype.results.decision import Decision
from holotype.results.edits import take_edits
from holotype.results.project import Project
from holotype.results.reading import check_table
from holotype.results.row import Row
from holotype.results.saving import write_out
from holotype.results.table import signature_of
from holotype.review.bursts import bursts_of
from holotype.review.entry import Entry


class ConflictError(HolotypeError):
    """A decision would replace one that its maker has not seen."""

    def __init__(
        self, message: str = "That photo has been decided elsewhere, and that decision stands."
    ) -> None:
        super().__init__(message)


class _Interrupted(Exception):
    """Writing the table gives way to a decision."""


@dataclass(frozen=True, slots=True)
class Change:
    photo: str
    region: Box | None
    before: Decision | None
    after: Decision | None

    def reversed(self) -> Change:
        return replace(self, before=self.after, after=self.before)


class Sheet:
    """Safe to use from several threads. Other programs may change the table and the project meanwhile."""

    def __init__(self, table: Path) -> None:
        check_table(table)
        self.table = table
        self.identifier: bytes | None = None
        self.loads = 0
        """Counts the times that the rows were read afresh."""
        self.unsaved = False
        """Whether the table lags behind the project."""
        self.problem: str | None = None
        """Why the table cannot be read as it now is. It is then left alone."""

        self._entries: dict[str, Entry] = {}
        self._ids_of_photo: dict[str, list[str]] = {}
        self._burst_of_name: dict[str, int] = {}
        self._rescored: dict[tuple[str, Box | None], Result] = {}
        self._decisions_made = 0
        self._revision: bytes | None = None
        self._file_times: object = None
        self._lock = threading.RLock()
        self._decision_waiting = threading.Event()

        if not path_exists(project_file(table)):
            _start_project(table)
        self.refresh()
        if self.problem:
            raise InputError(self.problem)

    @property
    def entries(self) -> list[Entry]:
        """By path, but for animals added since the table was read."""
        return list(self._entries.values())

    @property
    def version(self) -> object:
        """Changes with the decisions."""
        return self.loads, self._decisions_made

    def get(self, identity: str) -> Entry | None:
        return self._entries.get(identity)

    def of_photo(self, photo: str) -> list[Entry]:
        """The animals of one picture, in every copy of it."""
        return [entry for identity in self._ids_of_photo.get(photo, []) if (entry := self.get(identity))]

    def refresh(self) -> None:
        """Take in what other programs have changed."""
        if self._times() != self._file_times:
            with self._project():
                pass

    def apply(self, changes: Sequence[Change]) -> None:
        """Make all of the changes or none. They are on disk when this returns."""
        self._decision_waiting.set()
        with self._lock:
            self._decision_waiting.clear()
        with self._project() as project:
            for change in changes:
                now = next((d for d in project.decisions(change.photo) if d.region == change.region), None)
                if now not in (None, change.before, change.after):
                    raise ConflictError
                if change.after:
                    project.decide(change.photo, change.after)
                else:
                    project.retract(change.photo, change.region)
            self._commit(project)
            for photo in {change.photo for change in changes}:
                self._reload_photo(project, photo)
            self._decisions_made += 1
            self.unsaved = True

    def take_scores(self, scores: Mapping[str, Result], loads: int) -> None:
        """Give undecided entries their new results, unless the rows were read afresh since `loads`."""
        with self._lock:
            for identity, result in scores.items() if loads == self.loads else ():
                entry = self.get(identity)
                if entry and entry.is_open and entry.row.result != result:
                    self._entries[identity] = entry.with_row(replace(entry.row, result=result))
                    self._rescored[entry.row.name, result.region] = result
                    self.unsaved = True

    def save(self) -> None:
        """Write the table. If a decision arrives meanwhile, it goes first and the table stays `unsaved`."""
        try:
            with self._project() as project:
                if self.problem:
                    raise InputError(self.problem)
                check_writable(self.table)
                for (name, _), result in self._giving_way(self._rescored.items()):
                    project.update_result(name, result)
                write_out(project, self._giving_way)
                self._commit(project)
                self._rescored, self.unsaved = {}, False
        except _Interrupted:
            pass

    def _giving_way[T](self, items: Iterable[T], label: str = "", total: int | None = None) -> Iterator[T]:
        for item in items:
            if self._decision_waiting.is_set():
                raise _Interrupted
            yield item

    @contextmanager
    def _project(self) -> Iterator[Project]:
        """The locked project, once the rows in memory agree with it and with the table."""
        if not path_exists(project_file(self.table)):
            raise HolotypeError(f"{project_file(self.table)} is gone. If it has moved, review it from there.")
        with self._lock, Project.open(self.table) as project:
            if (times := self._times()) != self._file_times:
                self._take_edits(project)
                self._file_times = times
            if not self.loads or project.get("revision") != self._revision:
                self._load(project)
            yield project

    def _take_edits(self, project: Project) -> None:
        try:
            take_edits(project)
            project.commit()
            self.problem = None
        except (InputError, OSError) as error:
            project.roll_back()
            self.problem = str(error)

    def _commit(self, project: Project) -> None:
        project.revise()
        project.commit()
        self._revision = project.get("revision")

    def _times(self) -> object:
        files = [file.stat() for file in (self.table, project_file(self.table)) if file.exists()]
        return [(status.st_mtime_ns, status.st_size) for status in files]

    def _load(self, project: Project) -> None:
        rows = list(project.rows())
        self._burst_of_name = bursts_of(rows, project)
        entries = {entry.id: entry for entry in map(self._entry, rows)}
        ids_of_photo = defaultdict(list)
        for entry in entries.values():
            ids_of_photo[entry.row.photo].append(entry.id)
        self._entries, self._ids_of_photo, self._rescored = entries, ids_of_photo, {}
        self.identifier, self._revision = project.get("identifier"), project.get("revision")
        # A review that was killed leaves decisions that the table does not show yet.
        self.unsaved = {signature_of(row) for row in rows if row.decision} != project.known_lines()
        self.loads += 1

    def _entry(self, row: Row) -> Entry:
        return Entry.of(row, self._burst_of_name[row.name])

    def _reload_photo(self, project: Project, photo: str) -> None:
        old = self.of_photo(photo)
        new = {}
        for name in dict.fromkeys(entry.row.name for entry in old):
            for row in project.rows_of(name):
                result = self._rescored.get((name, row.result.region), row.result)
                entry = self._entry(replace(row, result=result))
                new[entry.id] = entry
        self._entries.update(new)
        self._ids_of_photo[photo] = list(new)
        for entry in old:
            if entry.id not in new:
                del self._entries[entry.id]


def _start_project(table: Path) -> None:
    """Make a project for a table that has none, once it proves to be a table of results."""
    with Project.snapshot(table) as found:
        take_edits(found)
        found.commit()
        with Project.open(table) as project:
            found.copy_to(project)
