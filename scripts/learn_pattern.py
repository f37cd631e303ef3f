"""Make src/holotype/features/data/pattern.safetensors, or a copy of it from half of the species.

    python scripts/learn_pattern.py SPECIES ASSORTED -o FILE [--half 0|1] [--most N]

SPECIES has a folder of photos for each species, and ASSORTED has photos of anything, which keep the basis
useful for other taxa. The shipped file was made from 70 species of Gerald Piosenka's "Butterfly & Moths
Image Classification" and 100 classes of Tiny ImageNet.
"""

import argparse
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from holotype.features.finder import find_animal
from holotype.features.pattern import KEPT_FEATURES, places_of, second_order
from holotype.features.specimen import Specimen
from holotype.parallel import in_threads
from holotype.photos.find import find_photos
from holotype.photos.labelled import read_labelled
from holotype.vectors import without

DIRECTIONS = 256
ASSORTED_PHOTOS = 400
ASSORTED_WEIGHT = 0.25
SHRINKAGE = 0.3


def weighted_places(paths: list[Path]) -> list[np.ndarray]:
    found = in_threads(lambda path: places_of(find_animal(Specimen(path))), paths)
    return [(local * weights).astype(np.float16) for local, weights in found]


def plain_patterns(photos: list[np.ndarray], basis: np.ndarray) -> np.ndarray:
    weights = np.ones((len(photos[0]), 1), np.float32)
    no_nuisance = np.zeros((1, KEPT_FEATURES * (KEPT_FEATURES + 1) // 2), np.float32)
    return np.stack([second_order(each.astype(np.float32), weights, basis, no_nuisance) for each in photos])


def second_moment(photos: list[np.ndarray]) -> np.ndarray:
    moment = sum(each.T @ each for each in (photo.astype(np.float32) for photo in photos))
    return moment / np.trace(moment)


def learn(photos: list[np.ndarray], species: np.ndarray, assorted: list[np.ndarray]) -> bytes:
    moment = second_moment(photos) + ASSORTED_WEIGHT * second_moment(assorted)
    basis = np.linalg.eigh(moment)[1][:, -KEPT_FEATURES:]

    patterns = plain_patterns(photos, basis)
    residuals = patterns.copy()
    for name in np.unique(species):
        residuals[species == name] -= residuals[species == name].mean(axis=0)
    variances, mixtures = np.linalg.eigh(residuals @ residuals.T)
    strongest = variances[-DIRECTIONS:, None]
    directions = mixtures[:, -DIRECTIONS:].T @ residuals / np.sqrt(strongest)

    # Whiten with shrinkage, so that the weakest kept direction joins the untouched rest smoothly.
    kept = 1 / np.sqrt(1 + strongest / (SHRINKAGE * variances.mean()))
    nuisance = directions * np.sqrt(1 - kept / kept.max())
    others = plain_patterns(assorted, basis)
    arrays = {
        "basis": basis,
        "nuisance": nuisance,
        "butterfly": without(nuisance, patterns).mean(axis=0),
        "assorted": without(nuisance, others).mean(axis=0),
    }
    return save({name: values.astype(np.float16, order="C") for name, values in arrays.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("species", type=Path)
    parser.add_argument("assorted", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--half", type=int, choices=(0, 1), help="learn from every other species, by name")
    parser.add_argument("--most", type=int, help="photos of each species")
    options = parser.parse_args()

    labelled = read_labelled(options.species)
    if options.half is not None:
        half = sorted({photo.species for photo in labelled})[options.half :: 2]
        labelled = [photo for photo in labelled if photo.species in half]
    by_species = groupby(labelled, lambda photo: photo.species)
    labelled = [photo for _, photos in by_species for photo in islice(photos, options.most)]
    assorted = find_photos([options.assorted]).paths
    options.output.write_bytes(
        learn(
            weighted_places([photo.path for photo in labelled]),
            np.array([photo.species for photo in labelled]),
            weighted_places(assorted[:: max(len(assorted) // ASSORTED_PHOTOS, 1)]),
        )
    )


if __name__ == "__main__":
    main()
