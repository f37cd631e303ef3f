"""Joining a Ray cluster, or starting a private one: quietly, and with no request to anywhere else."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from holotype.cluster.sweeper import sweeping
from holotype.errors import HolotypeError, InputError

_ADDRESS = re.compile(r"local|auto|([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would copy the working folder, photos and all, to every machine.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_WHEN_JOINING = {
    # One try, of five seconds in all. Ray would try a wrong address for over ten minutes.
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_gcs_rpc_server_connect_timeout_s": "1",
    "RAY_py_gcs_connect_timeout_s": "3",
}


@contextmanager
def connected(address: str) -> Iterator[None]:
    if not _ADDRESS.fullmatch(address):
        raise InputError(
            f"{address!r} is not a cluster's address. Give local, auto, or the HOST:PORT that "
            "`ray start --head` printed. Ray Data does not run over ray:// or a dashboard's address."
        )
    os.environ.update(_SETTINGS)  # For good, since Ray Data looks at them again for every job.
    with ExitStack() as undo:
        # Ray reads some settings as it is imported.
        with patch.dict(os.environ, {} if address == "local" else _WHEN_JOINING):
            import ray

            if not ray.is_initialized():
                undo.enter_context(_started() if address == "local" else _joined(address))
            elif address != "auto":
                raise InputError("This program is connected to Ray already. Use that: Cluster('auto').")
        undo.enter_context(_quiet_ray_data())
        yield


@contextmanager
def on_loopback() -> Iterator[None]:
    """Nodes that are started within it neither listen to nor call on any other machine.

    Ray has no public switch for this. If a later one renames these, `patch.object` fails aloud.
    """
    from ray._private import ray_constants
    from ray._private.node import Node

    with (
        # The one-machine mode, which is the default on Windows and macOS. Outside it, Ray trades even an
        # explicit 127.0.0.1 for the address of the interface that leads to a public DNS server.
        patch.dict(os.environ, {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage reports off, this server would still ask which cloud it runs in.
        patch.object(Node, "start_api_server"),
    ):
        yield


@contextmanager
def _started() -> Iterator[None]:
    import ray

    with ExitStack() as undo:
        try:
            with on_loopback():
                _init("local")
            undo.enter_context(sweeping())
        except (OSError, RuntimeError, ValueError) as error:
            raise HolotypeError(f"Ray could not be started on this machine. {error}") from error
        finally:
            undo.callback(ray.shutdown, wait_for_processes=True)  # Before the sweep, so that it is orderly.
        yield


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        _join(address)
        yield
    finally:
        ray.shutdown()


def _join(address: str) -> None:
    from ray.exceptions import AuthenticationError

    try:
        _init(address)
    except AuthenticationError as error:
        raise HolotypeError(f"This machine needs the token of the cluster at {address}. {error}") from error
    except (ConnectionError, RuntimeError) as error:
        cause = str(error.__cause__ or error)
        if cause.startswith("Version mismatch"):
            raise HolotypeError(f"Every machine needs the same Ray and Python. {cause}") from error
        raise InputError(
            f"Could not join a Ray cluster at {address}. Check the address with `ray status`, and that this "
            "machine is in the cluster: ray start --address=HOST:PORT --num-cpus=0"
        ) from error


def _init(address: str) -> None:
    import ray

    # What workers print would otherwise come out on standard output, in the table.
    ray.init(address, include_dashboard=False, log_to_driver=False, logging_level=logging.CRITICAL)


@contextmanager
def _quiet_ray_data() -> Iterator[None]:
    """Its log files, in Ray's session folder, still get everything."""
    import ray.data  # noqa: F401 (importing it sets its handlers up)

    def nothing(record: logging.LogRecord) -> bool:
        return False

    with ExitStack() as undo:
        for handler in logging.getLogger("ray.data").handlers:
            if isinstance(handler, logging.StreamHandler):
                handler.addFilter(nothing)
                undo.callback(handler.removeFilter, nothing)
        yield
