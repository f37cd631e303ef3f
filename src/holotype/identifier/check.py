"""How good are the references? Everything here comes from cross-validating them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from holotype.identifier.blocks import PATTERN
from holotype.identifier.calibration import Sharpness
from holotype.identifier.default import Cascade, validate
from holotype.identifier.folds import HeldOut
from holotype.identifier.identifier import Identifier
from holotype.identifier.references import Reference
from holotype.identifier.rows import Rows, in_parts, rows_by_label
from holotype.identifier.samples import SAME_SHOT
from holotype.identifier.wilson import wilson_interval
from holotype.vectors import Floats

_SUSPECT = 0.1
"""A reference is suspect when its own species is this much less likely than another."""


@dataclass(frozen=True)
class Suspect:
    reference: Reference
    looks_like: str
    probability: float
    """Of the species that it looks like."""


@dataclass(frozen=True)
class Confusion:
    species: tuple[str, str]
    count: int
    """References of either that were taken for the other."""


@dataclass(frozen=True)
class Need:
    species: str
    references: int
    """Independent ones: a burst counts once."""
    accuracy: float | None


@dataclass(frozen=True)
class Check:
    accuracy: float | None
    """The mean over the species that have two independent references; None if there are none."""
    interval: tuple[float, float] | None
    """95%, by Wilson's method."""
    confusions: list[Confusion]
    suspects: list[Suspect]
    """Most suspect first."""
    duplicates: list[list[Reference]]
    """Copies or frames of one burst."""
    needs: list[Need]
    """Every species, starting with the one that most needs another photo."""


@dataclass(frozen=True, eq=False)
class _Guesses:
    """Each is (references,), where all their probabilities would be (references, species)."""

    best: Rows
    of_best: Floats
    of_own: Floats

    @classmethod
    def of(cls, held: HeldOut, sharpness: Sharpness) -> _Guesses:
        count = len(held.labels)
        best, of_best, of_own = np.empty(count, np.intp), np.empty(count), np.empty(count)
        for rows in in_parts(np.arange(count)):
            # A reference that is alone in its fold's training has no scores at all.
            probabilities = sharpness(np.nan_to_num(held.scores[rows], neginf=-1e3))
            best[rows], of_best[rows] = probabilities.argmax(axis=1), probabilities.max(axis=1)
            of_own[rows] = probabilities[np.arange(len(rows)), held.labels[rows]]
        return cls(best, of_best, of_own)


def check_references(identifier: Identifier) -> Check:
    cascade, samples = identifier.cascade, identifier.cascade.samples
    held = _every_reference_held_out(cascade)
    guesses = _Guesses.of(held, cascade.plan.stages[-1].sharpness)
    accuracy = held.accuracy if len(identifier.species) > 1 else None
    bursts = [[identifier.references[row] for row in rows] for rows in rows_by_label(samples.every_burst)]
    return Check(
        accuracy,
        None if accuracy is None else wilson_interval(accuracy, _effective_count(held)),
        _confusions(identifier.species, held, guesses),
        _suspects(identifier, held, guesses),
        [frames for frames in bursts if len(frames) > 1],
        _needs(identifier, held, guesses),
    )


def _every_reference_held_out(cascade: Cascade) -> HeldOut:
    """Blended one block at a time, since each block's scores can take a gigabyte."""
    samples = cascade.samples
    scores = np.zeros((len(samples.rows), samples.labels.max() + 1), np.float32)
    for name, weight in cascade.plan.stages[-1].blend.items():
        scores += weight * validate(cascade.blocks[name], samples, most=None).scores
    return HeldOut(scores, samples.labels)


def _effective_count(held: HeldOut) -> float:
    """How many photos a mean over species is worth: fewer than all, when the species are uneven."""
    counts = np.bincount(held.labels[held.testable])
    counts = counts[counts > 0]
    return float(len(counts) ** 2 / (1 / counts).sum())


def _confusions(species: tuple[str, ...], held: HeldOut, guesses: _Guesses) -> list[Confusion]:
    answers = zip(held.labels[held.testable], guesses.best[held.testable], strict=True)
    pairs = Counter((min(pair), max(pair)) for pair in answers if pair[0] != pair[1])
    return [
        Confusion((species[first], species[second]), count) for (first, second), count in pairs.most_common()
    ]


def _suspects(identifier: Identifier, held: HeldOut, guesses: _Guesses) -> list[Suspect]:
    samples = identifier.cascade.samples
    odds = guesses.of_own / guesses.of_best
    # With no other reference of its species, one is suspect only if it is another species' very photo.
    odds[~held.testable] = 1
    odds[_shots_of_best_guess(identifier.cascade, guesses.best)] = 0

    frames = {samples.every_burst[rows[0]]: rows.tolist() for rows in rows_by_label(samples.every_burst)}
    learned_from, suspects = set(samples.rows.tolist()), {}
    for sample in np.argsort(odds, kind="stable")[: (odds < _SUSPECT).sum()]:
        looks_like, probability = identifier.species[guesses.best[sample]], float(guesses.of_best[sample])
        own_row = samples.rows[sample]
        for row in frames[samples.every_burst[own_row]]:
            if row == own_row or row not in learned_from:
                suspects[row] = Suspect(identifier.references[row], looks_like, probability)
    return list(suspects.values())


def _shots_of_best_guess(cascade: Cascade, best: Rows) -> list[int]:
    """The references that are taken for another species, and are the same shot as one of its references."""
    specimens, labels = cascade.samples.chosen, cascade.samples.labels
    members, mistaken = rows_by_label(labels), np.flatnonzero(best != labels)

    def patterns(rows: Rows) -> Floats:
        return cascade.blocks[PATTERN].vectors([specimens[row] for row in rows])

    shots: list[int] = []
    for group in rows_by_label(best[mistaken]) if len(mistaken) else ():
        theirs = patterns(members[best[mistaken[group[0]]]])
        for rows in in_parts(mistaken[group]):
            shots += rows[(patterns(rows) @ theirs.T).max(axis=1) > SAME_SHOT].tolist()
    return shots


def _needs(identifier: Identifier, held: HeldOut, guesses: _Guesses) -> list[Need]:
    needs, testable = [], held.testable
    independent = identifier.cascade.samples.independent.tolist()
    for label, rows in enumerate(rows_by_label(held.labels)):
        rows = rows[testable[rows]]
        accuracy = float((guesses.best[rows] == label).mean()) if len(rows) else None
        doubt = 1 - guesses.of_own[rows].mean() if len(rows) else 1
        # One more photo takes away about this share of a species' errors.
        needs.append(
            (-doubt / (independent[label] + 1), Need(identifier.species[label], independent[label], accuracy))
        )
    return [need for _, need in sorted(needs, key=lambda pair: pair[0])]
