"""Which entries a person sees, and in what order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from holotype.results.table import plain
from holotype.review.entry import Entry, Kind


@dataclass(frozen=True, slots=True)
class Filter:
    kind: Kind | None = None
    """None for everything that still wants a decision."""
    species: str | None = None
    path: str = ""
    """Text that the path holds, in any case."""

    def apply(self, entries: Iterable[Entry]) -> list[Entry]:
        kinds = {self.kind} if self.kind else {Kind.UNCERTAIN, Kind.UNKNOWN, Kind.IDENTIFIED}
        kept = [entry for entry in entries if entry.kind in kinds]
        if self.species is not None:
            kept = [entry for entry in kept if entry.label == self.species]
        if text := plain(self.path):
            kept = [entry for entry in kept if text in plain(entry.row.name)]
        return kept


def doubtful_first(entries: Iterable[Entry], advice: Sequence[str] = ()) -> list[Entry]:
    """Those that `advice` names, in its order and while they are in doubt, and then the others by doubt."""
    rank = {identity: len(advice) + 2 - place for place, identity in enumerate(advice)}

    def urgency(entry: Entry) -> float:
        return rank.get(entry.id, entry.doubt) if entry.doubt >= 1 else entry.doubt

    return sorted(entries, key=urgency, reverse=True)


def one_per_burst(entries: Iterable[Entry], skipped: Collection[str] = ()) -> list[Entry]:
    """The first entry of each burst that is not `skipped`. Frames that were decided apart stay apart."""
    first: dict[object, Entry] = {}
    for entry in entries:
        if entry.burst not in skipped:
            first.setdefault(_together(entry), entry)
    return list(first.values())


def frames_of(shown: Sequence[Entry], entries: Iterable[Entry]) -> list[list[Entry]]:
    """For each shown entry, all those that a decision on it covers, itself among them."""
    bursts = {entry.burst for entry in shown}
    frames: dict[object, dict[str, Entry]] = defaultdict(dict)
    for entry in (*(entry for entry in entries if entry.burst in bursts), *shown):
        frames[_together(entry)][entry.id] = entry
    return [list(frames[_together(entry)].values()) for entry in shown]


def _together(entry: Entry) -> object:
    decision = entry.row.decision
    return (entry.burst, decision.verdict, decision.species) if decision else entry.burst
