"""The page, in Chromium."""

import pytest
from playwright.sync_api import expect

from holotype import Identifier


class Tab:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)
        self.settle()

    def __call__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        self.page.wait_for_selector("main[aria-busy=false]")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def name(self, key, text):
        self.page.keyboard.press(key)
        self("#naming input").press_sequentially(text)
        self.press("Enter")

    def find(self, path):
        self("#path").fill(path)
        self.press("Enter")

    @property
    def photo(self):
        return self("#name").text_content()

    @property
    def candidates(self):
        return self("#candidates strong").all_text_contents()


@pytest.fixture
def open_tab(browser, trip, serve):
    """Opens tabs on one review, and fails if any has a script error or asks for anything elsewhere."""
    address = serve(trip.table).address
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    yield lambda: Tab(context, address)
    context.close()
    assert faults == []


def test_deciding_by_keyboard(open_tab, trip):
    tab = open_tab()
    expect(tab("#boxes .own")).to_be_visible()
    tab.page.wait_for_function("() => document.querySelector('.references img').naturalWidth > 0")

    said = {tab.photo: next(iter(tab(".chosen strong").all_text_contents()), None)}
    tab.press("Enter")
    said[tab.photo] = tab.candidates[1]
    tab.press("2")
    said[tab.photo] = known = tab.candidates[2]
    tab.name("t", " ".join(word[:3].lower() for word in known.split()))
    said[tab.photo] = markup = "=1+1 <img src=x onerror=oops()>"
    tab.name("n", markup)
    expect(tab("#toast")).to_contain_text(markup)
    said[tab.photo] = None
    tab.press("0")
    skipped = tab.photo
    tab.press("s")
    regretted = tab.photo
    tab.press("x", "u")

    assert tab.photo == regretted != skipped
    decided = trip.decided()
    assert {name: decided[name].species for name in said} == said
    assert not {skipped, regretted} & set(decided)
    expect(tab("#kinds .decided b")).to_have_text(str(len(decided)))
    tab.press("ArrowLeft")
    assert tab.photo == skipped

    with tab.page.expect_download() as download:
        tab.page.click("#save")
    assert markup in Identifier.from_bytes(download.value.path().read_bytes()).species


def test_boxes_and_zoom(open_tab, trip):
    tab = open_tab()
    name = tab.photo
    tab.page.keyboard.press("z")
    expect(tab("#zoom img")).to_be_visible()
    width, height = tab("#zoom img").evaluate("image => [image.naturalWidth, image.naturalHeight]")
    tab.press("z", "a", *["ArrowLeft"] * 30, "Shift+ArrowUp", "Enter")
    tab.name("n", "Added")
    assert tab.photo == name
    expect(tab("#boxes .other")).to_have_text("Added")

    frame = tab("#frame").bounding_box()
    tab.page.mouse.move(frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 4)
    tab.page.mouse.down()
    tab.page.mouse.move(frame["x"] + frame["width"] + 5, frame["y"] + frame["height"] * 3 / 4)
    tab.page.mouse.up()
    tab.settle()
    tab.name("n", "Fixed")

    boxes = {row.species: row.box for row in trip.rows() if row.name == name}
    assert boxes["Fixed"] == pytest.approx((width / 2, height / 4, width, height * 3 / 4), abs=2)
    assert boxes["Added"].left == 0


def test_a_burst_and_a_frame_left_out(open_tab, trip):
    tab = open_tab()
    while tab("#burst").is_hidden():
        tab.press("s")
    frames = tab("#burst img").count()
    tab("#burst input:enabled").first.uncheck()
    tab.press("Enter")
    assert len(trip.decided()) == frames - 1


def test_the_grids(open_tab, trip):
    tab = open_tab()
    tab.press("g")
    species = tab("#grid-title").text_content()
    while tab("#tiles [aria-checked=false]").count():
        tab.press("a")
    names = [tile.get_attribute("title") for tile in tab("#tiles figure").all()]
    tab.press("ArrowRight", "Space", "Enter")
    decided = trip.decided()
    assert [name in decided for name in names] == [index != 1 for index in range(len(names))]
    assert {row.species for row in decided.values()} == {species}
    tab.press("u")
    assert trip.decided() == {}

    tab.press("g")
    names = [tile.get_attribute("title") for tile in tab("#tiles figure").all()]
    tab.name("Enter", "Nova species")
    assert {trip.decided()[name].species for name in names} == {"Nova species"}


def test_a_second_tab_cannot_replace_a_decision_unseen(open_tab, trip):
    first, second = open_tab(), open_tab()
    name = first.photo
    second.find(name)
    first.name("n", "First")
    second.press("Enter")
    expect(second("#toast")).to_contain_text("decided elsewhere")
    expect(second("#standing")).to_contain_text("First")
    assert trip.decided()[name].species == "First"

    second.name("n", "Second")
    first.press("u")
    assert trip.decided()[name].species == "Second"
    first.press("v", "v", "v", "v", "Delete")
    assert trip.decided() == {}


def test_page_and_table_follow_each_other(open_tab, trip):
    tab = open_tab()
    name = tab.photo
    tab.press("0")
    for _ in range(300):
        if trip.lines()[name]["decided_by"] == "person":
            break
        tab.page.wait_for_timeout(100)
    assert trip.lines()[name]["decided_by"] == "person"

    trip.type(tab.photo, species="Typed", latitude="north")
    expect(tab("#notices")).to_contain_text("latitude", timeout=30_000)
    trip.type(tab.photo, latitude="")
    expect(tab("#species")).to_contain_text("Typed", timeout=30_000)
    expect(tab("#notices")).to_be_empty()


def test_a_missing_photo_is_explained(open_tab, trip):
    tab = open_tab()
    name = next(name for name in trip.truth if name != tab.photo)
    (trip.folder / name).unlink()
    tab.page.context.route("**/photo/**", lambda route: route.continue_())  # Turns the browser's cache off.
    tab.find(name)
    expect(tab("#no-photo")).to_contain_text("The file is gone")
    tab.press("s")
    expect(tab("#done")).to_be_visible()
