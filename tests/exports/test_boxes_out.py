import json

import pytest
from megadetector.postprocessing.validate_batch_results import validate_batch_results
from pycocotools.coco import COCO

from holotype.exports.formats import export_table
from holotype.photos.boxes import read_boxes


@pytest.fixture
def exported(season):
    def export(to):
        season.type_species("wood/IMG_3.jpg", "nothing")
        season.type_species("marsh/IMG_3.jpg", "Pieris napi")
        export_table(season.table, to, season.folder / "out.json")
        return season.folder / "out.json"

    return export


def test_coco_as_its_own_tools_read_it(season, exported):
    coco = COCO(exported("coco"))
    found = {
        image["file_name"]: [
            (coco.cats[note["category_id"]]["name"], note["bbox"], note["decided_by"])
            for note in coco.loadAnns(coco.getAnnIds(image["id"]))
        ]
        for image in coco.imgs.values()
    }
    assert len(found) == 9
    assert found["marsh/IMG_3.jpg"] == [("Pieris napi", [4, 6, 16, 24], "person")]
    assert found["marsh/IMG_4.jpg"] == [("uncertain", [4, 6, 16, 24], "model")]
    assert len(found["marsh/IMG_5.jpg"]) == 2
    assert found["wood/IMG_2.jpg"][0][0] == season.awkward
    assert found["wood/IMG_3.jpg"] == found["wood/bad.jpg"] == []


def test_megadetector_lists_every_photo(exported):
    document = json.loads(exported("megadetector").read_bytes())
    images = {image["file"]: image for image in document["images"]}
    assert len(images) == 9
    assert images["wood/bad.jpg"]["failure"] == "The file is empty."
    assert images["wood/IMG_3.jpg"]["detections"] == []
    for name, label, confidence in [
        ("1", "Pieris rapae", 0.9),
        ("3", "Pieris napi", 1),
        ("4", "uncertain", 1),
    ]:
        (detection,) = images[f"marsh/IMG_{name}.jpg"]["detections"]
        ((category, probability),) = detection["classifications"]
        assert (document["classification_categories"][category], probability) == (label, confidence)
        assert detection["bbox"] == [4 / 64, 6 / 48, 16 / 64, 24 / 48]


def test_megadetectors_own_validator_finds_no_fault(exported):
    report = validate_batch_results(str(exported("megadetector")))["validation_results"]
    assert report["errors"] == report["warnings"] == []


@pytest.mark.parametrize("to", ["megadetector", "coco"])
def test_boxes_come_back_in_unchanged(season, exported, to):
    pair = season.results[4:6]
    boxes = read_boxes(exported(to), [pair[0].path])[pair[0].path]
    assert [box.on((64, 48)) for box in boxes] == [result.box for result in pair]
