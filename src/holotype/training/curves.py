"""Loss and accuracy over a run, as a table and as a plot."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from holotype.files import replacing
from holotype.photos.tables import read_table, write_table


@dataclass(frozen=True, slots=True)
class Point:
    stage: str
    part: str
    """`train`, for the mean of the steps since the last point, or `validation`."""
    step: int
    seconds: float
    loss: float
    accuracy: float


def write_curves(path: Path, points: Sequence[Point]) -> None:
    write_table(path, [field.name for field in fields(Point)], map(astuple, points))


def read_curves(path: Path) -> list[Point]:
    rows = read_table(path, [field.name for field in fields(Point)])
    numbers = "seconds", "loss", "accuracy"
    return [
        Point(row["stage"], row["part"], int(row["step"]), *(float(row[name]) for name in numbers))
        for row in rows
    ]


def plot_curves(path: Path, points: Sequence[Point], title: str) -> None:
    """A row of two panels for each stage."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    stages = list(dict.fromkeys(point.stage for point in points))
    figure = Figure((10, 0.4 + 3.2 * len(stages)), layout="constrained")
    figure.suptitle(title, parse_math=False)
    for stage, row in zip(stages, figure.subplots(len(stages), 2, squeeze=False), strict=True):
        for measure, panel in zip(("loss", "accuracy"), row, strict=True):
            for part, style in ("train", "-"), ("validation", "o-"):
                line = [point for point in points if (point.stage, point.part) == (stage, part)]
                values = [getattr(point, measure) for point in line]
                panel.plot([point.step for point in line], values, style, label=part, markersize=4)
            panel.set(
                xlabel=f"step ({stage})", ylabel=measure, ylim=(0, 1.02 if measure == "accuracy" else None)
            )
            panel.xaxis.set_major_locator(MaxNLocator(integer=True))
            panel.grid(alpha=0.3)
        row[0].legend()
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=110)
