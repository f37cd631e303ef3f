"""What a paper's module is written in: runs, which fill the rows and columns of tables."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from pathlib import Path

from holotype.experiments.claims import Claim, Measure
from holotype.identifier.model import Model
from holotype.progress import Progress
from holotype.training.collection import Example
from holotype.training.split import Split


class Photos(StrEnum):
    """What a column is scored on."""

    TEST = "test"
    """The test part of the data."""
    UNSEEN = "unseen"
    """The second folder."""
    CROPPED = "cropped"
    """The photos that have a box, cut to it."""
    UNCROPPED = "uncropped"
    """The same photos, whole."""


@dataclass(frozen=True, slots=True)
class Run:
    """One training. Its name is its folder, so all the tables that name it share it."""

    name: str
    method: str
    options: Mapping[str, object] = field(default_factory=dict)
    """Changes to the preset."""
    preset: str | None = "paper"
    for_each_shot: bool = False
    """Whether each column has a run of its own, trained at the column's shot."""
    batch_statistics: bool = False
    """Whether it is tested as its authors test, with queries normalised by their own statistics."""
    pretraining: bool = False
    """Whether it learns from the pre-training folder, and not from the data."""
    start: Run | None = None
    fewest_epochs: int = 0
    """A classifier whose share of the budget would not cover so many is only timed."""

    def at(self, shot: int) -> Run:
        """The run that serves a column of this shot."""
        if not self.for_each_shot:
            return self
        options = {**self.options, "shot": shot}
        return replace(self, name=f"{self.name}-{shot}-shot", options=options, for_each_shot=False)

    def lineage(self) -> list[Run]:
        """In the order of training, with this one last."""
        return [*(self.start.lineage() if self.start else []), self]


@dataclass(frozen=True, slots=True)
class Control:
    """A model that needs no training."""

    name: str
    make: Callable[[], Model]
    most_episodes: int | None = None
    """It is scored only on the first so many, where that would otherwise outlast the training."""


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    model: Run | Control
    published: Mapping[tuple[str, Measure], float] = field(default_factory=dict)
    """The paper's figures, by column and measure."""


@dataclass(frozen=True, slots=True)
class Column:
    """Episodes of one shape or, for classifiers, which have no way and no shot, single photos."""

    label: str
    way: int = 0
    shot: int = 0
    queries: int = 0
    photos: Photos = Photos.TEST


class Curve(Enum):
    TRAINING_LOSS = "train", "loss"
    TRAINING_ACCURACY = "train", "accuracy"
    VALIDATION_LOSS = "validation", "loss"
    VALIDATION_ACCURACY = "validation", "accuracy"


@dataclass(frozen=True, slots=True)
class Table:
    key: str
    """What `--only` calls it, and the name of its files."""
    title: str
    rows: Sequence[Row]
    """The default identifier is added to them."""
    columns: Sequence[Column]
    claims: Sequence[Claim] = ()
    measures: Sequence[Measure] = (Measure.ACCURACY,)
    curves: Sequence[Curve] = ()
    """To plot, in place of the figures."""
    note: str = ""

    def cells(self) -> Iterator[tuple[Row, Column, Run | Control]]:
        for row in self.rows:
            for column in self.columns:
                yield row, column, row.model.at(column.shot) if isinstance(row.model, Run) else row.model


@dataclass(frozen=True, slots=True)
class Given:
    """What a paper's tables may adapt to."""

    photos_a_species: int = 0
    """Three species in four have at least so many independent photos."""
    pretraining: bool = False
    species: int = 0


@dataclass(frozen=True, slots=True)
class Paper:
    title: str
    tables: Callable[[Given], Sequence[Table]]
    default: Control
    episodes: int = 0
    """That each cell is scored on, given the time. Classifiers have none."""
    notes: Sequence[str] = ()
    """How to read all its tables."""
    own_data: Callable[[Path, Progress], tuple[list[Example], Split]] | None = None
    """Reads and splits data that is not an ordinary labelled collection."""
