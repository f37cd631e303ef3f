"""How far the float32 graphs that a GPU runs agree with the int8 ones. Here the CPU runs both."""

import tempfile
from pathlib import Path

import numpy as np
from protocol import PhotoSet, arguments, photo_set, print_row

from holotype import Identifier, Result, Status
from holotype.features.device import CPU, Device
from holotype.features.specimen import Specimen
from holotype.parallel import in_threads

FLOAT = Device(CPU.provider, int8=False)
QUERIES = {"butterflies": 300, "fish": 120, "birds": 120}


def learn(photos: PhotoSet, references: np.ndarray) -> Identifier:
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"{photos.paths[row]},{photos.species[row]}" for row in references]
        Path(folder, "references.csv").write_text("\n".join(["path,species", *lines]), encoding="utf-8")
        return Identifier.learn(Path(folder, "references.csv"), cache=False)


def judged(identifier: Identifier, paths: list[Path], device: Device) -> list[Result]:
    return list(in_threads(lambda path: identifier.judge([Specimen(path, device=device)])[0], paths))


def quality(results: list[Result], truth: np.ndarray, known: np.ndarray) -> list[str]:
    best = np.array([each.candidates[0].species for each in results])
    named = np.array([each.status is Status.IDENTIFIED for each in results])
    return [f"{(best == truth)[known].mean():.1%}", f"{named.sum()}", f"{(named & (best != truth)).sum()}"]


def compare(photos: PhotoSet, count: int) -> None:
    references, queries = photos.draw(shot=5, seed=0, strangers=0.2)
    queries = np.random.default_rng(0).choice(queries, count, replace=False)
    identifier, truth = learn(photos, references), photos.species[queries]
    known = np.isin(truth, identifier.species)
    paths = [photos.paths[row] for row in queries]
    in_int8, in_float = (judged(identifier, paths, device) for device in (CPU, FLOAT))

    pairs = list(zip(in_int8, in_float, strict=True))
    same_status = np.mean([first.status is second.status for first, second in pairs])
    other_name = sum(len({first.species, second.species} - {None}) == 2 for first, second in pairs)
    both = zip(quality(in_int8, truth, known), quality(in_float, truth, known), strict=True)
    print_row(photos.name, count, f"{same_status:.1%}", other_name, *map(" → ".join, both))


def main() -> None:
    data = arguments(__doc__).parse_args().data
    print_row("Set", "Photos", "Same status", "Another name", "Best guess right", "Named", "Named wrongly")
    for name, count in QUERIES.items():
        compare(photo_set(data, name), count)


if __name__ == "__main__":
    main()
