"""Numbers, lists and hints in messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def listed(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def duration(minutes: float) -> str:
    """In the largest unit of which there are two or more."""
    units = ("days", minutes / 1440), ("hours", minutes / 60), ("minutes", minutes)
    unit, number = next((each for each in units if each[1] >= 2), ("seconds", minutes * 60))
    return f"{number:,.{1 if number < 10 else 0}f} {unit}"


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A question that names the nearest of `known`. It is empty if none is near."""
    near = get_close_matches(typed, known, 1)
    return f"Did you mean {near[0]}?" if near else ""
