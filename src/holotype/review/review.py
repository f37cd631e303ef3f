"""Reviewing a table. The page is one user of this class, and a script can be another."""

from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

from holotype.errors import InputError
from holotype.identifier.identifier import Identifier
from holotype.photos.box import Box
from holotype.photos.labelled import tidy_species
from holotype.results.decision import Decision, Verdict
from holotype.results.table import plain
from holotype.review.entry import Entry, Kind
from holotype.review.queue import Filter, doubtful_first, frames_of, one_per_burst
from holotype.review.scores import Scores
from holotype.review.sheet import Change, Sheet

LONGEST_NAME = 200
_TO_DO = Filter()


class Review:
    def __init__(self, table: str | PathLike[str], identifier: Identifier | None = None) -> None:
        """`identifier` is taught in place of the project's own, which a run with a `backbone` lacks."""
        self.sheet = Sheet(Path(table))
        self.scores = Scores(self.sheet, identifier)

    def queue(self, wanted: Filter = _TO_DO, skipped: Collection[str] = ()) -> list[Entry]:
        """One entry for each burst that is not `skipped`, in the order in which to look at them."""
        entries = doubtful_first(wanted.apply(self.sheet.entries), self.scores.advice)
        return one_per_burst(entries, skipped)

    def frames(self, entry: Entry) -> list[Entry]:
        """The entry's burst, which is one decision."""
        return frames_of([entry], self.sheet.entries)[0]

    def unknown_groups(self, path: str = "", skipped: Collection[str] = ()) -> list[list[Entry]]:
        """The unknowns in groups that a person can name at once, largest first."""
        return self.scores.groups(self.queue(Filter(Kind.UNKNOWN, path=path), skipped))

    @property
    def species(self) -> list[str]:
        """Every name that the identifier knows, or that the table holds."""
        names = {entry.label for entry in self.sheet.entries if entry.label}
        if teacher := self.scores.teacher:
            names.update(teacher.first.species)
        return sorted(names, key=plain)

    def decide(
        self, entries: Sequence[Entry], answer: str | Verdict | None, box: Box | None = None
    ) -> list[Change]:
        """Give entries a species' name or another `Verdict`, or with None leave them to the model again.

        `box` corrects that of the first entry. The decision is on disk when this returns.
        """
        verdict, species = self._understand(answer)
        changes = []
        for entry in entries:
            row = entry.row
            where = box if box and entry is entries[0] else row.box or row.result.box
            decision = Decision(verdict, species, where, row.region) if verdict else None
            if verdict is Verdict.NOTHING:
                decision = None if row.added else Decision(verdict, region=row.region)
            changes.append(Change(row.photo, row.region, row.decision, decision))
        self.sheet.apply(changes)
        return changes

    def add(self, entry: Entry, box: Box, answer: str | Verdict) -> list[Change]:
        """Record another animal in the entry's photo."""
        verdict, species = self._understand(answer)
        if verdict in (None, Verdict.NOTHING):
            raise InputError("A new box needs an animal in it.")
        changes = [Change(entry.row.photo, box, None, Decision(verdict, species, box, box))]
        self.sheet.apply(changes)
        return changes

    def undo(self, changes: Sequence[Change]) -> None:
        self.sheet.apply([change.reversed() for change in changes])

    def catch_up(self) -> None:
        """Learn from the decisions so far, and judge every undecided photo again."""
        while self.scores.step():
            pass

    def save(self) -> None:
        """Write decisions and new scores into the table. The project has the decisions already."""
        if self.sheet.unsaved:
            self.sheet.save()

    def identifier(self) -> Identifier:
        """The identifier that made the table, with the named photos as further references."""
        identifier = self.scores.taught()
        if identifier is None:
            raise InputError(
                f"{self.sheet.table} was not made from references with `identify -o`, "
                "so there is no identifier to improve."
            )
        return identifier

    def _understand(self, answer: str | Verdict | None) -> tuple[Verdict | None, str | None]:
        if answer is Verdict.IDENTIFIED:
            raise InputError("Give the name of the species.")
        if answer is None or isinstance(answer, Verdict):
            return answer, None
        known = self.species
        if answer in known:
            return Verdict.IDENTIFIED, answer
        name = tidy_species(answer)
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"A name needs 1 to {LONGEST_NAME} characters.")
        return Verdict.IDENTIFIED, next((each for each in known if plain(each) == plain(name)), name)
