"""When and where a photo was taken."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL.ExifTags import GPS, Base

type Tags = Mapping[int, Any]
"""One directory of EXIF tags, as Pillow reads it."""

_TIME = re.compile(r"(\d{4})\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)\D(\d\d)")


@dataclass(frozen=True, slots=True)
class Metadata:
    taken_at: datetime | None = None
    """What the camera's clock showed. It has no time zone."""
    latitude: float | None = None
    """Decimal degrees, negative in the south."""
    longitude: float | None = None
    """Decimal degrees, negative in the west."""

    @classmethod
    def from_tags(cls, exif: Tags, gps: Tags) -> Metadata:
        """Read the Exif and GPS directories. What is missing or cannot be true stays None."""
        # The plain DateTime tag is left out: editors set it to when they saved the file.
        taken_at = (
            _time(exif.get(Base.DateTimeOriginal))
            or _time(exif.get(Base.DateTimeDigitized))
            or _reconyx_time(exif.get(Base.MakerNote))
        )
        latitude = _degrees(gps.get(GPS.GPSLatitude), gps.get(GPS.GPSLatitudeRef), "NS", limit=90)
        longitude = _degrees(gps.get(GPS.GPSLongitude), gps.get(GPS.GPSLongitudeRef), "EW", limit=180)
        # A receiver without a fix writes zeros.
        if latitude is None or longitude is None or latitude == longitude == 0:
            return cls(taken_at)
        return cls(taken_at, latitude, longitude)


def _time(text: object) -> datetime | None:
    found = _TIME.search(str(text))
    if not found:
        return None
    year, month, day, hour, minute, second = map(int, found.groups())
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def _reconyx_time(note: object) -> datetime | None:
    """Reconyx HyperFire trail cameras keep the time only in their maker note (layout from ExifTool)."""
    if not isinstance(note, bytes) or not note.startswith(b"\x01\xf1"):
        return None
    try:
        second, minute, hour, month, day, year = struct.unpack_from("<6H", note, offset=22)
        return datetime(year, month, day, hour, minute, second)
    except struct.error, ValueError:
        return None


def _degrees(parts: Any, reference: object, hemispheres: str, limit: int) -> float | None:
    """Degrees, minutes and seconds as one signed number. `hemispheres` names the positive one first."""
    hemisphere = reference[:1].upper() if isinstance(reference, str) else None
    if hemisphere not in tuple(hemispheres):
        return None
    try:
        degrees, minutes, seconds = map(float, parts)
    except TypeError, ValueError, ZeroDivisionError:
        return None
    angle = degrees + minutes / 60 + seconds / 3600
    if not 0 <= angle <= limit:  # A zero denominator gives NaN, which fails this too.
        return None
    return round(angle if hemisphere == hemispheres[0] else -angle, 7)
