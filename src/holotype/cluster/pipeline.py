"""The Ray Data pipeline: orders in, and their outcomes back in the same order."""

import logging
import math
import warnings
from collections.abc import Generator, Iterator
from itertools import islice

import ray
import ray.data
from ray.data.exceptions import ExecutionTimeoutError
from ray.exceptions import RayError, RayTaskError

from holotype.cluster.kit import Kit
from holotype.cluster.messages import Order, Outcome, to_table
from holotype.cluster.worker import work
from holotype.errors import HolotypeError

_LEAST, _MOST = 32, 256
"""Photos in a batch. A core stands idle for about 0.2 s between two."""
_RETRIES = 4
"""Of a batch whose worker died. Ray Data would never give up."""

log = logging.getLogger(__name__)


def outcomes_of(orders: Iterator[Order], count: int, kit: Kit, with_features: bool) -> Generator[Outcome]:
    if not ray.available_resources().get("CPU"):
        log.warning("The cluster has no free core, so the job waits for one.")
    cores = int(ray.cluster_resources().get("CPU", 1))
    dataset = ray.data.from_blocks([to_table(islice(orders, size)) for size in batch_sizes(count, cores)])
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    dataset.context.raise_original_map_exception = True
    # Tasks, not actors: a lost actor's batches wait until it has a core again, which after the loss of a
    # whole machine is never. A task runs again wherever a core comes free.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "`ray_remote_args`")  # `max_retries` has no other way in yet.
        dataset = dataset.map_batches(
            work,
            fn_args=(kit, with_features),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=1,
            max_retries=_RETRIES,
        )
    try:
        for table in dataset.iter_batches(batch_size=None, batch_format="pyarrow"):
            yield from (Outcome(**row) for row in table.to_pylist())
    except ExecutionTimeoutError as error:
        raise HolotypeError("The cluster has long made no progress. See `ray status`.") from error
    except RayError as error:
        raise _explained(error) from error


def batch_sizes(count: int, cores: int) -> Iterator[int]:
    """Small at first, so that results and faults show soon, and at last, so that the cores end together."""
    least, sent = min(_LEAST, math.ceil(count / cores)), 0
    while left := count - sent:
        size = min(max(min(sent, left) // cores, least), _MOST, left)
        yield size
        sent += size


def _explained(error: RayError) -> HolotypeError:
    if not isinstance(error, RayTaskError):
        return HolotypeError(
            f"The cluster kept losing the workers for one batch of photos ({type(error).__name__}). They may "
            "be short of memory. Run this again: the job goes on from where it stopped."
        )
    if isinstance(error.cause, HolotypeError):
        return error.cause
    # Ray may put a whole traceback in the message.
    last_line = f"{type(error.cause).__name__}: {error.cause}".strip().splitlines()[-1]
    return HolotypeError(
        f"A worker failed. Check that every machine has the same Holotype and extras.\n{last_line}"
    )
