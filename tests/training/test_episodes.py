import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.methods.adapting import _even_share
from holotype.photos.labelled import read_labelled
from holotype.progress import silent
from holotype.training.collection import Example, bursts_by_species, open_examples
from holotype.training.episodes import Shape, scored_episodes, training_episode
from holotype.training.metrics import confusion, mean_interval, score_photos
from holotype.training.split import check_bursts_whole, split_photos, split_species

FRAMES_OF_BURSTS = st.lists(st.lists(st.integers(1, 3), min_size=3, max_size=12), min_size=3, max_size=6)


def examples_of(frames_of_bursts):
    return [
        Example(Path(name := f"{species}/{burst}-{frame}"), name, str(species), name, 100 * species + burst)
        for species, bursts in enumerate(frames_of_bursts)
        for burst, frames in enumerate(bursts)
        for frame in range(frames)
    ]


def check_sides(episode):
    support, queries = ({pick.example.burst for pick in side} for side in (episode.support, episode.queries))
    assert not support & queries
    for side in episode.support, episode.queries:
        assert [pick.example.species for pick in side] == [episode.species[at] for at in episode.labels(side)]
        originals = [pick.example.burst for pick in side if not pick.rotated]
        assert len(originals) == len(set(originals))


@given(FRAMES_OF_BURSTS, st.integers(1, 8), st.integers(1, 8), st.integers(0, 99))
def test_no_burst_or_copy_is_on_both_sides_in_training(bursts, shot, queries, seed):
    pool = bursts_by_species(examples_of(bursts))
    episode = training_episode(pool, Shape(3, shot, queries), np.random.default_rng(seed))
    assert (len(episode.support), len(episode.queries)) == (3 * shot, 3 * queries)
    check_sides(episode)
    for pick in episode.support + episode.queries:
        assert not pick.rotated or len(pool[pick.example.species]) < shot + queries


@given(FRAMES_OF_BURSTS, st.integers(1, 2), st.integers(0, 99))
def test_scored_episodes_hold_no_copies_and_follow_the_seed(bursts, shot, seed):
    pool, shape = bursts_by_species(examples_of(bursts)), Shape(3, shot, 15)
    episodes = list(scored_episodes(pool, shape, 4, seed))
    assert episodes[:2] == list(scored_episodes(pool, shape, 2, seed))
    assert episodes != list(scored_episodes(pool, shape, 4, seed + 1))
    for episode in episodes:
        check_sides(episode)
        assert episode.queries
        assert not any(pick.rotated for pick in episode.support + episode.queries)


@given(st.sets(st.text(min_size=1), min_size=6, max_size=40))
def test_species_fall_in_one_part_each(names):
    split = split_species(names)
    assert sorted(split.train + split.validation + split.test) == sorted(names)
    assert min(map(len, (split.train, split.validation, split.test))) >= 2
    assert split == split_species(sorted(names, reverse=True))


@given(FRAMES_OF_BURSTS)
def test_photos_are_split_by_whole_bursts(bursts):
    examples = examples_of(bursts)
    split = split_photos(examples)
    check_bursts_whole(split, examples)
    assert sorted(split.train + split.validation + split.test) == sorted(each.name for each in examples)
    for part in split.train, split.validation, split.test:
        assert len({name.split("/")[0] for name in part}) == len(bursts)


def test_a_fifth_of_the_photos_is_tested():
    split = split_photos(examples_of([[1] * 95]))
    assert (len(split.train), len(split.validation), len(split.test)) == (68, 8, 19)


def test_copies_of_a_file_count_once_and_cannot_have_two_species(tmp_path, draw_collection, caplog):
    from PIL import Image

    folder = draw_collection(tmp_path, {"A": 2, "B": 2})
    shutil.copy(folder / "A/00.png", folder / "A/copy.png")
    Image.open(folder / "A/00.png").save(folder / "A/saved again.jpg")
    (folder / "B/text.jpg").write_text("not a photo")
    pool = bursts_by_species(open_examples(read_labelled(folder), FeatureCache(), silent))
    assert [[each.name for each in burst] for burst in pool["A"]] == [
        ["A/00.png", "A/saved again.jpg"],
        ["A/01.png"],
    ]
    assert "text.jpg is left out" in caplog.text

    shutil.copy(folder / "A/00.png", folder / "B/stray.png")
    with pytest.raises(InputError, match=r"00\.png \(A\) and .*stray\.png \(B\)"):
        open_examples(read_labelled(folder), FeatureCache(), silent)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2))
def test_measures_equal_scikit_learns(pairs):
    truth, guesses = np.array(pairs).T
    scores = score_photos(confusion(truth, guesses, 4), len(pairs))
    expected = precision_recall_fscore_support(
        truth, guesses, labels=np.unique(truth), average="macro", zero_division=0
    )
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
    assert scores.accuracy == pytest.approx((truth == guesses).mean())


def test_intervals_equal_scipys():
    from scipy import stats

    values = [0.2, 0.5, 0.9, 0.4]
    assert mean_interval(values) == pytest.approx(
        np.ptp(stats.ttest_1samp(values, 0).confidence_interval()) / 2
    )
    wilson = stats.binomtest(9, 10).proportion_ci(method="wilson")
    assert score_photos(np.array([[5, 0], [1, 4]]), 10).ci95 == pytest.approx(np.ptp(wilson) / 2)


def test_a_large_support_is_thinned_evenly():
    labels = torch.tensor([0] * 50 + [1] * 2 + [2] * 9)
    assert labels[_even_share(labels, 12)].bincount().tolist() == [5, 2, 5]
    assert labels[_even_share(labels, 2)].tolist() == [0, 1, 2]
    assert _even_share(labels, 61).all()
