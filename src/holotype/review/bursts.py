"""A table's bursts. Finding them takes seconds on a long table, so the project remembers them."""

import hashlib
import json
from collections.abc import Sequence

from holotype import __version__
from holotype.photos.bursts import Frame, group_bursts
from holotype.results.project import Project
from holotype.results.row import Row


def bursts_of(rows: Sequence[Row], project: Project) -> dict[str, int]:
    """A number for each photo, by name, that the frames of one burst share."""
    photos = {row.name: row for row in rows}
    described = [(name, row.digest, str(row.metadata.taken_at)) for name, row in photos.items()]
    key = hashlib.sha256(json.dumps([__version__, described]).encode()).hexdigest()

    remembered = json.loads(project.get("bursts") or "{}")
    if key not in remembered:
        frames = (
            Frame(name.rpartition("/")[0], row.metadata.taken_at, row.fingerprint)
            for name, row in photos.items()
        )
        remembered = {key: group_bursts(frames)}
        project.set("bursts", json.dumps(remembered).encode())
        project.commit()
    return dict(zip(photos, remembered[key], strict=True))
