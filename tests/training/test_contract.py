"""What every few-shot method must do, once trained."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from ray import cloudpickle

from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.methods import METHODS, Kind
from holotype.training.record import WEIGHTS
from holotype.training.runs import load_model
from holotype.training.weights import load_tensors

CHEAPER = {
    "residual-protonet": {"side": 64},
    "meta-baseline": {"side": 16, "batch": 4},
    "meta-lstm": {"side": 32},
    "relation-net": {"side": 28},
}
VARIANTS = [(name, CHEAPER.get(name, {})) for name, entry in METHODS.items() if entry.kind is Kind.FEW_SHOT]
VARIANTS += [("matching-net", {"full_context": True, "side": 32}), ("maml", {"head": "learned"})]


@pytest.fixture(scope="module", params=VARIANTS, ids=lambda variant: " ".join([variant[0], *variant[1]]))
def run(request, run_of):
    name, options = request.param
    return run_of(name, **options)


@pytest.fixture(scope="module")
def model(run):
    return load_model(run)


@pytest.fixture(scope="module")
def photos(drawn):
    """(species, photo)"""
    return np.array(
        [[Specimen(path) for path in sorted(folder.iterdir())] for folder in sorted(drawn.iterdir())]
    )


def test_one_query_gets_the_same_answer_in_any_company(model, photos):
    scorer, queries = model.fit(list(photos[:3, 0]), np.arange(3)), list(photos[:4, 1])
    together = scorer(queries)
    assert together.shape == (4, 3)
    assert np.isfinite(together).all()
    assert len(np.unique(together, axis=0)) == 4
    assert (scorer(queries[::-1]) == together[::-1]).all()
    assert scorer([]).shape == (0, 3)
    with ThreadPoolExecutor(2) as threads:
        alone = threads.map(lambda query: scorer([Specimen(query.path)])[0], queries)
    assert (np.array(list(alone)) == together).all()


def test_a_clusters_copy_of_a_scorer_gives_the_same_answers(model, photos):
    scorer, path = model.fit(list(photos[:3, 0]), np.arange(3)), photos[0, 1].path
    copy = cloudpickle.loads(cloudpickle.dumps(scorer))
    assert (copy([Specimen(path)]) == scorer([Specimen(path)])).all()


def test_it_serves_any_number_of_species_with_uneven_references(model, photos):
    support = [*photos[:7, 0], *photos[0, 1:3], photos[5, 1]]
    labels = np.array([*range(7), 0, 0, 5])
    logits = model.fit(support, labels)(list(photos[:2, 3]))
    assert logits.shape == (2, 7)
    assert (model.fit(support, labels)(list(photos[:2, 3])) == logits).all()
    assert model.fit(support[:1], labels[:1])(support[1:2]).shape == (1, 1)


def test_the_cache_spares_the_network_and_changes_nothing(model, photos, tmp_path, monkeypatch):
    def scores():
        specimens = [Specimen(each.path, FeatureCache(tmp_path)) for each in photos[:3, 0]]
        return model.fit(specimens[:2], np.arange(2))(specimens[2:])

    first = scores()
    monkeypatch.setattr(model, "encode", None)
    assert (scores() == first).all()


def test_batch_statistics_are_a_separate_model(run, photos):
    scorer, queries = (
        load_model(run, batch_statistics=True).fit(list(photos[:3, 0]), np.arange(3)),
        photos[:4, 1],
    )
    assert not np.allclose(scorer(list(queries))[:2], scorer(list(queries[:2])))


def test_frozen_weights_stay_as_they_were_downloaded(run, model):
    fresh = type(model.method)(model.method.options)
    fresh.initialise()
    stored = load_tensors(run / WEIGHTS)[0]
    unchanged = {name for name, tensor in fresh.state_dict().items() if torch.equal(tensor, stored[name])}
    assert {name for name in stored if name.startswith("extractor.")} <= unchanged


@pytest.mark.parametrize("method", ["maml", "dl-maml"])
def test_a_maml_trained_on_few_ways_serves_sixty_species(run_of, method, data):
    folders = sorted((data / "butterflies").iterdir())[:60]
    support = [Specimen(min(folder.iterdir())) for folder in folders]
    guesses = load_model(run_of(method)).fit(support, np.arange(60))(support).argmax(1)
    assert (guesses == np.arange(60)).mean() > 0.8
