"""Accuracy and the spotting of strangers, for Holotype and its peers on the same draws."""

import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import ours
from protocol import DRAWS, WORK, PhotoSet, arguments, auroc, mean_by_species, photo_sets, print_row

PEERS = [
    ("ResNet-50", "nearest centroid"),
    ("ResNet-50", "logistic regression"),
    ("DINOv2-S", "logistic regression"),
    ("DINOv2-B", "logistic regression"),
]

type Recipe = Callable[[PhotoSet, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From a set and the rows of its references and queries, to each query's species and novelty."""


def holotype(data: Path) -> Recipe:
    def recipe(photos, references, queries):
        identifier = ours.learn_rows(data, photos, references)
        results = ours.judge(identifier, [photos.paths[row] for row in queries])
        species = [each.candidates[0].species for each in results]
        return np.array(species), np.array([each.novelty for each in results])

    return recipe


def peer(model: str, head: str, paths: list[Path]) -> Recipe:
    import peers

    kept = WORK / f"{model}-{len(paths)}.npy"
    if not kept.exists():
        np.save(kept, peers.embed(model, paths))
    features_of = dict(zip(paths, np.load(kept), strict=True))

    def recipe(photos, references, queries):
        features = np.stack([features_of[path] for path in photos.paths])
        return peers.classify(features[references], photos.species[references], features[queries], head)

    return recipe


def accuracy(recipe: Recipe, photos: PhotoSet, shot: int) -> np.ndarray:
    """In per cent: over all species, and over every second one, which no setting was chosen on."""
    scores = []
    for seed in range(DRAWS):
        references, queries = photos.draw(shot, seed)
        truth = photos.species[queries]
        right = recipe(photos, references, queries)[0] == truth
        held_out = np.isin(truth, photos.names[1::2])
        scores.append([mean_by_species(right, truth), mean_by_species(right[held_out], truth[held_out])])
    return 100 * np.mean(scores, axis=0)


def spotting(recipe: Recipe, photos: PhotoSet) -> float:
    scores = []
    for seed in range(DRAWS):
        references, queries = photos.draw(5, seed, strangers=0.3)
        novelty = recipe(photos, references, queries)[1]
        known = np.isin(photos.species[queries], photos.species[references])
        scores.append([auroc(each[~known], each[known]) for each in np.atleast_2d(novelty)])
    # A recipe with two measures of novelty is credited with the better.
    return float(np.mean(scores, axis=0).max())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")  # one reference a species is meant
    sets = photo_sets(options.data)
    recipes = {"Holotype": holotype(options.data)}
    if not options.no_peers:
        paths = sorted({path for photos in sets for path in photos.paths})
        recipes |= {f"{model}, {head}": peer(model, head, paths) for model, head in PEERS}

    print_row("Recipe", "Set", "1-shot", "5-shot", "AUROC", "1-shot, held out", "5-shot, held out")
    for name, recipe in recipes.items():
        for photos in sets:
            one, five = accuracy(recipe, photos, 1), accuracy(recipe, photos, 5)
            of_all, held_out = (f"{one[0]:.1f}", f"{five[0]:.1f}"), (f"{one[1]:.1f}", f"{five[1]:.1f}")
            print_row(name, photos.name, *of_all, f"{spotting(recipe, photos):.3f}", *held_out)


if __name__ == "__main__":
    main()
