"""The `holotype` command: a thin layer over the library, with one module per command.

Command modules import the library inside their function, so that `--help` is instant.
"""

import signal
import sys

_INTERRUPTED = 130


def main() -> None:
    """It imports nothing until it is ready for Ctrl-C, so that an early one ends as quietly as a late one."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from holotype.cli.app import run

        run()
    except KeyboardInterrupt, Exception:
        # A compiled module that is interrupted while it loads raises an error of its own instead.
        if interrupted:
            sys.exit(_INTERRUPTED)
        raise
