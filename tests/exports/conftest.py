import csv
import hashlib
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from holotype.identifier.result import Candidate, Result, Status
from holotype.photos.box import Box
from holotype.photos.decode import Photo
from holotype.photos.metadata import Metadata
from holotype.results.saving import save_results

AWKWARD = '=../sp? 3, "Érèbe" <b>|'
LEFT, RIGHT = Box(4, 6, 20, 30), Box(30, 3, 60, 45)


def at(hour, second=0, position=(-22.9123, -43.2345)):
    return Metadata(datetime(2026, 5, 17, hour, 26, second), *position)


ROWS = [
    ("marsh/IMG_1.jpg", "identified", "Pieris rapae", at(9), None),
    ("marsh/IMG_2.jpg", "identified", "Pieris rapae", at(9, 1), None),
    ("marsh/IMG_3.jpg", "identified", "Pieris rapae", at(14, position=(-22.5, -43.5)), None),
    ("marsh/IMG_4.jpg", "uncertain", "Vanessa cardui", at(15), None),
    ("marsh/IMG_5.jpg", "identified", "Vanessa cardui", at(16), LEFT),
    ("marsh/IMG_5.jpg", "identified", "Vanessa cardui", at(16), RIGHT),
    ("wood/IMG_1.jpg", "identified", "Pieris rapae", Metadata(), None),
    ("wood/IMG_2.jpg", "identified", AWKWARD, Metadata(), None),
    ("wood/IMG_3.jpg", "unknown", "Pieris rapae", Metadata(), None),
]


class Season:
    """A table and its photos, as `identify` leaves them."""

    awkward = AWKWARD

    def __init__(self, folder):
        self.folder, self.table = folder, folder / "results.csv"
        self.results = [self._result(*row) for row in ROWS]
        (folder / "wood/bad.jpg").touch()
        self.results.append(Result(folder / "wood/bad.jpg", Status.ERROR, error="The file is empty."))
        save_results(self.table, self.results)

    def _result(self, name, status, species, metadata, region):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.random.default_rng(list(name.encode())).integers(0, 255, (48, 64), np.uint8)).save(
            path
        )
        data = path.read_bytes()
        facts = {
            "digest": hashlib.sha256(data).hexdigest(),
            "size": (64, 48),
            "fingerprint": Photo(data).fingerprint,
        }
        guesses = (Candidate(species, 0.9),)
        return Result(
            path, Status(status), guesses, box=region or LEFT, region=region, metadata=metadata, **facts
        )

    def type_species(self, name, species):
        with self.table.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(csv.reader(stream))
        for row in rows:
            if row[0] == name:
                row[2] = species
        with self.table.open("w", encoding="utf-8-sig", newline="") as stream:
            csv.writer(stream).writerows(rows)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def season(tmp_path):
    return Season(tmp_path / "season")
