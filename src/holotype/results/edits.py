"""Taking what a person typed into the table over into its project."""

import json
import re
from dataclasses import replace
from fnmatch import fnmatchcase

from holotype.errors import PhotoError
from holotype.files import path_exists, sha256_of
from holotype.identifier.result import Result, Status
from holotype.photos.box import Box
from holotype.photos.labelled import tidy_species
from holotype.results.decision import SAME_ANIMAL, Decision, Verdict
from holotype.results.line import Line, read_lines
from holotype.results.project import Project
from holotype.results.row import Row
from holotype.results.table import plain

_WORDS = {
    "uncertain": Verdict.UNCERTAIN,
    "?": Verdict.UNCERTAIN,
    "unknown": Verdict.UNKNOWN,
    "nothing": Verdict.NOTHING,
    "empty": Verdict.NOTHING,
    "blank": Verdict.NOTHING,
}
_DATE_LIKE = re.compile(r"[A-Za-z]{0,5}[\d\W]*\d[A-Za-z]?\d*")


def has_changed(project: Project) -> bool:
    """Whether the table holds something that the project has not seen."""
    table = project.table
    return path_exists(table) and table.stat().st_size > 0 and sha256_of(table) != project.get("table_digest")


def take_edits(project: Project) -> None:
    """Bring the project in step with its table."""
    if has_changed(project):
        project.set("table_digest", sha256_of(project.table))
        _Reading(project).run()
        project.revise()


class _Reading:
    """One pass over a changed table. Its lines may come in any order, and from an older run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.met: set[tuple[str, Box | None]] = set()
        self.typed: dict[tuple[str, Box | None], tuple[Line, Decision]] = {}
        self.known_lines = project.known_lines()
        self.persons_lines: list[str] = []
        self.spellings: dict[str, str] = {}
        self.own_columns: dict[str, bool] = {}
        """Whether each has anything in it."""

    def run(self) -> None:
        self.project.unlist_all()
        for line in read_lines(self.project.table):
            self._take(line)
        for (photo, _), (_, decision) in self.typed.items():
            species = self.spellings.get(plain(decision.species), decision.species)
            self.project.decide(photo, replace(decision, species=species))
        self.project.remember_lines(self.persons_lines)
        own_columns = [column for column, used in self.own_columns.items() if column or used]
        self.project.set("own_columns", json.dumps(own_columns).encode())

    def _take(self, line: Line) -> None:
        row = self._row_of(line)
        _check_letters(line, row)
        self.met.add((row.name, row.region))
        self.spellings |= {plain(each.species): each.species for each in row.result.candidates}
        if not row.added:
            self.project.mark_listed(row)
            if not line.comes_from(row.result):
                row = replace(row, result=line.as_result(row.result))
                self.project.update_result(row.name, row.result)

        if line.signature in self.known_lines:
            self.persons_lines.append(line.signature)
        elif decision := _typed_decision(line, row):
            self.persons_lines.append(line.signature)
            self._keep(line, row, decision)

        for column, text in line.own_cells.items():
            self.own_columns[column] = self.own_columns.get(column, False) or bool(text)
        if (notes := _typed_notes(line, row.result)) != row.notes:
            self.project.note(row, notes)

    def _keep(self, line: Line, row: Row, decision: Decision) -> None:
        first, other = self.typed.setdefault((row.photo, decision.region), (line, decision))
        if (other.verdict, plain(other.species)) != (decision.verdict, plain(decision.species)):
            raise line.cells.error(
                f"{line.name} is the very picture of line {first.cells.line}, but is named otherwise. "
                "Make them agree or, if it shows two animals, give each its own box."
            )

    def _row_of(self, line: Line) -> Row:
        """The row that the line was written from, or else a new one."""
        rows = self.project.rows_of(line.name, unlisted_too=True)
        rows = rows or self.project.rows_of(_usual_spelling(line.name), unlisted_too=True)
        if not rows:
            return self._adopt(line, _look_at(self.project, line))

        box = line.box
        waiting = [row for row in rows if (row.name, row.region) not in self.met]
        if waiting:
            best = max(waiting, key=lambda row: (_overlap(row, box), line.comes_from(row.result)))
            whole = best.result.region is None and line.has("left")
            if whole or _overlap(best, box) >= SAME_ANIMAL or line.comes_from(best.result):
                return best
        if box is None or any(row.region == box for row in rows):
            return max(rows, key=lambda row: _overlap(row, box))
        further = replace(rows[0].result, region=box, box=box)
        if line.by_person or plain(line.species) not in ("", plain(line["candidate_1"])):
            return Row(rows[0].name, replace(further, status=Status.UNKNOWN), added=True)
        return self._adopt(line, further)

    def _adopt(self, line: Line, photo: Result) -> Row:
        row = Row(_usual_spelling(line.name), line.as_result(photo))
        self.project.add_result(row.name, row.result)
        return row


def _check_letters(line: Line, row: Row) -> None:
    """A spreadsheet that does not save as UTF-8 writes ? for each letter that its encoding lacks."""
    names = [row.species or "", *(candidate.species for candidate in row.result.candidates)]
    lost_name = line.species not in names and any(
        fnmatchcase(name, line.species) for name in names if "?" in line.species and not name.isascii()
    )
    lost_path = "?" in line.name and not row.digest and not row.result.error
    if lost_name or lost_path:
        raise line.cells.error("some letters have become “?”. In Excel, save the table as “CSV UTF-8”.")


def _typed_decision(line: Line, row: Row) -> Decision | None:
    """What the line says, unless it only repeats the model."""
    result, status = row.result, plain(line["status"])
    box = line.box if line.has("left") else row.box
    species = result.species if _is_models_species(line, result) else line.species
    if not line.by_person and (status, species or None) == (result.status, result.species):
        return None if box == result.box or not line.has("left") else _with_box(row, box)

    # A name outweighs the status beside it, unless the status alone was changed.
    only_status_changed = plain(species) == plain(row.species) and status != row.status
    guesses = {plain(candidate.species) for candidate in result.candidates}
    if plain(species) in _WORDS and plain(species) not in guesses:
        verdict = _WORDS[plain(species)]
    elif species and not (only_status_changed and status in _WORDS):
        return Decision(Verdict.IDENTIFIED, tidy_species(species), box, row.region)
    elif status in _WORDS:
        verdict = _WORDS[status]
    elif status in (row.status, result.status, ""):
        verdict = Verdict.UNCERTAIN
    else:
        raise line.cells.error(
            f"the status is “{line['status']}”, but species is empty. "
            "Type the species, or make the status uncertain, unknown or nothing."
        )
    if verdict is Verdict.UNKNOWN and box is None and result.box is not None:
        verdict = Verdict.NOTHING
    return Decision(verdict, None, None if verdict is Verdict.NOTHING else box, row.region)


def _with_box(row: Row, box: Box | None) -> Decision:
    """A person who moves the box and leaves the rest agrees with the rest."""
    status = Status.UNCERTAIN if row.result.status is Status.ERROR else row.result.status
    return Decision(Verdict(status), row.result.species, box, row.region)


def _is_models_species(line: Line, result: Result) -> bool:
    species = result.species or ""
    if plain(line.species) == plain(species):
        return True
    # A spreadsheet makes 7 of 007 and 02-Jan of 1-2, and does the same to the candidate beside it.
    if species.isdecimal():
        return line.species.removesuffix(".0") == str(int(species))
    return bool(_DATE_LIKE.fullmatch(species)) and line.species == line["candidate_1"]


def _typed_notes(line: Line, result: Result) -> dict[str, str]:
    notes = {column: text for column, text in line.own_cells.items() if text}
    recorded, shown = result.metadata, line.metadata(result.metadata)
    for column in ("taken_at", "latitude", "longitude"):
        if (value := getattr(shown, column)) != getattr(recorded, column):
            notes[column] = "" if value is None else str(value)
    if not line.species and line["genus"] and plain(line["genus"]) != plain(result.genus):
        notes["genus"] = line["genus"]
    return notes


def _overlap(row: Row, box: Box | None) -> float:
    if box is None:
        return float(row.box is None)
    return max((box.iou(known) for known in (row.box, row.result.box) if known), default=0.0)


def _usual_spelling(name: str) -> str:
    return name.replace("\\", "/")


def _look_at(project: Project, line: Line) -> Result:
    """The facts of a photo that the project does not know, so that decisions follow it by content."""
    from holotype.features.specimen import Specimen  # Slow to import, and rarely needed.

    blank = Result(project.path_of(_usual_spelling(line.name)), Status.ERROR)
    try:
        photo = Specimen(project.path_of(_usual_spelling(line.name)))
        return replace(
            blank,
            digest=photo.digest,
            size=photo.size,
            fingerprint=photo.fingerprint,
            metadata=photo.metadata,
        )
    except PhotoError:
        if not line["status"]:
            raise line.cells.error(
                f"“{line.name}” is no photo. Keep remarks in a column of their own."
            ) from None
        return blank
