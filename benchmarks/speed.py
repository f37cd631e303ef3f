"""Whole-process time and memory, beside the peers. Run it when nothing else runs. It needs Linux or macOS."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image
from protocol import WORK, PhotoSet, arguments, photo_set, print_row

HOLOTYPE = [sys.executable, "-m", "holotype"]
PEER = [sys.executable, Path(__file__).with_name("peers.py")]
CLOCKED = [sys.executable, Path(__file__).with_name("clocked.py")]
LARGE = (4896, 3264)


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    processor_seconds: float
    output: str


def run(*command: object, cache: Path | None = None) -> Cost:
    environment = os.environ | {"HOLOTYPE_CACHE": str(cache or WORK / "cache")}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read().decode()
    if status:
        sys.exit(output)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime, output)


def quickest(times: int, *command: object) -> float:
    return min(run(*command).seconds for _ in range(times))


def lay_out(photos: PhotoSet, folder: Path) -> tuple[Path, Path]:
    """Copy a 5-shot draw into a folder of references and a folder of the rest."""
    references, queries = photos.draw(5, 0)
    for rows, place in ((references, "references/{}"), (queries, "season")):
        for row in rows:
            target = folder / place.format(photos.species[row])
            target.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photos.paths[row], target / f"{row}{photos.paths[row].suffix}")
    return folder / "references", folder / "season"


def enlarged(photos: PhotoSet) -> PhotoSet:
    """The photos as 16-megapixel JPEGs, with grain that gives them a camera's file size."""
    grain = np.random.default_rng(0).integers(-4, 5, (*LARGE[::-1], 1), np.int16)
    paths = [WORK / "large" / path.name for path in photos.paths]
    for source, path in zip(photos.paths, paths, strict=True):
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            pixels = np.asarray(Image.open(source).resize(LARGE, Image.Resampling.BILINEAR)) + grain
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=90)
    return replace(photos, name="16-megapixel JPEGs", paths=paths)


def distinct_copies(paths: Iterable[Path], count: int, folder: Path) -> Path:
    """Bytes after a JPEG's end change its hash and not its picture, so no copy is answered from the cache."""
    folder.mkdir()
    for number, path in enumerate(islice(cycle(paths), count)):
        (folder / f"{number}.jpg").write_bytes(path.read_bytes() + str(number).encode())
    return folder


def against_peer(model: str, photos: PhotoSet, folder: Path) -> None:
    references, season = lay_out(photos, folder)
    job = "identify", references, season, "--no-cache", "-o", folder / "ours.csv"
    plain = run(*HOLOTYPE, *job)
    theirs = run(*PEER, model, references, season, folder / "theirs.csv").seconds
    clocked = run(*CLOCKED, *job)
    ours = min(plain.seconds, clocked.seconds)
    in_backbones, in_pooling = (
        float(each) / clocked.processor_seconds for each in clocked.output.split()[-2:]
    )
    times = f"{ours:.1f} s", f"{model} {theirs:.1f} s", f"{theirs / ours:.1f}×"
    print_row(
        photos.name, len(photos.paths), *times, f"{in_backbones + in_pooling:.1%}", f"{in_backbones:.1%}"
    )


def start_up(data: Path, folder: Path) -> None:
    imports = quickest(3, sys.executable, "-c", "import torch, timm")
    times = {"--help": quickest(5, *HOLOTYPE, "--help")}
    for name in ("butterflies", "birds"):
        references, season = lay_out(photo_set(data, name), folder / name)
        file = folder / f"{name}.holotype"
        run(*HOLOTYPE, "learn", references, "-o", file)
        times[f"One photo, {name}"] = quickest(
            3, *HOLOTYPE, "identify", file, min(season.iterdir()), "--no-cache"
        )
    for label, seconds in times.items():
        print_row(
            label, f"{seconds:.2f} s", f"import torch, timm {imports:.2f} s", f"{seconds / imports:.2f}"
        )


def models_alone(data: Path, folder: Path) -> None:
    """Photos a second on all cores. The two ViTs have random weights, which cost the same as BioCLIP's."""
    import timm
    import torch

    from holotype.features.backbones import BACKBONES
    from holotype.parallel import in_threads

    for backbone in BACKBONES:
        image = Image.effect_noise((backbone.side,) * 2, 60).convert("RGB")
        backbone(image)
        start = time.perf_counter()
        count = sum(1 for _ in in_threads(backbone, [image] * 100))
        print_row(
            f"{backbone.name}, int8, {backbone.side} px", f"{count / (time.perf_counter() - start):.1f}"
        )
    for name in ("vit_base_patch16_224", "vit_large_patch14_224"):
        network, batch = timm.create_model(name).eval(), torch.randn(8, 3, 224, 224)
        with torch.inference_mode():
            network(batch[:1])
            start = time.perf_counter()
            network(batch)
        print_row(f"{name}, PyTorch", f"{len(batch) / (time.perf_counter() - start):.1f}")


def _race(name: str, model: str, data: Path, folder: Path) -> None:
    photos = enlarged(photo_set(data, "field", each=15)) if name == "large" else photo_set(data, name)
    against_peer(model, photos, folder)


PARTS = {
    "butterflies": partial(_race, "butterflies", "ResNet-50"),
    "field": partial(_race, "field", "ResNet-50"),
    "large": partial(_race, "large", "ResNet-50"),
    "fish": partial(_race, "fish", "DINOv2-S"),
    "birds": partial(_race, "birds", "DINOv2-B"),
    "start-up": start_up,
    "models": models_alone,
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](options.data, Path(folder))


if __name__ == "__main__":
    main()
