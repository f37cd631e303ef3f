"""A table's photos as JPEGs that any browser shows: upright, and without their metadata."""

from io import BytesIO

from PIL import Image

from holotype.errors import PhotoError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.photos.box import Box
from holotype.results.row import Row

FULL_SIZE = 16_000  # Browsers refuse to draw much more.
_MARGIN = 0.12


def specimen_of(row: Row, cache: FeatureCache | None = None, region: Box | None = None) -> Specimen:
    """The row's photo. Raises `PhotoError` if it is absent, or is no longer what was identified."""
    specimen = Specimen(row.path, cache, region)
    if specimen.digest != row.digest:
        raise PhotoError("The file has changed since it was identified.")
    return specimen


def picture(row: Row, side: int, close_up: bool = False) -> bytes:
    """The photo, or the animal in it, at most `side` pixels long."""
    specimen = specimen_of(row)
    frame = specimen.frame
    if close_up and row.box and row.box.shared_area(frame):
        frame = row.box.with_margin(_MARGIN, frame)
    short_side = side * min(frame.width, frame.height) // max(frame.width, frame.height)
    image = specimen.pixels(max(short_side, 1), frame)
    image.thumbnail((side, side), Image.Resampling.BICUBIC)
    jpeg = BytesIO()
    image.save(jpeg, "JPEG", quality=90, subsampling=0)
    return jpeg.getvalue()
