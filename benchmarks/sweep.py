"""Every command but those that train, and the API, on a small input and on one ten times the size.

    python benchmarks/sweep.py [PART]...

`season` is the 100,000 photos. It takes a quarter of an hour, so it runs only when named. Its cache is kept,
and spares `tables` and `long-table` a first run of their own.
Run it when nothing else runs. It needs Linux or macOS.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from protocol import WORK, arguments, print_row
from speed import HOLOTYPE, Cost, run
from sweep_gather import stand_in
from sweep_page import time_page

INPUTS = WORK / "sweep"
REFERENCES = INPUTS / "references"
IDENTIFIER = INPUTS / "butterflies.holotype"
FORMATS = ("counts", "dwc", "megadetector", "coco", "xmp", "folders")

API = """
import sys
import numpy, PIL.Image
from holotype import Identifier

identifier = Identifier.load(sys.argv[1], cache=False)
arrays = (numpy.asarray(PIL.Image.open(path)) for path in sys.argv[2:])
"""
API_CALLS = {
    "API: arrays, in one call": API + "list(identifier.identify(arrays))",
    "API: arrays, a call for each": API + "for array in arrays: list(identifier.identify(array))",
}


def show(label: str, sizes: Iterable[int], costs: Iterable[Cost]) -> None:
    cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in costs]
    print_row(label, "; ".join(f"{size:,}" for size in sizes), *cells)


def grow(label: str, sizes: Iterable[int], cost_of: Callable[[int], Cost]) -> None:
    show(label, sizes, map(cost_of, sizes))


def first(count: int, kind: str) -> list[Path]:
    folder = INPUTS / "season" / "camera 00" if kind == "season" else INPUTS / kind
    return sorted(path for path in folder.iterdir() if path.suffix != ".json")[:count]


def identify(photos: list[Path], folder: Path, *options: object) -> Cost:
    """Against 70 species, with nothing in the cache."""
    with tempfile.TemporaryDirectory(dir=folder) as fresh:
        command = "identify", IDENTIFIER, *photos, "-o", Path(fresh, "out.csv"), *options
        return run(*HOLOTYPE, *command, cache=Path(fresh))


def instant(folder: Path) -> None:
    for command in (["--help"], ["methods"], ["cache"], ["demo", "-o", folder / "demo"]):
        show(command[0], [], [run(*HOLOTYPE, *command, cache=folder)])


def small_photos(folder: Path) -> None:
    grow("identify", (1, 50, 500), lambda count: identify(first(count, "season"), folder))
    report = "--report", folder / "report.html"
    grow("identify --report", (50, 500), lambda count: identify(first(count, "season"), folder, *report))
    for label, program in API_CALLS.items():
        command = sys.executable, "-c", program, IDENTIFIER
        show(label, (20, 200), [run(*command, *first(count, "season")) for count in (20, 200)])


def large_photos(folder: Path) -> None:
    cases = {
        "HEIC": ["heic"],
        "RAW": ["raw"],
        "No animal": ["blanks"],
        "--each": ["sheets", "--each"],
        "--boxes": ["sheets", "--boxes", INPUTS / "sheets" / "boxes.json"],
    }
    for label, (kind, *options) in cases.items():
        costs = [identify(first(count, kind), folder, "--no-cache", *options) for count in (1, 3, 30)]
        show(label, (1, 3, 30), costs)


def references(folder: Path) -> None:
    sizes = (105, 1050)

    def command(name: str, count: int, *options: object) -> Cost:
        return run(*HOLOTYPE, name, REFERENCES / str(count), *options, cache=folder / str(count))

    grow("learn", sizes, lambda count: command("learn", count, "-o", folder / "a.holotype"))
    grow("check, after learn", sizes, lambda count: command("check", count))


def gather(folder: Path) -> None:
    """Nearly all of its time is waiting, at the pace that iNaturalist asks for."""
    with stand_in(first(1, "season")[0].read_bytes()) as address:
        for count in (1, 10):
            checklist = folder / "species.txt"
            checklist.write_text("".join(f"Species {number}\n" for number in range(count)))
            cost = run(*HOLOTYPE, "gather", checklist, "-o", folder / str(count), "--api-url", address)
            show(f"gather, with {cost.processor_seconds:.2f} s on the processor", [count], [cost])


def identify_season(count: int, table: Path) -> Cost:
    cameras = sorted((INPUTS / "season").iterdir())[: count // 1000]
    return run(*HOLOTYPE, "identify", IDENTIFIER, *cameras, "-o", table, cache=INPUTS / "cache")


def season(folder: Path) -> None:
    shutil.rmtree(INPUTS / "cache", ignore_errors=True)
    cost = identify_season(100_000, folder / "season.csv")
    show(f"identify, with {cost.processor_seconds:.0f} s on the processor", [100_000], [cost])
    for label, place, pattern in (
        ("Cache", INPUTS / "cache", "*"),
        ("Table", folder, "*.csv"),
        ("Project", folder, "*.project"),
    ):
        print_row(label, f"{sum(path.stat().st_size for path in place.glob(pattern)) / 1e6:.0f} MB")


def tables(folder: Path, sizes: tuple[int, ...] = (1000, 10_000), formats: tuple[str, ...] = FORMATS) -> None:
    def table(count: int) -> Path:
        return folder / f"{count}.csv"

    identify_season(max(sizes), folder / "filling the cache.csv")
    grow("identify, a second run", sizes, lambda count: identify_season(count, table(count)))
    for to in formats:
        commands = [("export", table(count), "--to", to, "-o", folder / f"{to}-{count}") for count in sizes]
        show(f"export --to {to}", sizes, [run(*HOLOTYPE, *command) for command in commands])
    timings = [time_page(table(count), INPUTS / "cache") for count in sizes]
    for action in timings[0]:
        print_row(f"review: {action}", *(each[action] for each in timings))


def long_table(folder: Path) -> None:
    """Without the two formats that write a file for each photo."""
    tables(folder, (100_000,), FORMATS[:-2])


USUAL = (instant, small_photos, large_photos, references, gather, tables)
PARTS = {part.__name__.replace("_", "-"): part for part in (*USUAL, season, long_table)}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS)[: len(USUAL)], help=", ".join(PARTS))
    options = parser.parse_args()
    # In a process of its own, since a command's peak memory is never reported below its parent's.
    making = sys.executable, Path(__file__).with_name("sweep_inputs.py"), "--data", options.data
    subprocess.run(making, check=True)
    run(*HOLOTYPE, "learn", REFERENCES / "350", "-o", IDENTIFIER)
    for part in options.parts:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    main()
