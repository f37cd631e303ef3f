"""What a person said about a photo, and which row of a later run it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from holotype.identifier.result import Result, Status
from holotype.photos.box import Box

# Two boxes that overlap this much hold the same animal.
SAME_ANIMAL = 0.5


class Verdict(StrEnum):
    IDENTIFIED = "identified"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"
    NOTHING = "nothing"
    """There is no animal. The table says `unknown`, and gives no box."""

    @property
    def status(self) -> Status:
        return Status.UNKNOWN if self is Verdict.NOTHING else Status(self)


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    species: str | None = None
    box: Box | None = None
    """Where the animal is, as the person saw or drew it."""
    region: Box | None = None
    """The part of the photo that was judged, or None for all of it. A photo has one decision a region."""


def overlap(one: Decision | Result, other: Decision | Result) -> float:
    """How surely two statements on one photo are about the same animal, from 0 to 1."""
    if one.region == other.region:
        return 1.0
    first, second = one.region or one.box, other.region or other.box
    return first.iou(second) if first and second else 0.0


def match(results: Sequence[Result], decisions: Sequence[Decision]) -> dict[int, Decision]:
    """Pair one photo's results, by index, with its decisions, though another run drew the boxes otherwise."""
    pairs = [
        (result.region == decision.region, overlap(result, decision), index, decision)
        for index, result in enumerate(results)
        for decision in decisions
    ]
    matched: dict[int, Decision] = {}
    for _, shared, index, decision in sorted(pairs, key=lambda pair: pair[:2], reverse=True):
        if shared >= SAME_ANIMAL and index not in matched and decision not in matched.values():
            matched[index] = decision
    for decision in decisions:
        if decision.verdict is Verdict.NOTHING and decision.region is None:
            # An empty photo is empty in every part.
            for index, result in enumerate(results):
                matched.setdefault(index, Decision(Verdict.NOTHING, region=result.region))
    return matched
