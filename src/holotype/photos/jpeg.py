"""Decoding a JPEG at reduced scale, and only if all of it is there."""

from io import BytesIO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from holotype.errors import PhotoError

_END = b"\xff\xd9"
_FILLER = ((128, 128, 128), 128)
"""What libjpeg paints where it has no data, in colour and in grey."""
_PADDING = bytes(4096)


def load_jpeg(image: JpegImageFile, data: bytes, scale: int) -> Image.Image:
    """Decode `image`, freshly opened from `data`, at 1/`scale` of its size.

    Pillow notices a file that simply stops. But recovery tools close what they found with an end marker,
    and a failed copy leaves zeros, and libjpeg makes half a picture of those without complaint.
    """
    assert image.fp
    after_header = image.fp.tell()  # The header may hold a thumbnail, with an end marker of its own.
    if data.endswith(_PADDING) and data.find(_END, after_header) < 0:
        raise PhotoError("The file is cut short: it ends in zeros, as after a copy that failed.")
    _load(image, len(data), scale)
    if image.getpixel((image.width - 1, image.height - 1)) in _FILLER and _wants_more(image, data, scale):
        raise PhotoError("The file is cut short: the end of the picture is missing.")
    return image


def _load(image: JpegImageFile, length: int, scale: int) -> JpegImageFile:
    image.draft("RGB", (max(image.width // scale, 1), max(image.height // scale, 1)))
    image.decodermaxblock = length  # In one call, without taking the GIL back between blocks.
    image.load()
    return image


def _wants_more(decoded: Image.Image, data: bytes, scale: int) -> bool:
    """Whether more data would change the picture. A photo with a truly grey corner does not change."""
    longer = data.removesuffix(_END) + bytes(range(255)) * 4 + _END
    return _load(JpegImageFile(BytesIO(longer)), len(longer), scale).tobytes() != decoded.tobytes()
