"""Choosing among the rows of an array of references or photos."""

import numpy as np
from numpy.typing import NDArray

type Rows = NDArray[np.intp]
"""Indices, or a label for each row."""

_PART = 500


def spread(rows: Rows, most: int) -> Rows:
    """At most `most` of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def in_parts(rows: Rows) -> list[Rows]:
    """Few enough rows at a time that a table of them against every species or reference is small."""
    return np.split(rows, range(_PART, len(rows), _PART))


def rows_by_label(labels: Rows) -> list[Rows]:
    """The rows of each label that occurs, in order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def dense_labels(labels: Rows) -> Rows:
    """The labels renumbered from 0, in the same order."""
    return np.unique(labels, return_inverse=True)[1]
