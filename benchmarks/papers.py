"""The reruns that the papers' pages publish. Each goes on from where it stopped.

python benchmarks/papers.py dl-maml|residual-protonet|sim-alexnet|omniglot --minutes M
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ours import model_with
from protocol import WORK, arguments, photo_set, print_row, unpacked

from holotype.cli.terminal import bar
from holotype.experiments import PAPERS
from holotype.experiments.claims import Measure
from holotype.experiments.design import Control
from holotype.experiments.reproduction import Reproduction
from holotype.experiments.request import find_paper
from holotype.photos.tables import read_table, write_table


def listing(name: str, photos: list[Path]) -> Path:
    write_table(WORK / f"{name}.csv", ["path", "species"], [(str(each), each.parent.name) for each in photos])
    return WORK / f"{name}.csv"


def inputs(paper: str, data: Path) -> dict[str, object]:
    if paper == "dl-maml":
        # Twenty photos of each species make a set of the paper's size.
        photos = listing("twenty-each", photo_set(data, "butterflies", each=20).paths)
        field = {"unseen": data / "field", "boxes": data / "field-boxes.csv"}
        # The paper's SGD hardly leaves the first weights in the steps that a CPU affords.
        return {"data": photos, **field, "options": {"views": 1, "optimiser": "adam"}}
    if paper == "residual-protonet":
        others = {"unseen": data / "birds", "pretraining": unpacked(data, "tiny-imagenet")}
        return {"data": data / "fish", **others}
    if paper == "sim-alexnet":
        species = [sorted(folder.iterdir()) for folder in sorted((data / "butterflies").iterdir())]
        largest = sorted(species, key=len)[-20:]
        return {"data": listing("twenty-largest", [photo for photos in largest for photo in photos])}
    return {"data": unpacked(data, "omniglot")}


def print_table(file: Path) -> None:
    """As Markdown, with the paper's figures in brackets."""
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for line in read_table(file, ["row", "column", "measure"]):
        measure, ours, interval = Measure(line["measure"]), line.number("ours"), line.number("ci95")
        cell = "–" if ours is None else f"{measure.text(ours)} ± {measure.text(interval)}"
        if published := line.number("paper"):
            cell += f" ({round(published, 2):g})"
        rows[line["row"]][f"{line['column']}: {measure}"] = cell
    print(f"\n{file.stem}\n")
    print_row("", *next(iter(rows.values())))
    for label, cells in rows.items():
        print_row(label, *cells.values())


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("paper", choices=PAPERS)
    parser.add_argument("--minutes", type=float, required=True)
    given = parser.parse_args()
    data, paper, output = given.data.resolve(), find_paper(given.paper), WORK / "papers" / given.paper
    if given.paper in ("dl-maml", "sim-alexnet"):
        # The shipped pattern was learned on these very butterflies.
        paper = replace(paper, default=Control("default", lambda: model_with(data, "no-butterflies")))
    Reproduction(paper, output=output, minutes=given.minutes, progress=bar, **inputs(given.paper, data)).run()
    for plot in sorted(output.glob("*.png")):
        print_table(plot.with_suffix(".csv"))


if __name__ == "__main__":
    main()
