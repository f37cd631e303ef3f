"""Output is written whole or not at all, and destroys nothing."""

import errno
import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from holotype.errors import HolotypeError, InputError
from holotype.results import saving
from holotype.results.database import project_file
from holotype.results.project import Project
from holotype.results.reading import read_rows
from holotype.results.saving import check_output, save_results

PEACOCK = ("identified", "Aglais io", "person")


@pytest.fixture
def decided(season):
    season.save(season.result("a.jpg"))
    season.type(0, species="Aglais io")
    return season


@pytest.mark.parametrize(
    "content", [b"path,species\nrefs/a.jpg,Aglais io\n", b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", b"notes"]
)
def test_another_file_is_never_replaced(season, content):
    season.table.write_bytes(content)
    with pytest.raises(InputError, match="left as it is"):
        check_output(season.table)
    assert season.files() == {"results.csv": content}
    assert season.save(season.result("a.jpg")).name == "results-2.csv"
    assert season.table.read_bytes() == content


def test_a_missing_folder_is_said_first(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        check_output(tmp_path / "nowhere" / "results.csv")


def test_checking_changes_nothing(decided):
    before = decided.files()
    check_output(decided.table)
    assert decided.files() == before


def test_a_damaged_or_newer_project_is_said_first(decided):
    project = decided.folder / "results.csv.project"
    with closing(sqlite3.connect(project)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer Holotype"):
        check_output(decided.table)
    project.write_bytes(b"rubbish" * 100)
    with pytest.raises(InputError, match="damaged"):
        check_output(decided.table)
    project.unlink()
    decided.save(decided.result("a.jpg"))
    assert decided.verdicts() == [PEACOCK]


def test_an_unplugged_drive_leaves_both_files(decided):
    def results():
        yield decided.result("a.jpg")
        raise HolotypeError("the drive is gone")

    before = decided.files()
    with pytest.raises(HolotypeError):
        save_results(decided.table, results(), b"new")
    assert decided.files() == before


@pytest.mark.parametrize("full_for", ["table", "project"])
def test_a_full_disk_leaves_the_old_run(decided, monkeypatch, full_for):
    def write_half(stream, *_):
        stream.write("path,sta")
        raise OSError(errno.ENOSPC, "No space left on device")

    def take_results_of(project, run, take=Project.take_results_of):
        project._sql.execute("PRAGMA max_page_count = 1")
        take(project, run)

    if full_for == "table":
        monkeypatch.setattr(saving, "write_rows", write_half)
    else:
        monkeypatch.setattr(Project, "take_results_of", take_results_of)
    table, rows = decided.table.read_bytes(), list(read_rows(decided.table))
    with pytest.raises((OSError, HolotypeError), match=r"No space|disk is full"):
        save_results(decided.table, [decided.result(f"{number}.jpg") for number in range(100)], b"new")
    assert (decided.table.read_bytes(), list(read_rows(decided.table))) == (table, rows)
    assert decided.identifier() == b"identifier"
    assert set(decided.files()) == {"results.csv", "results.csv.project"}


def test_a_table_locked_meanwhile_is_saved_under_another_name(decided, monkeypatch, caplog):
    def as_on_windows(draft, target, rename=Path.replace):
        if target == decided.table:
            raise PermissionError(errno.EACCES, "The file is open in Excel")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    before = decided.table.read_bytes()
    saved = decided.save(decided.result("a.jpg", probability=0.4))
    assert saved.name == "results-2.csv" and "results-2.csv" in caplog.text
    assert decided.verdicts(saved) == [PEACOCK]
    assert decided.table.read_bytes() == before
    assert [row.species for row in read_rows(decided.table)] == ["Aglais io"]


def test_runs_at_once_leave_one_whole_run(decided):
    def run(number):
        results = [decided.result(name, best=f"Run {number}") for name in ("a.jpg", *map(str, range(200)))]
        return save_results(decided.table, results, f"Run {number}".encode())

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(run, range(4))) == {decided.table}
    assert {line["candidate_1"] for line in decided.lines()} == {decided.identifier().decode()}
    assert [verdict for verdict in decided.verdicts() if "person" in verdict] == [PEACOCK]


def test_memory_stays_flat(season):
    def peak(count):
        tracemalloc.start()
        save_results(season.table, (season.result(f"{number}.jpg") for number in range(count)))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2000) < peak(200) + 100_000


def test_an_identifier_of_any_size_is_kept_and_parts_raise_the_files_version(season, monkeypatch):
    monkeypatch.setattr("holotype.results.project._PART", 40)
    for identifier, version in (b"a short one", 1), (bytes(range(255)), 2), (b"short again", 2), (None, 2):
        save_results(season.table, [], identifier)
        assert season.identifier() == identifier
        with closing(sqlite3.connect(project_file(season.table))) as database:
            assert database.execute("PRAGMA user_version").fetchone() == (version,)


def test_an_edited_table_is_not_overwritten_when_stat_fails(decided, fail_stat):
    before = decided.table.read_bytes()
    fail_stat(decided.table)
    with pytest.raises(OSError, match="Input/output error"):
        decided.save(decided.result("a.jpg"))
    assert decided.table.read_bytes() == before
