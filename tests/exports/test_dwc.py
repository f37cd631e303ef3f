import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest
from dwca.read import DwCAReader

from holotype.errors import InputError
from holotype.exports.formats import export_table
from holotype.exports.job import Options
from holotype.results.saving import save_results


def archive(table, **options):
    """The records as python-dwca-reader reads them, and what the user was told."""
    notes = export_table(table, "dwc", options=Options(**options))
    with DwCAReader(str(table.with_name("results-dwc.zip"))) as reader:
        records = [{term.rpartition("/")[2]: value for term, value in row.data.items()} for row in reader]
    return records, "\n".join(notes)


def column(records, term):
    return sorted(record[term] for record in records)


def test_one_occurrence_an_encounter_and_a_list_of_what_is_missing(season):
    records, notes = archive(season.table)
    assert column(records, "scientificName") == ["", *["Pieris rapae"] * 3, "Vanessa cardui"]
    assert f"'{season.awkward}" in column(records, "verbatimIdentification")
    assert len(set(column(records, "occurrenceID"))) == 5
    assert column(records, "individualCount") == ["", "", "", "", "2"]
    burst = next(record for record in records if record["eventDate"] == "2026-05-17T09:26:00")
    assert (burst["decimalLatitude"], burst["taxonRank"]) == ("-22.9123", "species")
    for part in ("3 rows: 1 uncertain, 1 unknown, 1 error", "1 label", "dates for 2", "publisher", "licence"):
        assert part in notes


def test_with_sites_names_and_a_publisher_nothing_is_missing(season):
    season.type_species("wood/IMG_2.jpg", "Peacock")
    records, notes = archive(
        season.table,
        sites=season.write(
            "sites.csv", "folder,latitude,longitude,date,uncertainty\n.,52.1,-3.9,2026-06,30\n"
        ),
        names=season.write("names.csv", "species,scientific_name\npeacock,Aglais io\n"),
        publisher="Moths & <Co>",
        contact="records@example.org",
        licence="cc-by",
    )
    assert "GBIF will still want" not in notes
    peacock = next(record for record in records if record["scientificName"] == "Aglais io")
    assert (peacock["eventDate"], peacock["coordinateUncertaintyInMeters"]) == ("2026-06", "30")
    assert column(records, "decimalLatitude").count("52.1") == 2
    assert column(records, "identificationVerificationStatus") == ["unverified"] * 4 + [
        "verified by a person"
    ]
    with DwCAReader(str(season.folder / "results-dwc.zip")) as reader:
        assert reader.metadata.findtext("dataset/contact/organizationName") == "Moths & <Co>"
        assert "by/4.0" in reader.metadata.find(".//ulink").get("url")


def test_ids_outlast_a_move_a_correction_and_a_copy(season, tmp_path):
    before = column(archive(season.table)[0], "occurrenceID")
    season.type_species("marsh/IMG_3.jpg", "Pieris napi")
    moved = shutil.copytree(season.folder, tmp_path / "moved") / "results.csv"
    assert column(archive(moved)[0], "occurrenceID") == before

    copy = replace(season.results[2], path=season.folder / "best/renamed.jpg")
    records, notes = archive(save_results(season.table, [*season.results, copy]))
    assert column(records, "occurrenceID") == before
    assert "1 encounter whose photos are also in another folder" in notes


def test_a_sensitive_species_site_is_nowhere_in_the_archive(season):
    sites = season.write("sites.csv", "folder,locality\nmarsh,Orchid bank\n")
    records, _ = archive(season.table, sensitive=("vanessa",), sites=sites)
    hidden = next(record for record in records if record["scientificName"] == "Vanessa cardui")
    assert (hidden["decimalLatitude"], hidden["decimalLongitude"]) == ("-22.95", "-43.25")
    assert (hidden["eventDate"], hidden["locality"]) == ("2026-05-17", "")
    assert 7_000 < int(hidden["coordinateUncertaintyInMeters"]) < 9_000
    assert "-22.5" in column(records, "decimalLatitude")
    with ZipFile(season.folder / "results-dwc.zip") as files:
        assert not any(b"22.9123" in files.read(name) for name in files.namelist())


def test_coarsening_alone_covers_every_species(season):
    assert set(column(archive(season.table, coarsen=2)[0], "decimalLatitude")) == {"", "-23.0"}


@pytest.mark.parametrize(
    "options", [{"sensitive": ("Vanesa cardui",)}, {"coarsen": 0}, {"licence": "mine"}], ids=str
)
def test_a_slip_writes_nothing(season, options):
    with pytest.raises(InputError):
        archive(season.table, **options)
    assert not (season.folder / "results-dwc.zip").exists()
