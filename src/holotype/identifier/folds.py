"""Cross-validation on the references: how each would be scored if it were a new photo."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from holotype.identifier.rows import Rows, rows_by_label, spread
from holotype.parallel import in_threads
from holotype.vectors import Floats

FOLDS = 5


@dataclass(frozen=True, eq=False)
class HeldOut:
    scores: Floats
    """(references, species). A species that had no other reference to learn from scores minus infinity."""
    labels: Rows

    @property
    def own(self) -> Floats:
        return self.scores[np.arange(len(self.labels)), self.labels]

    @property
    def testable(self) -> NDArray[np.bool_]:
        """Whether the reference's species was still among the candidates."""
        return np.isfinite(self.own)

    @property
    def as_strangers(self) -> Floats:
        """The scores as they would be if each reference's species had no references."""
        scores = self.scores.copy()
        scores[np.arange(len(scores)), self.labels] = -np.inf
        return scores

    @property
    def weights(self) -> Floats:
        """For each testable reference: 1, or less where its species has enough to outvote the rest."""
        labels = self.labels[self.testable]
        return np.minimum(1, 10 / np.bincount(labels)[labels]) if len(labels) else np.empty(0)

    @property
    def accuracy(self) -> float | None:
        """The mean over species, or None if no species has two independent references."""
        labels = self.labels[self.testable]
        if len(labels) == 0:
            return None
        right = self.scores.argmax(axis=1)[self.testable] == labels
        return float(np.mean([right[rows].mean() for rows in rows_by_label(labels)]))


def assign_folds(labels: Rows, bursts: Rows) -> Rows:
    """Deal each species' bursts round the folds. The frames of a burst stay together."""
    folds = np.empty(len(labels), np.intp)
    dealt = 0
    for rows in rows_by_label(labels):
        names, order = np.unique(bursts[rows], return_inverse=True)
        folds[rows] = (dealt + order) % FOLDS
        dealt += len(names)
    return folds


def cross_validate(
    score: Callable[[Rows, Rows], Floats], labels: Rows, bursts: Rows, most: int | None = None
) -> HeldOut:
    """Score at most `most` of the rows, each by the folds that it is not in.

    `score(train, test)` gives the scores of the rows `test` for the species that occur in the rows `train`.
    """
    folds = assign_folds(labels, bursts)
    tested = _sample(labels, most or len(labels))
    scores = np.full((len(tested), labels.max() + 1), -np.inf, np.float32)

    def run(fold: int) -> None:
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds[tested] == fold)
        if len(train) and len(test):
            scores[np.ix_(test, np.unique(labels[train]))] = score(train, tested[test])

    list(in_threads(run, range(FOLDS)))
    return HeldOut(scores, labels[tested])


def _sample(labels: Rows, most: int) -> Rows:
    """Up to `most` rows, with the rare species as well represented as they can be."""
    if len(labels) <= most:
        return np.arange(len(labels))
    members = rows_by_label(labels)
    each = max(most // len(members), 1)
    return spread(np.sort(np.concatenate([spread(rows, each) for rows in members])), most)
