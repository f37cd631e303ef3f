import csv

import pytest
from hypothesis import given
from hypothesis.strategies import floats, integers, lists
from PIL import Image

from holotype.features.crowd import Crowd
from holotype.features.finder import find_animal
from holotype.features.specimen import Specimen
from holotype.photos.box import Box


@pytest.fixture(scope="module")
def animals(data):
    with (data / "field-boxes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[::12]
    return [(data / "field" / row["path"], Box(*(int(row[edge]) for edge in Box._fields))) for row in rows]


def paste(sheet, animal, left, top, side):
    cutout = Image.open(animal[0]).crop(animal[1])
    cutout.thumbnail((side, side))
    sheet.paste(cutout, (left, top))
    return Box(left, top, left + cutout.width, top + cutout.height)


def test_the_main_box_is_on_the_animal(animals):
    hits = [find_animal(Specimen(path)).box.iou(box) >= 0.5 for path, box in animals]
    assert sum(hits) >= 0.85 * len(hits)


def test_a_small_animal_is_looked_at_closely(animals):
    for index, animal in enumerate(animals[:4]):
        scene = Image.new("RGB", (2000, 1500), (120, 140, 90))
        box = paste(scene, animal, 200 + 400 * index, 1100 - 300 * index, 280)
        look = find_animal(Specimen(scene))
        assert look.window.shared_area(box) > 0.8 * box.area
        assert look.window.area < 2000 * 1500 / 5


def test_every_animal_on_a_sheet_is_found_once(animals):
    sheet = Image.new("RGB", (1500, 1000), "ivory")
    boxes = [paste(sheet, animals[4 * n], 80 + 480 * (n % 3), 90 + 470 * (n // 3), 330) for n in range(6)]
    specimen = Specimen(sheet)
    found = [specimen.frame.part(shares) for shares in specimen.features(Crowd())]
    assert len(found) == len(boxes)
    assert all(any(box.iou(each) >= 0.5 for each in found) for box in boxes)


@pytest.mark.parametrize("size", [(900, 700), (1, 1), (3000, 2)])
def test_a_blank_has_no_animals(size):
    assert len(Specimen(Image.new("RGB", size, "ivory")).features(Crowd())) == 0


@given(integers(1, 5000), integers(1, 5000), lists(floats(0, 1), min_size=4, max_size=4), floats(0, 2))
def test_parts_and_margins_stay_inside_their_frame(width, height, shares, margin):
    frame = Box(7, 3, 7 + width, 3 + height)
    part = frame.part(shares)
    wider = part.with_margin(margin, frame)
    assert 0 < part.area == part.shared_area(wider)
    assert wider.area == wider.shared_area(frame)
    assert frame.part(part.shares_of(frame)) == part
