"""`holotype identify`"""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from holotype.cli.options import Backbone, NoCache, References
from holotype.cli.summary import describe
from holotype.cli.terminal import bar, say
from holotype.errors import InputError
from holotype.plurals import counted

if TYPE_CHECKING:
    from holotype.identifier.classifier import Classifier
    from holotype.identifier.identifier import Identifier
    from holotype.identifier.result import Result


def identify(
    references: References,
    photos: Annotated[list[Path], Argument(metavar="PHOTOS", help="Files or folders, searched recursively.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="OUT.csv", help="The table.  [default: standard output]"),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page of the photos and their references.")
    ] = None,
    each: Annotated[bool, Option("--each", help="A row for every animal, as on a moth sheet.")] = False,
    boxes: Annotated[
        Path | None,
        Option(metavar="FILE", help="A row for every box in this MegaDetector, COCO or CSV file."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="RUN", help="Choose species with a trained few-shot method.")
    ] = None,
    method: Annotated[
        str | None, Option(metavar="module:Class", help="Your own method, if RUN was trained with it.")
    ] = None,
    backbone: Backbone = None,
    no_cache: NoCache = False,
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Share the work out on Ray: HOST:PORT, auto, or local to start one."),
    ] = None,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where the networks run.")] = "cpu",
) -> None:
    """Name photos from a few references of each species.

    A trained classifier knows its species, so its run's folder may stand in place of REFERENCES.
    """
    from holotype.cluster.cluster import Cluster
    from holotype.identifier.identifier import Identifier
    from holotype.identifier.job import choose_device
    from holotype.photos.find import find_photos
    from holotype.results.saving import check_output, print_results, save_results
    from holotype.results.selection import Selection
    from holotype.results.tally import Tally

    own_network = bool(model or backbone) or _is_classifier(references)
    choose_device(device, on_cluster=cluster is not None, own_network=own_network)
    if output:
        check_output(output)
    if report:
        from holotype.results.report import check_report, write_selection

        check_report(report)
    search = find_photos(photos)
    if not search.paths:
        raise InputError(f"There are no photos in {', '.join(map(str, photos))}. {search.describe_skipped()}")

    tally, shown = Tally(), Selection()
    with nullcontext() if cluster is None else Cluster(cluster, progress=bar) as workers:
        namer = _open(references, model, method, backbone, cache=not no_cache)
        identifier = namer if isinstance(namer, Identifier) else None
        results = namer.identify(search, each=each, boxes=boxes, cluster=workers, device=device)
        results = tally.count(_by_photo(results, len(search.paths)))
        results = shown.watch(results) if report else results
        if output:
            # The review page teaches with the default features only.
            teachable = identifier.to_bytes() if identifier and not own_network else None
            output = save_results(output, results, teachable)
        else:
            print_results(results)
    if report:
        write_selection(report, shown, identifier.references if identifier else (), bar)

    if identifier:
        say(describe(identifier))
    say(f"Looked at {counted(len(search.paths), 'photo')}. {search.describe_skipped()}".strip())
    say("\n".join(tally.lines()))
    if report:
        say(f"The report is {report}")
    if output:
        say(f"The table is {output}. To go through the doubtful photos: holotype review {_quoted(output)}")


def _open(
    references: Path, run: Path | None, method: str | None, backbone: str | None, cache: bool
) -> Identifier | Classifier:
    from holotype.identifier.identifier import Identifier

    if _is_classifier(references):
        from holotype.identifier.classifier import Classifier

        if run or backbone:
            raise InputError(
                f"{references} is a trained run, not references, so it takes no --model or --backbone."
            )
        return Classifier.load(references, cache=cache)
    model = None
    if run:
        from holotype.training.runs import load_model

        model = load_model(run, method)
    elif method:
        raise InputError("--method names the code of a run, so it needs --model RUN.")
    return Identifier.learn(references, model, backbone=backbone, cache=cache, progress=bar)


def _is_classifier(references: Path) -> bool:
    return references.suffix == ".onnx" or (references / "run.json").is_file()


def _by_photo(results: Iterable[Result], photos: int) -> Iterator[Result]:
    """Draw the bar in photos, though one may have several rows."""
    for _, rows in bar(groupby(results, lambda result: result.path), "Identifying", photos):
        yield from rows


def _quoted(path: Path) -> str:
    """In double quotes, which shells of every system take."""
    return f'"{path}"' if " " in str(path) else str(path)
