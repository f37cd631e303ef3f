"""`holotype train`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holotype.cli.options import Data, Device, parse_changes
from holotype.cli.terminal import bar, say
from holotype.plurals import counted


def train(
    method: Annotated[
        str, Argument(metavar="METHOD", help="A name from `holotype methods`, or your own as module:Class.")
    ],
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="RUN", help="The folder to keep the run in.")],
    way: Annotated[int | None, Option(metavar="N", help="Species in an episode.  [default: 5]")] = None,
    shot: Annotated[int | None, Option(metavar="K", help="Support photos of each.  [default: 1]")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="Train for this many steps.")] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="M", help="Train for this long, once photos are prepared.  [default: 10]"),
    ] = None,
    seed: Annotated[
        int, Option(metavar="S", help="Of the weights and episodes. It never moves the split.")
    ] = 0,
    preset: Annotated[
        str | None, Option(metavar="paper", help="The paper's settings and full length.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change an option. `holotype methods METHOD` lists them."),
    ] = None,
    split: Annotated[Path | None, Option(metavar="FILE", help="A split like a run's split.json.")] = None,
    start: Annotated[Path | None, Option(metavar="RUN", help="Start from this run's weights.")] = None,
    device: Device = "auto",
) -> None:
    """Train one of the papers' methods on labelled photos.

    The same command goes on with a run that was interrupted.
    """
    from holotype.methods.lookup import find_method

    options = {name: value for name, value in (("way", way), ("shot", shot)) if value is not None}
    typed = parse_changes(changes)
    find_method(method)  # Before PyTorch is imported, so that its absence is explained.

    from holotype.training.train import train

    record = train(
        method,
        data,
        output,
        steps=steps,
        minutes=minutes,
        seed=seed,
        preset=preset,
        options={**typed, **options},
        split=split,
        start=start,
        device=device,
        progress=bar,
    )
    for stage in record.stages:
        say(
            f"{stage.name.capitalize()}: {counted(stage.steps, 'step')} in {stage.seconds:,.0f} s. "
            f"Kept step {stage.best_step:,}, with a validation accuracy of {stage.validation_accuracy:.1%}."
        )
    say(f"The run is in {output}. To test it: holotype evaluate {output} {data}")
