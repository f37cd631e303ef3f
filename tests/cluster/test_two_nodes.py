"""The API and the command on a real cluster. This process is a driver, and stays connected throughout."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from threading import Lock
from types import ModuleType

import numpy as np
import pytest

from holotype import Cluster, HolotypeError, Identifier, InputError, Status
from holotype.cluster import pipeline
from holotype.cluster.messages import Order
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.identifier.classifier import Classifier
from holotype.identifier.job import Job
from holotype.results.saving import save_results
from holotype.training.runs import load_model
from holotype.training.train import train

KILLED_AT_PHOTO_40 = """
import os, signal
from holotype.cli import main
from holotype.cluster import driver

def received(job, path, *more, received=driver._received):
    if path.name == "040.jpg":
        os.kill(os.getpid(), signal.SIGKILL)
    return received(job, path, *more)

driver._received = received
main()
"""


@pytest.fixture(scope="module")
def cluster(nodes):
    with Cluster(nodes.address) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def identifier(drawn):
    """It has no cache, so every photo is computed wherever a test sends it."""
    return Identifier.learn(drawn.references, cache=False)


@pytest.fixture(scope="module")
def expected(identifier, long_season):
    return list(identifier.identify(long_season))


@pytest.fixture
def season(drawn, tmp_path):
    """A few photos, some unreadable and some awkwardly named."""
    folder = tmp_path / "season"
    folder.mkdir()
    names = ["a.jpg", "=Érèbe 鳳蝶.jpg", os.fsdecode(b"latin-\xe9.jpg"), "x.jpg", "y.jpg", "z.jpg"]
    for name, photo in zip(names, filter(drawn.truth.get, sorted(drawn.truth)), strict=False):
        shutil.copyfile(photo, folder / name)
    (folder / "empty.jpg").touch()
    (folder / "half.jpg").write_bytes((folder / "a.jpg").read_bytes()[:2000])
    (folder / "link.jpg").symlink_to("nowhere")
    return folder


@pytest.fixture
def sent(monkeypatch):
    """The names of the photos that go to the workers."""
    names, order_of = [], Order.of
    monkeypatch.setattr(Order, "of", lambda path, boxes: names.append(path.name) or order_of(path, boxes))
    return names


def table_of(results, path):
    return save_results(path, results).read_bytes()


def assert_same_table(namer, photos, cluster, folder, **options):
    shared_out = table_of(namer.identify(photos, cluster=cluster, **options), folder / "cluster.csv")
    assert shared_out == table_of(namer.identify(photos, **options), folder / "alone.csv")
    return shared_out


def test_workers_need_no_models_and_keep_no_cache(identifier, cluster, nodes, season, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = assert_same_table(identifier, "season", cluster, tmp_path)
    assert (table.count(b",identified,"), table.count(b",error,")) == (6, 3)
    kept = {path.parent.name for home in nodes.homes for path in home.glob("*/*")}
    assert kept == {"HOLOTYPE_MODELS"}


def test_each_animal(identifier, cluster, season, tmp_path):
    assert_same_table(identifier, [season / "a.jpg", season / "half.jpg"], cluster, tmp_path, each=True)


def test_boxes(identifier, cluster, season, tmp_path):
    found = [{"category": "1", "conf": 0.9, "bbox": [left, 0.1, 0.55, 0.8]} for left in (0.03, 0.4)]
    images = [{"file": "a.jpg", "detections": found}, {"file": "x.jpg", "detections": []}]
    (season / "boxes.json").write_text(
        json.dumps({"images": images, "detection_categories": {"1": "animal"}})
    )
    table = assert_same_table(identifier, season, cluster, tmp_path, boxes=season / "boxes.json")
    assert table.count(b"season/a.jpg") == 2
    assert b"season/x.jpg,unknown" in table


def test_a_stored_identifier_and_a_persons_decision(identifier, cluster, season, tmp_path):
    identifier.save(tmp_path / "a.holotype")
    for name in ("cluster.csv", "alone.csv"):
        lines = table_of(identifier.identify(season / "a.jpg"), tmp_path / name).decode().splitlines()
        cells = lines[1].split(",")
        cells[lines[0].split(",").index("species")] = "Typed by hand"
        (tmp_path / name).write_bytes(f"{lines[0]}\r\n{','.join(cells)}\r\n".encode())
    table = assert_same_table(
        Identifier.load(tmp_path / "a.holotype", cache=False), season, cluster, tmp_path
    )
    assert b"Typed by hand" in table


def test_a_classifier(cluster, drawn, season, tmp_path):
    train("sim-alexnet", drawn.references, tmp_path / "run", steps=1, options={"batch": 2, "distil": 0})
    assert_same_table(Classifier.load(tmp_path / "run", cache=False), season, cluster, tmp_path)


def test_a_trained_method(cluster, drawn, season, tmp_path):
    options = {
        "way": 2,
        "shot": 1,
        "queries": 1,
        "tasks": 1,
        "views": 1,
        "validation_episodes": 1,
        "side": 28,
    }
    species = shutil.copytree(drawn.references, tmp_path / "species")
    (species / "A sixth").mkdir()  # Training takes no fewer.
    for stranger in sorted(photo for photo, name in drawn.truth.items() if not name):
        shutil.copy(stranger, species / "A sixth")
    train("protonet", species, tmp_path / "run", steps=1, options=options)
    trained = Identifier.learn(drawn.references, load_model(tmp_path / "run"), cache=False)
    assert_same_table(trained, season, cluster, tmp_path)


def test_a_worker_that_cannot_see_the_photos(identifier, cluster, season, monkeypatch):
    monkeypatch.chdir(season)
    ours_alone = Path("/proc/self/cwd")  # Each process sees another folder there.
    with pytest.raises(HolotypeError, match=r"(?s)can read .*a\.jpg, but the worker .* cannot.*same path"):
        list(identifier.identify(ours_alone / "a.jpg", cluster=cluster))


def test_a_worker_that_lacks_a_package(cluster, season, monkeypatch):
    ours_alone = ModuleType("ours_alone")
    exec("def judge(specimen): ...", vars(ours_alone))
    monkeypatch.setitem(sys.modules, "ours_alone", ours_alone)
    with pytest.raises(HolotypeError, match=r"and extras\.\n.*No module named 'ours_alone'$"):
        list(cluster.run(Job(ours_alone.judge, None, []), [season / "a.jpg"]))


def test_a_worker_with_another_version(identifier, cluster, season, monkeypatch):
    monkeypatch.setattr(np, "__version__", "0.1")
    with pytest.raises(HolotypeError, match=r"worker .* has numpy .*, and this machine has numpy 0\.1"):
        list(identifier.identify(season, cluster=cluster))


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        ("import ray; ray.__version__ = '2.0'", "Every machine needs the same Ray and Python"),
        ("import os; os.environ['RAY_AUTH_TOKEN'] = 'another'", "needs the token of the cluster"),
    ],
    ids=["version", "token"],
)
def test_a_driver_that_ray_turns_away(nodes, drawn, difference, message):
    program = f"{difference}; from holotype.cli import main; main()"
    arguments = ["identify", drawn.references, drawn.season, "--cluster", nodes.address]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_what_cannot_be_sent(identifier, cluster, season):
    with pytest.raises(InputError, match="in memory"):
        identifier.identify(np.zeros((8, 8, 3), np.uint8), cluster=cluster)
    with pytest.raises(InputError, match="cannot be copied"):
        list(cluster.run(Job(Lock().acquire, None, []), [season / "a.jpg"]))
    with pytest.raises(InputError, match="inside its block"):
        list(identifier.identify(season, cluster=Cluster("local")))
    with pytest.raises(InputError, match="already"), Cluster("local"):
        pass


def test_results_that_outlive_their_block_do_not_just_end(identifier, cluster, season):
    with Cluster("auto") as same:
        results = identifier.identify(season, cluster=same)
        assert next(results).status is Status.IDENTIFIED
    with pytest.raises(InputError, match="inside its block"):
        list(results)


def test_a_killed_driver_goes_on(cluster, nodes, drawn, expected, sent, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOTYPE_CACHE", str(tmp_path / "cache"))
    cache, table = FeatureCache(), tmp_path / "out.csv"
    identifier = Identifier.learn(drawn.references)

    expected = expected[:64]  # Two batches, and the driver is killed during the second.
    photos = [result.path for result in expected]
    arguments = ["identify", drawn.references, *photos, "-o", table, "--cluster", nodes.address]
    job = subprocess.run([sys.executable, "-c", KILLED_AT_PHOTO_40, *arguments])
    assert job.returncode == -signal.SIGKILL
    assert not table.exists()

    assert list(identifier.identify(photos, cluster=cluster)) == expected
    assert sent == [each.path.name for each in expected[40:]]

    # The review page scores photos again from their features, and must not have to open them for that.
    monkeypatch.setattr(Specimen, "pixels", None)
    again = identifier.judge([Specimen(each.path, cache) for each in expected])
    assert [each.status for each in again] == [each.status for each in expected]


def test_only_new_and_edited_photos_are_sent(cluster, drawn, season, sent, tmp_path, monkeypatch):
    monkeypatch.setenv("HOLOTYPE_CACHE", str(tmp_path / "cache"))
    identifier = Identifier.learn(drawn.references)
    photos = [season / name for name in ("a.jpg", "x.jpg", "y.jpg", "z.jpg")]
    list(identifier.identify(photos[:3]))
    photos[1].write_bytes(photos[3].read_bytes() + b"edited")
    results = list(identifier.identify(photos, cluster=cluster))
    assert sent == ["x.jpg", "z.jpg"]
    assert results[1].candidates == results[3].candidates
    assert list(identifier.identify(photos, cluster=cluster)) == results
    assert len(sent) == 2


def test_a_photo_that_kills_every_worker_ends_the_job(cluster, season, monkeypatch):
    monkeypatch.setattr(pipeline, "_RETRIES", 1)
    with pytest.raises(HolotypeError, match="kept losing"):
        list(cluster.run(Job(lambda specimen: os._exit(1), None, []), [season / "a.jpg"]))


def test_killed_workers_and_a_lost_node_cost_no_row(
    identifier, cluster, nodes, long_season, expected, busy_workers
):
    """It comes last, since the cluster is then one node short."""

    def wait_for_work():
        give_up_at = time.monotonic() + 60
        while not (workers := busy_workers()):
            assert time.monotonic() < give_up_at, "the job ended before it could be disturbed"
            time.sleep(0.02)
        return workers

    results = identifier.identify(long_season, cluster=cluster)
    first = next(results)
    for worker in wait_for_work():
        worker.kill()
    time.sleep(0.2)
    wait_for_work()
    nodes.kill_second()
    assert [first, *results] == expected
