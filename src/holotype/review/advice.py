"""Which doubtful photos to ask about first: those whose names would put the most others right.

The most doubtful photo is often an odd one that teaches little. So the season's photos are first sorted
into species by their likeness to each other, which guesses far better than the references alone can.
Each doubtful photo is then tried as a reference of its guessed species, and scored by how much closer
the identifier comes to those guesses: expected error reduction (Roy and McCallum 2001).

The guesses only order the queue. No result depends on them.
"""

import numpy as np
from numpy.typing import NDArray

from holotype.identifier.rows import Rows, spread
from holotype.vectors import Floats, softmax, unit

_DIMENSIONS = 128
_ROUNDS = 8
_SHRINKAGE = 0.15
# Softmax sharpness, per standard deviation of the scores.
_WHILE_SORTING = 2.2
_WHEN_SORTED = 3.0
_WHEN_TRYING = 4.0
_MOST_TRIED = 500


def advise(photos: Floats, doubtful: Rows, references: Floats, labels: Rows) -> list[int]:
    """The most instructive of the `doubtful` photos for each species, best first, as indices into `photos`.

    `photos` (N, D) and `references` (R, D) are unit vectors. `labels` (R,) run from 0.
    """
    known = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    if len(doubtful) == 0 or min(len(photos), known.shape[1]) < 2:
        return []
    tried = spread(doubtful, _MOST_TRIED)
    sums = known.T @ references
    guesses = _sort_into_species(photos, references, known, photos @ unit(sums).T)
    species = guesses[tried].argmax(axis=1)
    ranked = np.argsort(-_gains(photos, sums, guesses, tried, species), kind="stable")
    # A second photo of one species would repeat the first, if it came up before the scores caught up.
    first_of_each = np.unique(species[ranked], return_index=True)[1]
    return tried[ranked[np.sort(first_of_each)]].tolist()


def _sort_into_species(photos: Floats, references: Floats, known: Floats, scores: Floats) -> Floats:
    """Soft k-means from `scores` (N, species), which also learns to discount what varies within a species."""
    points = _principal_components(np.vstack([references, photos]))
    scatter = points.T @ points
    for _ in range(_ROUNDS):
        guesses = _evened(_softmax(scores, _WHILE_SORTING))
        members = np.vstack([known, guesses])
        sums = members.T @ points
        variances, axes = np.linalg.eigh(scatter - (sums.T / members.sum(axis=0)) @ sums)
        whitened = unit(points @ (axes / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-6)))
        sums = np.vstack([2 * known, guesses]).T @ whitened
        # The cosine to each species' mean without the photo itself, or a first guess would confirm itself.
        products = whitened[len(references) :] @ sums.T
        scores = (products - guesses) / _length(sums, products, -guesses)
    return _softmax(scores, _WHEN_SORTED)


def _gains(photos: Floats, sums: Floats, guesses: Floats, tried: Rows, species: Rows) -> Floats:
    """For each tried photo, the rise in expected accuracy if it were a reference of its species."""
    products = photos @ sums.T
    scores = products / np.linalg.norm(sums, axis=1).clip(1e-6)
    sharpness = _WHEN_TRYING / max(scores.std(), 1e-3)
    best = scores.max(axis=1)

    def odds(cosines: NDArray[np.floating]) -> Floats:
        return np.exp((sharpness * (cosines - best)).clip(-30, 30))

    # Every species counts alike, however many photos it has.
    weights = (guesses / guesses.sum(axis=0).clip(3)).T
    before = odds(scores.T)
    right, total = (weights * before).sum(axis=0), before.sum(axis=0)

    lengths = _length(sums[species], products[tried, species], 1)
    rise = odds((products.T[species] + photos[tried] @ photos.T) / lengths[:, None]) - before[species]
    gains = (right + weights[species] * rise) / (total + rise).clip(1e-6) - right / total
    gains[np.arange(len(tried)), tried] = 0
    return gains.sum(axis=1)


def _length(sums: Floats, products: Floats, share: Floats | int) -> Floats:
    """Of each sum once a `share` of a unit vector is added, given their dot `products`."""
    return np.sqrt((np.square(sums).sum(axis=1) + 2 * share * products + share**2).clip(1e-6))


def _principal_components(points: Floats) -> Floats:
    """Roughly, by one step of power iteration from a fixed random start."""
    centred = points - points.mean(axis=0)
    start = np.random.default_rng(0).standard_normal((len(points), _DIMENSIONS), np.float32)
    axes = np.linalg.qr(centred.T @ (centred @ (centred.T @ start)))[0]
    return unit(centred @ axes)


def _evened(guesses: Floats) -> Floats:
    """Keeps one species from swallowing its neighbours."""
    for _ in range(3):
        guesses = guesses / np.sqrt(guesses.sum(axis=0) + 1e-6)
        guesses /= guesses.sum(axis=1, keepdims=True)
    return guesses


def _softmax(scores: Floats, sharpness: float) -> Floats:
    return softmax(sharpness / np.maximum(scores.std(), 1e-3) * scores)
