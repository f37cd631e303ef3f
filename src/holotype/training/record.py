"""A run's folder, and what its JSON files say. Reading them needs no PyTorch and imports no method."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from holotype.errors import InputError
from holotype.files import path_exists
from holotype.methods import Kind
from holotype.training.documents import reading_document, write_document

RECORD = "run.json"
SPLIT = "split.json"
SEEN = "seen.json"
WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"
CURVES = "curves.csv"
PLOT = "curves.png"


@dataclass(frozen=True, slots=True)
class Budget:
    """One of the two."""

    steps: int | None = None
    minutes: float | None = None


@dataclass(frozen=True, slots=True)
class Settings:
    """All that decides a run's result. A run resumes only under the same settings."""

    method: str
    options: Mapping[str, object]
    budget: Budget
    seed: int
    data: str
    """A hash of the photos' contents, species and bursts."""
    split: str
    """A hash of the split."""
    start: str | None
    """A hash of the weights of the run that it started from."""

    def differences(self, other: Settings) -> list[str]:
        if self.method != other.method:
            return [f"the method is {self.method}"]
        hashed = [name for name in ("data", "split", "start") if getattr(self, name) != getattr(other, name)]
        own, theirs = ({**asdict(each.budget), "seed": each.seed, **each.options} for each in (self, other))
        changed = [f"{name} is {value}" for name, value in own.items() if value != theirs.get(name)]
        return changed + [f"its {name} is another" for name in hashed]


@dataclass(frozen=True, slots=True)
class StageOutcome:
    name: str
    steps: int
    seconds: float
    step_seconds: float
    """Without validation."""
    best_step: int
    validation_accuracy: float


@dataclass(frozen=True, slots=True)
class Record:
    settings: Settings
    kind: Kind
    preset: str | None
    species: tuple[str, ...]
    """That it was trained on. A classifier's outputs are in this order."""
    started_from: str
    """`scratch`, or the pretrained weights, or another run."""
    parameters: int
    """That were trained."""
    software: str
    device: str
    stages: tuple[StageOutcome, ...] = ()
    """Empty until training has finished."""

    def write(self, run: Path) -> None:
        write_document(run / RECORD, asdict(self))

    @classmethod
    def read(cls, run: Path) -> Record:
        if not (path_exists(run / RECORD) and (run / RECORD).is_file()):
            raise InputError(f"{run} is not a run: it has no {RECORD}. `holotype train` makes one.")
        with reading_document(run / RECORD, "the record of a run") as fields:
            settings = fields["settings"]
            fields["settings"] = Settings(**{**settings, "budget": Budget(**settings["budget"])})
            fields["kind"], fields["species"] = Kind(fields["kind"]), tuple(fields["species"])
            fields["stages"] = tuple(StageOutcome(**stage) for stage in fields["stages"])
            return cls(**fields)

    @classmethod
    def of_finished(cls, run: Path) -> Record:
        record = cls.read(run)
        if not record.stages:
            raise InputError(
                f"{run} has not finished training. Give the same `holotype train` command to go on."
            )
        return record


@dataclass(frozen=True, slots=True)
class Seen:
    """What a run, or a run that it started from, was trained or validated on."""

    species: frozenset[str] = frozenset()
    photos: frozenset[str] = frozenset()
    """By the hash of their content, so that they are known under any name."""

    def __or__(self, other: Seen) -> Seen:
        return Seen(self.species | other.species, self.photos | other.photos)

    def write(self, run: Path) -> None:
        write_document(run / SEEN, {"species": sorted(self.species), "photos": sorted(self.photos)})

    @classmethod
    def read(cls, run: Path) -> Seen:
        with reading_document(run / SEEN, "a list of what a run has seen") as fields:
            return cls(frozenset(fields["species"]), frozenset(fields["photos"]))
