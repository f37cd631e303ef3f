"""The papers' own tables: that they are sound as data, and that the command runs them."""

import csv

import numpy as np
import pytest
from PIL import Image

from holotype.experiments import PAPERS
from holotype.experiments.claims import Figure
from holotype.experiments.design import Given, Run
from holotype.experiments.drawings import open_drawings
from holotype.experiments.request import find_paper, recipe_of
from holotype.progress import silent


def runs_of(tables):
    models = (model for table in tables for _, _, model in table.cells())
    return [run for model in models if isinstance(model, Run) for run in model.lineage()]


def rows_in(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.parametrize("given", [Given(), Given(60, pretraining=True, species=4 * 1623)])
@pytest.mark.parametrize("name", PAPERS)
def test_claims_point_at_cells_and_a_name_means_one_run(name, given):
    tables = find_paper(name).tables(given)
    for table in tables:
        cells = {Figure(row.label, at.label, each) for row, at, _ in table.cells() for each in table.measures}
        for claim in table.claims:
            assert claim.gaps
            assert {figure for gap in claim.gaps for figure in (*gap.higher, *gap.lower)} <= cells
    first = {}
    for run in runs_of(tables):
        assert first.setdefault(run.name, run) == run
        assert recipe_of(run, {}).full_steps


def test_dl_mamls_tables_share_their_runs():
    assert len({run.name for run in runs_of(find_paper("dl-maml").tables(Given()))}) == 19


@pytest.mark.parametrize(("photos", "shot"), [(29, 5), (30, 15)])
def test_fish_episodes_are_the_papers_where_the_photos_allow(photos, shot):
    tables = find_paper("residual-protonet").tables(Given(photos))
    assert {recipe_of(run, {}).shot for run in runs_of(tables)} == {shot}
    assert ("The paper has 15" in tables[0].note) == (shot != 15)


@pytest.fixture(scope="module")
def alphabets(tmp_path_factory):
    """Ten characters of six drawings, black on white, laid out as Omniglot is."""
    folder, rng = tmp_path_factory.mktemp("omniglot"), np.random.default_rng(0)
    for number in range(10):
        character = folder / "images_background" / f"Alphabet{number // 5}" / f"character{number % 5}"
        character.mkdir(parents=True)
        shape = rng.random((7, 7))
        for drawer in range(6):
            paper = shape + rng.normal(0, 0.03, shape.shape) < 0.7
            Image.fromarray(paper).resize((105, 105)).save(character / f"{drawer}.png")
    return folder


def test_characters_are_split_before_they_are_turned(alphabets):
    drawings, split = open_drawings(alphabets, silent)
    parts = [
        {name.rpartition(" at ")[0] for name in part} for part in (split.train, split.validation, split.test)
    ]
    assert [len(part) for part in parts] == [5, 2, 3]
    assert len(set.union(*parts)) == 10
    upright, turned = drawings[:2]
    assert upright.species != turned.species
    np.testing.assert_array_equal(np.rot90(upright.pixels(28, None)), turned.pixels(28, None))


def test_omniglot_runs_and_its_baselines_learn(holotype, alphabets, tmp_path):
    holotype("reproduce", "omniglot", "--data", alphabets, "-o", tmp_path, "--minutes", 0.05)
    rows = rows_in(tmp_path / "five-way.csv")
    assert len(rows) == 10
    assert [row["paper"] for row in rows[:2]] == ["98.8", "99.7"]
    assert all(float(row["ours"]) > 40 for row in rows if row["run"] != "relation-net")
    assert not rows_in(tmp_path / "claims.csv")
    assert "No figure is judged" in (tmp_path / "report.html").read_text()


def test_a_table_without_its_input_is_skipped_and_says_why(holotype, draw_collection, tmp_path):
    photos = draw_collection(tmp_path / "photos", dict.fromkeys("abcdefg", 2))
    done = holotype("reproduce", "dl-maml", "--data", photos, "-o", tmp_path / "out", "--only", "Table 6")
    assert "skipped, as no boxes file was given" in done.stderr
    assert "skipped, as no boxes file was given" in (tmp_path / "out" / "report.html").read_text()
    assert {row["verdict"] for row in rows_in(tmp_path / "out" / "claims.csv")} == {
        "not decidable at this budget"
    }
