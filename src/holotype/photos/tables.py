"""CSV files as people save them, and as spreadsheets can safely open them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import TextIO

from holotype.errors import InputError
from holotype.files import replacing_text

type Cell = str | int | float | Decimal | None

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_HEAD_CHARACTERS = 65_536
_SAVE_AS_UTF8 = "In Excel, save it as “CSV UTF-8”."
_FORMULA = re.compile(r"'*[=+\-@\s]")


@dataclass(frozen=True, slots=True)
class Row:
    file: Path
    line: int
    cells: Mapping[str, str]
    """By column: under the name that was asked for, or else as the header has it."""

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty if the table has no such column."""
        return self.cells.get(column, "")

    def number(self, column: str) -> float | None:
        """The cell as a number, with a decimal point or a decimal comma; None if it is empty."""
        if not self[column]:
            return None
        try:
            number = float(self[column].replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"{column} is “{self[column]}”, which is not a plain number such as -12.5.")
        return number

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {problem}")


def read_table(
    file: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    keep_odd_bytes: bool = False,
) -> Iterator[Row]:
    """The rows under the first header that has every `required` column. They are read as they are asked for.

    Headers match whatever their case, spaces and punctuation. `aliases` gives a column's other names,
    best first. With `keep_odd_bytes`, file names that are not UTF-8 come back as `write_table` wrote them.
    """
    with _opened(file, keep_odd_bytes) as stream:
        head = stream.read(_HEAD_CHARACTERS)

    spellings = {column: (column, *(aliases or {}).get(column, ())) for column in (*required, *optional)}
    for delimiter in _DELIMITERS:
        reader = csv.reader(StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        for record in islice(reader, _TITLE_ROWS):
            header = _name_columns(record, spellings)
            if set(required) <= set(header):
                _check_header(file, header, spellings)
                return _read_rows(file, keep_odd_bytes, delimiter, header, after=reader.line_num)
    beginning = next(iter(head.strip()[:80].splitlines()), "")
    raise InputError(
        f"{file} has no header row with the columns {', '.join(required)}. "
        f"It begins {beginning!r}. {_SAVE_AS_UTF8}"
    )


def write_table(target: Path | TextIO, columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write a CSV in which text stays text. Pass numbers as numbers, so that negative ones stay numbers.

    A path is written whole or not at all, with the mark by which Excel knows UTF-8.
    """
    if isinstance(target, Path):
        with replacing_text(target, "utf-8-sig") as stream:
            write_table(stream, columns, rows)
        return
    writer = csv.writer(target)
    writer.writerow(map(_defuse, columns))
    writer.writerows(map(_defuse, row) for row in rows)


def _defuse(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running text as a formula. `_restore` takes it off again."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell.strip()


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def _name_columns(record: list[str], spellings: Mapping[str, Sequence[str]]) -> list[str]:
    header = [_restore(heading) for heading in record]
    plain = [_plain(heading) for heading in record]
    for column, names in spellings.items():
        found = next((name for name in map(_plain, names) if name in plain), None)
        header = [column if was == found else heading for was, heading in zip(plain, header, strict=True)]
    return header


def _check_header(file: Path, header: list[str], columns: Iterable[str]) -> None:
    for column in columns:
        if header.count(column) > 1:
            raise InputError(f"{file} has {header.count(column)} columns called {column}. Keep one.")


@contextmanager
def _opened(file: Path, keep_odd_bytes: bool) -> Iterator[TextIO]:
    errors = "surrogateescape" if keep_odd_bytes else "strict"
    try:
        with file.open(encoding="utf-8-sig", errors=errors, newline="") as stream:
            yield stream
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not text in UTF-8. {_SAVE_AS_UTF8}") from error
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error


def _read_rows(
    file: Path, keep_odd_bytes: bool, delimiter: str, header: list[str], after: int
) -> Iterator[Row]:
    with _opened(file, keep_odd_bytes) as stream:
        reader = csv.reader(
            islice(stream, after, None), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        line, header_start = after + 1, list(map(_plain, header[:2]))
        try:
            for record in reader:
                cells = [_restore(cell) for cell in record]
                row = Row(file, line, dict(zip(header, cells, strict=False)))
                if any(cells[len(header) :]):
                    raise row.error(f"more cells than columns. Put text that holds “{delimiter}” in quotes.")
                # Tables that were pasted together repeat their header.
                if any(cells) and list(map(_plain, cells[:2])) != header_start:
                    yield row
                line = after + reader.line_num + 1
        except csv.Error as error:
            raise Row(file, line, {}).error(f"a quotation mark is out of place ({error}).") from error
