"""`holotype demo`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from holotype.cli.identify import identify
from holotype.cli.terminal import say
from holotype.files import check_own_folder

_FOLDER = Path("holotype-demo")
_MARKER = ".holotype-demo"


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="A folder to work in.")] = _FOLDER,
) -> None:
    """Draw sample specimens, identify them, and write the report."""
    import numpy as np

    from holotype.photos.drawings import draw_demo

    check_own_folder(output, _MARKER, "the demo")
    output.mkdir(parents=True, exist_ok=True)
    (output / _MARKER).touch()
    draw_demo(output, np.random.default_rng(0))
    say(f"Drew made-up butterflies in {output}. They are drawings, but the identifier is the real one.")
    identify(output / "references", [output / "season"], output / "results.csv", output / "report.html")
