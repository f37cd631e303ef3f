"""The runner, on a paper made up to be quick."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from holotype.errors import InputError
from holotype.experiments.claims import Claim, Figure, Measure, Verdict, above
from holotype.experiments.controls import DEFAULT, NEAREST_CENTROID
from holotype.experiments.design import Column, Curve, Paper, Photos, Row, Run, Table
from holotype.experiments.reproduction import Reproduction
from holotype.training.evaluate import evaluate
from holotype.training.runs import load_network

QUICK = {"side": 16, "way": 3, "queries": 2, "validation_episodes": 2, "full_steps": 6, "train_way": None}
PROTONET = Row("Prototypes", Run("protonet", "protonet", QUICK), {("test", Measure.ACCURACY): 12.34})
MATCHING = Row("Matching", Run("matching", "matching-net", QUICK))
TEST = Column("test", 3, 1, 2)
BOXED = [Column(each, 3, 1, 2, each) for each in (Photos.CROPPED, Photos.UNCROPPED)]
CROPPING_HELPS = Claim(
    "Cropping helps.", above(Figure("Prototypes", "cropped"), [Figure("Prototypes", "uncropped")])
)
TABLES = [
    Table("first", "First", [PROTONET], [TEST, Column("wide", 9, 1, 2)]),
    Table("second", "Second", [PROTONET, MATCHING], [TEST], curves=list(Curve)),
    Table("boxed", "Boxed", [PROTONET], BOXED, [CROPPING_HELPS]),
]
PAPER = Paper("Made up", lambda given: TABLES, DEFAULT, episodes=12)


def paper_of(*rows, column=TEST, **table):
    made = Table("only", "Only", rows, [column], **table)
    return replace(PAPER, tables=lambda given: [made], episodes=column.way and PAPER.episodes)


@pytest.fixture(scope="module")
def photos(tmp_path_factory, draw_collection):
    return draw_collection(tmp_path_factory.mktemp("photos"), dict.fromkeys("ABCDEFGHIJKL", 4))


class Watch(list):
    """A `Progress` that notes each job, and can be interrupted in one."""

    stop_in = None

    def __call__(self, items, label, total):
        self.append(label)
        if self.stop_in and label.startswith(self.stop_in):
            raise KeyboardInterrupt
        return items

    def trained(self):
        return [label.partition(":")[0] for label in self if "Training" in label]


def test_without_minutes_each_run_is_estimated_then_trained_once_in_full(photos, tmp_path):
    watch = Watch()
    reproduction = Reproduction(PAPER, photos, tmp_path, progress=watch)
    assert reproduction.estimate.runs == 2
    assert reproduction.estimate.minutes == reproduction.estimate.full_minutes > 0
    assert not watch.trained()
    findings = reproduction.run()
    assert watch.trained() == ["protonet", "matching"]
    assert [outcome.fraction for outcome in findings.outcomes] == [1, 1]

    # The figures are those of `evaluate`, for a run and for the default identifier on the same episodes.
    alone = evaluate(tmp_path / "runs" / "protonet", photos, against=["default"], queries=2, episodes=12)
    for row, standing in zip(("Prototypes", "Holotype's default"), alone.standings, strict=True):
        samples = findings.tables[1].readings[Figure(row, "test")].samples
        np.testing.assert_allclose(samples, 100 * np.array(standing.trials))
    written = next(csv.DictReader((tmp_path / "first.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (written["paper"], written["samples"], written["training_fraction"]) == ("12.34", "12", "1.0")
    assert float(written["ours"]) == pytest.approx(100 * alone.scores.accuracy, abs=1e-3)


def test_it_resumes_and_only_picks_tables(photos, tmp_path):
    def call(**arguments):
        watch.clear()
        return Reproduction(
            PAPER, photos, tmp_path, minutes=0.02, progress=watch, options={"full_steps": 10**6}, **arguments
        )

    watch = Watch()
    (first,) = call(only=["first"]).run().outcomes
    assert 0 < first.fraction < 0.01
    assert first.minutes >= 0.02
    assert not (tmp_path / "second.csv").exists()
    watch.stop_in = "matching: Training"
    with pytest.raises(KeyboardInterrupt):
        call().run()
    watch.stop_in = None
    assert call().run().outcomes[0].steps == first.steps
    assert watch.trained() == ["matching"]
    call().run()
    assert not [label for label in watch if "Training" in label or "Scoring" in label]

    with pytest.raises(InputError, match=r"another reproduction: Made up --minutes 0\.02"):
        Reproduction(PAPER, photos, tmp_path, minutes=1)


def test_other_photos_are_refused_but_an_estimate_alone_binds_nothing(photos, draw_collection, tmp_path):
    others = draw_collection(tmp_path / "others", dict.fromkeys("ABCDEFGHIJKL", 4), seed=1)
    Reproduction(PAPER, others, tmp_path / "out", only="first")
    Reproduction(PAPER, photos, tmp_path / "out", only=["first"], minutes=1).run()
    for paper in PAPER, paper_of(MATCHING):
        with pytest.raises(InputError, match="other photos"):
            Reproduction(paper, others, tmp_path / "out", minutes=1)


def test_boxes_crop_the_second_folder_and_the_report_shows_it_all(photos, draw_collection, browser, tmp_path):
    """Each animal is a small patch on a ground of any colour. One species was also in the training."""
    hostile, rng = "<b onmouseover=alert(1)>", np.random.default_rng(0)
    field = draw_collection(
        tmp_path / "field", dict.fromkeys(["p", "q", "r", "s", "t", "u", "v", "w", "x"], 3)
    )
    listing, boxes = ["path,species"], ["path,left,top,right,bottom"]
    for file in sorted(field.glob("[psvx]/*.png")):
        ground = Image.fromarray(rng.integers(0, 256, (3, 3, 3), dtype=np.uint8)).resize((300, 300))
        ground.paste(Image.open(file), (20, 30))
        ground.save(file)
        listing.append(f"{file},{file.parent.name}")
        boxes.append(f"{file},20,30,68,78")
    listing += [f"{file},{hostile}" for file in photos.glob("*/00.png")]
    (tmp_path / "field.csv").write_text("\n".join(listing))
    (tmp_path / "boxes.csv").write_text("\n".join(boxes))

    out = tmp_path / "out"
    findings = Reproduction(
        PAPER, photos, out, unseen=tmp_path / "field.csv", boxes=tmp_path / "boxes.csv"
    ).run()
    assert findings.tables[2].findings[0].verdict is Verdict.HELD

    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((out / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 3
    assert f"by a photo: {hostile}." in page.inner_text("body")
    assert page.inner_text("#boxed .HELD") == "held"
    first = page.inner_text("#first")
    assert all(
        text in first for text in ("paper: 12.34", "Holotype's default", "100%", "only 4 test species")
    )
    assert str(tmp_path) not in page.content()


def test_a_run_that_diverges_costs_its_row_alone(photos, tmp_path):
    wild = Row("Wild", Run("wild", "protonet", QUICK | {"rate": 1e30, "precision": "float32"}))
    claim = Claim("Wild wins.", above(Figure("Wild", "test"), [Figure("Centroid", "test")]))
    paper = paper_of(wild, Row("Centroid", NEAREST_CENTROID), claims=[claim])
    (table,) = Reproduction(paper, photos, tmp_path).run().tables
    assert "Wild: The" in table.notes[-1]
    assert table.findings[0].verdict is Verdict.UNDECIDED
    assert table.readings[Figure("Centroid", "test")].value > 50


def test_a_classifier_starts_from_its_parent_and_a_slow_one_is_only_timed(photos, tmp_path):
    options = {"batch": 2, "full_steps": 1, "rate": 1e-9}
    parent = Run("alexnet", "alexnet", options)
    slow = Run("slow", "alexnet-imp1", {"batch": 2, "full_steps": 10**9}, fewest_epochs=10**6)
    rows = Row("Sim", Run("sim", "sim-alexnet", options, start=parent)), Row("Slow", slow)
    paper = paper_of(*rows, column=Column("test"), measures=(Measure.ACCURACY, Measure.EPOCH, Measure.TIME))
    findings = Reproduction(paper, photos, tmp_path, minutes=1).run()

    readings = findings.tables[0].readings
    assert readings[Figure("Sim", "test", Measure.TIME)].value == pytest.approx(100)
    assert readings[Figure("Slow", "test", Measure.EPOCH)].value > 0
    assert Figure("Slow", "test") not in readings
    assert len(readings[Figure("Holotype's default", "test")].samples) == 12
    assert [stage.name for stage in findings.outcomes[1].record.stages] == ["classifier"]
    kernels = (
        load_network(tmp_path / "runs" / name).network.convolutions.conv1.weight
        for name in ("alexnet", "sim")
    )
    np.testing.assert_allclose(*(each.detach() for each in kernels), atol=1e-6)


@pytest.mark.parametrize(
    ("paper", "call", "message"),
    [
        ("maml", {}, "Choose from: dl-maml"),
        ("dl-maml", {"only": ["table9"]}, "no table 'table9'. Choose from: table2"),
        ("dl-maml", {"minutes": 0}, "above 0"),
        ("dl-maml", {"seed": -1}, "0 or more"),
        ("dl-maml", {"options": {"optimizer": "adam"}}, "Did you mean optimiser"),
        ("dl-maml", {"options": {"optimiser": "adamw"}}, "optimiser cannot be"),
        ("dl-maml", {"options": {"l2": 1}}, "vary l2"),
        ("dl-maml", {"boxes": "nowhere.csv"}, "no file or folder nowhere"),
        ("sim-alexnet", {"unseen": "."}, "uses --unseen"),
        ("omniglot", {"data": __file__}, "Unpack Omniglot"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(photos, tmp_path, paper, call, message):
    with pytest.raises(InputError, match=message):
        Reproduction(paper, **{"data": photos, "output": tmp_path / "out", **call})
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_not_written_into(photos):
    with pytest.raises(InputError, match="holds other files"):
        Reproduction(PAPER, photos, photos)
