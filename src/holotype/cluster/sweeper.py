"""A process that ends a local Ray's helpers when we end, however that happens.

If we are killed, Ray's own processes die with us, but for two agents that spend a minute reporting it.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def sweeping() -> Iterator[None]:
    """For the Ray that this process has just started."""
    raylets = [child for child in psutil.Process().children() if child.name().startswith("raylet")]
    newest = sorted(raylets, key=psutil.Process.create_time)[-1:]
    helpers = [str(helper.pid) for raylet in newest for helper in raylet.children()]
    # Its input closes when the block ends or we die. In a session of its own, Ctrl-C does not reach it.
    with subprocess.Popen(
        [sys.executable, "-P", __file__, *helpers], stdin=subprocess.PIPE, start_new_session=True
    ):
        yield


def _sweep(pids: list[int]) -> None:
    # Each of these knows when its process began, and so never kills a later one of the same number.
    helpers = [process for process in psutil.process_iter() if process.pid in pids]
    sys.stdin.read()
    for helper in helpers:
        with suppress(psutil.NoSuchProcess):
            helper.kill()


if __name__ == "__main__":
    _sweep(list(map(int, sys.argv[1:])))
