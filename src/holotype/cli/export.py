"""`holotype export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from holotype.cli.terminal import bar, say


def export(
    table: Annotated[Path, Argument(metavar="OUT.csv", help="A results table from `identify`.")],
    to: Annotated[str, Option(help="counts, dwc, megadetector, coco, xmp or folders.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The file or folder to write.")] = None,
    sites: Annotated[
        Path | None, Option(help="counts, dwc: a CSV of folder,latitude,longitude,date.")
    ] = None,
    names: Annotated[Path | None, Option(help="dwc: a CSV of species,scientific_name.")] = None,
    sensitive: Annotated[
        list[str] | None, Option(help="dwc: coarsen the positions of this species or genus. May be repeated.")
    ] = None,
    coarsen: Annotated[
        float | None,
        Option(help="dwc: the grid in degrees, for --sensitive (0.1 by default) or else for all."),
    ] = None,
    publisher: Annotated[str | None, Option(help="dwc: the organisation that publishes the records.")] = None,
    contact: Annotated[str | None, Option(help="dwc: the publisher's email address.")] = None,
    licence: Annotated[
        str | None, Option("--licence", "--license", help="dwc: cc0, cc-by or cc-by-nc.")
    ] = None,
    link: Annotated[bool, Option("--link", help="folders: make links instead of copies.")] = False,
) -> None:
    """Turn a table into counts, records, boxes, keywords or folders."""
    from holotype.exports.formats import export_table
    from holotype.exports.job import Options

    options = Options(
        sites=sites,
        names=names,
        sensitive=tuple(sensitive or ()),
        coarsen=coarsen,
        publisher=publisher,
        contact=contact,
        licence=licence and licence.lower(),
        link=link,
    )
    for note in export_table(table, to.lower(), output, options, bar):
        say(note)
