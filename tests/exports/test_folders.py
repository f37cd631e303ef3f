from pathlib import Path
from urllib.parse import unquote

import pytest

from holotype.exports.formats import export_table
from holotype.exports.job import Options
from holotype.photos.find import find_photos


def contents(root):
    folders = [folder for folder in root.iterdir() if folder.is_dir()]
    return {
        unquote(folder.name): sorted(path.read_bytes() for path in folder.iterdir()) for folder in folders
    }


@pytest.mark.parametrize("link", [False, True])
def test_photos_with_one_name_are_all_kept_and_a_second_export_adds_none(season, tmp_path, link):
    def photos(*names):
        return sorted((season.folder / f"{name}.jpg").read_bytes() for name in names)

    for _ in range(2):
        export_table(season.table, "folders", tmp_path / "out", Options(link=link))
        assert contents(tmp_path / "out") == {
            "Pieris rapae": photos("marsh/IMG_1", "marsh/IMG_2", "marsh/IMG_3", "wood/IMG_1"),
            "Vanessa cardui": photos("marsh/IMG_5"),
            season.awkward: photos("wood/IMG_2"),
        }
    assert (tmp_path / "out/Vanessa cardui/IMG_5.jpg").is_symlink() == link


def test_a_drive_without_links_gets_copies(season, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(1, "Operation not permitted")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    notes = export_table(season.table, "folders", tmp_path / "out", Options(link=True))
    assert "6 newly copied" in notes[0]


def test_what_is_missing_or_left_over_is_reported_and_nothing_is_deleted(season, tmp_path):
    export_table(season.table, "folders", tmp_path / "out")
    season.type_species("marsh/IMG_3.jpg", "Pieris napi")
    (season.folder / "wood/IMG_2.jpg").unlink()
    notes = " ".join(export_table(season.table, "folders", tmp_path / "out"))
    assert "Could not find 1 photo" in notes
    assert "2 files that the table does not put there" in notes
    assert (tmp_path / "out/Pieris rapae/IMG_3.jpg").exists()


def test_copies_among_the_photos_are_not_identified_again(season):
    before = find_photos([season.folder]).paths
    export_table(season.table, "folders")
    assert find_photos([season.folder]).paths == before
    assert len(find_photos([season.folder / "results-by-species"]).paths) == 6
