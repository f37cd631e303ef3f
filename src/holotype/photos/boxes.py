"""Boxes that a detector or a person has already drawn, from a MegaDetector or COCO file, or a CSV."""

import json
import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from holotype.errors import InputError, PhotoError
from holotype.photos.box import Box
from holotype.photos.tables import read_table

MIN_CONFIDENCE = 0.2
"""MegaDetector's usual threshold. Its files also list many far fainter detections."""

_SAMPLE = 50
_NEAREST_FAR_EDGE = 16
"""A right or bottom edge of fewer pixels is a share of the photo, or 1,200 read as 1.2."""
_FARTHEST_REACH = 1.5
"""Detectors overshoot a photo's edge a little. Far beyond it, the numbers are in other units."""
_NOT_ANIMALS = frozenset({"person", "human", "vehicle", "empty"})

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class GivenBox:
    """A box in the units of its file. The photo's size, known once it is read, turns it into pixels."""

    left: float
    top: float
    width: float
    height: float
    frame: tuple[float, float] | None
    """The photo's width and height in the same units; None if they are its own pixels."""

    def on(self, size: tuple[int, int]) -> Box:
        """The box on an upright photo of `size`: inside it, and at least one pixel each way."""
        width, height = size
        across, down = (width / self.frame[0], height / self.frame[1]) if self.frame else (1, 1)
        self._check_on(*self.frame or size)
        left = min(max(round(self.left * across), 0), width - 1)
        top = min(max(round(self.top * down), 0), height - 1)
        right = min(max(round((self.left + self.width) * across), left + 1), width)
        bottom = min(max(round((self.top + self.height) * down), top + 1), height)
        return Box(left, top, right, bottom)

    def _check_on(self, width: float, height: float) -> None:
        for start, length, side in (self.left, self.width, width), (self.top, self.height, height):
            if start > side or not 0 <= start + length <= _FARTHEST_REACH * side:
                raise PhotoError(
                    f"Its box reaches {self.left + self.width:g}, {self.top + self.height:g}, and so is not "
                    f"on a photo of {width:g}×{height:g}. Was it drawn on another size, or before turning?"
                )


type Entry = tuple[str, list[GivenBox]]
type Parts = tuple[str, ...]


def read_boxes(file: Path, photos: Sequence[Path]) -> dict[Path, list[GivenBox]]:
    """The animals in each of `photos` that the file lists. An empty list means that it found none there."""
    try:
        entries = list(_table(file) if file.suffix.lower() in (".csv", ".tsv") else _json(file))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{file} is not a MegaDetector or COCO file, or a .csv: {problem}.") from error

    boxes = _match(file, entries, photos)
    if photos and not boxes:
        listed = f"names such as {entries[0][0]}" if entries else "nothing"
        raise InputError(
            f"{file} lists none of the photos. It lists {listed}; the first photo is {photos[0]}."
        )
    if len(boxes) < len(photos):
        log.warning("%s does not list %d of the %d photos.", file, len(photos) - len(boxes), len(photos))
    return boxes


def _table(file: Path) -> Iterable[Entry]:
    """A row for each animal, with its edges in pixels. A row with no edges says that there is none."""
    boxes: dict[str, list[GivenBox]] = {}
    for row in read_table(file, ("path", *Box._fields)):
        found = boxes.setdefault(row["path"], [])
        if not any(row[edge] for edge in Box._fields):
            continue
        left, top, right, bottom = (row.number(edge) for edge in Box._fields)
        if left is None or top is None or right is None or bottom is None:
            raise row.error("one of left, top, right and bottom is empty.")
        if min(right, bottom) < _NEAREST_FAR_EDGE:
            raise row.error("edges must be in pixels, not shares of the photo, with no thousands separator.")
        if right <= left or bottom <= top:
            raise row.error("right must exceed left, and bottom top. They are edges, not a width and height.")
        found.append(GivenBox(left, top, right - left, bottom - top, None))
    return boxes.items()


def _json(file: Path) -> Iterable[Entry]:
    document = json.loads(file.read_bytes())
    return _coco(document) if "annotations" in document else _megadetector(document)


def _megadetector(document: Any) -> Iterator[Entry]:
    categories = document.get("detection_categories", {"2": "person", "3": "vehicle"})
    for image in document["images"]:
        if image.get("detections") is None and image.get("failure"):
            continue
        animals = [
            detection["bbox"]
            for detection in image["detections"]
            if detection["conf"] >= MIN_CONFIDENCE
            and categories.get(str(detection["category"]), "").lower() not in _NOT_ANIMALS
        ]
        yield str(image["file"]), [_box(numbers, (1, 1)) for numbers in animals]


def _coco(document: Any) -> Iterator[Entry]:
    categories = {category["id"]: category["name"] for category in document.get("categories", [])}
    animals = defaultdict(list)
    for note in document["annotations"]:
        is_animal = categories.get(note.get("category_id"), "").lower() not in _NOT_ANIMALS
        if is_animal and note.get("bbox") and note.get("score", 1) >= MIN_CONFIDENCE:
            animals[note["image_id"]].append(note["bbox"])
    for image in document["images"]:
        has_size = image.get("width") and image.get("height")
        frame = (float(image["width"]), float(image["height"])) if has_size else None
        yield str(image["file_name"]), [_box(numbers, frame) for numbers in animals[image["id"]]]


def _box(numbers: Any, frame: tuple[float, float] | None) -> GivenBox:
    left, top, width, height = map(float, numbers)
    reach_x, reach_y = (_FARTHEST_REACH * side for side in frame) if frame else (1e6, 1e6)
    if not (0 <= width <= reach_x and 0 <= height <= reach_y and abs(left) < reach_x and abs(top) < reach_y):
        raise ValueError(f"the box {numbers} is not a left, top, width and height on its photo")
    return GivenBox(left, top, width, height, frame)


def _match(file: Path, entries: list[Entry], photos: Sequence[Path]) -> dict[Path, list[GivenBox]]:
    """Pair entries with photos. The file may have been made on another disk, or from another folder.

    Trail cameras all write an IMG_0001.JPG, so names are not matched one by one. One move, "this folder
    there is that folder here", must hold for all, and the move that pairs the most photos is taken.
    """
    listed = {_parts(PureWindowsPath(name)): boxes for name, boxes in entries}
    ours = {_parts(photo): photo for photo in photos}

    # Paths that are right as they stand, absolute or from the file's own folder, need no search.
    as_written = {_parts(Path(os.path.abspath(file.parent.joinpath(*there)))): there for there in listed}  # noqa: PTH100
    if found := {ours[here]: listed[there] for here, there in as_written.items() if here in ours}:
        return found
    if any(Path(*here).is_file() for here in islice(as_written, _SAMPLE)):
        return {}  # Nothing has moved: the file is about other photos.

    by_name = defaultdict(list)
    for parts in ours:
        by_name[parts[-1]].append(parts)

    shared = [parts for parts in listed if parts and parts[-1] in by_name]
    sample = shared[:: len(shared) // _SAMPLE + 1]
    votes = Counter(_move(there, here) for there in sample for here in by_name[there[-1]])

    def paired(old: Parts, new: Parts) -> dict[Path, list[GivenBox]]:
        moved = {new + there[len(old) :]: there for there in shared if there[: len(old)] == old}
        return {ours[here]: listed[there] for here, there in moved.items() if here in ours}

    # A move that keeps folder names (cam1/IMG_1 to cam1/IMG_1) beats any that renames them (cam1 to cam2).
    fewest = min((len(old) for old, _ in votes), default=0)
    moves = [move for move, _ in votes.most_common() if len(move[0]) == fewest][:_SAMPLE]
    best, second, *_ = sorted([{}, {}, *(paired(*move) for move in moves)], key=len, reverse=True)
    if second and len(second) == len(best):
        raise InputError(
            f"The names in {file} fit {next(iter(best))} as well as {next(iter(second))}. "
            "Put the file in the folder that its paths start from."
        )
    return best


def _move(there: Parts, here: Parts) -> tuple[Parts, Parts]:
    """What is left of two paths without the ending that they share."""
    while there and here and there[-1] == here[-1]:
        there, here = there[:-1], here[:-1]
    return there, here


def _parts(path: PurePath) -> Parts:
    return tuple(unicodedata.normalize("NFC", part).replace("\\", "/") for part in path.parts)
