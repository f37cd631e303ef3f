from collections import Counter

import numpy as np

from holotype.photos.bursts import Frame, group_bursts
from holotype.photos.decode import Photo
from holotype.photos.drawings import draw_demo
from holotype.photos.find import find_photos
from holotype.photos.labelled import read_labelled


def test_the_demo_has_references_strangers_places_and_one_burst(tmp_path):
    truth = draw_demo(tmp_path, np.random.default_rng(0))
    references = Counter(photo.species for photo in read_labelled(tmp_path / "references"))
    assert list(references.values()) == [5] * 5
    assert set(truth.values()) == {*references, None}
    assert find_photos([tmp_path / "season"]).paths == sorted(truth)

    photos = {path: Photo(path.read_bytes()) for path in truth}
    assert {photo.metadata.latitude for photo in photos.values()} == {46.5127, 46.4981, None}
    frames = [
        Frame(path.parent.name, each.metadata.taken_at, each.fingerprint) for path, each in photos.items()
    ]
    assert [count for count in Counter(group_bursts(frames)).values() if count > 1] == [4]
