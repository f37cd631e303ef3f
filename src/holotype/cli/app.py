"""The commands put together, and their errors turned into messages and exit codes."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from holotype import __version__
from holotype.cli.terminal import say, set_up_streams
from holotype.errors import HolotypeError, InputError

COMMANDS = "demo identify learn check review export gather cache methods train evaluate reproduce".split()  # noqa: SIM905
"""Each is the name of a module here, and of the function in it."""

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"holotype {__version__}")
        raise typer.Exit


@app.callback()
def _holotype(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn species from a few photos each, name the rest, and say when unsure."""


for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"holotype.cli.{_name}"), _name))


def run() -> None:
    set_up_streams()
    try:
        app()
    except (HolotypeError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
