"""`holotype review`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from holotype.cli.terminal import say


def review(
    table: Annotated[Path, typer.Argument(metavar="OUT.csv", help="A table that `identify -o` wrote.")],
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to listen on; 0 finds a free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="NAME.holotype", help="Show no page: save the identifier that the decisions teach."
        ),
    ] = None,
) -> None:
    """Confirm and correct a table in a browser. Each correction teaches."""
    import gc
    import threading
    import webbrowser

    from holotype.identifier.stored import check_destination
    from holotype.review.review import Review
    from holotype.review.server import serve

    if save:
        check_destination(save)
        identifier = Review(table).identifier()
        identifier.save(save)
        say(f"Saved {save}: {len(identifier.references)} references of {len(identifier.species)} species.")
        return

    def announce(address: str) -> None:
        print(address, flush=True)
        say("Review at this address. Each decision is saved at once. Press Ctrl-C here when you are done.")
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    # The rows live as long as the page does. Searching a long table for garbage would hold up both.
    gc.disable()
    opened = Review(table)
    gc.freeze()
    gc.enable()
    serve(opened, port, announce)
