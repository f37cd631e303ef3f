"""How much a decision in the review teaches, and how soon.

python benchmarks/review.py ordering|rescoring
"""

import tempfile
import time
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import ours
from protocol import PhotoSet, arguments, photo_set

from holotype import Identifier
from holotype.results.saving import save_results
from holotype.review.review import Review

GOAL = 0.85
HELD_OUT = 10


@dataclass(frozen=True)
class Draw:
    identifier: Identifier
    held_out: list[Path]
    season: list[Path]

    def review(self, table: Path) -> Review:
        return Review(save_results(table, ours.judge(self.identifier, self.season)), self.identifier)


def butterflies(data: Path) -> PhotoSet:
    return photo_set(data.resolve(), "butterflies", each=1000)


def draw(data: Path, photos: PhotoSet, shots: int, seed: int) -> Draw:
    """Of each species: the references, photos to measure accuracy on, and the rest to review."""
    rng = np.random.default_rng(seed)
    references, held_out, season = [], [], []
    for name in photos.names:
        rows = rng.permutation(np.flatnonzero(photos.species == name))
        references.extend(rows[:shots])
        held_out.extend(photos.paths[row] for row in rows[shots : shots + HELD_OUT])
        season.extend(photos.paths[row] for row in rows[shots + HELD_OUT :])
    return Draw(ours.learn_rows(data, photos, references), held_out, list(rng.permutation(season)))


def accuracy(identifier: Identifier, photos: list[Path]) -> float:
    results = ours.judge(identifier, photos)
    return np.mean([result.candidates[0].species == result.path.parent.name for result in results])


def decisions_to_goal(review: Review, held_out: list[Path], rng: np.random.Generator | None = None) -> int:
    """A reviewer who is always right takes the first photo in the queue or, given `rng`, any."""
    made = 0
    while accuracy(review.identifier(), held_out) < GOAL:
        if rng is None:
            review.catch_up()
        queue = review.queue()
        entry = queue[0 if rng is None else rng.integers(len(queue))]
        review.decide([entry], entry.row.path.parent.name)
        made += 1
    return made


def ordering(options: Namespace, folder: Path) -> None:
    """The ordering's constants were chosen on half A. Each set has a pattern that never saw its species."""
    every = butterflies(options.data)
    photos = {"A": every.half(0), "B": every.half(1), "all": every}[options.species]
    print(f"{photos.name}: decisions from one reference a species to {GOAL:.0%} accuracy")
    counts = []
    for seed in range(options.draws):
        drawn, rng = draw(options.data, photos, 1, seed), np.random.default_rng(seed)
        start = accuracy(drawn.identifier, drawn.held_out)
        in_order = decisions_to_goal(drawn.review(folder / f"ours-{seed}.csv"), drawn.held_out)
        at_random = decisions_to_goal(drawn.review(folder / f"random-{seed}.csv"), drawn.held_out, rng)
        print(f"draw {seed}, from {start:.0%}: ours {in_order}, random {at_random}", flush=True)
        counts.append((in_order, at_random))
    in_order, at_random = np.mean(counts, axis=0)
    print(f"mean: ours {in_order:.0f}, random {at_random:.0f}, ratio {in_order / at_random:.2f}")


def report(label: str, seconds: list[float]) -> None:
    print(f"{label}: median {1000 * np.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def rescoring(options: Namespace, folder: Path) -> None:
    """From a decision to new scores and a new order for 2,000 photos of 70 species."""
    for shots in (1, 5, 15):
        drawn = draw(options.data, replace(butterflies(options.data), pattern=None), shots, 0)
        review = replace(drawn, season=(drawn.season + drawn.held_out)[:2000]).review(folder / f"{shots}.csv")
        review.catch_up()
        scored, ordered = [], []
        for _ in range(10):
            entry, start = review.queue()[0], time.perf_counter()
            review.decide([entry], entry.row.path.parent.name)
            review.scores.step()
            scored.append(time.perf_counter() - start)
            review.catch_up()
            ordered.append(time.perf_counter() - start)
        report(f"{len(drawn.identifier.references)} references, to new scores", scored)
        report("  and to a new order", ordered)


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (ordering, rescoring)}
    parser = arguments(__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--species", choices=["A", "B", "all"], default="B")
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measures[options.measure](options, Path(temporary))
