"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holotype.errors import InputError

References = Annotated[
    Path,
    Argument(
        metavar="REFERENCES",
        help="A folder with one subfolder per species, a CSV of path,species, or a .holotype file.",
    ),
]
DATA_HELP = "A folder with one subfolder per species, or a CSV of path,species."
Data = Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)]
Backbone = Annotated[
    str | None,
    Option(metavar="NAME", help="A timm or open_clip model, by name or folder, to describe the animals."),
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the feature cache.")]
Device = Annotated[str, Option(metavar="D", help="Where to train: auto, cpu, cuda or mps.")]


def parse_changes(changes: list[str] | None) -> dict[str, str]:
    """From the `NAME=VALUE` of each `--set`."""
    parsed = {}
    for change in changes or []:
        name, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as rate=0.001, not {change!r}.")
        parsed[name.strip()] = value.strip()
    return parsed
