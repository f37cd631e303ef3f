"""Holotype on the protocol's draws, through its API. Each photo's features are computed once."""

import csv
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from protocol import WORK, PhotoSet, pattern_file

from holotype import Identifier, Result
from holotype.features.cache import FeatureCache
from holotype.features.encoders import Sighting
from holotype.features.pattern import load_pattern
from holotype.features.specimen import Specimen
from holotype.identifier.default import DefaultModel

os.environ.setdefault("HOLOTYPE_CACHE", str(WORK / "cache"))
_CACHE = FeatureCache()


def model_with(data: Path, pattern: str) -> DefaultModel:
    return DefaultModel(Sighting(load_pattern(pattern_file(data, pattern))))


def learn(data: Path, references: Iterable[tuple[Path, str]], pattern: str | None = None) -> Identifier:
    table = WORK / f"references-{os.getpid()}.csv"
    with table.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "species"), *references])
    identifier = Identifier.learn(table, model_with(data, pattern) if pattern else None)
    table.unlink()
    return identifier


def learn_rows(data: Path, photos: PhotoSet, rows: Iterable[int]) -> Identifier:
    return learn(data, [(photos.paths[row], photos.species[row]) for row in rows], photos.pattern)


@cache
def specimen(path: Path) -> Specimen:
    return Specimen(path, _CACHE)


def judge(identifier: Identifier, paths: Iterable[Path]) -> list[Result]:
    return identifier.judge([specimen(path) for path in paths])
