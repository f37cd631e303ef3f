"""MegaDetector's batch output format, version 1.6, which Timelapse reads."""

from typing import Any

from holotype import __version__
from holotype.exports.job import Job, animals, size_of
from holotype.photos.box import Box
from holotype.plurals import counted
from holotype.results.row import Row

_ANIMAL = "1"

MARK = '"classifier": "holotype '


def write(job: Job) -> list[str]:
    categories: dict[str, str] = {}
    images = [_image(rows, categories) for rows in job.photos()]
    job.write_json(
        {
            "info": {"format_version": "1.6", "classifier": f"holotype {__version__}"},
            "detection_categories": {_ANIMAL: "animal"},
            "classification_categories": {number: name for name, number in categories.items()},
            "images": images,
        }
    )
    failures = sum("failure" in image for image in images)
    return [f"Listed {counted(len(images), 'photo')}, {failures:,} of them as unreadable."]


def _image(rows: list[Row], categories: dict[str, str]) -> dict[str, Any]:
    size = size_of(rows[0])
    if size is None:
        failure = rows[0].result.error or "The photo could not be read."
        return {"file": rows[0].name, "failure": failure, "detections": None}
    return {"file": rows[0].name, "detections": [_detection(row, size, categories) for row in animals(rows)]}


def _detection(row: Row, size: tuple[int, int], categories: dict[str, str]) -> dict[str, Any]:
    width, height = size
    box = row.box or Box(0, 0, width, height)
    shares = (box.left / width, box.top / height, box.width / width, box.height / height)
    # Readers take the first classification for the answer, so a doubtful row gets its status and no guess.
    category = categories.setdefault(row.species or row.status, str(len(categories)))
    return {
        "category": _ANIMAL,
        "conf": 1.0,  # We have no detector's confidence, and a lower one would hide the photo as empty.
        "bbox": [round(share, 6) for share in shares],
        "classifications": [[category, round(row.probability or 1.0, 4)]],
    }
