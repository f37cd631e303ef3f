"""`holotype methods`"""

import json
from typing import Annotated

from typer import Argument, Option

from holotype.methods import METHODS


def methods(
    method: Annotated[
        str | None, Argument(metavar="METHOD", help="Show this method's options, for `train --set`.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON list.")] = False,
) -> None:
    """List the methods that `train` takes."""
    if method:
        _print_options(method, as_json)
    else:
        _print_methods(as_json)


def _print_methods(as_json: bool) -> None:
    if as_json:
        rows = [{"name": each.name, "kind": each.kind, "summary": each.summary} for each in METHODS.values()]
        print(json.dumps(rows, indent=1))
        return
    for entry in METHODS.values():
        print(f"{entry.name:18} {entry.kind:11} {entry.summary}")


def _print_options(method: str, as_json: bool) -> None:
    from dataclasses import asdict

    from holotype.methods.lookup import find_method

    method_class = find_method(method)  # Before PyTorch is imported, so that its absence is explained.

    from holotype.training.options import describe_options

    options = describe_options(method_class)
    if as_json:
        print(json.dumps([asdict(option) for option in options], indent=1))
        return
    for option in options:
        paper = f"  (paper: {option.paper})" if option.paper != option.default else ""
        choices = f" One of: {', '.join(map(str, option.choices))}." if len(option.choices) > 1 else ""
        print(f"{option.name}={option.default}{paper}\n    {option.meaning}{choices}")
