"""Finding the animal: its box, small animals in large scenes, and many animals in one."""

from collections import Counter
from pathlib import Path

import numpy as np
import ours
import scenes
from protocol import WORK, arguments, photo_set, print_row

SIZE = (1600, 1200)
SMALL = 0.02
SMALL_SCENES_EACH = 11  # of each species: five references and six queries
CROWDS = [(2, 0.1), (4, 0.05), (6, 0.035), (9, 0.025), (12, 0.018), (20, 0.01)]
"""How many animals a sheet has, and the share of it that each fills."""
SHEETS_EACH = 4


def main_box(data: Path) -> None:
    animals = scenes.field_animals(data)
    identifier = ours.learn(data, [(animals[0].path, animals[0].species)])
    results = ours.judge(identifier, [animal.path for animal in animals])
    hits = [result.box.iou(animal.box) >= 0.5 for result, animal in zip(results, animals, strict=True)]
    print_row("Main box with IoU ≥ 0.5, field", f"{100 * np.mean(hits):.1f}")


def small_animals(data: Path) -> None:
    """The same animals as close-ups and in scenes, references included."""
    everyone = scenes.field_animals(data)
    rng = np.random.default_rng(0)
    species = sorted({animal.species for animal in everyone})
    chosen = [[each for each in everyone if each.species == name][-SMALL_SCENES_EACH:] for name in species]
    grounds = {
        "sheet": lambda: scenes.sheet(SIZE, (225, 225, 215), rng),
        "foliage": lambda: scenes.foliage(SIZE, everyone, rng),
        "landscape": lambda: scenes.landscape(SIZE, data, rng),
    }

    def score(paths: list[list[Path]]) -> str:
        right = []
        for turn in range(SMALL_SCENES_EACH):
            turned = [np.roll(each, turn) for each in paths]
            pairs = [[(path, name) for path in each] for each, name in zip(turned, species, strict=True)]
            identifier = ours.learn(data, [pair for each in pairs for pair in each[:5]])
            queries = [pair for each in pairs for pair in each[5:]]
            results = ours.judge(identifier, [path for path, _ in queries])
            right += [
                result.candidates[0].species == name
                for result, (_, name) in zip(results, queries, strict=True)
            ]
        return f"{100 * np.mean(right):.1f}"

    def scene(animal: scenes.Animal, ground: str) -> Path:
        image, path = grounds[ground](), WORK / f"small-{ground}-{animal.path.name}"
        scenes.scatter(image, [animal], SMALL, rng)
        image.save(path, quality=90)
        return path

    print_row("5-shot accuracy, close-ups", score([[animal.path for animal in each] for each in chosen]))
    for ground in grounds:
        paths = [[scene(animal, ground) for animal in each] for each in chosen]
        print_row(f"5-shot accuracy, 2% of a {ground}", score(paths))


def crowds(data: Path, name: str, animals: list[scenes.Animal], colour: tuple[int, int, int]) -> None:
    photos = photo_set(data, name)
    references = photos.draw(5, 0)[0]
    identifier = ours.learn_rows(data, photos, references)
    taken = {photos.paths[row] for row in references}
    animals = [each for each in animals if each.path not in taken and each.species in identifier.species]
    rng = np.random.default_rng(1)
    totals: Counter[str] = Counter()
    for count, share in CROWDS * SHEETS_EACH:
        present = [animals[index] for index in rng.choice(len(animals), count, replace=False)]
        image = scenes.sheet(SIZE, colour, rng)
        boxes = scenes.scatter(image, present, share, rng)
        results = list(identifier.identify(image, each=True))
        for animal, box in zip(present, boxes, strict=True):
            found = [result for result in results if result.box.iou(box) >= 0.5]
            totals["found"] += bool(found)
            totals["named"] += any(result.species == animal.species for result in found)
        totals.update(animals=count, rows=len(results), names=sum(bool(result.species) for result in results))
        totals["miscounted"] += abs(len(results) - count)
    print_row(f"F1 for found, {name}", f"{2 * totals['found'] / (totals['animals'] + totals['rows']):.2f}")
    print_row(
        f"F1 for found and named, {name}",
        f"{2 * totals['named'] / (totals['animals'] + totals['names']):.2f}",
    )
    print_row(
        f"Error in the count of animals, {name}", f"{100 * totals['miscounted'] / totals['animals']:.1f}%"
    )


def main() -> None:
    data = arguments(__doc__).parse_args().data
    main_box(data)
    small_animals(data)
    crowds(data, "field", scenes.field_animals(data), (225, 225, 215))
    crowds(data, "fish", scenes.fish_animals(data), (60, 170, 160))


if __name__ == "__main__":
    main()
