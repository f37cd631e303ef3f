"""Can the statuses and probabilities be trusted, and does `check` find wrong labels?"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import ours
from protocol import DRAWS, PhotoSet, arguments, photo_sets, print_row
from sklearn.metrics import adjusted_rand_score

from holotype.identifier.check import check_references
from holotype.identifier.groups import group_unknowns


@dataclass(frozen=True)
class Answers:
    """An entry for every query of every draw."""

    probability: np.ndarray
    named: np.ndarray
    right: np.ndarray
    known: np.ndarray
    """Whether its species had references."""
    objects_named: np.ndarray
    """An entry for every made thing in every draw."""


def answers(data: Path, photos: PhotoSet, shot: int, strangers: float) -> Answers:
    rows, objects = [], []
    for seed in range(DRAWS):
        references, queries = photos.draw(shot, seed, strangers)
        identifier = ours.learn_rows(data, photos, references)
        results = ours.judge(identifier, [photos.paths[row] for row in queries])
        for result, truth in zip(results, photos.species[queries], strict=True):
            best = result.candidates[0]
            rows.append(
                (best.probability, bool(result.species), best.species == truth, truth in identifier.species)
            )
        objects += [bool(each.species) for each in ours.judge(identifier, sorted(data.glob("objects/*")))]
    probability, named, right, known = map(np.array, zip(*rows, strict=True))
    return Answers(probability, named, right, known, np.array(objects))


def calibration_error(probability: np.ndarray, right: np.ndarray) -> float:
    bins = np.minimum(probability * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probability - right)).sum() / len(right))


def statuses(data: Path, photos: PhotoSet, shot: int) -> list[str]:
    closed, mixed = answers(data, photos, shot, 0), answers(data, photos, shot, 0.3)
    shares = [
        closed.right[closed.named].mean(),
        closed.named.mean(),
        mixed.right[mixed.named].mean(),
        mixed.named[mixed.known].mean(),
        closed.objects_named.mean(),
    ]
    error = calibration_error(closed.probability, closed.right)
    return [*(f"{100 * share:.1f}" for share in shares), f"{error:.3f}"]


def swapped_labels(data: Path, photos: PhotoSet) -> list[str]:
    """The shares of wrong and of right labels that are called suspect, with 5% of them changed."""
    wrong, flagged = [], []
    for seed in range(DRAWS):
        rows = photos.draw(5, seed)[0]
        rng = np.random.default_rng(seed)
        labels = photos.species[rows].copy()
        for index in rng.choice(len(rows), round(0.05 * len(rows)), replace=False):
            labels[index] = rng.choice(photos.names[photos.names != labels[index]])
        paths = [photos.paths[row] for row in rows]
        found = check_references(ours.learn(data, zip(paths, labels, strict=True), photos.pattern))
        suspects = {each.reference.specimen.path for each in found.suspects}
        wrong += list(labels != photos.species[rows])
        flagged += [path in suspects for path in paths]
    wrong, flagged = np.array(wrong), np.array(flagged)
    return [f"{100 * flagged[wrong].mean():.0f}", f"{100 * flagged[~wrong].mean():.1f}"]


def grouping(data: Path, photos: PhotoSet) -> str:
    """The adjusted Rand index between the groups of the strangers' photos and their species."""
    scores = []
    for seed in range(DRAWS):
        references, _ = photos.draw(5, seed, 0.3)
        strangers = np.flatnonzero(~np.isin(photos.species, photos.species[references]))
        specimens = [ours.specimen(photos.paths[row]) for row in strangers]
        groups = group_unknowns(ours.learn_rows(data, photos, references), specimens)
        scores.append(adjusted_rand_score(photos.species[strangers], groups))
    return f"{np.mean(scores):.2f}"


def main() -> None:
    data = arguments(__doc__).parse_args().data
    sets = photo_sets(data)[1:]
    print_row(
        "Set", "Shot", "Right", "Named", "Right, strangers in", "Named, strangers in", "Objects named", "ECE"
    )
    for shot in (5, 1):
        for photos in sets:
            print_row(photos.name, shot, *statuses(data, photos, shot))
    print_row("Set", "Wrong labels found", "Right labels doubted", "Groups of strangers")
    for photos in sets:
        print_row(photos.name, *swapped_labels(data, photos), grouping(data, photos))


if __name__ == "__main__":
    main()
