"""A cluster as the API shows it. Ray is imported only once it is entered."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

from holotype.errors import InputError
from holotype.extras import require_extra
from holotype.identifier.job import Job
from holotype.identifier.result import Result
from holotype.progress import Progress, silent


class Cluster:
    """Ray's workers, for `Identifier.identify(photos, cluster=...)` inside a `with` block.

    `address` is the head's `HOST:PORT`, `auto` for the cluster that this machine belongs to, or `local`
    for one that is started here and stopped when the block ends.
    """

    def __init__(self, address: str, *, progress: Progress = silent) -> None:
        require_extra("cluster", "A cluster")
        self.address = address
        self._progress = progress
        self._open: ExitStack | None = None

    def __enter__(self) -> Self:
        from holotype.cluster.connection import connected

        opening = ExitStack()
        opening.enter_context(connected(self.address))
        self._open = opening
        return self

    def __exit__(self, *error: Any) -> None:
        opened, self._open = self._open, None
        if opened:
            opened.close()

    def run(self, job: Job, photos: Sequence[Path]) -> Iterator[list[Result]]:
        """The rows of each photo, lazily and in order."""
        from holotype.cluster.driver import drive

        # A job that was left unfinished is stopped before Ray is.
        yield from self._opened().enter_context(closing(drive(job, photos, self._progress)))
        self._opened()  # Being stopped must not look like having finished.

    def _opened(self) -> ExitStack:
        if self._open is None:
            raise InputError(
                "Take a cluster's results inside its block: with Cluster(address) as cluster: ..."
            )
        return self._open
