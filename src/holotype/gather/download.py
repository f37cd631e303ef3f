"""Filling a references folder from a checklist."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from holotype.errors import InputError, PhotoError
from holotype.files import check_writable
from holotype.gather import inaturalist
from holotype.gather.checklist import Wanted
from holotype.gather.connection import Connection, RefusedError
from holotype.gather.credits import Credits
from holotype.gather.inaturalist import LIFE_STAGES, NON_COMMERCIAL_LICENCES, OPEN_LICENCES, Taxon
from holotype.photos.decode import Photo
from holotype.progress import Progress, silent

# These keep one run within iNaturalist's daily limits of 10,000 requests and 24 GB.
MOST_NAMES = 1000
MOST_PHOTOS = 10_000

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Request:
    photos: int = 10
    """For each species."""
    place: str | None = None
    """The name or number of a place on iNaturalist."""
    life_stage: str | None = None
    non_commercial: bool = False
    """Whether to take photos that may not be used commercially as well."""


@dataclass(frozen=True, slots=True)
class Outcome:
    name: str
    photos: int
    """How many gathered photos the folder now holds."""
    remark: str | None = None
    """What a person should know: the name was not settled, goes by another, or has too few photos."""


def gather_references(
    checklist: Sequence[Wanted],
    folder: Path,
    request: Request = Request(),
    connection: Connection | None = None,
    progress: Progress = silent,
) -> Iterator[Outcome]:
    """Top up `folder` to `request.photos` photos of each species, each from another observer."""
    _check(checklist, request)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the references.")
    folder.mkdir(parents=True, exist_ok=True)
    credits = Credits(folder)
    check_writable(credits.file)

    with closing(connection or Connection()) as service:
        place = inaturalist.find_place(service, request.place) if request.place else None
        job = _Job(service, credits, request, place)
        for wanted in progress(checklist, "Gathering species", len(checklist)):
            remark = job.top_up(wanted)
            yield Outcome(wanted.name, len(credits.observers(wanted.name)), remark)


def _check(checklist: Sequence[Wanted], request: Request) -> None:
    if request.life_stage and request.life_stage not in LIFE_STAGES:
        raise InputError(f"“{request.life_stage}” is no life stage. Choose from {', '.join(LIFE_STAGES)}.")
    if len(checklist) > MOST_NAMES or len(checklist) * request.photos > MOST_PHOTOS:
        raise InputError(
            f"One run takes at most {MOST_NAMES:,} names and {MOST_PHOTOS:,} photos, to stay within "
            "iNaturalist's daily limits. Ask for fewer photos, or split the list over several days."
        )


@dataclass(frozen=True, slots=True)
class _Job:
    connection: Connection
    credits: Credits
    request: Request
    place: int | None

    def top_up(self, wanted: Wanted) -> str | None:
        """Fetch what one species lacks, and return any remark."""
        if len(self.credits.observers(wanted.name)) >= self.request.photos:
            return None
        try:
            taxon = self._taxon(wanted)
        except inaturalist.UnresolvedError as error:
            return str(error)

        remarks = []
        if not wanted.name.casefold().startswith(taxon.name.casefold()):
            remarks.append(f"taken as {taxon.name}.")
        if self._download(wanted.name, taxon.number) < self.request.photos:
            wider = "" if self.request.non_commercial else " --non-commercial may find more."
            remarks.append(f"too few observers have a photo that fits.{wider}")
        return " Also, ".join(remarks) or None

    def _taxon(self, wanted: Wanted) -> Taxon:
        if wanted.taxon:
            taxon = Taxon(wanted.taxon, wanted.name)
        else:
            taxon = inaturalist.find_taxon(self.connection, wanted.name)
        if other := self.credits.other_name_of(taxon.number, wanted.name):
            raise inaturalist.UnresolvedError(f"left out, since it is the same taxon as {other}.")
        return taxon

    def _download(self, species: str, taxon: int) -> int:
        licences = OPEN_LICENCES + (NON_COMMERCIAL_LICENCES if self.request.non_commercial else ())
        observers = self.credits.observers(species)
        for offer in inaturalist.offers(
            self.connection, taxon, licences, self.place, self.request.life_stage
        ):
            if offer.observer in observers or self.credits.has_met(offer):
                continue
            try:
                data = self.connection.photo(offer.url)
                Photo(data).pixels(1)
            except (RefusedError, PhotoError) as error:
                log.warning("Passed over photo %d of %s: %s", offer.number, species, error)
                continue
            self.credits.add(species, taxon, offer, data)
            observers.append(offer.observer)
            if len(observers) >= self.request.photos:
                break
        return len(observers)
