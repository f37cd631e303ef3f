import colorsys
import errno
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from holotype.photos.drawings import draw_demo

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOLOTYPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real photos, which the project cannot ship."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the real photos in {folder}")
    return folder


@pytest.fixture(scope="session")
def holotype():
    """Run the command in a process of its own, and check its exit code."""

    def run(*arguments, code=0, **options):
        done = subprocess.run(
            [sys.executable, "-m", "holotype", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            **options,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def fail_stat(monkeypatch):
    """Make `os.stat` and `os.lstat` raise EIO for one path, as a network drive can."""

    def fail_stat(failing_path, real_stat=os.stat):
        def stat(path, **options):
            if str(path) == str(failing_path):
                raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
            return real_stat(path, **options)

        monkeypatch.setattr(os, "stat", stat)
        monkeypatch.setattr(os, "lstat", partial(stat, follow_symlinks=False))

    return fail_stat


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, from PATH."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """The demo's drawings: `references`, `season`, and the `truth` of each photo in the season."""
    folder = tmp_path_factory.mktemp("drawn")
    truth = draw_demo(folder, np.random.default_rng(0))
    return SimpleNamespace(references=folder / "references", season=folder / "season", truth=truth)


@pytest.fixture(scope="session")
def split_set(data, tmp_path_factory):
    """Copy the first photos of a real set's species into a folder of references, and list the next ones."""

    def split(name, shot=5, queries=5, species=slice(None)):
        references, truth = tmp_path_factory.mktemp(name), {}
        for folder in sorted((data / name).iterdir())[species]:
            photos = sorted(folder.iterdir())
            (references / folder.name).mkdir()
            for photo in photos[:shot]:
                shutil.copyfile(photo, references / folder.name / photo.name)
            truth |= dict.fromkeys(photos[shot : shot + queries], folder.name)
        return references, truth

    return split


def _coloured_noise(number, rng):
    """Coarse noise, so that no two are frames of one burst, in the species' own colour."""
    colour = np.array(colorsys.hsv_to_rgb(number / 12, 0.9, 1))
    shades = rng.uniform(0.45, 1, (8, 8, 1)) * colour + rng.uniform(0, 0.1, (8, 8, 3))
    return Image.fromarray((255 * shades.clip(0, 1)).astype(np.uint8)).resize((48, 48))


@pytest.fixture(scope="session")
def draw_collection():
    """Fill a folder with so many photos of each of up to twelve species, told apart by colour."""

    def draw(folder, counts, seed=0):
        rng = np.random.default_rng(seed)
        for number, (name, count) in enumerate(counts.items()):
            (folder / name).mkdir(parents=True)
            for index in range(count):
                _coloured_noise(number, rng).save(folder / name / f"{index:02}.png")
        return folder

    return draw
