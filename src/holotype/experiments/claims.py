"""A paper's claims as inequalities between the figures of a table, and whether ours bear them out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from holotype.training.metrics import mean_interval


class Measure(StrEnum):
    ACCURACY = "accuracy, %"
    PRECISION = "precision, %"
    RECALL = "recall, %"
    F1 = "F1, %"
    LOSS = "final training loss"
    EPOCH = "seconds an epoch"
    TIME = "time, % of the first row's"

    @property
    def is_score(self) -> bool:
        """Whether it is taken on each test episode or photo, and not from the training."""
        return self in SCORES

    def text(self, number: float, sign: str = "") -> str:
        return f"{number:{sign},.{2 if self is Measure.LOSS else 1}f}"


SCORES = Measure.ACCURACY, Measure.PRECISION, Measure.RECALL, Measure.F1


@dataclass(frozen=True, slots=True)
class Figure:
    """Where a number stands in its table."""

    row: str
    column: str
    measure: Measure = Measure.ACCURACY


@dataclass(frozen=True, slots=True)
class Reading:
    """What we measured there."""

    samples: NDArray[np.float64]
    """A score has one for each episode or test photo, in the same order in every row."""
    model: str
    room: float = 0
    """How far the rest of the paper's training might yet move it, up or, if negative, down."""

    @property
    def value(self) -> float:
        return float(self.samples.mean())

    @property
    def ci95(self) -> float:
        return mean_interval(self.samples) if len(self.samples) > 1 else 0


class Verdict(StrEnum):
    HELD = "held"
    NOT_HELD = "not held"
    UNDECIDED = "not decidable at this budget"


@dataclass(frozen=True, slots=True)
class Gap:
    """The `higher` figures add up to more than the `lower` ones, and `by`."""

    higher: Sequence[Figure]
    lower: Sequence[Figure]
    by: float = 0


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    gaps: Sequence[Gap]
    """It holds if all of them do."""


@dataclass(frozen=True, slots=True)
class Finding:
    claim: str
    verdict: Verdict
    evidence: str
    """The gap that is least in the claim's favour."""


def above(figure: Figure, others: Iterable[Figure], by: float = 0) -> list[Gap]:
    return [Gap([figure], [other], by) for other in others if other != figure]


def below(figure: Figure, others: Iterable[Figure]) -> list[Gap]:
    return [Gap([other], [figure]) for other in others if other != figure]


def falling(figures: Sequence[Figure]) -> list[Gap]:
    return [Gap([first], [second]) for first, second in pairwise(figures)]


def wider(first: tuple[Figure, Figure], second: tuple[Figure, Figure]) -> Gap:
    """The first pair's difference is greater than the second's."""
    return Gap([first[0], second[1]], [first[1], second[0]])


def judge(claim: Claim, readings: Mapping[Figure, Reading]) -> Finding:
    measured = [gap for gap in claim.gaps if all(each in readings for each in (*gap.higher, *gap.lower))]
    weighed = [_Weighed.of(gap, readings) for gap in measured]
    if failed := [each for each in weighed if each.most < 0]:
        return Finding(claim.text, Verdict.NOT_HELD, min(failed, key=lambda each: each.most).evidence)
    if len(measured) < len(claim.gaps):
        return Finding(claim.text, Verdict.UNDECIDED, "It needs a figure that was not measured.")
    weakest = min(weighed, key=lambda each: each.least)
    return Finding(claim.text, Verdict.HELD if weakest.least > 0 else Verdict.UNDECIDED, weakest.evidence)


@dataclass(frozen=True, slots=True)
class _Weighed:
    """The bounds of what a gap has to spare, given chance and the training that was cut."""

    least: float
    most: float
    evidence: str

    @classmethod
    def of(cls, gap: Gap, readings: Mapping[Figure, Reading]) -> _Weighed:
        higher, lower = ([readings[figure] for figure in side] for side in (gap.higher, gap.lower))
        measure = [*gap.higher, *gap.lower][0].measure
        terms = [each.samples for each in higher] + [-each.samples for each in lower]
        if measure.is_score:
            terms = _paired(terms)
        value = sum(term.mean() for term in terms)
        chance = np.linalg.norm([mean_interval(term) for term in terms if len(term) > 1]).item()

        down, up = _room_of(higher, lower, gap.by)

        # A lone figure is given as it stands in the table, on whichever side of its bound it should be.
        sign, side = "+" if higher and lower else "", 1 if higher else -1
        evidence = f"{_in_words(gap)} is {measure.text(side * value, sign)} ± {measure.text(chance)}"
        if gap.by:
            evidence += f", against {measure.text(side * gap.by, sign)}"
        if up or down:
            evidence += f"; full training might add {measure.text(down, '+')} to {measure.text(up, '+')}"
        return cls(value - chance + down - gap.by, value + chance + up - gap.by, f"{evidence}.")


def _paired(terms: Sequence[NDArray[np.float64]]) -> list[NDArray[np.float64]]:
    """Add up, episode by episode, the terms that were scored on as many episodes."""
    return [np.sum(list(alike), axis=0) for _, alike in groupby(sorted(terms, key=len), len)]


def _room_of(higher: Sequence[Reading], lower: Sequence[Reading], by: float) -> tuple[float, float]:
    """How far down and up the training that was cut might yet move a gap."""
    # More training lifts a model under any conditions, so it cannot undo which of two is the easier.
    # It can change by how much, which is what a margin or a gap between gaps is about.
    if not by and len(higher) == len(lower) == 1 and higher[0].model == lower[0].model:
        return 0, 0
    rooms = [each.room for each in higher] + [-each.room for each in lower]
    return sum(min(room, 0) for room in rooms), sum(max(room, 0) for room in rooms)


def _in_words(gap: Gap) -> str:
    higher, lower = ([f"{each.row} ({each.column})" for each in side] for side in (gap.higher, gap.lower))
    return " − ".join(filter(None, [" + ".join(higher), *lower]))
