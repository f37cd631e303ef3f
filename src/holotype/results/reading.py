"""Reading a table back, joined with its project."""

from collections.abc import Iterator
from pathlib import Path

from holotype.errors import InputError
from holotype.files import AnyPath, path_exists
from holotype.results.edits import take_edits
from holotype.results.project import Project
from holotype.results.row import Row


def read_rows(table: AnyPath) -> Iterator[Row]:
    """The rows by path, with every decision, whether made in the review page or typed. No file changes."""
    table = Path(table)
    check_table(table)
    with Project.snapshot(table) as project:
        take_edits(project)
        yield from project.rows()


def check_table(table: Path) -> None:
    if not (path_exists(table) and table.is_file() and table.stat().st_size):
        raise InputError(
            f"There is no table at {table}. Make one with `holotype identify REFERENCES PHOTOS -o {table}`."
        )
