"""A metric under which the ways that photos of one species differ count for less."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from holotype.identifier.rows import Rows, spread
from holotype.vectors import Floats, without

_SHRINKAGE = 0.5
_MOST_PER_SPECIES = 20
"""So that one much-photographed species does not set the metric for all."""
_MOST_RESIDUALS = 600
"""Bounds the time to learn the metric and to apply it."""


@dataclass(frozen=True, eq=False)
class Metric:
    centre: Floats
    """(D,)."""
    nuisance: Floats
    """(directions, D): orthogonal rows, each as long as the root of the share that it takes away."""

    @classmethod
    def fit(cls, vectors: Floats, members: list[Rows], centre: Floats) -> Metric:
        """Whiten the scatter within species, with shrinkage. `members` has each species' rows."""
        residuals, freedom = [], 0
        for rows in members:
            if len(rows) > 1 and freedom < _MOST_RESIDUALS:
                chosen = vectors[spread(rows, _MOST_PER_SPECIES)]
                residuals.append(chosen - chosen.mean(axis=0))
                freedom += len(chosen) - 1
        if not residuals:
            return cls(centre, np.empty((0, len(centre)), np.float32))
        stacked = np.concatenate(residuals)
        variances, mixtures = np.linalg.eigh(stacked @ stacked.T)
        variances, mixtures = variances[-freedom:].clip(1e-9), mixtures[:, -freedom:]
        removed = 1 - 1 / np.sqrt(1 + variances / (_SHRINKAGE * variances.mean()))
        return cls(centre, (mixtures * np.sqrt(removed / variances)).T @ stacked)

    def __call__(self, vectors: Floats) -> Floats:
        """Unit vectors (N, D), whose products are cosines under this metric."""
        return without(self.nuisance, vectors - self.centre)

    def cosines(self, vectors: Floats, targets: Floats) -> Floats:
        """The same as `self(vectors) @ others.T`, given `targets = self.as_targets(others)`.

        It reads `nuisance` once and not twice, which is most of the work for one photo.
        """
        centred = vectors - self.centre
        lost = np.square(centred @ self.nuisance.T) @ self._losses
        lengths = np.sqrt(np.maximum(np.vecdot(centred, centred) - lost, 1e-12))
        return centred @ targets.T / lengths[:, None]

    def as_targets(self, others: Floats) -> Floats:
        return others - (others @ self.nuisance.T) @ self.nuisance

    @cached_property
    def _losses(self) -> Floats:
        """What a vector's squared length loses, for each squared product with a row of `nuisance`."""
        return 2 - np.vecdot(self.nuisance, self.nuisance)
