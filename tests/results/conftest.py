import csv
import hashlib
from pathlib import Path

import pytest

from holotype.identifier.result import Candidate, Result, Status
from holotype.photos.box import Box
from holotype.results.project import Project
from holotype.results.saving import save_results


class Season:
    """A table, the made-up results that fill it, and a person with a spreadsheet."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.table = folder / "results.csv"

    def result(self, name, status="uncertain", best="Pieris rapae", probability=0.6123, picture=None, **more):
        """`picture` stands for the file's content, which by default goes with its last name."""
        digest = hashlib.sha256((picture or Path(name).name).encode(errors="surrogateescape"))
        fields = {
            "candidates": (Candidate(best, probability), Candidate("Pieris napi", (1 - probability) / 2)),
            "novelty": 0.2468,
            "nearest_reference": f"{best}/1.jpg",
            "box": more.get("region") or Box(10, 20, 110, 220),
            "digest": digest.hexdigest(),
            "size": (640, 480),
            "fingerprint": digest.digest(),
        }
        return Result(self.folder / name, Status(status), **fields | more)

    def save(self, *results):
        return save_results(self.table, results, b"identifier")

    def identifier(self):
        with Project.snapshot(self.table) as project:
            return project.get("identifier")

    def lines(self, table=None):
        with (table or self.table).open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
            return list(csv.DictReader(stream))

    def write(self, lines, **dialect):
        with self.table.open("w", encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
            writer = csv.DictWriter(stream, {column: 0 for line in lines for column in line}, **dialect)
            writer.writeheader()
            writer.writerows(lines)

    def type(self, line_number, **cells):
        lines = self.lines()
        lines[line_number] |= cells
        self.write(lines)

    def verdicts(self, table=None):
        return [(line["status"], line["species"], line["decided_by"]) for line in self.lines(table)]

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.iterdir()}


@pytest.fixture
def season(tmp_path):
    return Season(tmp_path)
