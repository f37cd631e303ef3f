"""What `evaluate` finds, as objects, as JSON and as files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from holotype.files import replacing
from holotype.photos.tables import write_table
from holotype.training.documents import write_document
from holotype.training.episodes import Shape
from holotype.training.metrics import Counts, Scores, by_species, mean_interval


@dataclass(frozen=True, slots=True)
class Standing:
    model: str
    scores: Scores
    trials: tuple[float, ...]
    """Its accuracy on each episode or, for a classifier, on each burst of photos."""

    def lead_over(self, other: Standing) -> tuple[float, float]:
        """The mean of the paired differences, and half the width of its 95% interval."""
        differences = np.subtract(self.trials, other.trials)
        return float(differences.mean()), mean_interval(differences)


@dataclass(frozen=True, slots=True)
class SpeciesScores:
    species: str
    photos: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, slots=True)
class Evaluation:
    standings: tuple[Standing, ...]
    """The model first, then those that it was compared against."""
    species: tuple[str, ...]
    basis: str
    """Which species or photos were scored, in words."""
    shape: Shape | None = None
    """Of the episodes. A classifier has none."""
    confusion: Counts | None = None
    """Of the first model, if it is a classifier."""

    @property
    def scores(self) -> Scores:
        return self.standings[0].scores

    def by_species(self) -> list[SpeciesScores]:
        if self.confusion is None:
            return []
        columns = self.species, self.confusion.sum(1).tolist(), *by_species(self.confusion).tolist()
        return [SpeciesScores(*row) for row in zip(*columns, strict=True) if row[1]]

    def to_json(self) -> dict[str, object]:
        first, *others = self.standings
        content = self._standing_json(first) | {"basis": self.basis, "species": self.species}
        if self.shape:
            content |= asdict(self.shape) | {"episodes": len(first.trials)}
        if self.confusion is not None:
            content["per_species"] = [asdict(each) for each in self.by_species()]
            content["confusion"] = self.confusion.tolist()
        content["against"] = [
            self._standing_json(other) | dict(zip(("lead", "lead_ci95"), first.lead_over(other), strict=True))
            for other in others
        ]
        return content

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_document(folder / "scores.json", self.to_json())
        if self.confusion is None:
            trials = zip(*(each.trials for each in self.standings), strict=True)
            rows = ((number, *row) for number, row in enumerate(trials, 1))
            write_table(folder / "episodes.csv", ["episode", *(each.model for each in self.standings)], rows)
            return
        scores = [list(asdict(each).values()) for each in self.by_species()]
        write_table(folder / "species.csv", ["species", "photos", "precision", "recall", "f1"], scores)
        counts = [(name, *row) for name, row in zip(self.species, self.confusion.tolist(), strict=True)]
        write_table(folder / "confusion.csv", ["species", *self.species], counts)
        _plot_confusion(folder / "confusion.png", self.confusion, self.species)

    def _standing_json(self, standing: Standing) -> dict[str, object]:
        trials = "per_episode" if self.shape else "per_burst"
        return {"model": standing.model, **asdict(standing.scores), trials: standing.trials}


def _plot_confusion(path: Path, counts: Counts, species: Sequence[str]) -> None:
    from matplotlib.figure import Figure

    inches = min(3.5 + 0.28 * len(species), 40)
    figure = Figure((inches, inches), layout="constrained")
    panel = figure.subplots()
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.5 else "black"
        panel.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
    panel.set_xticks(range(len(species)), species, rotation=90, parse_math=False)
    panel.set_yticks(range(len(species)), species, parse_math=False)
    panel.set(xlabel="Called", ylabel="True species")
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
