import csv

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from holotype.errors import InputError
from holotype.photos.tables import read_table, write_table


@given(st.text("=+-@' \t\r\n\",;aÉ鳳\udce9", max_size=6).map(str.rstrip))
@example("'=cmd()")
def test_text_stays_text_and_reads_back(tmp_path_factory, text):
    file = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(file, ["name", "latitude"], [[text, -22.91]])
    with file.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as stream:
        _, (name, latitude) = csv.reader(stream)
    assert not name.lstrip().startswith(("=", "+", "-", "@"))
    assert latitude == "-22.91"

    (row,) = read_table(file, ["name"], keep_odd_bytes=True)
    assert (row["name"], row.number("latitude")) == (text, -22.91)


def test_a_european_spreadsheet_keeps_its_numbers_and_line_numbers(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"sep=;\r\nFolder;Latitude\r\n\r\na;-22,91\r\nb;north\r\n")
    first, second = read_table(tmp_path / "t.csv", ["folder", "latitude"])
    assert first.number("latitude") == -22.91
    with pytest.raises(InputError, match="line 5: latitude is “north”"):
        second.number("latitude")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("path,species\na,Érèbe\n".encode("cp1252"), "CSV UTF-8"),
        ("path,species\n".encode("utf-16"), "CSV UTF-8"),
        (b"path,species\na,sp. 3, dark\n", "line 2: more cells"),
        (b'path,species\na,"sp. 3\nb,x\n', "line 2: a quotation mark"),
        (b"path,species,Species\n", "2 columns called species"),
        (b"", "no header"),
    ],
)
def test_what_cannot_be_read_safely_names_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_table(tmp_path / "t.csv", ["path", "species"]))
