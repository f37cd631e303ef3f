"""Reviewing through the Python API."""

import shutil
import threading
from dataclasses import replace

import pytest

from holotype import Identifier
from holotype.errors import InputError
from holotype.photos.box import Box
from holotype.results.decision import Verdict
from holotype.results.reading import read_rows
from holotype.results.saving import save_results
from holotype.review import scores, sheet
from holotype.review.entry import Kind
from holotype.review.queue import Filter
from holotype.review.review import Review
from holotype.review.sheet import ConflictError


def results(review):
    return {entry.row.name: entry.row.result for entry in review.sheet.entries}


def lone(review):
    """An entry that is not part of a burst."""
    return next(entry for entry in review.queue() if len(review.frames(entry)) == 1)


def test_doubtful_photos_come_first_and_looking_changes_nothing(trip):
    before = trip.table.read_bytes()
    review = Review(trip.table)
    review.catch_up()
    review.save()
    is_sure = [entry.kind is Kind.IDENTIFIED for entry in review.queue()]
    assert is_sure == sorted(is_sure) and not is_sure[0]
    assert trip.table.read_bytes() == before


def test_a_burst_is_one_decision_and_one_lesson(trip):
    review = Review(trip.table)
    [burst] = [frames for entry in review.queue() if len(frames := review.frames(entry)) > 1]
    assert len(review.queue()) == len(trip.truth) - len(burst) + 1
    review.decide(burst, "Aglais io")
    assert len(trip.decided()) == len(burst)
    assert [each.species for each in review.identifier().references].count("Aglais io") == 1


@pytest.mark.parametrize("at_hand", [scores.AT_HAND, 3])
def test_a_new_species_teaches_and_undo_unteaches(trip, monkeypatch, at_hand):
    monkeypatch.setattr(scores, "AT_HAND", at_hand)
    review = Review(trip.table)
    before = results(review)
    species = next(filter(None, trip.truth.values()))
    first, second, *rest = [entry for entry in review.queue() if trip.truth[entry.row.name] == species]

    changes = review.decide([first, second], "Nova species")
    review.catch_up()
    review.save()
    lines = trip.lines()
    assert all("Nova species" in lines[entry.row.name].values() for entry in rest)
    assert [line["decided_by"] for line in lines.values()].count("person") == 2

    review.undo(changes)
    review.catch_up()
    for name, result in results(review).items():
        assert result.candidates[0].species == before[name].candidates[0].species
        assert result.candidates[0].probability == pytest.approx(
            before[name].candidates[0].probability, abs=1e-4
        )


def test_the_improved_identifier_can_be_saved(trip, holotype):
    review = Review(trip.table)
    review.decide([lone(review)], "Nova species")
    holotype("review", trip.table, "--save", trip.folder / "better.holotype")
    assert "Nova species" in Identifier.load(trip.folder / "better.holotype").species
    assert "end in .holotype" in holotype("review", trip.table, "--save", trip.table, code=2).stderr


def test_a_name_takes_the_spelling_that_is_known(trip):
    review = Review(trip.table)
    known = review.species[0]
    review.decide([lone(review)], f" {known.upper()} ")
    assert [row.species for row in trip.decided().values()] == [known]
    with pytest.raises(InputError, match="1 to 200"):
        review.decide([lone(review)], "  ")


def test_boxes_are_fixed_added_and_taken_back(trip):
    review = Review(trip.table)
    entry = lone(review)
    fixed, added = Box(100, 100, 300, 300), Box(0, 0, 60, 60)
    review.decide([entry], "One", box=fixed)
    changes = review.add(entry, added, "Two")
    trip.identify()
    rows = [row for row in read_rows(trip.table) if row.name == entry.row.name]
    assert [(row.species, row.box) for row in rows] == [("One", fixed), ("Two", added)]
    review.undo(changes)
    assert [(row.species, row.box) for row in read_rows(trip.table) if row.decision] == [("One", fixed)]


def test_decisions_outlast_a_moved_folder_and_a_new_run(trip):
    review = Review(trip.table)
    entry = lone(review)
    review.decide([entry], Verdict.NOTHING)
    trip.folder = shutil.move(trip.folder, trip.folder.with_name("moved"))
    trip.table = trip.folder / "results.csv"
    (trip.folder / "season").rename(trip.folder / "2026")
    trip.identify("2026")
    line = trip.lines()[entry.row.name.replace("season", "2026")]
    assert (line["status"], line["decided_by"], line["left"]) == ("unknown", "person", "")


def test_an_unseen_decision_is_not_replaced(trip):
    review, other = Review(trip.table), Review(trip.table)
    first, second = review.queue()[:2]
    other.decide([first], "From the other review")
    trip.type(second.row.name, species="From the table")
    for entry in (first, second):
        with pytest.raises(ConflictError):
            review.decide([entry], "Mine")
    review.save()
    assert {line["species"] for line in trip.lines().values()} >= {"From the other review", "From the table"}


def test_a_table_that_cannot_be_read_is_left_alone(trip):
    review = Review(trip.table)
    entry = lone(review)
    trip.type(entry.row.name, latitude="north")
    review.decide([entry], "Kept")
    with pytest.raises(InputError, match="latitude"):
        review.save()
    trip.type(entry.row.name, latitude="46")
    review.save()
    assert trip.lines()[entry.row.name]["species"] == "Kept"


def test_writing_the_table_gives_way_to_a_decision(trip, monkeypatch):
    review = Review(trip.table)
    first, second = review.queue()[:2]
    review.decide([first], "One")
    deciding = threading.Thread(target=review.decide, args=([second], "Two"))

    def write_out(*arguments, write=sheet.write_out):
        deciding.start()
        review.sheet._decision_waiting.wait()
        write(*arguments)

    before = trip.table.read_bytes()
    monkeypatch.setattr(sheet, "write_out", write_out)
    review.save()
    deciding.join()
    assert trip.table.read_bytes() == before and review.sheet.unsaved
    assert {row.species for row in trip.decided().values()} == {"One", "Two"}


def test_odd_boxes_do_not_stop_the_teaching(trip):
    outside, sliver = Review(trip.table).queue()[:2]
    trip.type(outside.row.name, species="Outside", left=9000, right=9100)
    trip.type(sliver.row.name, species="Sliver", left=5, right=6)
    review = Review(trip.table)
    review.catch_up()
    assert {"Outside", "Sliver"} & set(review.identifier().species) == {"Sliver"}


def test_an_absent_or_changed_photo_can_be_named_but_teaches_nothing(trip):
    review = Review(trip.table)
    absent, changed, other = review.queue()[:3]
    absent.row.path.unlink()
    shutil.copy(other.row.path, changed.row.path)
    review.decide([absent, changed], "Nova species")
    review.catch_up()
    assert len(trip.decided()) == 2
    assert "Nova species" not in review.identifier().species


@pytest.mark.parametrize("project", ["of a trained model", "lost"])
def test_review_works_without_an_identifier(trip, project):
    save_results(trip.table, [replace(row.result, box=None) for row in read_rows(trip.table)])
    if project == "lost":
        (trip.folder / "results.csv.project").unlink()
    review = Review(trip.table)
    entry = review.queue(Filter(path="MEADOW"))[0]
    review.decide([entry], "Aglais io")
    review.catch_up()
    review.save()
    assert trip.lines()[entry.row.name]["species"] == "Aglais io"
    with pytest.raises(InputError, match="no identifier"):
        review.identifier()


def test_another_file_gets_no_project(tmp_path):
    (tmp_path / "references.csv").write_text("path,species\na.jpg,Aglais io\n")
    with pytest.raises(InputError, match="status"):
        Review(tmp_path / "references.csv")
    assert len(list(tmp_path.iterdir())) == 1
