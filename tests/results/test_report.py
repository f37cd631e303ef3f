import os
from types import SimpleNamespace

import pytest
from PIL import Image

from holotype.identifier.result import Candidate, Result, Status
from holotype.photos.box import Box
from holotype.results import selection
from holotype.results.report import write_report

HOSTILE = '<script>document.title="run"</script> "&'


@pytest.fixture
def photo(tmp_path):
    path = tmp_path / os.fsdecode(b"<img src=x> \xe9.jpg")
    Image.new("RGB", (400, 200), "green").save(path)
    return path


def result(path, status, species="Monarch", probability=0.9):
    guesses = (Candidate(species, probability),)
    return Result(
        path, status, guesses, nearest_reference="m.jpg", box=Box(100, 50, 300, 200), size=(400, 200)
    )


@pytest.fixture
def opened(browser, tmp_path):
    with browser.new_page() as page:

        def write_and_open(*arguments):
            write_report(tmp_path / "report.html", *arguments)
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield write_and_open


def headings(page):
    return [text.strip() for text in page.locator("article:visible h2 span").all_text_contents()]


def test_doubtful_photos_come_first_and_filters_narrow_them(opened, photo, tmp_path):
    results = [
        result(photo, Status.IDENTIFIED),
        Result(tmp_path / "bad.jpg", Status.ERROR, error="The file is empty."),
        result(tmp_path / "gone.jpg", Status.UNKNOWN),
        result(photo, Status.UNCERTAIN, probability=0.6),
        result(photo, Status.UNCERTAIN, HOSTILE, 0.4),
    ]
    page = opened(iter(results), [SimpleNamespace(name="m.jpg", species=HOSTILE, jpeg=photo.read_bytes())])
    unknown = "Like none of the references"
    assert headings(page) == [f"Perhaps {HOSTILE}", "Perhaps Monarch", unknown, "bad.jpg", "Monarch"]
    assert page.title() == "Holotype report"
    assert str(tmp_path) not in page.content()

    frame, box = (page.locator(part).first.bounding_box() for part in ("img", ".box"))
    assert page.locator("img").first.evaluate("image => image.naturalWidth") == 320
    assert (box["x"] - frame["x"]) / frame["width"] == pytest.approx(0.25, abs=0.01)
    assert box["height"] / frame["height"] == pytest.approx(0.75, abs=0.01)
    nearest = page.get_by_label("m.jpg").first
    assert "data:image/jpeg" in nearest.evaluate("well => getComputedStyle(well).backgroundImage")

    page.select_option("select", "Monarch")
    assert headings(page) == ["Perhaps Monarch", "Monarch"]
    page.click("label.uncertain")
    assert headings(page) == ["Perhaps Monarch"]


def test_a_large_job_counts_all_and_shows_the_doubtful_and_the_rare(opened, photo, monkeypatch):
    monkeypatch.setattr(selection, "MOST_SHOWN", 3)
    common = [result(photo, Status.IDENTIFIED, probability=1 - number / 10_000) for number in range(2001)]
    page = opened([result(photo, Status.IDENTIFIED, "Atala", 1), *common])
    assert headings(page) == ["Monarch", "Monarch", "Atala"]
    assert page.locator("li :last-child").all_text_contents() == ["80%", "80%", "100%"]
    assert "2,002 results" in page.inner_text("header")
    assert "Only 3 are shown" in page.inner_text("header")


def test_no_results_make_an_empty_page(opened):
    assert "0 results" in opened([]).inner_text("header")
