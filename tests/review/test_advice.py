import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from holotype.review.advice import advise


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_it_asks_first_about_the_species_with_a_poor_reference():
    rng = np.random.default_rng(0)
    centres = unit(rng.normal(size=(4, 64)))
    species = np.repeat(np.arange(4), 15)
    photos = unit(centres[species] + 0.08 * rng.normal(size=(60, 64)))
    references = centres.copy()
    references[2] = 0.3 * centres[2] + unit(rng.normal(size=(1, 64)))
    asked = advise(photos, np.arange(60), unit(references), np.arange(4))
    assert species[asked[0]] == 2
    assert sorted(species[asked]) == [0, 1, 2, 3]


@given(st.integers(1, 12), st.integers(1, 4), st.integers(1, 5), st.integers(0, 99))
def test_it_names_only_doubtful_photos_whatever_the_vectors(count, species, dimensions, seed):
    rng = np.random.default_rng(seed)
    vectors = unit(rng.choice([-1, 1], (count + species, dimensions)))
    doubtful = np.flatnonzero(rng.random(count) < 0.7)
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        asked = advise(vectors[:count], doubtful, vectors[count:], np.arange(species))
    assert len(asked) == len(set(asked)) and set(asked) <= set(doubtful)
