import itertools
import json
import shutil
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
import timm
from PIL import Image

from holotype import HolotypeError, Identifier, InputError, Status, parallel
from holotype.features.specimen import Specimen
from holotype.identifier import default


@pytest.fixture(scope="module")
def identifier(drawn):
    return Identifier.learn(drawn.references)


@pytest.fixture(scope="module")
def results(identifier, drawn):
    return list(identifier.identify([drawn.season]))


@pytest.fixture
def references(drawn, tmp_path):
    return shutil.copytree(drawn.references, tmp_path / "references")


def test_the_drawings_are_named_and_the_strangers_are_not(results, drawn):
    assert {each.path: each.species for each in results} == drawn.truth
    assert all(each.nearest_reference.startswith(each.candidates[0].species) for each in results)


def test_a_result_depends_on_its_photo_alone(results, drawn, monkeypatch):
    monkeypatch.setattr(parallel, "workers", lambda: 1)
    uncached = Identifier.learn(drawn.references, cache=False)
    for expected in results[::-6]:
        assert list(uncached.identify(expected.path)) == [expected]


def test_paths_images_and_arrays_get_one_answer(identifier, results):
    expected = results[0]
    image = Image.open(expected.path)
    given = [str(expected.path), image, np.asarray(image), expected.path.read_bytes()]
    assert [each.candidates for each in identifier.identify(given)] == [expected.candidates] * 4


def test_identifying_is_lazy(identifier, results):
    endless = itertools.repeat(Image.open(results[0].path))
    assert next(identifier.identify(endless)).species == results[0].species


def test_what_is_not_a_photo_is_refused(identifier):
    with pytest.raises(InputError, match="not int"):
        list(identifier.identify([3]))


def test_a_damaged_image_costs_one_result(identifier, results, monkeypatch):
    monkeypatch.setattr("PIL.ImageFile.LOAD_TRUNCATED_IMAGES", True)
    cut = Image.open(BytesIO(results[0].path.read_bytes()[:-3000]))
    assert [each.status for each in identifier.identify([cut, results[0].path])] == [
        Status.ERROR,
        results[0].status,
    ]


def test_one_bad_file_costs_one_row_and_is_not_cached(identifier, results, tmp_path):
    whole = results[0].path.read_bytes()
    for name, content in {
        "cut.jpg": whole[:-3000],
        "empty.jpg": b"",
        "good.jpg": whole,
        "text.jpg": b"hi",
    }.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "link.jpg").symlink_to("nowhere")
    found = {each.path.name: each for each in identifier.identify(tmp_path)}
    assert [name for name, each in found.items() if each.status is not Status.ERROR] == ["good.jpg"]
    assert len({each.error for each in found.values()}) == 5

    (tmp_path / "cut.jpg").write_bytes(whole)
    assert next(identifier.identify(tmp_path / "cut.jpg")).species == results[0].species


def test_an_unplugged_drive_stops_the_job(identifier, results, tmp_path):
    drive = tmp_path / "drive"
    drive.mkdir()
    for number in range(300):
        shutil.copy(results[0].path, drive / f"{number}.jpg")
    job = identifier.identify(drive)
    next(job)
    shutil.rmtree(drive)
    with pytest.raises(HolotypeError, match="unplugged"):
        list(job)


def test_one_photo_under_two_species_is_refused_by_name(references):
    first, second, *_ = sorted(references.iterdir())
    shutil.copy(first / "1.jpg", second / "again.jpg")
    with pytest.raises(InputError) as refusal:
        Identifier.learn(references)
    assert str(first / "1.jpg") in str(refusal.value)
    assert str(second / "again.jpg") in str(refusal.value)


def test_an_unreadable_reference_is_named_and_left_out(references, identifier, caplog):
    (references / "Lost species").mkdir()
    (references / "Lost species" / "broken.jpg").write_bytes(b"")
    assert Identifier.learn(references).species == identifier.species
    assert "broken.jpg" in caplog.text
    assert "Lost species has no readable reference" in caplog.text


def test_the_genus_is_given_when_only_the_species_is_in_doubt(references, drawn):
    (references / "Inventa gemella").mkdir()
    for photo in (references / "Inventa caudata").iterdir():
        Image.open(photo).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(
            references / "Inventa gemella" / photo.name
        )
    photos = [path for path, species in drawn.truth.items() if species == "Inventa caudata"]
    answers = {(each.status, each.genus) for each in Identifier.learn(references).identify(photos)}
    assert answers == {(Status.UNCERTAIN, "Inventa")}


def test_teaching_adds_a_species(identifier, results):
    lesson, *others = [each.path for each in results if each.species is None and each.novelty < 0.85]
    taught = identifier.taught([(Specimen(lesson), "Nova species")])
    assert {each.candidates[0].species for each in taught.identify(others)} == {"Nova species"}
    assert "Nova species" not in identifier.species


def test_boxes_give_a_row_each(identifier, results, tmp_path):
    left, right = results[0], next(each for each in results if each.species not in (None, results[0].species))
    pair = Image.fromarray(np.hstack([Image.open(left.path), Image.open(right.path)]))
    pair.save(tmp_path / "pair.jpg")
    pair.save(tmp_path / "empty.jpg")
    halves = [{"category": "1", "conf": 0.9, "bbox": [start, 0, 0.5, 1]} for start in (0.5, 0)]
    images = [{"file": "pair.jpg", "detections": halves}, {"file": "empty.jpg", "detections": []}]
    (tmp_path / "md.json").write_text(json.dumps({"detection_categories": {"1": "animal"}, "images": images}))
    rows = [
        (each.path.name, each.species) for each in identifier.identify(tmp_path, boxes=tmp_path / "md.json")
    ]
    assert rows == [("empty.jpg", None), ("pair.jpg", left.species), ("pair.jpg", right.species)]


class TestStoredFile:
    def test_it_gives_the_same_results_without_the_references(self, references, results, drawn, tmp_path):
        Identifier.learn(references).save(tmp_path / "a.holotype")
        shutil.rmtree(references)
        assert list(Identifier.load(tmp_path / "a.holotype", cache=False).identify(drawn.season)) == results

    def test_it_holds_no_position_or_absolute_path(self, references, results):
        located = next(each for each in results if each.species and each.metadata.latitude)
        photo = Image.open(located.path)
        photo.save(references / located.species / "located.jpg", exif=photo.getexif(), comment="secret site")
        content = Identifier.learn(references).to_bytes()
        assert str(references.parent).encode() not in content
        assert b"secret site" not in content
        archive = ZipFile(BytesIO(content))
        assert not any(
            Image.open(archive.open(name)).getexif() for name in archive.namelist() if ".jpg" in name
        )

    def test_a_version_with_other_features_learns_again_from_it(self, identifier, drawn, monkeypatch, caplog):
        content = identifier.to_bytes()
        monkeypatch.setattr(default, "_HEAD_VERSION", 99)
        again = Identifier.from_bytes(content)
        assert "learned again" in caplog.text
        assert {each.path: each.species for each in again.identify(drawn.season)} == drawn.truth

    def test_damage_and_newer_versions_are_refused(self, identifier):
        content = identifier.to_bytes()
        middle = len(content) // 2
        for damaged in (content[:middle], content[:middle] + b"?" * 200 + content[middle + 200 :], b""):
            with pytest.raises(InputError, match="damaged"):
                Identifier.from_bytes(damaged)
        newer = BytesIO()
        with ZipFile(newer, "w") as archive:
            archive.writestr("identifier.json", '{"version": 2}')
        with pytest.raises(InputError, match="newer"):
            Identifier.from_bytes(newer.getvalue())


class TestBackbone:
    def test_a_timm_model_by_name(self, drawn, results):
        identifier = Identifier.learn(drawn.references, backbone="resnet18.a1_in1k")
        known = [each for each in results if each.species][:6]
        found = list(identifier.identify([each.path for each in known]))
        assert [each.candidates[0].species for each in found] == [each.species for each in known]
        assert found != known
        assert [each.box for each in found] == [each.box for each in known]

    def test_an_open_clip_model_by_folder(self, drawn, tmp_path):
        import open_clip
        from safetensors.torch import save_file

        small = {"layers": 1, "width": 64}
        config = {
            "embed_dim": 32,
            "vision_cfg": small | {"image_size": 32, "patch_size": 8},
            "text_cfg": small | {"heads": 1, "vocab_size": 10},
        }
        (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
        save_file(open_clip.CLIP(**config).state_dict(), tmp_path / "open_clip_model.safetensors")
        identifier = Identifier.learn(drawn.references, backbone=str(tmp_path))
        assert identifier.cascade.blocks["backbone"].vectors([identifier.references[0].specimen]).shape == (
            1,
            32,
        )
        assert str(tmp_path).encode() not in identifier.to_bytes()

    @pytest.mark.parametrize(
        ("vision_config", "cause"),
        [
            ({"timm_model_name": "local-dir:other"}, "timm_model_name='local-dir:other'"),
            (
                {"timm_model_name": "test_resnet", "timm_model_kwargs": {"checkpoint_path": "other.pth"}},
                "checkpoint_path in timm_model_kwargs",
            ),
            ({"misspelled_key": 1}, "misspelled_key"),
        ],
    )
    def test_an_unusable_open_clip_config_is_refused(self, drawn, tmp_path, vision_config, cause):
        config = {"embed_dim": 32, "vision_cfg": vision_config, "text_cfg": {}}
        (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
        (tmp_path / "open_clip_model.safetensors").touch()
        with pytest.raises(InputError, match=cause):
            Identifier.learn(drawn.references, backbone=str(tmp_path))

    def test_pickled_weights_are_refused(self, drawn, tmp_path):
        timm.models._hub.save_for_hf(timm.create_model("test_resnet"), tmp_path, safe_serialization=False)
        with pytest.raises(InputError, match="can run code"):
            Identifier.learn(drawn.references, backbone=str(tmp_path))
