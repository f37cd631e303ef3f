"""What keeps a very large identifier within bounds. The figures are in benchmarks/many_species.py."""

import shutil
import threading
import time

import numpy as np
import pytest

from holotype import Identifier, InputError
from holotype.features.specimen import Specimen
from holotype.identifier import references, stored
from holotype.identifier.calibration import Sharpness
from holotype.identifier.check import check_references
from holotype.identifier.folds import HeldOut
from holotype.parallel import computed_once


@pytest.mark.parametrize(("limit", "most"), [("MAX_SPECIES", 4), ("MAX_REFERENCES", 24)])
def test_too_many_are_refused_before_a_photo_is_read(drawn, monkeypatch, limit, most):
    monkeypatch.setattr(references, limit, most)
    monkeypatch.setattr(Specimen, "__init__", None)
    with pytest.raises(InputError, match=r"has 5 species and 25 references\. The limits are"):
        Identifier.learn(drawn.references)


def test_a_file_that_could_not_be_opened_is_not_written(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_LARGEST_GB", 1e-4)
    with pytest.raises(InputError, match="over the limit"):
        Identifier.learn(drawn.references).save(tmp_path / "a.holotype")
    assert not list(tmp_path.iterdir())


def test_checking_in_parts_finds_the_same(drawn, tmp_path, monkeypatch):
    folder = shutil.copytree(drawn.references, tmp_path / "references")
    first, *_, last = sorted(folder.iterdir())
    (first / "3.jpg").rename(last / "stray.jpg")
    identifier = Identifier.learn(folder)
    whole = check_references(identifier)
    monkeypatch.setattr("holotype.identifier.rows._PART", 2)
    in_parts = check_references(identifier)
    assert [each.reference.name for each in in_parts.suspects] == [f"{last.name}/stray.jpg"]
    assert (in_parts.accuracy, in_parts.confusions) == (whole.accuracy, whole.confusions)


def test_losses_in_single_precision_are_those_of_the_probabilities():
    rng = np.random.default_rng(0)
    scores, labels = rng.standard_normal((50, 3000)).astype(np.float32), np.arange(50)
    scores[labels, labels] += 4
    scores[:, -1] = -np.inf
    for sharpness in map(Sharpness, (0.5, 5, 500)):
        exact = -np.log(sharpness(scores)[labels, labels] + 0.01 / 3000)
        assert sharpness.losses(HeldOut(scores, labels)) == pytest.approx(exact, abs=1e-3)


def test_threads_share_one_fit():
    fits = []

    class Head:
        @computed_once
        def prototypes(self):
            fits.append(time.sleep(0.05))

    head = Head()
    threads = [threading.Thread(target=lambda: head.prototypes) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(fits) == 1
