"""`holotype check`"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from holotype.cli.options import Backbone, NoCache, References
from holotype.cli.terminal import bar
from holotype.plurals import counted

if TYPE_CHECKING:
    from holotype.identifier.check import Check
    from holotype.identifier.references import Reference

_MOST_LISTED = 10


def check(
    references: References,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    backbone: Backbone = None,
    no_cache: NoCache = False,
) -> None:
    """Say how good the references are.

    It gives the expected accuracy, the species that get confused, and photos to look at again.
    """
    from holotype.identifier.check import check_references
    from holotype.identifier.identifier import Identifier

    found = check_references(
        Identifier.learn(references, backbone=backbone, cache=not no_cache, progress=bar)
    )
    echo(_as_json(found) if as_json else "\n".join(_as_text(found)))


def _as_json(found: Check) -> str:
    def path(reference: Reference) -> str:
        return str(reference.specimen.path or reference.name)

    return json.dumps(
        {
            "accuracy": found.accuracy,
            "interval": found.interval,
            "suspects": [path(each.reference) for each in found.suspects],
            "looks_like": [each.looks_like for each in found.suspects],
            "confusions": [asdict(each) for each in found.confusions],
            "duplicates": [[path(each) for each in frames] for frames in found.duplicates],
            "needs": [asdict(each) for each in found.needs],
        },
        indent=2,
    )


def _as_text(found: Check) -> Iterator[str]:
    if found.accuracy is None or found.interval is None:
        yield "Expected accuracy is unknown: it takes two species, and two independent photos of one of them."
    else:
        low, high = found.interval
        yield f"Expected accuracy: {found.accuracy:.0%} (95% interval {low:.0%} to {high:.0%})"
    yield from _section(
        "May be mislabelled",
        [
            f"{each.reference.name} looks like {each.looks_like} ({each.probability:.0%})"
            for each in found.suspects
        ],
    )
    yield from _section(
        "Confused with each other",
        [f"{' and '.join(each.species)}: {counted(each.count, 'photo')}" for each in found.confusions],
    )
    yield from _section(
        "Copies or bursts, each counted once",
        [", ".join(each.name for each in frames) for frames in found.duplicates],
    )
    yield from _section(
        "Most in need of another photo",
        [
            f"{each.species}: {counted(each.references, 'independent photo')}"
            + ("" if each.accuracy is None else f", {each.accuracy:.0%} right")
            for each in found.needs[:3]
            if each.accuracy != 1 or each.references < 5
        ],
    )


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}:"
        yield from (f"  {line}" for line in lines[:_MOST_LISTED])
    if len(lines) > _MOST_LISTED:
        yield f"  and {len(lines) - _MOST_LISTED} more, which --json lists"
