"""Accuracy, precision, recall and F1 from a confusion matrix, and 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from holotype.identifier.wilson import wilson_interval

type Counts = NDArray[np.intp]
"""(species, species): a row for what a photo is, a column for what it was called."""


@dataclass(frozen=True, slots=True)
class Scores:
    """Fractions. The last three are means over species."""

    accuracy: float
    ci95: float
    """Half the width of the accuracy's interval."""
    precision: float
    recall: float
    f1: float


def confusion(truth: ArrayLike, guesses: ArrayLike, species: int) -> Counts:
    cells = np.asarray(truth) * species + np.asarray(guesses)
    return np.bincount(cells, minlength=species**2).reshape(species, species)


def by_species(counts: Counts) -> NDArray[np.float64]:
    """(3, species): precision, recall and F1. A species that is never guessed has a precision of 0."""
    right, guessed, present = counts.diagonal(), counts.sum(0), counts.sum(1)
    return right / np.maximum([guessed, present, (guessed + present) / 2], 0.5)


def accuracy_of(counts: Counts) -> float:
    return float(counts.trace() / counts.sum())


def mean_interval(values: ArrayLike) -> float:
    """Half the width of Student's interval for the mean of two or more `values`."""
    values = np.asarray(values)
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / len(values) ** 0.5)


def by_episode(episodes: Sequence[Counts]) -> NDArray[np.float64]:
    """(4, episodes): accuracy, and the means over species of precision, recall and F1."""
    return np.array([(accuracy_of(counts), *by_species(counts).mean(1)) for counts in episodes]).T


def by_burst(bursts: ArrayLike, right: ArrayLike) -> NDArray[np.float64]:
    """The share of each burst's photos that were named rightly."""
    numbers = np.unique(bursts, return_inverse=True)[1]
    return np.bincount(numbers, np.asarray(right)) / np.bincount(numbers)


def score_episodes(episodes: Sequence[Counts]) -> Scores:
    """Each measure is taken in each episode, and averaged."""
    measures = by_episode(episodes)
    accuracy, precision, recall, f1 = measures.mean(1).tolist()
    return Scores(accuracy, mean_interval(measures[0]), precision, recall, f1)


def score_photos(counts: Counts, independent: int) -> Scores:
    """The interval is Wilson's, for that many `independent` photos. Absent species are not averaged."""
    accuracy = accuracy_of(counts)
    low, high = wilson_interval(accuracy, independent)
    precision, recall, f1 = by_species(counts)[:, counts.any(1)].mean(1).tolist()
    return Scores(accuracy, (high - low) / 2, precision, recall, f1)
