"""What Ray costs: the same job with and without `--cluster local`, on the same cores, start-up included.

Run it when nothing else runs.
"""

import os
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from protocol import arguments, photo_set, print_row
from speed import HOLOTYPE, distinct_copies, lay_out, run


@dataclass(frozen=True)
class Cost:
    seconds: float
    own_seconds: float
    """Of processor time, in the command's own process: with Ray, the driver."""
    own_megabytes: float


def identify(identifier: Path, season: Path, table: Path, *options: str) -> Cost:
    """With an empty cache."""
    environment = os.environ | {"HOLOTYPE_CACHE": str(table.with_suffix(""))}
    command = [*HOLOTYPE, "identify", identifier, season, "-o", table, *options]
    with tempfile.TemporaryFile() as log:
        start, own_seconds, own_bytes = time.perf_counter(), 0.0, 0
        process = psutil.Popen(command, env=environment, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                own_seconds = sum(process.cpu_times()[:2])
                own_bytes = max(own_bytes, process.memory_info().rss)
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(time.perf_counter() - start, own_seconds, own_bytes / 2**20)


def compare(data: Path, count: int, folder: Path) -> None:
    photos, identifier = photo_set(data, "butterflies"), folder / "butterflies.holotype"
    references, _ = lay_out(photos, folder)
    run(*HOLOTYPE, "learn", references, "-o", identifier)
    season = distinct_copies(photos.paths, count, folder / "copies")

    alone = identify(identifier, season, folder / "alone.csv")
    on_ray = identify(identifier, season, folder / "ray.csv", "--cluster", "local")
    if (folder / "alone.csv").read_bytes() != (folder / "ray.csv").read_bytes():
        sys.exit("The tables differ.")
    print_row(f"{count:,} photos", "Time", "Ratio", "Processor time of the command itself", "Its memory")
    for name, cost in (("Without Ray", alone), ("--cluster local", on_ray)):
        own = f"{cost.own_seconds:.1f} s", f"{cost.own_megabytes:.0f} MB"
        print_row(name, f"{cost.seconds:.1f} s", f"{cost.seconds / alone.seconds:.2f}", *own)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--photos", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(options.data, options.photos, Path(folder))


if __name__ == "__main__":
    main()
