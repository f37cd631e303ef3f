import csv
from itertools import pairwise

import pytest
from PIL import Image

from holotype.errors import HolotypeError, InputError
from holotype.gather.checklist import Wanted, read_checklist
from holotype.gather.connection import Connection
from holotype.gather.download import Request, gather_references
from holotype.photos.labelled import read_labelled


@pytest.fixture
def gather(service, tmp_path):
    def run(*names, **request):
        checklist = [name if isinstance(name, Wanted) else Wanted(name) for name in names]
        connection = Connection(service.url, clock=service)
        return list(gather_references(checklist, tmp_path, Request(**request), connection))

    return run


def credits(folder, column):
    with (folder / "credits.csv").open(encoding="utf-8-sig", newline="") as stream:
        return [row[column] for row in csv.DictReader(stream)]


def observe(service, count, taxon=1):
    for number in range(count):
        service.observe(taxon, f"observer{number}")


def test_the_command_makes_a_references_folder(service, holotype, tmp_path):
    observe(service, 3)
    (tmp_path / "list.txt").write_text("Pieris rapae\nMorus\n")
    folder = tmp_path / "references"
    done = holotype("gather", tmp_path / "list.txt", "-o", folder, "--photos", 2, "--api-url", service.url)
    assert "Morus = 4  # Morus, genus, gannets" in done.stderr
    assert "2 gathered photos, of 1 of the 2 names" in done.stderr

    photos = read_labelled(folder)
    assert [(photo.species, Image.open(photo.path).width) for photo in photos] == [("Pieris rapae", 1024)] * 2
    assert sorted(credits(folder, "path")) == [photo.name for photo in photos]
    assert credits(folder, "attribution")[0] == "(c) observer2, some rights reserved"
    assert all(agent.startswith("holotype/") for *_, agent in service.requests)


def test_each_photo_is_open_research_grade_and_from_another_observer(service, gather, tmp_path):
    service.observe(1, "a", licences=(None, "cc-by-nd", "cc0"))
    service.observe(1, "b", licences=("cc-by-nc",))
    service.observe(1, "c", grade="needs_id")
    for _ in range(150):
        service.observe(1, "d")
    (outcome,) = gather("Pieris rapae")
    assert credits(tmp_path, "observer") == ["d", "a"]
    assert credits(tmp_path, "licence") == ["cc-by", "cc0"]
    assert "too few observers" in outcome.remark

    gather("Pieris rapae", non_commercial=True)
    assert credits(tmp_path, "observer") == ["d", "a", "b"]


def test_a_place_and_a_life_stage_narrow_the_search(service, gather, tmp_path):
    service.observe(1, "fits", place=72, stage=6)
    service.observe(1, "adult", place=72)
    service.observe(1, "abroad", place=70, stage=6)
    gather("Pieris rapae", place="wales", life_stage="larva")
    assert credits(tmp_path, "observer") == ["fits"]
    with pytest.raises(InputError, match="--place 71  # Georgia, US"):
        gather("Pieris rapae", place="Georgia")


def test_names_are_never_guessed(service, gather, tmp_path):
    for taxon in (1, 2, 3, 4, 11, 12):
        observe(service, 1, taxon)
    names = ["Pieris rapae (Linnaeus, 1758)", "small white", "Inachis io", "Aglais", "Morus", "a&taxon_id=1"]
    outcomes = gather(*names, Wanted("../gannets?", 4), photos=1)
    assert [(outcome.photos, (outcome.remark or "")[:18]) for outcome in outcomes] == [
        (1, ""),
        (0, "left out, since it"),
        (1, "taken as Aglais io"),
        (0, "not found. Similar"),
        (0, "ambiguous. Put one"),
        (0, "not found."),
        (1, ""),
    ]
    assert credits(tmp_path, "taxon") == ["1", "2", "4"]
    assert len(read_labelled(tmp_path)) == 3


def test_it_keeps_its_pace_and_waits_when_told_to(service, gather):
    observe(service, 3)
    service.faults["/v1/taxa"] = [(429, {"Retry-After": 30}, b""), (429, {}, b""), (502, {}, b"")]
    service.faults["/photos"] = [(200, {"Content-Length": 999}, b"cut")]
    assert gather("Pieris rapae", "Aglais io")[0].photos == 3

    def gaps(start):
        return [
            b - a for a, b in pairwise(time for time, path, *_ in service.requests if path.startswith(start))
        ]

    assert gaps("/v1")[:3] == [30, 60, 8]
    assert min(gaps("/v1")) >= 1
    assert min(gaps("/photos")) >= 0.25


def test_photos_that_are_gone_broken_or_elsewhere_are_passed_over(service, gather, tmp_path):
    observe(service, 3)
    (photo,) = service.observe(1, "elsewhere")
    photo["url"] = photo["url"].replace("127.0.0.1", "localhost")
    service.faults["/photos"] = [(404, {}, b""), (200, {}, b"<html>")]
    gather("Pieris rapae")
    assert credits(tmp_path, "observer") == ["observer0"]
    assert len(read_labelled(tmp_path)) == 1


def test_an_outage_keeps_what_was_gathered_and_the_next_run_goes_on(service, gather, tmp_path):
    observe(service, 3)
    service.faults["/photos/20/"] = [(503, {}, b"")] * 5
    with pytest.raises(HolotypeError, match=r"503.*again later"):
        gather("Pieris rapae", photos=3)
    assert len(read_labelled(tmp_path)) == 1

    service.requests.clear()
    assert gather("Pieris rapae", photos=3)[0].photos == 3
    assert sum(path.startswith("/photos") for _, path, *_ in service.requests) == 2
    service.requests.clear()
    gather("Pieris rapae", photos=3)
    assert service.requests == []


def test_a_deleted_photo_is_replaced_by_another(service, gather, tmp_path):
    observe(service, 3)
    gather("Pieris rapae", photos=2)
    (tmp_path / "Pieris rapae/inaturalist-30.jpg").unlink()
    gather("Pieris rapae", photos=2)
    assert [photo.path.stem for photo in read_labelled(tmp_path)] == ["inaturalist-10", "inaturalist-20"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, {}, b"<html>Sign in</html>"), "sign-in"),
        ((200, {}, b'{"results": [{"name": "Pieris rapae"}]}'), "API may have changed"),
        ((403, {}, b""), "403"),
        ((429, {"Retry-After": 86400}, b""), "again later"),
    ],
)
def test_a_strange_answer_stops_the_job_at_once(service, gather, reply, message):
    service.faults["/v1"] = [reply]
    with pytest.raises(HolotypeError, match=message):
        gather("Pieris rapae")
    assert len(service.requests) == 1


def test_too_large_a_job_is_refused_before_any_request(service, gather):
    with pytest.raises(InputError, match="at most"):
        gather(*map(str, range(200)), photos=100)
    assert service.requests == []


def test_a_checklist_as_people_type_it(tmp_path):
    text = "\ufeffSpecies\r\n# Whites\r\n Pieris\xa0rapae ;\r\n\r\npieris rapae\r\n"
    text += '"Aglais io (L., 1758)"\r\nMorus = 4 # x'
    (tmp_path / "list.txt").write_bytes(text.encode())
    wanted = [Wanted("Pieris rapae"), Wanted("Aglais io (L., 1758)"), Wanted("Morus", 4)]
    assert read_checklist(tmp_path / "list.txt") == wanted

    (tmp_path / "list.txt").write_text("Pieris rapae,Small White\n")
    with pytest.raises(InputError, match=r"line 1.*several columns"):
        read_checklist(tmp_path / "list.txt")
