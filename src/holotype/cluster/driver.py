"""The driver's part: send out the photos that its cache cannot answer, and cache what comes back.

The driver's cache is the only one. So a job goes on after any machine has died, on whichever workers
there are then, and the review page finds every feature.
"""

import os
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NoReturn

from safetensors.numpy import load

from holotype.cluster.kit import Kit
from holotype.cluster.messages import Order, Outcome, stamp_of
from holotype.cluster.pipeline import outcomes_of
from holotype.errors import HolotypeError, PhotoError
from holotype.features.cache import Facts
from holotype.features.specimen import Specimen
from holotype.files import sha256_of
from holotype.identifier.job import Job
from holotype.identifier.result import Result, Status
from holotype.parallel import in_threads, single_blas_thread
from holotype.photos.box import Box
from holotype.progress import Progress
from holotype.results.records import load_result


def drive(job: Job, photos: Sequence[Path], progress: Progress) -> Generator[list[Result]]:
    """The rows of each photo, in order."""
    started = time.time()
    wanted = [True] * len(photos)
    if job.cache:
        checks = in_threads(partial(_needs_reading, job), photos)
        wanted = list(progress(checks, "Looking in the cache", len(photos)))
    if not any(wanted):
        yield from in_threads(job, photos)
        return

    boxes = job.boxes or {}
    orders = (Order.of(path, boxes.get(path)) for path in compress(photos, wanted))
    outcomes = outcomes_of(orders, sum(wanted), Kit.pack(job), with_features=job.cache is not None)
    with closing(outcomes), single_blas_thread():
        for path, is_sent in zip(photos, wanted, strict=True):
            yield _received(job, path, next(outcomes), started) if is_sent else job(path)


class _PixelsNeededError(Exception):
    pass


class _Unopened(Specimen):
    def pixels(self, side: int, box: Box | None = None) -> NoReturn:
        raise _PixelsNeededError


def _needs_reading(job: Job, path: Path) -> bool:
    """With a new reference, a photo is scored again from its cached features, and that needs no worker."""
    try:
        if not (job.cache and job.cache.facts(path, path.stat())):
            return True
        job.rows(_Unopened(path, job.cache))
    except _PixelsNeededError, PhotoError, OSError:
        return True
    return False


def _received(job: Job, path: Path, outcome: Outcome, started: float) -> list[Result]:
    if outcome.name != os.fsencode(path):
        raise HolotypeError(f"Ray returned another photo's result in place of that of {path}.")
    status = _status_if_same(path, outcome)
    if status is None:
        return _second_opinion(job, path, outcome, started)
    if job.cache:
        job.cache.keep_facts(path, status, Facts.from_bytes(outcome.facts))
        for key, features in load(outcome.features).items():
            job.cache.keep_features(key, features)
    return [load_result(row, path) for row in outcome.rows]


def _status_if_same(path: Path, outcome: Outcome) -> os.stat_result | None:
    """The file's status here, if the worker read the file that this machine has."""
    if outcome.failure:
        return None
    try:
        status = path.stat()
        # Machines that each hold a copy may differ in its time.
        if (
            stamp_of(status) == outcome.stamp
            or sha256_of(path).hex() == Facts.from_bytes(outcome.facts).digest
        ):
            return status
    except OSError:
        pass
    return None


def _second_opinion(job: Job, path: Path, outcome: Outcome, started: float) -> list[Result]:
    """Only the driver can tell a bad photo, which costs one row, from a worker that would fail them all."""
    rows = job(path)
    # A file that changed during the job may have been on its way from a camera when the worker read it.
    if rows[0].status is Status.ERROR or path.stat().st_ctime >= started:
        return rows
    raise HolotypeError(
        f"This machine can read {path}, but the worker {outcome.machine} cannot. "
        f"{outcome.failure or 'It has another file by that name.'}\n"
        "Every machine needs the photos at the same path. Mount them there, and run this again."
    )
