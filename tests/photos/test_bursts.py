from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance

from holotype.photos.bursts import Frame, group_bursts
from holotype.photos.decode import Photo
from holotype.photos.labelled import read_labelled

NOON = datetime(2026, 5, 17, 12, 0, 7)


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def scene(seed):
    patches = np.random.default_rng(seed).integers(40, 200, (7, 9, 3), np.uint8)
    return Image.fromarray(patches).resize((160, 120), Image.Resampling.BICUBIC)


def fingerprint(image):
    return Photo(image).fingerprint


def handheld(image, rng):
    x, y, inset = rng.uniform(-0.03, 0.03), rng.uniform(-0.03, 0.03), rng.uniform(0.03, 0.06)
    box = np.array([inset + x, inset + y, 1 - inset + x, 1 - inset + y]) * np.tile(image.size, 2)
    frame = image.rotate(rng.uniform(-1, 1), Image.Resampling.BILINEAR).crop(tuple(box))
    return fingerprint(ImageEnhance.Brightness(frame).enhance(rng.uniform(0.8, 1.2)))


def test_handheld_bursts_without_a_clock_in_any_order():
    rng = np.random.default_rng(0)
    frames = [Frame("", None, handheld(scene(number % 40), rng)) for number in range(400)]
    assert group_bursts(frames) == [number % 40 for number in range(400)]


@pytest.mark.parametrize("folder", ["field", "birds", "fish"])
def test_real_photos_stay_apart_and_their_bursts_together(data, folder):
    labelled = read_labelled(data / folder)
    photos = [Photo(each.path.read_bytes()) for each in labelled[::3]]
    assert len(set(group_bursts(Frame("", None, photo.fingerprint) for photo in photos))) >= len(photos) - 1

    rng = np.random.default_rng(0)
    frames = [Frame("", None, handheld(photo.pixels(100), rng)) for photo in photos[::20] for _ in range(10)]
    assert len(frames) // 10 <= len(set(group_bursts(frames))) <= len(frames) // 10 + 1


def test_exact_copies_are_one_however_far_apart():
    frames = [Frame("", None, fingerprint(scene(seed))) for seed in range(600)]
    assert group_bursts([*frames, frames[0]]) == [*range(600), 0]


def test_the_clock_joins_quick_frames_of_one_place():
    frames = [Frame("a", at(0)), Frame("a", at(900)), Frame("b", at(1)), Frame("a", at(2)), Frame("a", at(4))]
    assert group_bursts(frames) == [0, 1, 2, 0, 0]


def visit(left):
    image = scene(1)
    ImageDraw.Draw(image).ellipse((left, 50, left + 18, 62), fill="black")
    return fingerprint(image)


def test_visits_to_one_trail_camera_stay_apart():
    timed = [(0, 20), (20, 26), (7200, 20), (7230, 30)]
    assert group_bursts(Frame("", at(seconds), visit(left)) for seconds, left in timed) == [0, 0, 1, 1]
    assert group_bursts(Frame("", None, visit(left)) for left in (20, 70, 120)) == [0, 1, 2]


@pytest.mark.parametrize(
    "times",
    [[NOON] * 5, [NOON] * 50 + [at(900)], [datetime(2000, 1, 1)] * 5 + [NOON], list(map(at, range(50)))],
    ids=["stopped", "stopped for most", "never set", "set by a program"],
)
def test_a_bogus_clock_leaves_it_to_likeness(times):
    frames = [Frame("", time, fingerprint(scene(seed))) for seed, time in enumerate(times)]
    again = Frame("", times[0], handheld(scene(0), np.random.default_rng(0)))
    assert group_bursts([*frames, again]) == [*range(len(times)), 0]


def test_a_persons_groups_overrule_the_rest():
    same = fingerprint(scene(0))
    frames = [Frame("a", at(0), same, "x"), Frame("a", at(1), same, "y"), Frame("a", at(999), None, "x")]
    assert group_bursts([*frames, Frame("b", group="x")]) == [0, 1, 0, 2]


def test_blank_frames_and_none_at_all():
    blanks = [Frame("", None, fingerprint(Image.new("L", (9, 9), grey))) for grey in (0, 255, 0)]
    assert group_bursts(blanks) == [0, 1, 0]
    assert group_bursts([]) == []


def test_a_callers_likeness_yields_to_the_clock_and_to_groups():
    noon = datetime(2026, 6, 1, 12)
    frames = [Frame("a"), Frame("a", noon), Frame("a", noon + timedelta(hours=1)), Frame("a", group="own")]
    assert group_bursts(frames, alike=[(0, 1), (1, 2), (0, 3)]) == [0, 0, 1, 2]
