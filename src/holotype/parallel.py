"""Running one function over many photos, on every core."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, cached_property
from typing import Any

import numpy  # noqa: F401 (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

# Each worker may hold a decoded photo, so a very large machine must not mean very large memory.
_MOST_WORKERS = 16


def workers() -> int:
    """The number of cores that this process may use."""
    return min(os.process_cpu_count() or 1, _MOST_WORKERS)


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, lazily and in order. Decoders and ONNX Runtime release the GIL, so threads suffice."""
    count = workers()
    with single_blas_thread():
        # The spare thread keeps a core busy while another waits for the disk or the GIL.
        pool, abandoned = ThreadPoolExecutor(count + 1), False
        try:
            yield from pool.map(function, items, buffersize=8 * count)
        except GeneratorExit:
            abandoned = True
            raise
        finally:
            # The garbage collector may close an abandoned job from any thread, which must not wait on others.
            pool.shutdown(wait=not abandoned, cancel_futures=True)


class computed_once[R](cached_property[R]):
    """A `cached_property` with a lock, so that concurrent threads compute a large value only once."""

    def __init__(self, compute: Callable[[Any], R]) -> None:
        super().__init__(compute)
        self._first = threading.RLock()

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        with self._first:
            return super().__get__(instance, owner)


class _BlasLimit:
    """The limit holds for the whole process, so it is lifted only when its last user leaves."""

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._lock = threading.RLock()
        self._users = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._restore.enter_context(self._libraries.limit(limits=1))

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._restore.close()


@cache
def single_blas_thread() -> _BlasLimit:
    """Within it, NumPy's threads do not fight ours, and its last digits do not depend on the core count."""
    return _BlasLimit()
