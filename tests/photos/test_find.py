import os
from pathlib import Path

import pytest

from holotype.errors import InputError
from holotype.photos.find import Skipped, find_photos


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root, *inputs):
    return [path.relative_to(root).as_posix() for path in find_photos(inputs or [root]).paths]


def test_photos_come_sorted_and_absolute(tmp_path, monkeypatch):
    names = ["=cmd().JPG", "a/Papilio 鳳蝶.jpeg", "a/b/c.HEIC", "d.nef", "e.Tif"]
    touch(tmp_path, *reversed(names))
    monkeypatch.chdir(tmp_path)
    assert found(tmp_path, Path()) == names


def test_clutter_is_counted_and_not_searched(tmp_path):
    folders = ["__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", ".thumbnails"]
    touch(tmp_path, "a.jpg", "._a.jpg", ".DS_Store", "Thumbs.db", "a.xmp", "notes.txt", "a.MOV", "b.mp4")
    touch(tmp_path, *(f"{folder}/a.jpg" for folder in folders))
    search = find_photos([tmp_path])
    assert search.paths == [tmp_path / "a.jpg"]
    assert search.skipped == {Skipped.SYSTEM: 9, Skipped.OTHER: 1, Skipped.VIDEO: 2}
    assert "2 videos" in search.describe_skipped()
    assert "ffmpeg" in search.describe_skipped()


def test_a_raw_file_and_its_jpeg_are_one_photo(tmp_path):
    touch(tmp_path, "IMG_1.CR3", "IMG_1.JPG", "IMG_2.CR3", "other/IMG_2.JPG")
    assert found(tmp_path) == ["IMG_1.JPG", "IMG_2.CR3", "other/IMG_2.JPG"]
    assert found(tmp_path, *tmp_path.glob("IMG_*")) == ["IMG_1.JPG", "IMG_2.CR3"]


def test_a_photo_that_is_given_twice_comes_once(tmp_path):
    touch(tmp_path, "a/1.jpg", "a/b/2.jpg")
    inputs = ["a/b", "a", "a/../a", "a/1.jpg"]
    assert found(tmp_path, *(tmp_path / name for name in inputs)) == ["a/1.jpg", "a/b/2.jpg"]


def test_links_are_followed_once_and_dead_ones_stay(tmp_path):
    touch(tmp_path, "season/z/1.jpg", "elsewhere/2.jpg", "private/3.jpg")
    links = {"again": "z", "z/loop": "..", "up": "..", "copy.jpg": "z/1.jpg", "more": "../elsewhere"}
    for name, target in (links | {"dead.jpg": "gone.jpg", "self.jpg": "self.jpg"}).items():
        (tmp_path / "season" / name).symlink_to(target)
    assert found(tmp_path / "season") == ["dead.jpg", "more/2.jpg", "self.jpg", "z/1.jpg"]


def test_a_name_that_is_not_utf8_is_kept(tmp_path):
    touch(tmp_path, os.fsdecode(b"\xe9t\xe9.jpg"))
    assert os.fsencode(*found(tmp_path)) == b"\xe9t\xe9.jpg"


def test_a_closed_folder_is_named_and_the_rest_is_found(tmp_path, monkeypatch, caplog):
    touch(tmp_path, "closed/1.jpg", "open/2.jpg")
    scandir = os.scandir

    def guarded(folder):
        if folder.name == "closed":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", guarded)
    assert found(tmp_path) == ["open/2.jpg"]
    assert "closed: Permission denied" in caplog.text


def test_a_missing_input_is_named(tmp_path):
    with pytest.raises(InputError, match="seson"):
        find_photos([tmp_path / "seson"])


def test_an_input_is_not_reported_as_missing_when_stat_fails(tmp_path, fail_stat):
    fail_stat(tmp_path)
    with pytest.raises(OSError, match="Input/output error"):
        find_photos([tmp_path])
