"""`holotype evaluate`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from holotype.cli.options import Data
from holotype.cli.terminal import bar, say
from holotype.errors import InputError

if TYPE_CHECKING:
    from holotype.training.evaluation import Evaluation


def evaluate(
    run: Annotated[
        str, Argument(metavar="RUN", help="A run's folder, or `default` for the default identifier.")
    ],
    data: Data,
    against: Annotated[
        list[str] | None, Option(metavar="RUN", help="Compare with this run, or `default`. Repeat for more.")
    ] = None,
    way: Annotated[
        int | None, Option(metavar="N", help="Species in an episode.  [default: the run's, or 5]")
    ] = None,
    shot: Annotated[
        int | None, Option(metavar="K", help="Support photos of each.  [default: the run's, or 1]")
    ] = None,
    queries: Annotated[int, Option(metavar="Q", help="Query photos of each, as far as there are any.")] = 15,
    episodes: Annotated[int, Option(metavar="N", help="How many episodes to score.")] = 600,
    seed: Annotated[int, Option(metavar="S", help="Of the episodes.")] = 0,
    part: Annotated[str, Option(metavar="P", help="Of the split: test, validation, train or all.")] = "test",
    split: Annotated[
        Path | None, Option(metavar="FILE", help="A split to use, such as a run's split.json.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(metavar="module:Class", help="Your own method, for a run that was trained with it."),
    ] = None,
    batch_statistics: Annotated[
        bool,
        Option("--batch-statistics", help="Normalise queries by their own statistics, as some papers test."),
    ] = False,
    unquantised: Annotated[
        bool, Option("--unquantised", help="Score a classifier's float weights, not its int8 model.")
    ] = False,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Write tables here.  [default: RUN/evaluation for a classifier]",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model on species or photos that it was not trained on."""
    from holotype.training.evaluate import evaluate

    if output and output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. Give a folder to write the tables in.")
    evaluation = evaluate(
        run,
        data,
        against=against or [],
        way=way,
        shot=shot,
        queries=queries,
        episodes=episodes,
        seed=seed,
        part=part,
        split=split,
        methods=method or [],
        batch_statistics=batch_statistics,
        unquantised=unquantised,
        progress=bar,
    )
    if shape := evaluation.shape:
        say(f"{episodes:,} episodes, {shape.way}-way {shape.shot}-shot, from {evaluation.basis}.")
    else:
        say(f"{evaluation.basis} of {len(evaluation.by_species())} species.")
        output = output or Path(run) / "evaluation"
    if output:
        evaluation.write(output)
        say(f"The tables are in {output}.")
    print(json.dumps(evaluation.to_json()) if as_json else "\n".join(_lines(evaluation)))


def _lines(evaluation: Evaluation) -> list[str]:
    first, *others = evaluation.standings
    names = [each.model for each in evaluation.standings] + [each.species for each in evaluation.by_species()]
    width = max(map(len, [*names, "species"]))
    lines = [f"{'model':{width}}       accuracy  precision  recall      F1"]
    for standing in evaluation.standings:
        scores = standing.scores
        lines.append(
            f"{standing.model:{width}}  {scores.accuracy:6.1%} ± {100 * scores.ci95:4.1f}"
            f"  {scores.precision:9.1%}  {scores.recall:6.1%}  {scores.f1:6.1%}"
        )
    for other in others:
        lead, interval = first.lead_over(other)
        lines.append(
            f"{first.model} minus {other.model}: {100 * lead:+.1f} ± {100 * interval:.1f} points, paired"
        )
    if evaluation.by_species():
        lines += ["", f"{'species':{width}}         photos  precision  recall      F1"]
    for each in evaluation.by_species():
        lines.append(
            f"{each.species:{width}}  {each.photos:13}"
            f"  {each.precision:9.1%}  {each.recall:6.1%}  {each.f1:6.1%}"
        )
    return lines
