import os
from types import SimpleNamespace

import psutil
import pytest

from holotype.cluster.connection import on_loopback


@pytest.fixture(scope="module", autouse=True)
def _own_token():
    """No node or driver reads or writes the user's token."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", "a token for the tests")
        yield


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """A real cluster of two nodes. Each has a `home` of its own, with no models and no way to get them."""
    from ray.cluster_utils import Cluster

    ray_cluster, homes = Cluster(shutdown_at_exit=False), []

    def add(**options):
        home = tmp_path_factory.mktemp("home")
        homes.append(home)
        with pytest.MonkeyPatch.context() as patch:
            for name in ("HOLOTYPE_MODELS", "HOLOTYPE_CACHE", "HF_HOME"):
                patch.setenv(name, str(home / name))
            patch.setenv("HF_HUB_OFFLINE", "1")
            patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
            return ray_cluster.add_node(
                num_cpus=1, include_dashboard=False, include_log_monitor=False, **options
            )

    with on_loopback():
        try:
            # A dead node is noticed in two seconds, not fifteen. A slow one still has ten to answer.
            add(_system_config={"health_check_period_ms": 400})
            second = add()
            yield SimpleNamespace(
                address=ray_cluster.address,
                homes=homes,
                kill_second=lambda: ray_cluster.remove_node(second, allow_graceful=False),
            )
        finally:
            ray_cluster.shutdown()


@pytest.fixture(scope="session")
def busy_workers():
    """The processes that are identifying photos now, among those that a process has started."""

    def busy_workers(parent=None):
        ours = {each.pid for each in psutil.Process(parent or os.getpid()).children(recursive=True)}
        every = psutil.process_iter(["cmdline"])
        return [each for each in every if each.pid in ours and "ray::MapBatches" in str(each.info["cmdline"])]

    return busy_workers


@pytest.fixture(scope="session")
def long_season(drawn, tmp_path_factory):
    """Enough photos to interrupt. Bytes after a JPEG's end make each a photo of its own."""
    folder, photos = tmp_path_factory.mktemp("long"), sorted(drawn.truth)
    for number in range(160):
        (folder / f"{number:03}.jpg").write_bytes(photos[number % len(photos)].read_bytes() + bytes(number))
    return folder
