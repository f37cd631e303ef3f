"""Reading EXIF that may be broken. A fault in it costs the cells that it would fill, never the photo."""

import warnings

from PIL import Image
from PIL.ExifTags import IFD, Base

from holotype.photos.metadata import Metadata, Tags

warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(TiffImagePlugin|JpegImagePlugin)")

# Pillow raises nearly every built-in exception on malformed tags, hence the wide catches below.


def exif_of(image: Image.Image) -> Image.Exif:
    try:
        return image.getexif()
    except Exception:
        return Image.Exif()


def parse_tiff_tags(data: bytes) -> Image.Exif:
    """The first directory of anything laid out as a TIFF file, whether or not Pillow can decode it."""
    exif = Image.Exif()
    try:
        exif.load(data)
    except Exception:
        return Image.Exif()
    return exif


def orientation_of(exif: Image.Exif) -> int:
    """1 to 8, where 1 is upright."""
    orientation = _tag(exif, Base.Orientation)
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def metadata_of(exif: Image.Exif) -> Metadata:
    # RAW files that follow TIFF/EP keep the time in their first directory.
    first: Tags = {Base.DateTimeOriginal: _tag(exif, Base.DateTimeOriginal)}
    return Metadata.from_tags({**first, **_directory(exif, IFD.Exif)}, _directory(exif, IFD.GPSInfo))


def _tag(exif: Image.Exif, which: Base) -> object:
    try:
        return exif.get(which)
    except Exception:
        return None


def _directory(exif: Image.Exif, which: IFD) -> Tags:
    try:
        return exif.get_ifd(which) if which in exif else {}
    except Exception:
        return {}
