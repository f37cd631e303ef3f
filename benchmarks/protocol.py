"""The photos and the seeded draws that every accuracy figure is taken on."""

import argparse
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "build" / "benchmarks"
"""Features and composed scenes are kept here between runs."""

DRAWS = 10
PHOTOS_EACH = 25
LEAST_PHOTOS = 7


@dataclass(frozen=True)
class PhotoSet:
    name: str
    paths: list[Path]
    species: np.ndarray
    """The name of each photo's species."""
    pattern: str | None = None
    """Which copy of the learned pattern has seen none of these photos; None for the shipped one."""

    @property
    def names(self) -> np.ndarray:
        return np.unique(self.species)

    def half(self, half: int) -> PhotoSet:
        kept = np.flatnonzero(np.isin(self.species, self.names[half::2]))
        paths = [self.paths[index] for index in kept]
        return PhotoSet(f"{self.name} {'AB'[half]}", paths, self.species[kept], f"half-{1 - half}")

    def draw(self, shot: int, seed: int, strangers: float = 0) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the references and of the queries. The share `strangers` of species gets none."""
        rng = np.random.default_rng([shot, seed])
        known = np.sort(rng.permutation(self.names)[round(strangers * len(self.names)) :])
        references = np.concatenate(
            [rng.permutation(np.flatnonzero(self.species == name))[:shot] for name in known]
        )
        return references, np.setdiff1d(np.arange(len(self.paths)), references)


def photo_set(data: Path, name: str, each: int = PHOTOS_EACH) -> PhotoSet:
    folders = [sorted(folder.iterdir()) for folder in sorted((data / name).iterdir())]
    paths = [path for photos in folders if len(photos) >= LEAST_PHOTOS for path in photos[:each]]
    pattern = "no-butterflies" if name == "butterflies" else None
    return PhotoSet(name, paths, np.array([path.parent.name for path in paths]), pattern)


def photo_sets(data: Path) -> list[PhotoSet]:
    butterflies = photo_set(data, "butterflies")
    others = [photo_set(data, name) for name in ("field", "fish", "birds")]
    return [butterflies, butterflies.half(0), butterflies.half(1), *others]


def unpacked(data: Path, name: str) -> Path:
    if not (WORK / name).exists():
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            archive.extractall(WORK, filter="data")
    return WORK / name


def pattern_file(data: Path, name: str) -> Path:
    """A copy of the learned pattern, made as the shipped one is but from other species."""
    path = WORK / f"pattern-{name}.safetensors"
    if not path.exists():
        assorted = unpacked(data, "tiny-imagenet")
        if name == "no-butterflies":
            species, options = assorted, ["--most", "12"]
        else:
            species, options = data / "butterflies", ["--half", name.removeprefix("half-")]
        script = ROOT / "scripts" / "learn_pattern.py"
        subprocess.run([sys.executable, script, species, assorted, "-o", path, *options], check=True)
    return path


def mean_by_species(right: np.ndarray, species: np.ndarray) -> float:
    return float(np.mean([right[species == name].mean() for name in np.unique(species)]))


def auroc(of_strangers: np.ndarray, of_known: np.ndarray) -> float:
    """The chance that a stranger is more novel than a known photo, with ties counted as half."""
    differences = of_strangers[:, None] - of_known
    return float((differences > 0).mean() + (differences == 0).mean() / 2)


def arguments(description: str) -> argparse.ArgumentParser:
    WORK.mkdir(parents=True, exist_ok=True)
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, default=ROOT.parent / "shared" / "data", help="the sets of photos"
    )
    return parser


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
