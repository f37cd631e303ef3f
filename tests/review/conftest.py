import csv
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import numpy as np
import pytest

from holotype import Identifier
from holotype.photos.drawings import draw_demo
from holotype.results.reading import read_rows
from holotype.results.saving import save_results


class Trip:
    """The demo's drawings, identified from one reference a species so that there is much to review."""

    def __init__(self, folder: Path, truth: dict[str, str | None]):
        self.folder = folder
        self.table = folder / "results.csv"
        self.truth = truth

    def identify(self, photos="season"):
        identifier = Identifier.learn(self.folder / "references")
        save_results(self.table, identifier.identify([self.folder / photos]), identifier.to_bytes())

    def rows(self):
        """As an export would find them on disk."""
        return list(read_rows(self.table))

    def decided(self):
        return {row.name: row for row in self.rows() if row.decision}

    def lines(self):
        with self.table.open(encoding="utf-8-sig", newline="") as stream:
            return {line["path"]: line for line in csv.DictReader(stream)}

    def type(self, name, **cells):
        lines = self.lines()
        lines[name] |= cells
        with self.table.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, lines[name])
            writer.writeheader()
            writer.writerows(lines.values())


class Server:
    """`holotype review`, in a process of its own."""

    def __init__(self, table: Path):
        command = [sys.executable, "-m", "holotype", "review", str(table)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.client = httpx2.Client(base_url=self.address, trust_env=False, timeout=60)

    def call(self, name, **asked):
        return self.client.post(f"api/{name}", json=asked)

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.client.close()
        assert "Traceback" not in self.process.communicate()[1]


@pytest.fixture(scope="session")
def first_trip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trip")
    truth = draw_demo(folder, np.random.default_rng(0))
    for reference in folder.glob("references/*/[2-9].jpg"):
        reference.unlink()
    trip = Trip(folder, {path.relative_to(folder).as_posix(): name for path, name in truth.items()})
    trip.identify()
    return trip


@pytest.fixture
def trip(first_trip, tmp_path):
    return Trip(shutil.copytree(first_trip.folder, tmp_path / "trip"), first_trip.truth)


@pytest.fixture
def serve():
    servers = []

    def start(table):
        servers.append(Server(table))
        return servers[-1]

    yield start
    for server in servers:
        if not server.client.is_closed:
            server.kill()
