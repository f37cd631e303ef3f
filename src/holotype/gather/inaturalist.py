"""What we ask iNaturalist: which taxon and place a name means, and which photos there are of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from holotype.errors import HolotypeError, InputError
from holotype.gather.connection import Connection
from holotype.photos.names import scientific_names

OPEN_LICENCES = ("cc0", "cc-by", "cc-by-sa")
NON_COMMERCIAL_LICENCES = ("cc-by-nc", "cc-by-nc-sa")
LIFE_STAGES = {
    "adult": 2,
    "teneral": 3,
    "pupa": 4,
    "nymph": 5,
    "larva": 6,
    "egg": 7,
    "juvenile": 8,
    "subimago": 16,
}

_LIFE_STAGE_TERM = 1
_PAGE_SIZE = 100
_MOST_PAGES = 5


class UnresolvedError(HolotypeError):
    """A name is ambiguous or not found."""


@dataclass(frozen=True, slots=True)
class Taxon:
    number: int
    name: str


@dataclass(frozen=True, slots=True)
class Offer:
    """A photo that may be downloaded."""

    number: int
    url: str
    licence: str
    attribution: str
    observer: str
    observation: int


@contextmanager
def _as_published() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise HolotypeError(
            f"Cannot understand iNaturalist's reply ({error!r}). Its API may have changed."
        ) from error


@_as_published()
def find_taxon(connection: Connection, name: str) -> Taxon:
    """The one taxon that has `name` as its own or, failing that, as a synonym or common name."""
    wanted = _without_author(name)
    # The search matches parts of names too, so its first hit proves nothing.
    hits = connection.results("taxa", {"q": wanted, "per_page": _PAGE_SIZE})
    matches = _called(hits, wanted, "name") or _called(hits, wanted, "matched_term", "preferred_common_name")
    # A species complex is named after its best-known member.
    matches = [hit for hit in matches if hit["rank"] != "complex"] or matches
    if len(matches) == 1:
        return Taxon(int(matches[0]["id"]), matches[0]["name"])
    if matches:
        lines = "".join(f"\n    {name} = {hit['id']}  # {_describe(hit)}" for hit in matches)
        raise UnresolvedError(f"ambiguous. Put one of these lines in the list:{lines}")
    near = f" Similar names: {', '.join(hit['name'] for hit in hits[:3])}." if hits else ""
    raise UnresolvedError(f"not found.{near}")


@_as_published()
def find_place(connection: Connection, place: str) -> int:
    if place.isdecimal():
        return int(place)
    hits = connection.results("places/autocomplete", {"q": place})
    matches = _called(hits, place, "name", "display_name")
    if len(matches) == 1:
        return int(matches[0]["id"])
    choices = "".join(f"\n    --place {hit['id']}  # {hit['display_name']}" for hit in matches or hits)
    advice = f" Choose by number:{choices}" if choices else ""
    raise InputError(f"iNaturalist has {len(matches) or 'no'} places called “{place}”.{advice}")


def offers(
    connection: Connection, taxon: int, licences: tuple[str, ...], place: int | None, life_stage: str | None
) -> Iterator[Offer]:
    """A photo from each research-grade observation, newest first. Pages are fetched as they are needed."""
    query: dict[str, str | int] = {
        "taxon_id": taxon,
        "quality_grade": "research",
        "photo_license": ",".join(licences),
        "order_by": "id",
        "order": "desc",
        "per_page": _PAGE_SIZE,
    }
    if place is not None:
        query["place_id"] = place
    if life_stage:
        query |= {"term_id": _LIFE_STAGE_TERM, "term_value_id": LIFE_STAGES[life_stage]}

    for _ in range(_MOST_PAGES):
        page = connection.results("observations", query)
        with _as_published():
            yield from filter(None, (_offer(observation, licences) for observation in page))
            if len(page) < _PAGE_SIZE:
                return
            query["id_below"] = page[-1]["id"]


def _may_use(photo: Any, licences: tuple[str, ...]) -> bool:
    return photo.get("license_code") in licences and bool(photo.get("url")) and not photo.get("hidden")


def _offer(observation: Any, licences: tuple[str, ...]) -> Offer | None:
    # One licensed photo makes an observation match, whatever the licences of its others.
    photo = next((photo for photo in observation.get("photos") or () if _may_use(photo, licences)), None)
    if photo is None:
        return None
    return Offer(
        number=int(photo["id"]),
        url=photo["url"].replace("/square.", "/large."),
        licence=photo["license_code"],
        attribution=photo["attribution"],
        observer=observation["user"]["login"],
        observation=int(observation["id"]),
    )


def _without_author(name: str) -> str:
    """As iNaturalist writes it, which is also without `var.` or `subsp.`."""
    parsed = scientific_names([name]).get(name)
    return re.sub(r" \w+\.", "", parsed.text) if parsed and " " in parsed.text else name


def _called(hits: list[Any], name: str, *fields: str) -> list[Any]:
    return [hit for hit in hits if name.casefold() in ((hit.get(field) or "").casefold() for field in fields)]


def _describe(taxon: Any) -> str:
    fields = ("name", "rank", "preferred_common_name", "iconic_taxon_name")
    return ", ".join(taxon[field] for field in fields if taxon.get(field))
