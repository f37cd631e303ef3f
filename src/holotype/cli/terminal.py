"""Progress and messages, on standard error."""

import logging
import sys
from collections.abc import Iterable
from io import TextIOWrapper


def say(message: str) -> None:
    print(message, file=sys.stderr)


def set_up_streams() -> None:
    """Print what the library logs as warnings, and escape a name that the terminal's encoding lacks."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("Warning: %(message)s"))
    logging.getLogger("holotype").handlers = [handler]


def bar[T](items: Iterable[T], label: str, total: int | None) -> Iterable[T]:
    """A `Progress` that draws a bar with the rate and the time left."""
    from tqdm import tqdm

    # A log file gets a line now and then, where a terminal gets a moving bar.
    interval = 0.1 if sys.stderr.isatty() else 30
    return tqdm(items, label, total, leave=False, unit="", mininterval=interval, delay=max(interval, 0.5))
