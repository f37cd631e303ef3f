"""A person's decisions are never overwritten."""

from dataclasses import replace
from datetime import datetime

import pytest

from holotype.errors import InputError
from holotype.identifier.result import Result, Status
from holotype.photos.box import Box
from holotype.photos.metadata import Metadata
from holotype.results.decision import Decision, Verdict
from holotype.results.edits import take_edits
from holotype.results.project import Project
from holotype.results.reading import read_rows
from holotype.results.saving import write_out

PEACOCK = ("identified", "Aglais io", "person")
DOUBT = ("uncertain", "", "model")
LEFT, RIGHT = Box(0, 0, 100, 100), Box(300, 0, 400, 100)


def decide_in_the_page(season, species, write=True):
    with Project.open(season.table) as project:
        take_edits(project)
        row = next(project.rows())
        project.decide(row.photo, Decision(Verdict.IDENTIFIED, species, row.box))
        if write:
            write_out(project)


@pytest.mark.parametrize(
    ("status", "typed", "verdict"),
    [
        ("uncertain", {"species": "Aglais io"}, ("identified", "Aglais io")),
        ("uncertain", {"species": "Pieris rapae", "status": "identified"}, ("identified", "Pieris rapae")),
        ("uncertain", {"species": " pieris  NAPI"}, ("identified", "Pieris napi")),
        ("unknown", {"species": "Aglais io", "status": "Checked"}, ("identified", "Aglais io")),
        ("identified", {"species": "Aglais io"}, ("identified", "Aglais io")),
        ("identified", {"decided_by": "AB"}, ("identified", "Pieris rapae")),
        ("identified", {"left": "0"}, ("identified", "Pieris rapae")),
        ("identified", {"species": ""}, ("uncertain", "")),
        ("identified", {"status": "Unknown"}, ("unknown", "")),
        ("identified", {"species": "nothing"}, ("unknown", "")),
    ],
)
def test_what_is_typed_outlasts_new_runs(season, status, typed, verdict):
    season.save(season.result("a.jpg", status), season.result("b.jpg"))
    season.type(0, **typed)
    assert [row.decided_by for row in read_rows(season.table)] == ["person", "model"]
    for probability in (0.9, 0.8):
        season.save(season.result("a.jpg", "identified", "Other", probability), season.result("b.jpg"))
        assert season.verdicts() == [(*verdict, "person"), DOUBT]
    assert season.lines()[0]["candidate_1"] == "Other"


def test_a_decision_follows_a_renamed_folder(season):
    season.save(season.result("old/a.jpg"))
    season.type(0, species="Aglais io")
    season.save(season.result("new/a.jpg"))
    assert season.verdicts() == [PEACOCK]


@pytest.mark.parametrize("meanwhile", ["b.jpg", "a.jpg"])
def test_a_decision_waits_for_an_absent_photo(season, caplog, meanwhile):
    season.save(season.result("a.jpg"))
    season.type(0, species="Aglais io")
    season.save(Result(season.folder / meanwhile, Status.ERROR, error="cannot read the file"))
    assert "Decisions on 1 photo" in caplog.text
    season.save(season.result("a.jpg"))
    assert season.verdicts() == [PEACOCK]


def test_a_decision_follows_a_new_keyword_but_not_a_new_picture(season):
    original = season.result("a.jpg")
    season.save(original)
    decide_in_the_page(season, "Aglais io")
    season.save(replace(original, digest="tagged"))
    assert season.verdicts() == [PEACOCK]
    season.save(season.result("a.jpg", picture="the card was used again"))
    assert season.verdicts() == [DOUBT]


NOON = datetime(2026, 6, 1, 12)


@pytest.mark.parametrize(
    ("old_time", "new_time", "fingerprint", "expected"),
    [
        (NOON, NOON, [99, 101], PEACOCK),
        (NOON, NOON, [100, 102], DOUBT),
        (NOON, NOON.replace(day=9), [99, 101], DOUBT),
        (None, None, [99, 101], DOUBT),
    ],
    ids=["rounding", "other-image", "other-time", "no-time"],
)
def test_a_decision_follows_a_retagged_photo_across_pillow_releases(
    season, old_time, new_time, fingerprint, expected
):
    season.save(season.result("a.jpg", fingerprint=bytes([100, 100]), metadata=Metadata(old_time)))
    decide_in_the_page(season, "Aglais io")
    season.save(
        season.result("a.jpg", digest="tagged", fingerprint=bytes(fingerprint), metadata=Metadata(new_time))
    )
    assert season.verdicts() == [expected]


def test_a_name_for_an_unreadable_photo_is_kept(season):
    broken = Result(season.folder / "a.jpg", Status.ERROR, error="truncated")
    season.save(broken)
    season.type(0, species="Aglais io")
    for result in (broken, season.result("a.jpg")):
        season.save(result)
        assert season.verdicts() == [PEACOCK]


def test_an_old_copy_of_the_table_undoes_and_invents_nothing(season):
    season.save(season.result("a.jpg"), season.result("b.jpg", "identified"), season.result("c.jpg"))
    still_open_in_excel = season.lines()
    newer = [season.result(name, "unknown", probability=0.3) for name in ("a.jpg", "b.jpg", "c.jpg")]
    season.save(*newer)
    decide_in_the_page(season, "Aglais io")
    still_open_in_excel[2]["species"] = "Aglais io"
    season.write(still_open_in_excel)
    season.save(*newer)
    assert season.verdicts() == [PEACOCK, ("unknown", "", "model"), PEACOCK]


def test_the_later_of_page_and_table_wins(season):
    season.save(season.result("a.jpg"), season.result("b.jpg"))
    season.type(0, species="First")
    decide_in_the_page(season, "Second", write=False)
    season.type(1, species="Elsewhere")
    assert next(read_rows(season.table)).species == "Second"
    season.type(0, species="Third")
    assert next(read_rows(season.table)).species == "Third"


def test_decisions_follow_animals_whose_boxes_shift(season):
    season.save(season.result("a.jpg", region=LEFT), season.result("a.jpg", region=RIGHT))
    season.write(season.lines()[::-1])
    season.type(0, species="Aglais io")
    season.save(season.result("a.jpg", region=LEFT), season.result("a.jpg", region=RIGHT._replace(left=310)))
    assert season.verdicts() == [DOUBT, PEACOCK]
    season.save(season.result("a.jpg", box=LEFT))
    assert season.verdicts() == [DOUBT, PEACOCK]
    assert season.lines()[1]["left"] == "300"


def test_a_copied_line_adds_an_animal(season):
    season.save(season.result("a.jpg"))
    [line] = season.lines()
    season.write([line, line | {"species": "Aglais io", **RIGHT._asdict()}])
    season.save(season.result("a.jpg"))
    assert season.verdicts() == [DOUBT, PEACOCK]
    season.write(season.lines()[::-1])
    season.type(0, species="Aglais urticae")
    assert [(row.species, row.region) for row in read_rows(season.table)] == [
        (None, None),
        ("Aglais urticae", RIGHT),
    ]


def test_two_names_for_copies_of_one_picture_are_refused(season):
    season.save(season.result("x/a.jpg"), season.result("y/a.jpg"))
    season.type(0, species="One")
    season.type(1, species="Two")
    with pytest.raises(InputError, match=r"line 3: .* line 2"):
        list(read_rows(season.table))


def test_own_columns_dates_and_places_are_kept(season):
    secret = Metadata(datetime(2000, 1, 1, 12, 30), 51.5, -0.1)
    season.save(season.result("old/a.jpg", metadata=secret), season.result("old/b.jpg"))
    typed = {"taken_at": "2026-05-17T09:26:00", "latitude": "", "longitude": "", "genus": "Aglais"}
    typed |= {"sex": "female", "depth": "-3.5"}
    season.type(0, **typed)
    season.save(season.result("new/a.jpg", metadata=secret), season.result("new/b.jpg"))
    assert season.lines()[0].items() >= typed.items()
    assert season.verdicts() == [DOUBT, DOUBT]
    assert next(read_rows(season.table)).metadata == Metadata(datetime(2026, 5, 17, 9, 26))


def test_a_deleted_line_is_left_out(season):
    season.save(season.result("a.jpg"), season.result("b.jpg"))
    season.write(season.lines()[1:])
    assert [row.name for row in read_rows(season.table)] == ["b.jpg"]
