"""The demo's specimens: drawings of made-up species, since we may ship no photos."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from holotype.photos.sketch import SIZE, Pattern, Wings, draw_ground, draw_photo

# fmt: off
_ROUND = Wings(
    fore=((0, -0.05), (0.3, -0.55), (0.92, -0.78), (1, -0.4), (0.78, 0.08), (0.1, 0.05)),
    hind=((0, 0), (0.6, -0.05), (0.85, 0.3), (0.55, 0.72), (0.14, 0.62)),
)
_TAILED = Wings(
    fore=((0, -0.05), (0.4, -0.55), (1, -0.68), (1, -0.68), (0.7, 0.1), (0.1, 0.05)),
    hind=((0, 0), (0.6, 0), (0.66, 0.42), (0.44, 0.56), (0.56, 1), (0.46, 1), (0.32, 0.62), (0.1, 0.58)),
)
_LONG = Wings(
    fore=((0, -0.05), (0.45, -0.42), (1.1, -0.5), (1.06, -0.14), (0.55, 0.06), (0.1, 0.04)),
    hind=((0, 0), (0.55, -0.02), (0.78, 0.2), (0.5, 0.46), (0.1, 0.38)),
)

SPECIES = {
    "Fictus aurantius": Pattern(_ROUND, "#ee8420", "#241a16", veins=True, dots="#fff6e0"),
    "Fictus caeruleus": Pattern(_ROUND, "#2f8fe8", "#14203a", bands=((0.45, 0.7, "#7cd0fa"),)),
    "Inventa caudata": Pattern(_TAILED, "#f7df5c", "#1d1a1c", dots="#5c9df0",
                               bands=((0.58, 0.68, "#1d1a1c"), (0.3, 0.4, "#1d1a1c"))),
    "Inventa ocellata": Pattern(_ROUND, "#8c4a2a", "#dcbf8e",
                                eyes=("#f3d777", "#1e1820", "#6f9ff0", "#ffffff")),
    "Pictura rubra": Pattern(_LONG, "#1f1b20", "#1f1b20", bands=((0.52, 0.76, "#e2352b"),)),
}
STRANGER = Pattern(_TAILED, "#c4f0c8", "#b0569b", eyes=("#b0569b", "#fbf5d2"))
# fmt: on

_REFERENCES_EACH = 5
_SIGHTINGS_EACH = 4
_BURST_FRAMES = 4
_SITES = {"meadow": (46.5127, 8.0412), "riverbank": (46.4981, 8.0655), "old camera": None}
_FIRST_MORNING = datetime(2026, 6, 14, 9, 20, 11)


def draw_demo(folder: Path, rng: np.random.Generator) -> dict[Path, str | None]:
    """Write `references/<species>/` and `season/` into `folder`.

    Returns the species of each photo in the season: None for a species without references, or no animal.
    """
    for species, pattern in SPECIES.items():
        for number in range(1, _REFERENCES_EACH + 1):
            _save(draw_photo(pattern, rng), folder / "references" / species / f"{number}.jpg", Image.Exif())

    sightings = list(_sightings(rng))
    truth: dict[Path, str | None] = {}
    for turn, chosen in enumerate(rng.permutation(len(sightings))):
        species_seen, frames = sightings[chosen]
        day = turn * len(_SITES) // len(sightings)
        site, position = list(_SITES.items())[day]
        seen_at = _FIRST_MORNING + timedelta(days=day, minutes=13 * turn)
        for second, frame in enumerate(frames):
            path = folder / "season" / site / f"IMG_{len(truth) + 1:04}.jpg"
            _save(
                frame,
                path,
                _exif(seen_at + timedelta(seconds=second), position) if position else Image.Exif(),
            )
            truth[path] = species_seen
    return truth


def _sightings(rng: np.random.Generator) -> Iterator[tuple[str | None, list[Image.Image]]]:
    for species, pattern in SPECIES.items():
        for _ in range(_SIGHTINGS_EACH):
            yield species, [draw_photo(pattern, rng)]
    for _ in range(_SIGHTINGS_EACH):
        yield None, [draw_photo(STRANGER, rng)]
    for _ in range(2):
        yield None, [draw_ground(rng)]

    species, pattern = next(iter(SPECIES.items()))
    scene = draw_photo(pattern, rng)
    yield species, [_shaken(scene, rng) for _ in range(_BURST_FRAMES)]


def _shaken(scene: Image.Image, rng: np.random.Generator) -> Image.Image:
    left, top = rng.uniform(0, 16, 2)
    return scene.resize(SIZE, box=(left, top, left + SIZE[0] - 16, top + SIZE[1] - 16))


def _exif(taken_at: datetime, position: tuple[float, float]) -> Image.Exif:
    latitude, longitude = ((degrees // 1, degrees % 1 * 60, 0) for degrees in position)
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.DateTimeOriginal: f"{taken_at:%Y:%m:%d %H:%M:%S}"}
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "N",
        GPS.GPSLatitude: latitude,
        GPS.GPSLongitudeRef: "E",
        GPS.GPSLongitude: longitude,
    }
    return exif


def _save(image: Image.Image, path: Path, exif: Image.Exif) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=88, exif=exif)
