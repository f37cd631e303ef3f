"""An encounter as a Darwin Core occurrence."""

import math
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from holotype import __version__
from holotype.errors import InputError
from holotype.exports.encounters import Burst, Encounter
from holotype.exports.job import Options, xml_text
from holotype.photos.names import ScientificName, scientific_names
from holotype.photos.tables import read_table
from holotype.plurals import counted
from holotype.results.table import plain

DEFAULT_GRID = 0.1

_ID_NAMESPACE = uuid.UUID("6f1c1b0e-52c4-4f0b-9d55-0c8e7a3b41d2")  # Changing it would change every ID.
_METRES_A_DEGREE = 111_700  # At most.


@dataclass(frozen=True, slots=True)
class Occurrence:
    """Each field is the Darwin Core term of that name."""

    occurrenceID: str
    basisOfRecord: str
    occurrenceStatus: str
    scientificName: str | None
    taxonRank: str | None
    verbatimIdentification: str
    identifiedBy: str | None
    identificationVerificationStatus: str
    individualCount: int | None
    eventDate: str | None
    countryCode: str | None
    locality: str | None
    decimalLatitude: float | None
    decimalLongitude: float | None
    geodeticDatum: str | None
    coordinateUncertaintyInMeters: int | None
    occurrenceRemarks: str | None
    dataGeneralizations: str | None = None


def occurrences(bursts: list[Burst], options: Options) -> list[Occurrence]:
    labels = {animal.species for burst in bursts for shot in burst.shots for animal in shot.named}
    names = _scientific_names(labels, options.names)
    hidden = _hidden(labels, names, options)
    # Another species from the same burst, or from the very same spot, would give the place away.
    secret = [burst for burst in bursts if any(each.species in hidden for each in burst.encounters())]
    secret_places = {_position(burst) or burst.site.locality for burst in secret} - {None}

    records = []
    for burst in bursts:
        encounters = list(burst.encounters())
        is_secret = any(each.species in hidden for each in encounters)
        is_secret |= (_position(burst) or burst.site.locality) in secret_places
        for encounter in encounters:
            record = _occurrence(burst, encounter, names.get(encounter.species))
            records.append(
                _coarsened(record, burst, options.coarsen or DEFAULT_GRID) if is_secret else record
            )
    return records


def _scientific_names(labels: set[str], file: Path | None) -> dict[str, ScientificName]:
    names = scientific_names(labels)
    if file is None:
        return names
    rows = read_table(file, ["species", "scientific_name"], aliases={"species": ("label", "common_name")})
    given = {plain(row["species"]): row["scientific_name"] for row in rows}
    parsed = scientific_names(given.values())
    for label in labels:
        if text := given.get(plain(label)):
            names[label] = parsed.get(text) or ScientificName(text, rank="", genus=None)
        elif text == "":
            names.pop(label, None)
    return names


def _hidden(labels: set[str], names: dict[str, ScientificName], options: Options) -> set[str]:
    """The labels whose positions are coarsened. A genus or species covers the names that begin with it."""
    if options.coarsen is not None and not 0.001 <= options.coarsen <= 10:
        raise InputError("--coarsen takes the side of a grid cell in degrees, from 0.001 to 10.")
    if not options.sensitive:
        return labels if options.coarsen else set()
    hidden = set()
    for sensitive in options.sensitive:
        spellings = {label: [label, names[label].text] if label in names else [label] for label in labels}
        covered = {label for label in labels if _covers(sensitive, spellings[label])}
        if not covered:  # A slip of the finger must not publish a site.
            raise InputError(
                f"--sensitive names “{sensitive}”, and no record has that name. Check its spelling."
            )
        hidden |= covered
    return hidden


def _covers(sensitive: str, spellings: Iterable[str]) -> bool:
    words = plain(sensitive.replace("_", " ")).split()
    return any(plain(text.replace("_", " ")).split()[: len(words)] == words for text in spellings)


def _position(burst: Burst) -> tuple[float, float] | None:
    return burst.recorded_position or burst.site.position


def _occurrence(burst: Burst, encounter: Encounter, name: ScientificName | None) -> Occurrence:
    position = _position(burst)
    uncertainty = burst.site.uncertainty if position and not burst.recorded_position else None
    first_photo = xml_text(PurePosixPath(encounter.shots[0].name).name)
    return Occurrence(
        occurrenceID=uuid.uuid5(_ID_NAMESPACE, encounter.key).urn,
        basisOfRecord="MachineObservation",  # Darwin Core's own first example of one is a photograph.
        occurrenceStatus="present",
        scientificName=name.text if name else None,
        taxonRank=name.rank if name else None,
        verbatimIdentification=xml_text(encounter.species),
        identifiedBy=None if encounter.by_person else f"Holotype {__version__}",
        identificationVerificationStatus="verified by a person" if encounter.by_person else "unverified",
        individualCount=encounter.most_in_one_frame if encounter.is_per_animal else None,
        eventDate=burst.taken_at.isoformat() if burst.taken_at else burst.date,
        countryCode=burst.site.country_code,
        locality=burst.site.locality,
        decimalLatitude=position[0] if position else None,
        decimalLongitude=position[1] if position else None,
        geodeticDatum="WGS84" if position else None,
        coordinateUncertaintyInMeters=math.ceil(uncertainty) if uncertainty else None,
        occurrenceRemarks=f"Seen in {counted(len(encounter.shots), 'photo')}, from {first_photo}",
    )


def _coarsened(record: Occurrence, burst: Burst, grid: float) -> Occurrence:
    """The time and the file's number go too: they would place the record between two exact ones."""
    note = f"Position given as the centre of a {grid:g} degree cell; locality and time of day withheld"
    record = replace(
        record, eventDate=burst.date, locality=None, occurrenceRemarks=None, dataGeneralizations=note
    )
    if (position := _position(burst)) is None:
        return record
    half_diagonal = math.ceil(grid * _METRES_A_DEGREE / math.sqrt(2))
    return replace(
        record,
        decimalLatitude=_cell_centre(position[0], grid, limit=90),
        decimalLongitude=_cell_centre(position[1], grid, limit=180),
        coordinateUncertaintyInMeters=half_diagonal + (record.coordinateUncertaintyInMeters or 0),
    )


def _cell_centre(degrees: float, grid: float, limit: int) -> float:
    return round(min(max((math.floor(degrees / grid) + 0.5) * grid, -limit), limit), 6)
