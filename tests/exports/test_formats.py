"""What holds for every format."""

import pytest

from holotype.errors import InputError
from holotype.exports.formats import FORMATS, export_table
from holotype.exports.job import Options
from holotype.results.saving import save_results


@pytest.mark.parametrize("to", FORMATS)
def test_the_command_runs_with_no_other_option_and_changes_no_file(season, holotype, to):
    before = season.files()
    done = holotype("export", season.table, "--to", to)
    assert before.items() <= season.files().items()
    assert bool(done.stdout) != (len(season.files()) > len(before))


@pytest.mark.parametrize("to", FORMATS)
@pytest.mark.parametrize("name", ["results.csv", "results.csv.project", "marsh/IMG_1.jpg"])
def test_the_output_never_replaces_an_input(season, to, name):
    before = season.files()
    with pytest.raises(InputError, match="another name"):
        export_table(season.table, to, season.folder / name)
    assert season.files() == before


@pytest.mark.parametrize("to", FORMATS)
def test_a_table_without_its_project_or_without_rows(season, tmp_path, to):
    (season.folder / "results.csv.project").unlink()
    assert export_table(season.table, to, tmp_path / "full")
    assert (tmp_path / "full").exists()
    assert " 0 " in export_table(save_results(tmp_path / "none.csv", []), to, tmp_path / "empty")[0]


def test_an_option_that_would_do_nothing_is_refused(season):
    with pytest.raises(InputError, match="--coarsen does not apply to counts"):
        export_table(season.table, "counts", options=Options(coarsen=1))
    with pytest.raises(InputError, match="Choose from counts, dwc"):
        export_table(season.table, "excel")


@pytest.mark.parametrize(
    ("to", "name"), [("counts", "a.csv"), ("dwc", "a.zip"), ("megadetector", "a.json"), ("coco", "a.json")]
)
def test_only_an_earlier_export_is_replaced(season, tmp_path, to, name):
    (tmp_path / name).write_text("path,species")
    with pytest.raises(InputError, match="not an earlier export"):
        export_table(season.table, to, tmp_path / name)
    assert (tmp_path / name).read_text() == "path,species"

    (tmp_path / name).unlink()
    for _ in range(2):
        export_table(str(season.table), to, str(tmp_path / name))
