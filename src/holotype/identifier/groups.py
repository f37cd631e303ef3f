"""Grouping unknown photos, so that a person can name a new species once for a whole group.

A group depends on every photo in it, so it is never part of a photo's own result.
"""

from collections.abc import Sequence

import numpy as np

from holotype.features.specimen import Specimen
from holotype.identifier.identifier import Identifier
from holotype.identifier.rows import Rows, rows_by_label
from holotype.vectors import Floats

_ALIKE = 0.25
"""The least mean cosine within a group. It errs towards splitting: a mixed group costs more to sort out."""
_MOST_CLUSTERED = 3000


def group_unknowns(identifier: Identifier, specimens: Sequence[Specimen]) -> list[int]:
    """A group's number for each specimen, counted from 0 with the largest group first."""
    if len(specimens) < 2:
        return [0] * len(specimens)
    vectors = identifier.embed(specimens)
    labels = _cluster(vectors[:_MOST_CLUSTERED])
    if len(vectors) > _MOST_CLUSTERED:
        labels = np.concatenate([labels, _join(vectors[_MOST_CLUSTERED:], vectors[:_MOST_CLUSTERED], labels)])
    rank = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return rank[labels].tolist()


def _cluster(vectors: Floats) -> Rows:
    from scipy.cluster.hierarchy import fcluster, linkage

    distances = (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0)
    return fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance") - 1


def _join(vectors: Floats, clustered: Floats, labels: Rows) -> Rows:
    """Put each vector in the group that it is most like on average, or else in one of its own."""
    means = np.stack([clustered[rows].mean(axis=0) for rows in rows_by_label(labels)])
    likeness = vectors @ means.T
    return np.where(
        likeness.max(axis=1) >= _ALIKE, likeness.argmax(axis=1), len(means) + np.arange(len(vectors))
    )
