"""A photo's file or pixels, read and decoded only when the cache cannot answer."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISREG
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from holotype.errors import PhotoError
from holotype.features.cache import Facts, FeatureCache
from holotype.photos.decode import Photo

type Source = Path | bytes | Image.Image | NDArray[Any]

MAX_FILE_BYTES = 2 * 10**9


class Original:
    def __init__(self, source: Source, cache: FeatureCache | None) -> None:
        self.source = source
        self.cache = cache
        self._photo: Photo | None = None
        self._facts: Facts | None = None

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            self._facts = self._recall(self.source) if isinstance(self.source, Path) else self._open()[1]
        return self._facts

    @property
    def photo(self) -> Photo:
        known = self.facts
        if self._photo is not None:
            return self._photo
        photo, found = self._open()
        if found.digest != known.digest:
            self.release()
            raise PhotoError("The file changed while it was being identified.")
        return photo

    def release(self) -> None:
        """Give back the memory of the pixels. They are decoded again if they are needed."""
        self._photo = None

    def _recall(self, path: Path) -> Facts:
        with _reading():
            status = path.stat()
        if not S_ISREG(status.st_mode):
            raise PhotoError("It is not an ordinary file.")
        if status.st_size > MAX_FILE_BYTES:
            raise PhotoError(f"The file is over the limit of {MAX_FILE_BYTES // 10**9} GB.")
        if self.cache and (facts := self.cache.facts(path, status)):
            return facts
        facts = self._open()[1]
        if self.cache:
            self.cache.keep_facts(path, status, facts)
        return facts

    def _open(self) -> tuple[Photo, Facts]:
        with _reading():
            content = self.source.read_bytes() if isinstance(self.source, Path) else self.source
        photo = Photo(content)
        if not isinstance(content, bytes):
            pixels = photo.pixels(max(photo.size))
            content = f"{pixels.size}".encode() + pixels.tobytes()
        facts = Facts(hashlib.sha256(content).hexdigest(), photo.size, photo.metadata, photo.fingerprint)
        self._photo = photo
        return photo, facts


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise PhotoError("The file is gone, or is a link to nothing.") from error
    except OSError as error:
        raise PhotoError(f"The file cannot be read: {error.strerror}.") from error
