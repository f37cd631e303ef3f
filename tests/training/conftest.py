from functools import cache

import pytest

from holotype.training.train import train

SPECIES = [f"Species {letter}" for letter in "ABCDEFGHIJKL"]


@pytest.fixture(scope="session")
def drawn(tmp_path_factory, draw_collection):
    """Twelve species of four photos: five to train, three to validate and four to test."""
    return draw_collection(tmp_path_factory.mktemp("drawn"), dict.fromkeys(SPECIES, 4))


@pytest.fixture(scope="session")
def small():
    """Options for the quickest episodes."""
    return {"way": 3, "queries": 2, "tasks": 1, "views": 1, "validation_episodes": 2}


@pytest.fixture(scope="session")
def run_of(tmp_path_factory, drawn, small):
    """A method's run of two steps, trained once for all the tests."""

    @cache
    def run_of(method, **options):
        run = tmp_path_factory.mktemp("run")
        train(method, drawn, run, steps=2, options=small | options, device="cpu")
        return run

    return run_of
