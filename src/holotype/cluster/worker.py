"""A worker's part: the job of one machine, with everything that it would cache sent back instead."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from socket import gethostname

import pyarrow
from safetensors.numpy import save

from holotype.cluster.kit import Kit
from holotype.cluster.messages import Order, Outcome, stamp_of, to_table
from holotype.errors import PhotoError
from holotype.features.cache import Facts, FeatureCache, Features
from holotype.features.specimen import Specimen
from holotype.identifier.job import Job
from holotype.parallel import single_blas_thread
from holotype.results.records import dump_result

_unpacked = lru_cache(maxsize=1)(Kit.unpack)  # Ray gives a process one batch after another.


def work(orders: pyarrow.Table, kit: Kit, with_features: bool) -> pyarrow.Table:
    job = _unpacked(kit)
    with single_blas_thread():
        return to_table([_outcome(job, Order(**row), with_features) for row in orders.to_pylist()])


def _outcome(job: Job, order: Order, with_features: bool) -> Outcome:
    notes, blank = _Notes(), Outcome(order.name, gethostname())
    try:
        rows = replace(job, boxes=order.boxes).rows(Specimen(order.path, notes))
    except PhotoError as error:
        return replace(blank, failure=str(error))
    return replace(
        blank,
        stamp=notes.stamp,
        rows=list(map(dump_result, rows)),
        facts=notes.kept_facts,
        features=save(notes.kept_features if with_features else {}),
    )


class _Notes(FeatureCache):
    """The cache of one photo, in memory. Machines may share a home folder, and must not share SQLite."""

    def __init__(self) -> None:
        self.stamp = ""
        self.kept_facts = b""
        self.kept_features: dict[str, Features] = {}

    def facts(self, path: Path, status: os.stat_result) -> None:
        return None

    def keep_facts(self, path: Path, status: os.stat_result, facts: Facts) -> None:
        self.stamp, self.kept_facts = stamp_of(status), facts.to_bytes()

    def features(self, key: str) -> Features | None:
        return self.kept_features.get(key)

    def keep_features(self, key: str, features: Features) -> None:
        self.kept_features[key] = features.copy(order="C")  # Safetensors takes no other order.
