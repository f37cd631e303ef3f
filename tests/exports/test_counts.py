import csv
import subprocess
import sys

import pytest

from holotype.errors import InputError
from holotype.exports.formats import export_table
from holotype.exports.job import Options


def counts(season, sites=None):
    options = Options(sites=sites and season.write("sites.csv", sites))
    export_table(season.table, "counts", season.folder / "counts.csv", options)
    with (season.folder / "counts.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))[1:]


def test_a_burst_is_one_encounter_and_a_guess_is_none(season):
    assert counts(season) == [
        ["marsh", "2026-05-17", "", "0", "0", "0", "1"],
        ["marsh", "2026-05-17", "Pieris rapae", "3", "2", "1", "0"],
        ["marsh", "2026-05-17", "Vanessa cardui", "1", "1", "2", "0"],
        ["wood", "", "", "0", "0", "0", "2"],
        ["wood", "", f"'{season.awkward}", "1", "1", "1", "0"],
        ["wood", "", "Pieris rapae", "1", "1", "1", "0"],
    ]


def test_a_persons_decisions_count(season):
    season.type_species("marsh/IMG_4.jpg", "Pieris rapae")
    season.type_species("wood/IMG_3.jpg", "nothing")
    rows = counts(season)
    assert rows[0] == ["marsh", "2026-05-17", "Pieris rapae", "4", "3", "1", "0"]
    assert sum(int(row[-1]) for row in rows) == 1


@pytest.mark.parametrize(
    ("sites", "date"),
    [
        ("folder,date\n.,2026-06\n", "2026-06"),
        ("folder,date\nseason,2025\nWood/,2026-06-01/2026-06-09\n", "2026-06-01/2026-06-09"),
        ("Site;Event date;Lat;Lon\nseason\\wood;21/06/2026;1,5;2\n", "2026-06-21"),
        ("folder,date,locality\nseason,6/21/2026 0:00,\nwood,,Oak wood\n", "2026-06-21"),
    ],
)
def test_sites_date_only_the_photos_that_have_no_date(season, sites, date):
    assert {(row[0], row[1]) for row in counts(season, sites)} == {("marsh", "2026-05-17"), ("wood", date)}


@pytest.mark.parametrize(
    ("sites", "message"),
    [
        ("folder,date\nwood,01/02/2026\n", "line 2.*2026-01-02 or 2026-02-01"),
        ("folder,date\nwood,46159\n", "not understood"),
        ("folder,latitude\nwood,5\n", "both latitude"),
        ("folder,latitude,longitude\nwood,122,5\n", "-90 to 90"),
        ("folder,date\nwood,2025\nwood,2026\n", "line 3.*other values"),
        ("folder,x,y\nwood,1,2\n", "no column called latitude"),
    ],
)
def test_a_doubtful_site_names_the_cause(season, sites, message):
    with pytest.raises(InputError, match=message):
        counts(season, sites)


def test_a_site_that_fits_no_folder_is_named(season, caplog):
    counts(season, "folder,date\nwod,2026\n")
    assert "wod" in caplog.text


def test_redirected_counts_are_the_same_file_as_with_an_output(season, tmp_path):
    counts(season)
    with (tmp_path / "redirected.csv").open("wb") as stream:
        command = [sys.executable, "-m", "holotype", "export", season.table, "--to", "counts"]
        subprocess.run(command, stdout=stream, check=True)
    assert (tmp_path / "redirected.csv").read_bytes() == (season.folder / "counts.csv").read_bytes()
