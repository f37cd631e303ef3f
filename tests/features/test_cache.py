import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from

from holotype.errors import PhotoError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.photos.box import Box


class Brightness:
    key = "brightness"
    calls = 0

    def encode(self, specimen):
        self.calls += 1
        return np.asarray(specimen.pixels(8)).mean(axis=(0, 1), dtype=np.float32)


@pytest.fixture
def photo(drawn, tmp_path):
    return Path(shutil.copy(min(drawn.references.glob("*/*")), tmp_path / "photo.jpg"))


@pytest.fixture
def cache(tmp_path):
    return FeatureCache(tmp_path / "cache")


@given(arrays(sampled_from([np.float32, np.float16, np.uint8]), array_shapes(min_side=0)))
def test_any_array_comes_back_unchanged(array):
    cache = FeatureCache()
    cache.keep_features("key", array)
    np.testing.assert_array_equal(cache.features("key"), array, strict=True)


def test_an_untouched_photo_is_not_read(photo, cache, monkeypatch):
    first = Specimen(photo, cache).features(Brightness())
    monkeypatch.delattr(Path, "read_bytes")
    assert (Specimen(photo, cache).features(Brightness()) == first).all()


def test_a_moved_photo_is_not_computed_again(photo, cache):
    encoder = Brightness()
    Specimen(photo, cache).features(encoder)
    Specimen(photo.rename(photo.with_name("moved.jpg")), cache).features(encoder)
    assert encoder.calls == 1


def test_an_edited_photo_is_computed_again_even_if_its_time_is_put_back(photo, cache, drawn):
    before, status = Specimen(photo, cache).features(Brightness()), photo.stat()
    photo.write_bytes(max(drawn.references.glob("*/*")).read_bytes())
    os.utime(photo, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert (Specimen(photo, cache).features(Brightness()) != before).any()


def test_a_photo_replaced_in_mid_job_is_not_cached_under_its_old_hash(photo, cache, drawn):
    specimen = Specimen(photo, cache)
    assert specimen.digest
    specimen.release()
    photo.write_bytes(max(drawn.references.glob("*/*")).read_bytes())
    with pytest.raises(PhotoError, match="changed"):
        specimen.features(Brightness())


def test_regions_are_cached_apart(photo, cache):
    whole = Specimen(photo, cache)
    assert (whole.features(Brightness()) != whole.within(Box(0, 0, 20, 20)).features(Brightness())).any()


@pytest.mark.parametrize("damage", ["header", "value", "truncation"])
def test_a_damaged_cache_costs_only_time(photo, cache, damage):
    expected = Specimen(photo, cache).features(Brightness())
    cache.close()
    (file,) = cache.folder.iterdir()
    content = file.read_bytes()
    assert expected.tobytes() in content
    file.write_bytes(
        {
            "header": b"not a database" * 100,
            "value": content.replace(expected.tobytes(), bytes(expected.nbytes)),
            "truncation": content[:5000],
        }[damage]
    )
    encoder = Brightness()
    for _ in range(2):
        assert (Specimen(photo, FeatureCache(cache.folder)).features(encoder) == expected).all()
    assert encoder.calls == 1


def test_a_cache_that_cannot_be_written_is_done_without(photo, caplog):
    assert Specimen(photo, FeatureCache(photo / "not a folder")).features(Brightness()).shape == (3,)
    assert caplog.text.count("without the feature cache") == 1


def test_many_open_a_new_cache_at_once(tmp_path):
    def keep(job):
        FeatureCache(tmp_path / str(job // 4)).keep_text(str(job), "kept")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(keep, range(80)))
    assert [FeatureCache(tmp_path / str(n)).usage().features for n in range(20)] == [4] * 20


def test_clearing_leaves_other_files(photo, tmp_path):
    cache = FeatureCache(tmp_path)
    Specimen(photo, cache).features(Brightness())
    assert cache.usage().files == 1
    cache.clear()
    assert list(tmp_path.iterdir()) == [photo]


def test_the_cache_stops_growing_before_the_disk_is_full(cache, monkeypatch, caplog):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    for number in range(2500):
        cache.keep_text(f"key {number}", "kept")
    assert cache.usage().features < 1000
    assert cache.text("key 0") == "kept"
    assert caplog.text.count("nearly full") == 1
