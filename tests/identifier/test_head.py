"""The head and its calibration, on made-up vectors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import integers, lists

from holotype.identifier.calibration import Familiarity, Sharpness
from holotype.identifier.folds import FOLDS, HeldOut, assign_folds, cross_validate
from holotype.identifier.prototypes import Prototypes, Usual
from holotype.identifier.rows import rows_by_label
from holotype.vectors import unit

WIDTH = 256
USUAL = Usual(0.0, 0.3)


def photos_of(means, labels, rng, noise=1.5):
    return unit(means[labels] + noise * rng.standard_normal((len(labels), WIDTH))).astype(np.float32)


def fit(vectors, labels):
    return Prototypes.fit(vectors, rows_by_label(labels), USUAL)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_what_varies_within_a_species_counts_for_less(rng):
    means, pose = rng.standard_normal((8, WIDTH)), rng.standard_normal((3, WIDTH))
    labels = np.repeat(np.arange(8), 5)

    def draw():
        return unit(photos_of(means, labels, rng) + 0.07 * rng.standard_normal((40, 3)) @ pose)

    references, queries = draw(), draw()
    plain_means = unit(references.reshape(8, 5, -1).mean(axis=1))
    assert ((queries @ plain_means.T).argmax(axis=1) == labels).mean() < 0.7
    assert (fit(references, labels)(queries).argmax(axis=1) == labels).mean() > 0.9


def test_a_common_species_does_not_swallow_its_rare_relative(rng):
    means = rng.standard_normal((10, WIDTH))
    means[1] = 0.75 * means[0] + 0.66 * means[1]
    labels = np.repeat(np.arange(10), [500, 1, *[5] * 8])
    head = fit(photos_of(means, labels, rng), labels)
    for species in (0, 1):
        assert (head(photos_of(means, np.full(200, species), rng)).argmax(axis=1) == species).mean() > 0.8


def test_both_looks_of_a_species_match(rng):
    looks = rng.standard_normal((11, WIDTH))
    shown = np.repeat(np.arange(11), [8, 2, *[5] * 9])
    head = fit(photos_of(looks, shown, rng), np.maximum(shown - 1, 0))
    male, female, other = (
        head(photos_of(looks, np.full(100, look), rng)).max(axis=1).mean() for look in range(3)
    )
    assert min(male, female) > 0.7 * other


@given(lists(integers(1, 6), min_size=1, max_size=8), integers(0, 99))
def test_any_shape_of_references_gives_probabilities(counts, seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    # Every third set has no variation at all.
    vectors = photos_of(rng.standard_normal((len(counts), WIDTH)), labels, rng, noise=seed % 3)

    def score(train, test):
        return fit(vectors[train], labels[train])(vectors[test])

    held = cross_validate(score, labels, np.arange(len(labels)))
    scores = fit(vectors, labels)(vectors)
    np.testing.assert_allclose(Sharpness.fit(held)(scores).sum(axis=1), 1)
    familiarity = Familiarity.fit(held)(np.linspace(-1, 2, 20)[:, None], np.zeros(20, int))
    assert (np.diff(familiarity) >= 0).all()
    assert familiarity[0] < 0.5


@given(lists(integers(0, 30), min_size=1, max_size=60))
def test_a_burst_stays_in_one_fold_and_a_species_is_spread_over_all(bursts):
    bursts = np.array(bursts)
    labels = bursts % 3
    folds = assign_folds(labels, bursts)
    assert all(len(set(folds[rows])) == 1 for rows in rows_by_label(bursts))
    assert all(len(set(folds[rows])) == min(len(set(bursts[rows])), FOLDS) for rows in rows_by_label(labels))


def test_sharpness_recovers_a_known_temperature(rng):
    scores = rng.standard_normal((3000, 10)) * 0.2
    labels = np.array([rng.choice(10, p=each) for each in Sharpness(9.0)(scores)])
    assert Sharpness.fit(HeldOut(scores, labels)).factor == pytest.approx(9, rel=0.2)


def test_cosines_in_one_pass_are_those_under_the_metric(rng):
    labels = np.repeat(np.arange(8), 5)
    vectors = photos_of(rng.standard_normal((8, WIDTH)), labels, rng)
    metric = fit(vectors, labels).metric
    others = metric(vectors[:6])
    expected = metric(vectors) @ others.T
    assert metric.cosines(vectors, metric.as_targets(others)) == pytest.approx(expected, abs=1e-5)
