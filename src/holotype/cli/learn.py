"""`holotype learn`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from holotype.cli.options import Backbone, NoCache, References
from holotype.cli.summary import describe
from holotype.cli.terminal import bar, say


def learn(
    references: References,
    output: Annotated[Path, Option("--output", "-o", metavar="NAME.holotype", help="The file to write.")],
    backbone: Backbone = None,
    no_cache: NoCache = False,
) -> None:
    """Save an identifier as one file, to reuse or share."""
    from holotype.identifier.identifier import Identifier
    from holotype.identifier.stored import check_destination

    check_destination(output)
    identifier = Identifier.learn(references, backbone=backbone, cache=not no_cache, progress=bar)
    identifier.save(output)
    say(describe(identifier))
    say(f"Saved {output} ({output.stat().st_size / 1e6:.1f} MB).")
