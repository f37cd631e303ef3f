"""The list of formats. A new one is a module with a `write` function, and a line here."""

from dataclasses import dataclass, fields
from pathlib import Path

from holotype.errors import InputError
from holotype.exports import coco, counts, dwc, folders, megadetector, xmp
from holotype.exports.job import Job, Options, Writer, check_replaceable
from holotype.files import AnyPath
from holotype.progress import Progress, silent
from holotype.results.reading import check_table


@dataclass(frozen=True, slots=True)
class Format:
    write: Writer
    mark: str | None = None
    """Text by which the one file that it writes is known again; None if it writes many."""
    options: tuple[str, ...] = ()


NO_OPTIONS = Options()
FORMATS = {
    "counts": Format(counts.write, counts.MARK, ("sites",)),
    "dwc": Format(
        dwc.write, dwc.MARK, ("sites", "names", "coarsen", "sensitive", "publisher", "contact", "licence")
    ),
    "megadetector": Format(megadetector.write, megadetector.MARK),
    "coco": Format(coco.write, coco.MARK),
    "xmp": Format(xmp.write),
    "folders": Format(folders.write, options=("link",)),
}


def export_table(
    table: AnyPath,
    to: str,
    output: AnyPath | None = None,
    options: Options = NO_OPTIONS,
    progress: Progress = silent,
) -> list[str]:
    """Write `table` in the format called `to`, and return what a user should be told about it."""
    if to not in FORMATS:
        raise InputError(f"There is no format “{to}”. Choose from {', '.join(FORMATS)}.")
    chosen = FORMATS[to]
    for option in fields(Options):
        # Above all, nobody must think that positions were hidden when they were not.
        if getattr(options, option.name) != option.default and option.name not in chosen.options:
            raise InputError(f"--{option.name} does not apply to {to}.")
    table, output = Path(table), Path(output) if output else None
    check_table(table)

    job = Job(table, output, options, progress)
    if output and chosen.mark:
        check_replaceable(output, chosen.mark)
    elif output and output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file, and {to} writes a folder. Choose another name for -o.")
    return chosen.write(job)
