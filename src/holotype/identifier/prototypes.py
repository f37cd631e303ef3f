"""The head: each species is the mean of its references, and a photo is scored by its cosine to each.

Three corrections keep that fair. The mean of few references is noisy, so it matches its own species
less well than the mean of many does; a varied species matches less well than a uniform one; and the
mean of a male and a female may match neither.
"""

from dataclasses import dataclass

import numpy as np

from holotype.identifier.metric import Metric
from holotype.identifier.rows import Rows, spread
from holotype.vectors import Floats, unit

_SAME_LOOK = 0.3
"""References are two looks if their cosine is under this share of the usual one within a species."""
_MOST_COMPARED = 60


@dataclass(frozen=True, eq=False)
class Usual:
    """What is usual for a kind of features, which stands in where the references are too few to tell."""

    centre: Floats | float
    """The mean vector of photos at large."""
    cohesion: float
    """The cosine between two photos of one species."""


@dataclass(frozen=True, eq=False)
class Prototypes:
    metric: Metric
    vectors: Floats
    """(prototypes, D), as the metric's targets, by species, each scaled by its corrections."""
    starts: Rows
    """(species,): each species' first prototype."""

    @classmethod
    def fit(cls, vectors: Floats, members: list[Rows], usual: Usual) -> Prototypes:
        """Learn from `vectors` (N, D). `members` has the rows of each species."""
        means = np.stack([vectors[rows].mean(axis=0) for rows in members])
        # The mean of one or two species is no centre: it would make them opposites, however alike they are.
        own_share = (len(means) - 1) ** 2 / ((len(means) - 1) ** 2 + 25)
        centre = own_share * means.mean(axis=0) + (1 - own_share) * usual.centre
        metric = Metric.fit(vectors, members, centre)

        samples = [spread(rows, _MOST_COMPARED) for rows in members]
        cosines = [each @ each.T for each in (unit(vectors[rows] - centre) for rows in samples)]
        weights = [min(len(rows) - 1, 5) for rows in members]
        cohesion = float(np.average([*map(_cohesion, cosines), usual.cohesion], weights=[*weights, 0.5]))
        cohesion = max(cohesion, 0.05)

        prototypes: list[Floats] = []
        gains, starts = [], []
        for mean, rows, among in zip(means, samples, cosines, strict=True):
            starts.append(len(prototypes))
            prototypes.append(mean)
            gains.append(_gain(among, cohesion))
            for look in _looks(among, _SAME_LOOK * cohesion):
                prototypes.append(vectors[rows[look]].mean(axis=0))
                # One odd reference is more often a poor photo than a second look.
                trust = 0.95 if len(look) > 1 else 0.8
                gains.append(trust * _gain(among[np.ix_(look, look)], cohesion))
        scaled = metric(np.stack(prototypes)) * np.array(gains, np.float32)[:, None]
        return cls(metric, metric.as_targets(scaled), np.array(starts))

    def __call__(self, queries: Floats) -> Floats:
        """Scores (queries, species)."""
        return np.maximum.reduceat(self.metric.cosines(queries, self.vectors), self.starts, axis=1)


def _cohesion(cosines: Floats) -> float:
    """The mean cosine between two different references."""
    count = len(cosines)
    return float(cosines.sum() - cosines.trace()) / max(count * (count - 1), 1)


def _gain(cosines: Floats, usual: float) -> float:
    """The factor that makes a photo of this prototype's species score about 1."""
    count = len(cosines)
    noise = np.sqrt(1 + (1 - usual) / (usual * count))
    own = ((count - 1) * _cohesion(cosines) + 2 * usual) / (count + 1)
    return float(noise / np.sqrt(usual) * (usual / max(own, usual / 4)) ** 0.2)


def _looks(cosines: Floats, least: float) -> list[list[int]]:
    """Cluster one species' references by average linkage. Empty if they are all one look."""
    if cosines.min() >= least:
        return []
    looks = [[index] for index in range(len(cosines))]
    links = cosines.astype(np.float64)
    np.fill_diagonal(links, -np.inf)
    while links.max() >= least:
        kept, merged = divmod(int(links.argmax()), len(links))
        sizes = len(looks[kept]), len(looks[merged])
        links[kept] = links[:, kept] = (sizes[0] * links[kept] + sizes[1] * links[merged]) / sum(sizes)
        links[merged] = links[:, merged] = -np.inf
        looks[kept], looks[merged] = looks[kept] + looks[merged], []
    looks = [look for look in looks if look]
    return looks if len(looks) > 1 else []
