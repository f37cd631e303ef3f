import json

import pytest

from holotype.errors import InputError, PhotoError
from holotype.photos.box import Box
from holotype.photos.boxes import read_boxes


def detection(left=0.1, category="1", conf=0.9):
    return {"category": category, "conf": conf, "bbox": [left, 0.2, 0.5, 0.5]}


def read(folder, document, *names):
    (folder / "boxes.json").write_text(json.dumps(document))
    boxes = read_boxes(folder / "boxes.json", [folder / name for name in names])
    return {
        path.relative_to(folder).as_posix(): [box.on((200, 100)) for box in boxes[path]] for path in boxes
    }


def test_megadetector_gives_confident_animals_inside_the_photo(tmp_path, caplog):
    images = [
        {
            "file": "a.jpg",
            "detections": [detection(), detection(0.6), detection(conf=0.01), detection(category="2")],
        },
        {"file": "b.jpg", "detections": []},
        {"file": "c.jpg", "failure": "Failure image access"},
    ]
    assert read(tmp_path, {"images": images}, "a.jpg", "b.jpg", "c.jpg") == {
        "a.jpg": [Box(20, 20, 120, 70), Box(120, 20, 200, 70)],
        "b.jpg": [],
    }
    assert "1 of the 3" in caplog.text


@pytest.mark.parametrize(
    ("size", "box"), [({}, (10, 5, 40, 25)), ({"width": 100, "height": 50}, (20, 10, 80, 50))]
)
def test_coco_boxes_follow_a_resized_photo(tmp_path, size, box):
    document = {
        "images": [{"id": 7, "file_name": "a.jpg", **size}],
        "annotations": [{"image_id": 7, "category_id": 1, "bbox": [10, 5, 30, 20]}],
    }
    assert read(tmp_path, document, "a.jpg") == {"a.jpg": [box]}


@pytest.mark.parametrize("start", ["", "season/", "D:\\work\\season\\", "/mnt/card/", "{folder}/season/"])
def test_cameras_that_share_file_names_keep_their_own_boxes(tmp_path, start):
    start = start.format(folder=tmp_path)
    images = [{"file": f"{start}cam{n}/IMG_1.JPG", "detections": [detection(n / 10)]} for n in (1, 2, 4)]
    boxes = read(tmp_path, {"images": images}, *(f"season/cam{n}/IMG_1.JPG" for n in (1, 2, 3)))
    assert {name: box.left for name, (box,) in boxes.items()} == {
        "season/cam1/IMG_1.JPG": 20,
        "season/cam2/IMG_1.JPG": 40,
    }


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"images": [{"file": "IMG_1.JPG", "detections": []}]}, "as well as"),
        ({"images": [{"file": "other.jpg", "detections": []}]}, "none of the photos"),
        ({"images": [{"file": "cam3/IMG_1.JPG", "detections": []}]}, "as well as"),
        ({"images": [{"file": "cam1/IMG_1.JPG", "detections": [detection(120)]}]}, "not a left, top"),
        ({"photos": []}, "'images' is missing"),
        ([1], "not a MegaDetector or COCO"),
    ],
)
def test_an_unusable_file_names_the_cause(tmp_path, document, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, document, "cam1/IMG_1.JPG", "cam2/IMG_1.JPG")


def test_one_cameras_boxes_are_not_lent_to_another(tmp_path):
    (tmp_path / "cam1").mkdir()
    (tmp_path / "cam1" / "IMG_1.JPG").touch()
    with pytest.raises(InputError, match="none of the photos"):
        read(tmp_path, {"images": [{"file": "cam1/IMG_1.JPG", "detections": []}]}, "cam2/IMG_1.JPG")


def test_a_csv_gives_edges_in_pixels_and_an_empty_row_means_no_animal(tmp_path):
    file = tmp_path / "boxes.csv"
    file.write_text("Path;Left;Top;Right;Bottom\na/1.jpg;1;2;30;40\na/1.jpg;5;5;19,0;19\na/2.jpg;;;;\n")
    photos = [tmp_path / "field" / "a" / name for name in ("1.jpg", "2.jpg")]
    found = read_boxes(file, photos)
    assert [[box.on((200, 100)) for box in found[photo]] for photo in photos] == [
        [Box(1, 2, 30, 40), Box(5, 5, 19, 19)],
        [],
    ]


@pytest.mark.parametrize("edges", ["210,2,260,40", "1,120,30,140", "100,50,900,400"])
def test_a_box_that_was_drawn_on_a_larger_copy_is_an_error(tmp_path, edges):
    (tmp_path / "boxes.csv").write_text(f"path,left,top,right,bottom\n1.jpg,{edges}\n")
    ((box,),) = read_boxes(tmp_path / "boxes.csv", [tmp_path / "1.jpg"]).values()
    assert box.on((1000, 500)) == Box(*map(int, edges.split(",")))
    with pytest.raises(PhotoError, match="not on a photo of 200×100"):
        box.on((200, 100))


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("30,2,1,40", "edges must be in pixels"),
        ("50,2,20,40", "not a width and height"),
        ("1,2,30,", "is empty"),
        ("0.1,0.2,0.5,0.6", "not shares"),
        ("1.200,2,3.900,40", "thousands separator"),
    ],
)
def test_a_csv_row_that_is_no_box_is_refused_by_its_line(tmp_path, edges, cause):
    (tmp_path / "boxes.csv").write_text(f"path,left,top,right,bottom\n1.jpg,{edges}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_boxes(tmp_path / "boxes.csv", [tmp_path / "1.jpg"])
