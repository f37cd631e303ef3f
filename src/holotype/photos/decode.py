"""From a file's bytes to upright RGB pixels, decoding no more of them than is asked for."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BytesIO
from math import ceil, floor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from holotype.errors import PhotoError
from holotype.photos.box import Box
from holotype.photos.colour import from_array, to_rgb
from holotype.photos.exif import exif_of, metadata_of, orientation_of
from holotype.photos.jpeg import load_jpeg
from holotype.photos.likeness import fingerprint_of
from holotype.photos.metadata import Metadata
from holotype.photos.raw import read_raw

MAX_PIXELS = 500_000_000
"""Larger photos are refused."""
KEPT_PIXELS = 32_000_000
"""Larger photos are never held at full size, but at a half or a quarter of it."""

# Pillow's own limit is below what some cameras take. Ours replaces it, with an error instead of a warning.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_SCALES = (1, 2, 4, 8)
_TOO_LARGE = f"The photo is over the limit of {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_one_large_photo_at_a_time = threading.Lock()


class Photo:
    """A photo, decoded on demand. One thread uses it at a time.

    A JPEG is decoded only when its pixels are needed, so `pixels` and `fingerprint` can raise
    `PhotoError` just as the constructor can.
    """

    size: tuple[int, int]
    """Width and height, upright and at full size."""
    metadata: Metadata

    def __init__(self, source: bytes | Image.Image | NDArray[Any]) -> None:
        self._jpeg: bytes | None = None
        self._header: JpegImageFile | None = None
        self._decoded: dict[int, Image.Image] = {}
        with _naming_the_cause():
            preview = read_raw(source) if isinstance(source, bytes) else None
            picture = preview.picture if preview else source
            image = _open(picture)
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(_TOO_LARGE)
            self._finest = next(s for s in _SCALES if image.width * image.height <= KEPT_PIXELS * s * s)

            if isinstance(picture, bytes) and isinstance(image, JpegImageFile):
                self._jpeg, self._header = picture, image
            else:
                with self._memory_for_full_size():
                    image.load()
                    rgb = to_rgb(image, self._finest)

            # Only now: Pillow turns a TIFF upright as it loads, and then drops the tag.
            exif = exif_of(image)
        self._orientation = preview.orientation if preview else orientation_of(exif)
        self.metadata = preview.metadata if preview else metadata_of(exif)
        self.size = (image.height, image.width) if self._orientation >= 5 else image.size
        if self._jpeg is None:
            self._decoded[self._finest] = self._turned_upright(rgb)

    @property
    def fingerprint(self) -> bytes:
        """A tiny likeness, for `group_bursts`."""
        # The networks ask for about this side too, so it seldom costs a second decoding.
        return fingerprint_of(self.pixels(224))

    def pixels(self, side: int, box: Box | None = None) -> Image.Image:
        """The upright RGB pixels of `box`, or of the whole photo, as an image that the caller may change.

        They come at 1/8, 1/4, 1/2 or full size: the smallest that leaves `side` pixels on both sides.
        """
        width, height = self.size
        box = box or Box(0, 0, width, height)
        if not box.shared_area(Box(0, 0, width, height)):
            raise PhotoError(f"The box {tuple(box)} lies outside the photo, which is {width} × {height}.")
        enough = [scale for scale in _SCALES if min(box.width, box.height) >= side * scale]
        image = self._at_scale(max([self._finest, *enough]))

        across, down = image.width / width, image.height / height
        left, top = max(floor(box.left * across), 0), max(floor(box.top * down), 0)
        right, bottom = min(ceil(box.right * across), image.width), min(ceil(box.bottom * down), image.height)
        return image.crop((left, top, right, bottom))

    def _at_scale(self, scale: int) -> Image.Image:
        if scale not in self._decoded:
            if self._jpeg is None:
                self._decoded[scale] = self._decoded[self._finest].reduce(scale // self._finest)
            else:
                with _naming_the_cause():
                    self._decoded[scale] = self._turned_upright(self._decode_jpeg(self._jpeg, scale))
        return self._decoded[scale]

    def _decode_jpeg(self, data: bytes, scale: int) -> Image.Image:
        # Pillow decodes an opened file once, so each further scale opens it anew.
        header, self._header = self._header or JpegImageFile(BytesIO(data)), None
        # A progressive JPEG takes the memory of its full size at any scale.
        with self._memory_for_full_size() if header.info.get("progressive") else nullcontext():
            return to_rgb(load_jpeg(header, data, scale))

    def _turned_upright(self, image: Image.Image) -> Image.Image:
        return image.transpose(_TURNS[self._orientation]) if self._orientation in _TURNS else image

    def _memory_for_full_size(self) -> AbstractContextManager[object]:
        return _one_large_photo_at_a_time if self._finest > 1 else nullcontext()


def refuse_half_pictures() -> None:
    """Some libraries, MegaDetector among them, tell Pillow on import to fill in a file that is cut short."""
    ImageFile.LOAD_TRUNCATED_IMAGES = False


def _open(source: bytes | Image.Image | NDArray[Any]) -> Image.Image:
    """Read the header. The format is told by content, since names lie."""
    if isinstance(source, np.ndarray):
        return from_array(source)
    if isinstance(source, Image.Image):
        return source
    if not source:
        raise PhotoError("The file is empty.")
    if source[4:8] == b"ftyp" and source[8:12] in _HEIF_BRANDS and b"avif" not in source[16:32]:
        from pillow_heif import HeifImageFile

        return HeifImageFile(BytesIO(source))
    return Image.open(BytesIO(source), formats=_FORMATS)


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    refuse_half_pictures()
    try:
        yield
    except PhotoError, ImportError, MemoryError:
        raise  # The last two are faults of this machine, not of the photo.
    except Image.DecompressionBombError as error:
        raise PhotoError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PhotoError("The file is not a photo in a known format, or its header is damaged.") from error
    except Exception as error:  # Decoders raise nearly every built-in exception on damaged data.
        raise PhotoError(f"The file is cut short or damaged ({str(error).strip()}).") from error
