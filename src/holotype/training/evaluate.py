"""Score models on what they were not trained on. The default identifier is scored without PyTorch."""

from collections.abc import Sequence
from pathlib import Path

from holotype.errors import InputError
from holotype.methods import Kind
from holotype.photos.labelled import read_labelled
from holotype.progress import Progress, silent
from holotype.training.episodes import Shape
from holotype.training.evaluation import Evaluation
from holotype.training.on_episodes import DEFAULT, evaluate_on_episodes
from holotype.training.on_photos import evaluate_on_photos
from holotype.training.record import Record
from holotype.training.split import Split

PARTS = ("test", "validation", "train", "all")


def evaluate(
    model: Path | str,
    data: Path | str,
    *,
    against: Sequence[Path | str] = (),
    way: int | None = None,
    shot: int | None = None,
    queries: int = 15,
    episodes: int = 600,
    seed: int = 0,
    part: str = "test",
    split: Path | str | None = None,
    methods: Sequence[str] = (),
    batch_statistics: bool = False,
    unquantised: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Score `model`, a run's folder or `"default"`, and each of `against` on the same episodes or photos.

    `way` and `shot` are the first run's own unless given. `part` is taken from the run's split, or from
    `split`. `methods` names, as `module:Class`, the code of any run that is not Holotype's own.
    `unquantised` scores a classifier's float weights, in place of the int8 model that it identifies with.
    """
    names = [str(each) for each in (model, *against)]
    records = {name: Record.of_finished(Path(name)) for name in names if name != DEFAULT}
    if part not in PARTS:
        raise InputError(f"There is no part {part!r}. Choose from: {', '.join(PARTS)}.")
    given = Split.read(Path(split)) if split else None
    own_methods = {name: _own_method(record, methods) for name, record in records.items()}

    if classifiers := [name for name, record in records.items() if record.kind is Kind.SUPERVISED]:
        if others := set(names) - set(classifiers):
            raise InputError(
                f"{classifiers[0]} is a classifier, scored on its own species, and {min(others)} is "
                "scored on episodes of new species. They cannot be compared."
            )
        if way or shot or batch_statistics:
            raise InputError(
                f"{names[0]} is a classifier, so --way, --shot and --batch-statistics do not apply."
            )
        photos = read_labelled(Path(data))
        return evaluate_on_photos(names, photos, part, given, own_methods, unquantised, progress)

    if unquantised:
        raise InputError("--unquantised applies only to a classifier.")
    trained = next((record.settings.options for record in records.values()), {"way": 5, "shot": 1})
    way = int(str(trained["way"])) if way is None else way
    shot = int(str(trained["shot"])) if shot is None else shot
    if way < 2 or shot < 1 or queries < 1 or episodes < 2 or seed < 0:
        raise InputError("It takes at least 2 ways, 1 shot, 1 query and 2 episodes, and a seed of 0 or more.")
    shape, photos = Shape(way, shot, queries), read_labelled(Path(data))
    return evaluate_on_episodes(
        names, photos, part, given, own_methods, batch_statistics, shape, episodes, seed, progress
    )


def _own_method(record: Record, methods: Sequence[str]) -> str | None:
    """The one that the run was trained with or, if its module has been renamed, the only one given."""
    if record.settings.method in methods:
        return record.settings.method
    return methods[0] if len(methods) == 1 else None
