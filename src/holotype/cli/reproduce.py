"""`holotype reproduce`"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holotype.cli.options import DATA_HELP, Device, parse_changes
from holotype.cli.terminal import bar, say
from holotype.experiments import PAPERS
from holotype.extras import require_extra
from holotype.plurals import counted, duration


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help=f"One of: {', '.join(PAPERS)}.")],
    data: Annotated[Path, Option(metavar="DIR", help=DATA_HELP)],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for runs and results.")],
    minutes: Annotated[
        float | None,
        Option(metavar="M", help="Training time for all runs to share.  [default: the paper's full length]"),
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="TABLE", help="Only these tables, such as dl-maml's table3,table5.")
    ] = None,
    unseen: Annotated[
        Path | None, Option(metavar="DIR", help="A second collection, only to test on.")
    ] = None,
    boxes: Annotated[
        Path | None,
        Option(metavar="FILE", help="Boxes on the --unseen photos, or else on the data, for dl-maml."),
    ] = None,
    pretraining: Annotated[
        Path | None, Option(metavar="DIR", help="A collection to pre-train the residual network on.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change an option of all runs that have it."),
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Of the weights and episodes.")] = 0,
    device: Device = "auto",
) -> None:
    """Rerun a paper's experiments on labelled photos, and judge its claims.

    The same command goes on with work that was interrupted.
    """
    options = parse_changes(changes)
    require_extra("train", "Reproducing a paper")
    _warn_once_of_each_thing()

    from holotype.experiments.report import REPORT, tally
    from holotype.experiments.reproduction import Reproduction

    reproduction = Reproduction(
        paper,
        data,
        output,
        minutes=minutes,
        only=[name for names in only or [] for name in names.split(",") if name.strip()],
        unseen=unseen,
        boxes=boxes,
        pretraining=pretraining,
        options=options,
        seed=seed,
        device=device,
        progress=bar,
    )
    estimate = reproduction.estimate
    if estimate.runs:
        say(f"Training {counted(estimate.runs, 'run')} will take about {duration(estimate.minutes)} here.")
        say("Scoring comes on top. If this is interrupted, the same command goes on with it.")
        in_full = f"The paper's full length would take about {duration(estimate.full_minutes)}."
        say(in_full if minutes else "For a shorter one, stop this and give --minutes.")

    findings = reproduction.run()
    for filled in (each for each in findings.tables if each.skipped):
        say(f"{filled.table.title}. {filled.notes[-1]}")
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally(findings).items())
    say(f"The claims: {counts}. The report is {output / REPORT}.")


def _warn_once_of_each_thing() -> None:
    """Every run would otherwise repeat what the first said of the data."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    for handler in logging.getLogger("holotype").handlers:
        handler.addFilter(is_new)
