"""Keeping a sheet's scores in step with its decisions, in steps short enough to give way to the next one."""

import threading

from holotype.features.cache import FeatureCache
from holotype.identifier.groups import group_unknowns
from holotype.identifier.identifier import Identifier
from holotype.review.entry import Entry
from holotype.review.queue import doubtful_first, one_per_burst
from holotype.review.sheet import Sheet
from holotype.review.teacher import Teacher

AT_HAND = 2500
"""The most doubtful entries keep their features in memory, and are judged again after every decision.
The others wait for a pause, so that a long table is no slower to review than a short one."""
_STEP = 100


class Scores:
    def __init__(self, sheet: Sheet, identifier: Identifier | None = None) -> None:
        self._cache = FeatureCache()
        self.teacher = Teacher(identifier, self._cache) if identifier else None
        """None for a trained model's table."""
        self.advice: list[str] = []
        """The ids of the entries whose names would teach the most, best first."""
        self._sheet = sheet
        self._lock = threading.RLock()
        self._stored = sheet.identifier if identifier else None
        self._loads = 0
        self._scored_at: object = None
        self._ordered_at: object = None
        self._at_hand: list[str] = []
        self._unread: list[str] = []
        self._stale: list[str] = []
        self._restart()

    @property
    def behind(self) -> int:
        """How many entries are yet to be read or judged again."""
        return len(self._unread) + len(self._stale)

    @property
    def is_reading(self) -> bool:
        return bool(self._unread)

    @property
    def is_fresh(self) -> bool:
        """Whether the most doubtful entries have been judged and ordered since the last decision."""
        return self.teacher is None or self._ordered_at == self._sheet.version

    def step(self) -> bool:
        """Do the most urgent piece of work, and return whether there was any."""
        with self._lock:
            if self._loads != self._sheet.loads:
                self._restart()
            if self.teacher is None:
                return False
            if self._unread:
                self._read_some(self.teacher)
            elif self._scored_at != self._sheet.version:
                self._teach(self.teacher)
            elif not self.is_fresh:
                self._order(self.teacher)
            elif self._stale:
                self._sweep_some(self.teacher)
            else:
                return False
            return True

    def taught(self) -> Identifier | None:
        """The identifier with every decision so far."""
        with self._lock:
            if self.teacher is None:
                return None
            self.teacher.learn(self._sheet.entries)
            return self.teacher.identifier

    def groups(self, entries: list[Entry]) -> list[list[Entry]]:
        """The entries in groups that look like one species each, largest first."""
        entries = entries[:AT_HAND]
        with self._lock:
            specimens = self.teacher.specimens(entries) if self.teacher else {}
            if not self.teacher or not specimens:
                return [entries] if entries else []
            numbers = group_unknowns(self.teacher.identifier, list(specimens.values()))
        number_of = dict(zip(specimens, numbers, strict=True))
        groups: dict[object, list[Entry]] = {}
        for entry in entries:
            groups.setdefault(number_of.get(entry.id, entry.id), []).append(entry)
        return sorted(groups.values(), key=len, reverse=True)

    def _restart(self) -> None:
        self._loads, self._stale = self._sheet.loads, []
        if self._sheet.identifier != self._stored:
            stored = self._sheet.identifier
            self.teacher = Teacher(Identifier.from_bytes(stored), self._cache) if stored else None
            self._stored, self.advice = stored, []
        if self.teacher:
            self._unread = [entry.id for entry in self._judgeable()[:AT_HAND]]

    def _read_some(self, teacher: Teacher) -> None:
        """Features that are not in the cache take a while, and the page shows how far they are."""
        teacher.judge(self._open(self._unread[:_STEP]))
        del self._unread[:_STEP]

    def _teach(self, teacher: Teacher) -> None:
        version = self._sheet.version
        teacher.learn(self._sheet.entries)
        entries = self._judgeable()
        at_hand = entries[:AT_HAND]
        if teacher.has_learned:
            self._sheet.take_scores(teacher.judge(at_hand), self._loads)
            self._stale = [entry.id for entry in entries[AT_HAND:]]

        self._at_hand = [entry.id for entry in at_hand]
        teacher.keep_only(teacher.specimens(at_hand).values())
        self._scored_at = version

    def _order(self, teacher: Teacher) -> None:
        self.advice = teacher.most_instructive(one_per_burst(doubtful_first(self._open(self._at_hand))))
        self._ordered_at = self._scored_at

    def _sweep_some(self, teacher: Teacher) -> None:
        self._sheet.take_scores(teacher.judge(self._open(self._stale[:_STEP])), self._loads)
        teacher.keep_only(teacher.specimens(self._open(self._at_hand)).values())
        del self._stale[:_STEP]

    def _judgeable(self) -> list[Entry]:
        """Most doubtful first. A row without candidates is one in which a detector saw no animal."""
        return doubtful_first(entry for entry in self._sheet.entries if entry.is_open and entry.label)

    def _open(self, identities: list[str]) -> list[Entry]:
        return [entry for entry in map(self._sheet.get, identities) if entry and entry.is_open]
