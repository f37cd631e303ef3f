"""How a long job tells its caller where it is. The commands draw a bar; the API is silent by default."""

from collections.abc import Iterable
from typing import Protocol


class Progress(Protocol):
    def __call__[T](self, items: Iterable[T], label: str, total: int | None) -> Iterable[T]:
        """Yield `items` unchanged, counting them as they pass."""


def silent[T](items: Iterable[T], label: str, total: int | None) -> Iterable[T]:
    return items
