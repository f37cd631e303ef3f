"""The quick ways to pool and to resize, against the plain ones."""

import numpy as np
import pytest
from PIL import Image

from holotype.features.foreground import resized
from holotype.features.pattern import load_pattern, second_order
from holotype.vectors import unit, without


def by_eigenvalues(places, nuisance):
    strengths, directions = np.linalg.eigh(places.T @ places)
    root = (directions * np.sqrt(strengths.clip(0))) @ directions.T
    np.fill_diagonal(root, root.diagonal() * 0.5**0.5)
    return without(nuisance, unit(root[np.tril_indices(len(root))]))


@pytest.mark.parametrize("places", [0, 1, 5, 196], ids=lambda count: f"{count} places in the foreground")
def test_pooling_takes_the_matrix_square_root(places):
    rng, pattern = np.random.default_rng(places), load_pattern()
    local = rng.random((196, 512), np.float32) ** 4
    weights = np.zeros((196, 1), np.float32)
    weights[:places] = rng.random((places, 1))
    expected = by_eigenvalues((local * weights).astype(np.float64) @ pattern.basis, pattern.nuisance)
    assert np.linalg.norm(second_order(local, weights, pattern.basis, pattern.nuisance) - expected) < 2e-4


@pytest.mark.parametrize("shape", [(42, 42), (5, 30), (1, 1)])
def test_a_map_is_resized_as_pillow_does(shape):
    values = np.random.default_rng(0).random((14, 9), np.float32)
    expected = Image.fromarray(values).resize(shape[::-1], Image.Resampling.BILINEAR)
    assert resized(values, *shape) == pytest.approx(np.asarray(expected), abs=1e-6)
