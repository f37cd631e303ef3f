"""Time and memory of a very large identifier, at two sizes. Run it when nothing else runs.

No such set of photos is at hand, so each "species" is one butterfly photo, turned and zoomed in many ways.
That costs what real references do, and says nothing of accuracy.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from protocol import WORK, arguments, print_row
from speed import HOLOTYPE, run

from holotype.identifier.references import MAX_REFERENCES

REFERENCES_EACH = 10
PHOTOS = 200


def made_up(data: Path, species: int) -> tuple[Path, Path]:
    """A folder of references, and one of photos to identify."""
    folder = WORK / f"{species}-species"
    references, season = folder / "references", folder / "season"
    if season.is_dir():
        return references, season
    rng = np.random.default_rng(0)
    sources = rng.permutation(sorted((data / "butterflies").glob("*/*")))[:species]
    for number, source in enumerate(sources):
        (references / f"Species {number}").mkdir(parents=True, exist_ok=True)
        photo = Image.open(source)
        for view in range(REFERENCES_EACH):
            edge = rng.uniform(0, 0.12) * photo.width
            turned = photo.rotate(view * 360 / REFERENCES_EACH, Image.Resampling.BILINEAR)
            zoomed = turned.resize(photo.size, box=(edge, edge, photo.width - edge, photo.height - edge))
            zoomed.save(references / f"Species {number}" / f"{view}.jpg", quality=90)
    season.mkdir()
    for number, source in enumerate(sources[:PHOTOS]):
        Image.open(source).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(season / f"{number}.jpg")
    return references, season


def whole_path(references: Path, season: Path, folder: Path) -> None:
    file, cache = folder / "many.holotype", folder / "cache"
    steps = {
        "learn": ["learn", references, "-o", file],
        "learn again, from the cache": ["learn", references, "-o", file],
        "check": ["check", file],
        f"identify {PHOTOS} photos": ["identify", file, season, "-o", folder / "out.csv"],
    }
    for name, step in steps.items():
        cost = run(*HOLOTYPE, *step, cache=cache)
        print_row(references.parent.name, name, f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB")
    print_row(references.parent.name, "the file", "", f"{file.stat().st_size / 2**20:.0f} MB")


def refusal(folder: Path) -> None:
    for number in range(MAX_REFERENCES + 1):
        path = folder / f"Species {number // 25}" / f"{number}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.touch()
    start = time.perf_counter()
    command = [*HOLOTYPE, "learn", folder, "-o", folder / "many.holotype"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    print_row(said.replace(str(folder), "A folder").strip(), f"{time.perf_counter() - start:.1f} s")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("species", nargs="*", type=int, default=[200, 2000])
    options = parser.parse_args()
    for species in options.species:
        with tempfile.TemporaryDirectory() as folder:
            whole_path(*made_up(options.data, species), Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        refusal(Path(folder))


if __name__ == "__main__":
    main()
