"""The one interface between the identifier and the papers' methods: fit on support photos, score queries."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from holotype.features.specimen import Specimen


class Scorer(Protocol):
    def __call__(self, queries: Sequence[Specimen]) -> NDArray[np.float64]:
        """Return logits (queries, species). A query's row does not depend on the queries beside it."""


class Model(Protocol):
    def fit(self, support: Sequence[Specimen], labels: NDArray[np.intp]) -> Scorer:
        """Learn from photos whose `labels` (support,) run from 0 and leave no species out."""
