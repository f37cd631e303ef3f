"""From scores to probabilities: which species is it, and is it any of them?

Both answers are fitted to the references' cross-validated scores. Both start from a cautious prior that
needs only the scores between different species, so they hold with one reference of each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from holotype.identifier.folds import HeldOut
from holotype.identifier.rows import Rows
from holotype.vectors import Floats, softmax

USUAL_CONTRAST = 1.5
_STRANGERS = 0.3
"""The share of photos that is assumed to show none of the species."""
_USUAL_STRANGER = 0.5, 0.25
"""The mean and deviation of a stranger's best score, where a species' own photos score about 1."""


@dataclass(frozen=True)
class Sharpness:
    """Probabilities among the species are a softmax of the scores times `factor`."""

    factor: float

    @classmethod
    def fit(cls, held: HeldOut, usual_deviation: float = 0.22, contrast: float = USUAL_CONTRAST) -> Sharpness:
        """The prior makes the wrong species' logits deviate by `contrast`.

        `usual_deviation` is that of their scores, for when there are too few to measure it.
        """
        prior = contrast / _deviation_of_wrong_scores(held, usual_deviation)
        if not held.testable.any():
            return cls(prior)
        steps = np.linspace(-3, 3, 61)
        # Two references a species already tell more than one does, hence the prior's shift.
        losses = _losses(held, prior * np.exp(steps)) @ held.weights + 2 * (steps - 0.3) ** 2
        # Each fold learned from fewer references than the identifier does, which matters when there are two.
        spare = np.median(np.bincount(held.labels)[held.labels[held.testable]]) - 1
        return cls(float(prior * np.exp(steps[np.argmin(losses)]) * (1 + 0.3 / max(spare, 1) ** 2)))

    def __call__(self, scores: Floats) -> Floats:
        return softmax(self.factor * scores.astype(np.float64))

    def losses(self, held: HeldOut) -> Floats:
        """Each testable reference's log loss."""
        return _losses(held, np.array([self.factor]))[0]


@dataclass(frozen=True)
class Familiarity:
    """The probability that a photo shows one of the species, as a logistic curve of its best score."""

    midpoint: float
    slope: float
    levels: Sequence[float] = ()
    """By species, what a score is divided by: more is asked of a match to one that usually matches well."""

    @classmethod
    def fit(cls, held: HeldOut) -> Familiarity:
        levels = _levels(held)
        known = _best(held.scores[held.testable], levels)
        strangers = _best(held.as_strangers, levels)
        strangers = strangers[np.isfinite(strangers)]

        low, low_deviation = _USUAL_STRANGER
        if len(strangers) > 1:
            # The references' own species are a small sample of the strangers to come, and may be an easy one.
            others = held.scores.shape[1] - 1
            low = max(_blend(strangers, others / (others + 3), *_USUAL_STRANGER)[0], float(strangers.mean()))
            low_deviation = _blend(strangers, len(strangers) / (len(strangers) + 40), *_USUAL_STRANGER)[1]
        high, high_deviation = low + 2 * low_deviation, 1.8 * low_deviation
        if len(known):
            high, high_deviation = _blend(known, len(known) / (len(known) + 6), high, high_deviation)

        slope = 2 * max(high - low, low_deviation / 2) / (low_deviation**2 + high_deviation**2)
        midpoint = (low + max(high, low)) / 2 - np.log((1 - _STRANGERS) / _STRANGERS) / slope
        # Whatever scores below most strangers, or below nearly all known photos, is not called familiar.
        return cls(float(max(midpoint, low, high - 2 * high_deviation)), float(slope), levels)

    def __call__(self, scores: Floats, chosen: Rows | None = None) -> Floats:
        """For `scores` (photos, species): by each photo's best species, or else by the `chosen` one."""
        return _logistic(self.slope * (_best(scores, self.levels, chosen) - self.midpoint))

    def novelty(self, scores: Floats) -> Floats:
        """0 to 1, and over a half for a likely stranger. Flatter than a probability, so it sorts well."""
        return _logistic(self.slope * (self.midpoint - _best(scores, self.levels)) / 2)


def _losses(held: HeldOut, factors: Floats) -> Floats:
    """(factors, testable references). They are capped, so that one wrong label does not blunt all."""
    scores, own = held.scores[held.testable], held.own[held.testable]
    best = scores.max(axis=1)
    # With thousands of species, these sums are most of the head's work. Single precision is ample for them.
    gaps = (scores - best[:, None]).astype(np.float32)
    totals = np.array([np.exp(np.float32(factor) * gaps).sum(axis=1) for factor in factors])
    return -np.log(np.exp(np.outer(factors, own - best)) / totals + 0.01 / scores.shape[1])


def _levels(held: HeldOut) -> list[float]:
    """Each species' usual score relative to all species', drawn towards 1 where it has few references."""
    labels, own = held.labels[held.testable], held.own[held.testable]
    if len(own) == 0 or own.mean() <= 0:
        return []
    species = held.scores.shape[1]
    relative = (np.bincount(labels, own / own.mean(), species) + 2) / (np.bincount(labels, None, species) + 2)
    return (relative.clip(0.4) ** 0.45).tolist()


def _best(scores: Floats, levels: Sequence[float], chosen: Rows | None = None) -> Floats:
    chosen = scores.argmax(axis=1) if chosen is None else chosen
    best = scores[np.arange(len(scores)), chosen]
    return best / [levels[species] for species in chosen] if levels else best


def _logistic(values: Floats) -> Floats:
    return (1 + np.tanh(values.astype(np.float64) / 2)) / 2


def _blend(values: Floats, share: float, mean: float, deviation: float) -> tuple[float, float]:
    """A mean and deviation that are those of `values` by `share`, and otherwise the given ones."""
    variance = share * float(values.var()) + (1 - share) * deviation**2
    return share * float(values.mean()) + (1 - share) * mean, variance**0.5


def _deviation_of_wrong_scores(held: HeldOut, usual: float) -> float:
    wrong = np.ma.masked_invalid(held.as_strangers)
    freedom = int(np.maximum(wrong.count(axis=1) - 1, 0).sum())
    if not freedom:
        return usual
    variance = float(((wrong - wrong.mean(axis=1, keepdims=True)) ** 2).sum()) / freedom
    share = freedom / (freedom + 20)
    return float(max(variance, 1e-12) ** (share / 2) * usual ** (1 - share))
