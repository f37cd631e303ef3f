"""Camera RAW files, read through the preview that the camera put in them."""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import Base

from holotype.errors import PhotoError
from holotype.photos.exif import exif_of, metadata_of, parse_tiff_tags
from holotype.photos.metadata import Metadata

_TIFF = (b"II*\0", b"MM\0*")
_ALMOST_TIFF = (b"IIRO", b"IIRS", b"MMOR", b"IIU\0")  # ORF and RW2 change only the magic number.
_RAF = b"FUJIFILMCCD-RAW"
_SENSOR_MOSAIC = 32803
_SMALLEST_PREVIEW = 1000
_HEADER_BYTES = 1 << 20
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


@dataclass(frozen=True, slots=True)
class Preview:
    picture: bytes | Image.Image
    """A JPEG file or pixels, the way up that the sensor lay."""
    orientation: int
    metadata: Metadata


def read_raw(data: bytes) -> Preview | None:
    """The picture in a RAW file, or None if `data` is something else, such as an ordinary TIFF."""
    tags = parse_tiff_tags(data) if data.startswith(_TIFF) else Image.Exif()
    surely_raw = _is_surely_raw(data, tags)
    # NEF and ARW files keep the photo in a subdirectory, but so may a microscope's TIFF. LibRaw knows.
    if not surely_raw and Base.SubIFDs not in tags:
        return None

    import rawpy

    try:
        with rawpy.imread(BytesIO(data)) as raw:
            orientation = _ORIENTATION_OF_FLIP[raw.sizes.flip]
            picture = _embedded_preview(raw) or _develop(raw)
    except rawpy.LibRawError as error:
        if not surely_raw:
            return None
        raise PhotoError("The RAW file is cut short, damaged, or from a camera that is too new.") from error
    return Preview(picture, orientation, _metadata(data, picture))


def _is_surely_raw(data: bytes, tags: Image.Exif) -> bool:
    is_cr2 = data.startswith(_TIFF) and data[8:10] == b"CR"
    starts_with_thumbnail = tags.get(Base.NewSubfileType) == 1 and Base.SubIFDs in tags
    return (
        data.startswith((*_ALMOST_TIFF, _RAF))
        or is_cr2
        or _is_cr3(data)
        or starts_with_thumbnail
        or Base.DNGVersion in tags
        or tags.get(Base.PhotometricInterpretation) == _SENSOR_MOSAIC
    )


def _is_cr3(data: bytes) -> bool:
    return data[4:12] == b"ftypcrx "


def _embedded_preview(raw: Any) -> bytes | Image.Image | None:
    """The largest preview, unless it is a mere thumbnail."""
    import rawpy

    try:
        preview = raw.extract_thumb()
    except rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError:
        return None
    is_jpeg = preview.format == rawpy.ThumbFormat.JPEG
    image = Image.open(BytesIO(preview.data), formats=["JPEG"]) if is_jpeg else Image.fromarray(preview.data)
    if max(image.size) < min(_SMALLEST_PREVIEW, max(raw.sizes.width, raw.sizes.height) // 2):
        return None
    return preview.data if is_jpeg else image


def _develop(raw: Any) -> Image.Image:
    return Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0))


def _metadata(data: bytes, picture: bytes | Image.Image) -> Metadata:
    if _is_cr3(data):
        return Metadata.from_tags(_cr3_tags(data, b"CMT2"), _cr3_tags(data, b"CMT4"))
    if data.startswith(_RAF):
        # The only EXIF of a RAF file is that of its preview.
        return (
            metadata_of(exif_of(Image.open(BytesIO(picture)))) if isinstance(picture, bytes) else Metadata()
        )
    if data.startswith(_ALMOST_TIFF):
        data = _TIFF[data.startswith(b"MM")] + data[4:]
    return metadata_of(parse_tiff_tags(data))


def _cr3_tags(data: bytes, box: bytes) -> Image.Exif:
    """A CR3 file keeps each EXIF directory as a little TIFF file, in a box of its own."""
    start = data.find(box + _TIFF[0], 0, _HEADER_BYTES)
    return parse_tiff_tags(data[start + len(box) : _HEADER_BYTES]) if start >= 0 else Image.Exif()
