"""The arrays that features and likenesses travel in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length 1. A vector of zeros stays as it is."""
    return vectors / np.sqrt(np.maximum(np.vecdot(vectors, vectors), 1e-12))[..., None]


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def without(nuisance: Floats, vectors: Floats) -> Floats:
    """Unit vectors, turned down along each of the orthogonal rows of `nuisance` by its squared length."""
    return unit(vectors - (vectors @ nuisance.T) @ nuisance)
