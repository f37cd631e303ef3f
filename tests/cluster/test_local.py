"""`--cluster local`, and addresses that lead nowhere."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from ipaddress import ip_address

import psutil
import pytest
from hypothesis import given
from hypothesis.strategies import integers

from holotype import Cluster, HolotypeError, extras
from holotype.cluster.pipeline import batch_sizes


def is_loopback(endpoint):
    address = ip_address(endpoint.ip)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def test_it_prints_the_same_table_and_nothing_else(holotype, drawn):
    arguments = "identify", drawn.references, drawn.season, "--no-cache"
    alone, shared_out = holotype(*arguments), holotype(*arguments, "--cluster", "local")
    assert shared_out.stdout == alone.stdout
    assert [line for line in shared_out.stderr.splitlines() if line and "Identifying" not in line] == (
        alone.stderr.splitlines()
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_it_keeps_to_loopback_and_leaves_nothing_behind(drawn, long_season, busy_workers, tmp_path, stop):
    def heed_ctrl_c():  # A test run in the background inherits an order to ignore it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    arguments = ["identify", drawn.references, long_season, "-o", tmp_path / "out.csv", "--cluster", "local"]
    job = psutil.Popen(
        [sys.executable, "-m", "holotype", *arguments],
        stderr=subprocess.PIPE,
        preexec_fn=heed_ctrl_c,
        start_new_session=True,
    )
    while job.poll() is None and not busy_workers(job.pid):
        time.sleep(0.05)
    processes, sockets, commands = [job, *job.children(recursive=True)], [], []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            sockets += process.net_connections("inet")
            commands += process.cmdline()
    if stop == signal.SIGINT:
        os.killpg(job.pid, stop)  # As a terminal does.
    else:
        job.kill()
    said = job.communicate()[1]

    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) >= 3
    assert all(is_loopback(end) for each in sockets for end in (each.laddr, each.raddr) if end)
    assert not any(word.endswith("dashboard.py") for word in commands)  # It would probe cloud addresses.
    assert not any("UsageCollection" in word for word in commands)
    assert job.returncode != 0
    assert b"Traceback" not in said
    assert not (tmp_path / "out.csv").exists()
    _, left = psutil.wait_procs(processes, timeout=20)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []


def test_an_address_where_no_cluster_is(holotype, drawn):
    # In its one-machine mode, Ray does not look for the address by which others would reach this machine.
    environment = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        arguments = "identify", drawn.references, drawn.season, "--cluster", address
        done = holotype(*arguments, env=environment, code=2, timeout=60)
    assert f"Could not join a Ray cluster at {address}" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("address", ["", "head", "ray://head:10001"])
def test_what_is_no_address(holotype, drawn, address):
    said = holotype("identify", drawn.references, drawn.season, "--cluster", address, code=2).stderr
    assert "is not a cluster's address" in said


@given(integers(1, 100_000), integers(1, 2000))
def test_batches_hold_every_photo_and_keep_the_cores_busy(count, cores):
    sizes = list(batch_sizes(count, cores))
    assert sum(sizes) == count
    assert min(sizes) >= 1
    assert max(sizes) <= min(256, count // cores + 1)


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda package: None)
    with pytest.raises(HolotypeError) as raised:
        Cluster("local")
    assert f'uv pip install "holotype[cluster]" --python "{sys.executable}"' in str(raised.value)
