"""How quickly photos are found, decoded and grouped into bursts, and how well.

python benchmarks/photos.py DATA, where DATA holds the folders butterflies, field, fish and birds.
"""

import sys
import tempfile
import time
import tracemalloc
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from holotype.photos.bursts import Frame, group_bursts
from holotype.photos.decode import Photo
from holotype.photos.find import find_photos
from holotype.photos.labelled import read_labelled

SETS = ("butterflies", "field", "fish", "birds")
BURSTS = 50
SHAKES = (0.02, 0.04, 0.08)


def seconds(work, repeats=1):
    """The best of `repeats` timings."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings)


def handheld(image, shake, rng):
    """A frame shifted by up to ±`shake` of its side, and zoomed, turned and exposed to match."""
    kept = 1 - rng.uniform(2 * shake, 4 * shake)
    centre = 0.5 + rng.uniform(-shake, shake, 2)
    box = np.concatenate([centre - kept / 2, centre + kept / 2]) * np.tile(image.size, 2)
    frame = image.rotate(rng.uniform(-40, 40) * shake, Image.Resampling.BILINEAR).crop(tuple(box))
    return Frame("", None, Photo(ImageEnhance.Brightness(frame).enhance(rng.uniform(0.8, 1.2))).fingerprint)


def burst_quality(data, rng):
    """Print how often likeness alone errs each way, and return the made-up frames."""
    made_up = []
    print(f"set: photos joined to another of their species; bursts found for {BURSTS}, by shake {SHAKES}")
    for name in SETS:
        labelled = read_labelled(data / name)
        frames = [Frame(each.species, None, Photo(each.path.read_bytes()).fingerprint) for each in labelled]
        joined = len(frames) - len(set(group_bursts(frames)))
        chosen = rng.choice(len(labelled), BURSTS, replace=False)
        scenes = [Photo(labelled[index].path.read_bytes()).pixels(224) for index in chosen]
        found = []
        for shake in SHAKES:
            shaken = [handheld(scene, shake, rng) for scene in scenes for _ in range(10)]
            found.append(len(set(group_bursts(shaken))))
            made_up += shaken
        print(f"{name}: {joined} of {len(frames)}; {found}")
    return made_up


def grouping_time(frames):
    for count in (10_000, 100_000):
        many = [frames[index % len(frames)] for index in range(count)]
        taken = seconds(partial(group_bursts, many))
        print(f"grouping {count:,} frames of one folder, with no clock: {taken:.1f} s")


def finding_time():
    with tempfile.TemporaryDirectory() as name:
        for folder in (Path(name, f"camera {number}") for number in range(100)):
            folder.mkdir()
            for number in range(1000):
                (folder / f"IMG_{number:04}.JPG").touch()
        taken = seconds(lambda: find_photos([Path(name)]), repeats=3)
        tracemalloc.start()
        find_photos([Path(name)])
        print(f"finding 100,000 photos: {taken:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


def decoding_time(data):
    small = read_labelled(data / "butterflies")[0].path.read_bytes()
    tile = np.asarray(Image.open(read_labelled(data / "field")[0].path))
    large = BytesIO()
    Image.fromarray(np.tile(tile, (12, 12, 1))[:3456, :4608]).save(large, "JPEG", quality=90)

    def ours(file):
        photo = Photo(file)
        return photo.pixels(224), photo.fingerprint

    def in_full(file):
        return Image.open(BytesIO(file)).convert("RGB")

    for file in (small, large.getvalue()):
        reduced, full = (1000 * seconds(partial(way, file), repeats=10) for way in (ours, in_full))
        print(
            f"decoding {Photo(file).size}, {len(file) / 1e6:.2f} MB: {reduced:.2f} ms; in full {full:.2f} ms"
        )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    decoding_time(folder)
    finding_time()
    grouping_time(burst_quality(folder, np.random.default_rng(1)))
