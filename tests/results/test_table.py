"""What the table holds, and that it reads back."""

import os
import re
import shutil
import subprocess
import sys
from datetime import datetime

import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from holotype.errors import InputError
from holotype.identifier.result import Result, Status
from holotype.photos.metadata import Metadata
from holotype.results.reading import read_rows
from holotype.results.saving import print_results, save_results

SOUTH_WEST = Metadata(datetime(2026, 5, 17, 9, 26, 41), -33.4488897, -70.6692655)


def test_a_row_has_every_column(season):
    season.save(
        season.result("a/1.jpg", "identified", probability=0.98765, genus="Pieris", metadata=SOUTH_WEST)
    )
    assert season.table.read_bytes().decode().splitlines() == [
        "\ufeffpath,status,species,decided_by,candidate_1,probability_1,candidate_2,probability_2,"
        "candidate_3,probability_3,genus,novelty,nearest_reference,left,top,right,bottom,"
        "taken_at,latitude,longitude,error",
        "a/1.jpg,identified,Pieris rapae,model,Pieris rapae,0.9877,Pieris napi,0.0062,,,Pieris,0.2468,"
        "Pieris rapae/1.jpg,10,20,110,220,2026-05-17T09:26:41,-33.4488897,-70.6692655,",
    ]


def test_results_read_back_exactly(season):
    results = [
        season.result("a.jpg", "identified", metadata=SOUTH_WEST),
        season.result("b.jpg"),
        Result(season.folder / "c.jpg", Status.ERROR, error="the file is empty"),
    ]
    season.save(*results)
    rows = list(read_rows(season.table))
    assert [row.result for row in rows] == results
    assert [row.species for row in rows] == ["Pieris rapae", None, None]
    assert season.identifier() == b"identifier"


def test_paths_are_relative_and_sorted_as_written(season):
    (season.folder / "m").mkdir()
    season.table = season.folder / "m" / "results.csv"
    season.save(*map(season.result, ["a/1.jpg", "m/2.jpg", "z/3.jpg"]))
    assert [line["path"] for line in season.lines()] == ["../a/1.jpg", "../z/3.jpg", "2.jpg"]


def test_a_table_moves_with_its_photos(season, tmp_path_factory):
    season.save(season.result("a/1.jpg"))
    moved = shutil.move(season.folder, tmp_path_factory.mktemp("elsewhere") / "trip")
    [row] = read_rows(moved / "results.csv")
    assert (row.path, row.size) == (moved / "a" / "1.jpg", (640, 480))


AWKWARD = ["=cmd()", "+1", "-x", "@x", "'=x", "<script>", 'sp. 3, "dark"', "Papilio 鳳蝶", "NA", "unknown"]
NAMES = st.sampled_from([*AWKWARD, os.fsdecode(b"caf\xc3\xa9"), "caf\udce9"]) | st.text(
    "ab =+-@'\",;\t\n0é", min_size=1
).filter(str.strip)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(name=NAMES)
def test_names_stay_text_and_come_back_unchanged(season, name):
    result = season.result(f"{name}.jpg", "identified", best=name)
    season.table.unlink(missing_ok=True)
    season.save(result)
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in season.lines()[0].values())
    season.write(season.lines(), delimiter=";")
    [row] = read_rows(season.table)
    assert (row.result, row.decision) == (result, None)


def as_in_germany(season):
    lines = [
        {column: re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for column, cell in line.items()}
        for line in season.lines()
    ]
    lines[0]["taken_at"] = "17.05.2026 09:26"
    season.write(lines, delimiter=";")


def as_per_cent(season):
    season.write([line | {"probability_1": f"{float(line['probability_1']):.0%}"} for line in season.lines()])


def through_pandas(season):
    pandas.read_csv(season.table, parse_dates=["taken_at"]).to_csv(season.table, index=False, na_rep="NA")


@pytest.mark.parametrize(
    "resave",
    [
        as_in_germany,
        as_per_cent,
        through_pandas,
        lambda season: season.write(season.lines()[::-1]),
        lambda season: season.type(0, taken_at="5/17/26 9:26 AM", path="a\\1.jpg"),
        lambda season: season.type(1, species="7", candidate_1="7"),
        lambda season: season.write([dict(list(line.items())[:3]) for line in season.lines()]),
    ],
)
def test_saving_in_a_spreadsheet_changes_nothing(season, resave):
    season.save(season.result("a/1.jpg", metadata=SOUTH_WEST), season.result("a/2.jpg", "identified", "007"))
    before = list(read_rows(season.table))
    resave(season)
    assert list(read_rows(season.table)) == before


def test_a_table_reads_without_its_project(season):
    season.save(season.result("a.jpg", "identified", metadata=SOUTH_WEST), season.result("b.jpg"))
    season.type(1, species="Aglais io")
    (season.folder / "results.csv.project").unlink()
    first, second = read_rows(season.table)
    assert (first.species, first.decided_by, first.metadata) == ("Pieris rapae", "model", SOUTH_WEST)
    assert (second.species, second.decided_by, second.genus) == ("Aglais io", "person", "Aglais")
    assert list(season.files()) == ["results.csv"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"status": "identified"}, "species is empty"),
        ({"taken_at": "01/02/2026"}, "day and month"),
        ({"latitude": "334"}, "decimal degrees"),
        ({"right": "5"}, "left < right"),
        ({"path": ""}, "path is empty"),
    ],
)
def test_an_unclear_cell_is_named(season, cells, cause):
    season.save(season.result("a.jpg", metadata=SOUTH_WEST))
    season.type(0, **cells)
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        list(read_rows(season.table))


@pytest.mark.parametrize(("name", "species"), [("a", "Érèbe"), ("a", "Papilio 鳳蝶"), ("鳳蝶", "Papilio")])
def test_letters_lost_to_another_encoding_are_no_decision(season, name, species):
    season.save(season.result(f"{name}.jpg", "identified", species))
    season.table.write_bytes(season.table.read_text("utf-8-sig").encode("cp1252", "replace"))
    with pytest.raises(InputError, match="CSV UTF-8"):
        list(read_rows(season.table))


def test_standard_output_gets_the_same_table(season, capfdbinary, monkeypatch):
    monkeypatch.chdir(season.folder)
    results = [season.result("caf\udce9.jpg", best="鳳蝶")]
    print_results(results)
    assert season.files() == {}
    assert capfdbinary.readouterr().out == save_results(season.table, results).read_bytes()


def test_saving_imports_nothing_heavy():
    script = (
        "import sys, holotype.results.saving; print({'onnxruntime', 'scipy', 'starlette'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
