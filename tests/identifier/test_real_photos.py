"""The whole identifier on real photos. The figures themselves are in benchmarks/."""

import shutil

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from holotype import Identifier, Status
from holotype.features.specimen import Specimen
from holotype.identifier.check import check_references
from holotype.identifier.groups import group_unknowns


@pytest.fixture(scope="module")
def field(split_set):
    references, truth = split_set("field", species=slice(7))
    return Identifier.learn(references), references, truth


def accuracy(identifier, truth):
    return np.mean([each.candidates[0].species == truth[each.path] for each in identifier.identify(truth)])


def test_butterflies_are_named_by_resnet_alone(field):
    identifier, _, truth = field
    assert identifier.cascade.plan.block_names == ["pattern"]
    assert np.mean([each.species == truth[each.path] for each in identifier.identify(truth)]) > 0.85


def test_birds_get_the_costlier_networks(split_set):
    references, truth = split_set("birds", queries=3, species=slice(None, None, 3))
    identifier = Identifier.learn(references)
    assert identifier.cascade.plan.stages[-1].blend.get("pattern", 0) < 0.5
    assert accuracy(identifier, truth) > 0.8


def test_strangers_and_objects_get_no_name_and_strangers_group_by_species(field, split_set, data):
    identifier = field[0]
    strangers = split_set("field", species=slice(7, None))[1]
    results = list(identifier.identify([*strangers, *sorted(data.glob("objects/*"))[:20]]))
    assert sum(each.status is Status.UNKNOWN for each in results) >= 0.85 * len(results)
    assert sum(each.status is Status.IDENTIFIED for each in results) <= 1

    groups = group_unknowns(identifier, [Specimen(path) for path in strangers])
    assert len(set(zip(groups, strangers.values(), strict=True))) == len(set(groups)) <= 6


def test_one_species_alone(split_set, field):
    identifier = Identifier.learn(split_set("field", species=slice(1))[0])
    named = {each.path for each in identifier.identify(field[2]) if each.species}
    assert identifier.accuracy is None
    assert len(named) >= 3
    assert {field[2][path] for path in named} == set(identifier.species)


def test_bursts_give_no_more_confidence_than_one_frame(split_set, field):
    single, _ = split_set("field", shot=1, species=slice(7))
    alone = list(Identifier.learn(single).identify(field[2]))
    rng = np.random.default_rng(0)
    for path in list(single.glob("*/*")):
        photo = Image.open(path)
        for frame in range(9):
            shaken = photo.crop(
                tuple((np.array([0, 0, 0.92, 0.92]) + rng.random(4) * 0.08) * (photo.size * 2))
            )
            ImageEnhance.Brightness(shaken).enhance(rng.uniform(0.9, 1.1)).save(
                path.with_stem(f"frame{frame}")
            )
    identifier = Identifier.learn(single)
    assert identifier.accuracy is None
    assert sum(bool(each.species) for each in identifier.identify(field[2])) <= sum(
        bool(r.species) for r in alone
    )


def test_an_animal_in_a_tight_box_is_as_familiar_as_in_its_photo(field):
    identifier, _, truth = field
    whole = list(identifier.identify(truth))
    boxed = identifier.judge([Specimen(each.path, region=each.box) for each in whole])
    assert np.mean([each.novelty for each in boxed]) < np.mean([each.novelty for each in whole]) + 0.04


def test_orientation_changes_neither_answer_nor_box(field, data):
    results = list(field[0].identify(sorted(data.glob("cameras/orientation/landscape_*"))))
    assert {each.size for each in results} == {(600, 450)}

    photo = next(iter(field[2]))
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = Image.open(photo).transpose(Image.Transpose.ROTATE_90)
    turned.info["exif"] = exif.tobytes()
    upright, sideways = field[0].identify([photo, turned])
    assert (sideways.candidates, sideways.box) == (upright.candidates, upright.box)


def test_every_camera_file_is_read_and_none_is_named(field, data):
    results = list(field[0].identify(data / "cameras"))
    assert len(results) == 43
    assert {each.status for each in results} <= {Status.UNKNOWN, Status.UNCERTAIN}


def test_check_finds_a_wrong_label_a_copy_and_the_neediest_species(field, tmp_path):
    references = shutil.copytree(field[1], tmp_path / "references")
    first, second, third, *_ = sorted(references.iterdir())
    stray = min(first.iterdir())
    stray = stray.rename(second / stray.name)
    original = min(third.iterdir())
    for other in sorted(third.iterdir())[1:]:
        other.unlink()
    Image.open(original).save(third / "copy.jpg", quality=60)

    found = check_references(Identifier.learn(references))
    assert [(each.reference.specimen.path, each.looks_like) for each in found.suspects] == [
        (stray, first.name)
    ]
    assert found.confusions[0].species == (first.name, second.name)
    assert [{each.specimen.path for each in frames} for frames in found.duplicates] == [set(third.iterdir())]
    assert found.needs[0].species == third.name
    assert found.interval[0] < found.accuracy < found.interval[1]
