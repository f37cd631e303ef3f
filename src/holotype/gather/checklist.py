"""A list of species: a name on each line."""

import re
from dataclasses import dataclass
from pathlib import Path

from holotype.errors import InputError
from holotype.photos.labelled import tidy_species

_HEADINGS = ("species", "name", "scientific name", "scientific_name", "scientificname", "taxon")
_LINE = re.compile(r"(?P<name>.+?)(?: ?= ?(?P<taxon>[0-9]+))?")


@dataclass(frozen=True, slots=True)
class Wanted:
    name: str
    """As typed. It names the folder."""
    taxon: int | None = None
    """iNaturalist's number, where a person gave it to settle an ambiguous name."""


def read_checklist(file: Path) -> list[Wanted]:
    """Each name once. `Morus = 56091` gives a taxon's number, and `#` starts a comment."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not text in UTF-8. Save it again with that encoding.") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error

    wanted: dict[str, Wanted] = {}
    for number, line in enumerate(lines, 1):
        # A column that was saved from a spreadsheet may bring quotes and empty cells with it.
        text = line.partition("#")[0].strip(' \t,;"')
        if re.search(r"[\t;]|,\S", text):
            raise InputError(f"{file}, line {number}: “{text}” has several columns. Keep only the names.")
        found = _LINE.fullmatch(tidy_species(text))
        if found and found["name"].casefold() not in _HEADINGS:
            taxon = int(found["taxon"]) if found["taxon"] else None
            if taxon or found["name"].casefold() not in wanted:
                wanted[found["name"].casefold()] = Wanted(found["name"], taxon)
    if not wanted:
        raise InputError(f"{file} lists no species. Put one name on each line.")
    return list(wanted.values())
