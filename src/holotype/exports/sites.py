"""Places and dates by folder, for photos that carry none."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime
from pathlib import Path, PureWindowsPath

from holotype.photos.tables import Row, read_table
from holotype.results.table import plain

_ALIASES = {
    "folder": ("path", "directory", "site", "camera"),
    "latitude": ("lat", "decimal_latitude"),
    "longitude": ("lon", "long", "lng", "decimal_longitude"),
    "date": ("event_date", "taken_at"),
    "locality": ("place", "location"),
    "country_code": (),
    "uncertainty": ("coordinate_uncertainty_in_meters",),
}
_MONTH_OR_YEAR = re.compile(r"(1[6-9]|20)\d\d(-(0[1-9]|1[0-2]))?")
_SPELLINGS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%d %B %Y", "%d %b %Y")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Site:
    position: tuple[float, float] | None = None
    date: str | None = None
    """ISO 8601: a day, a month, a year, or two of them around a slash."""
    locality: str | None = None
    country_code: str | None = None
    uncertainty: float | None = None
    """Of `position`, in metres."""


class Sites:
    """A row's folder is the last name or names of a folder. It covers subfolders, and `.` covers all."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._sites: dict[tuple[str, ...], Site] = {}
        self._unused: dict[tuple[str, ...], str] = {}
        self._found: dict[Path, Site] = {}
        for row in read_table(file, ["folder"], list(_ALIASES)[1:], _ALIASES) if file else ():
            if not row["folder"]:
                raise row.error("the folder is empty. Name one, or put . for all photos.")
            key = tuple(plain(part) for part in PureWindowsPath(row["folder"]).parts if part != "..")
            site = _read_site(row)
            if self._sites.setdefault(key, site) != site:
                raise row.error(f"the folder {row['folder']} was already given other values.")
            self._unused[key] = row["folder"]

    def of(self, folder: Path) -> Site:
        """What is known of a folder. Its own row goes before that of a folder above it, cell by cell."""
        if folder not in self._found:
            parts = tuple(map(plain, PureWindowsPath(folder).parts))
            endings = (parts[start:end] for end in range(1, len(parts) + 1) for start in reversed(range(end)))
            site = Site()
            for key in ((), *endings):
                if key in self._sites:
                    site = _overlay(site, self._sites[key])
                    self._unused.pop(key, None)
            self._found[folder] = site
        return self._found[folder]

    def warn_of_unused(self) -> None:
        if self._unused:
            log.warning(
                "No photo is in these folders of %s: %s.", self._file, ", ".join(self._unused.values())
            )


def _overlay(under: Site, over: Site) -> Site:
    values = {field.name: getattr(over, field.name) for field in fields(Site)}
    return replace(under, **{name: value for name, value in values.items() if value is not None})


def _read_site(row: Row) -> Site:
    latitude, longitude, position = row.number("latitude"), row.number("longitude"), None
    if latitude is not None or longitude is not None:
        if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 180:
            raise row.error("give both latitude (-90 to 90) and longitude (-180 to 180), in decimal degrees.")
        position = (latitude, longitude)
    country = row["country_code"].upper()
    if not re.fullmatch(r"([A-Z]{2})?", country):
        raise row.error(f"country_code is “{row['country_code']}”. Give two letters, such as BR.")
    uncertainty = row.number("uncertainty")
    if uncertainty is not None and not (
        uncertainty > 0 and re.fullmatch(r"\d+([.,]\d\d?)?", row["uncertainty"])
    ):
        raise row.error(f"uncertainty is “{row['uncertainty']}”. Give metres, without thousands separators.")

    ends = row["date"].split("/") if row["date"].count("/") == 1 else [row["date"]]
    date = "/".join(_iso_date(row, end.strip()) for end in ends) if row["date"] else None
    site = Site(position, date, row["locality"] or None, country or None, uncertainty)
    if site == Site() and not row.cells.keys() & (_ALIASES.keys() - {"folder"}):
        raise row.error("there is no column called latitude, longitude, date or locality.")
    return site


def _iso_date(row: Row, text: str) -> str:
    """Spreadsheets respell dates. A spelling is taken if it can mean only one day."""
    if _MONTH_OR_YEAR.fullmatch(text):
        return text
    day = re.sub(r"[T ]\d\d?:\d\d.*", "", text)
    readings = set()
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            readings.add(datetime.strptime(day, spelling).date().isoformat())
    if len(readings) != 1:
        doubt = f"could be {' or '.join(sorted(readings))}" if readings else "is not understood"
        raise row.error(f"the date “{row['date']}” {doubt}. Write it as 2026-05-17.")
    return readings.pop()
