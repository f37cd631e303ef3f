"""COCO's format for object detection, which annotation and training tools read."""

from typing import Any

from holotype import __version__
from holotype.exports.job import Job, animals, size_of
from holotype.photos.box import Box
from holotype.plurals import counted
from holotype.results.row import Row

MARK = "Identified with holotype"


def write(job: Job) -> list[str]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories: dict[str, int] = {}
    for number, rows in enumerate(job.photos(), 1):
        size = size_of(rows[0])
        width, height = size or (0, 0)
        images.append({"id": number, "file_name": rows[0].name, "width": width, "height": height})
        for row in animals(rows) if size else ():
            # A doubtful animal keeps its box, under its status. Without one it would be taught as background.
            category = categories.setdefault(row.species or row.status, len(categories) + 1)
            numbers = {"id": len(annotations) + 1, "image_id": number, "category_id": category}
            annotations.append(numbers | _annotation(row, row.box or Box(0, 0, width, height)))

    job.write_json(
        {
            "info": {"description": f"{MARK} {__version__}"},
            "licenses": [],
            "images": images,
            "categories": [{"id": number, "name": name} for name, number in categories.items()],
            "annotations": annotations,
        }
    )
    return [f"Listed {counted(len(images), 'photo')} and {counted(len(annotations), 'animal')}."]


def _annotation(row: Row, box: Box) -> dict[str, Any]:
    score = {"score": round(row.probability, 4)} if row.probability else {}
    bbox = [box.left, box.top, box.width, box.height]
    return {"bbox": bbox, "area": box.area, "iscrowd": 0, "decided_by": row.decided_by, **score}
