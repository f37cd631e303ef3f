"""Training and evaluation speed, beside higher, easyfsl and a plain PyTorch loop.

    python benchmarks/training.py BUTTERFLIES [maml dl-maml protonet evaluation sim-alexnet alexnet-share]

Our time is that of a whole `train` or `evaluate` call on an empty cache: reading, decoding, frozen layers,
validation and saving included. A peer has no one-off work, so it is timed on the first of the same episodes,
with and without loader processes, and its better rate is kept.
"""

import argparse
import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import training_peers as peers

from holotype.features.cache import FeatureCache
from holotype.photos.labelled import read_labelled
from holotype.progress import silent
from holotype.training.collection import bursts_by_species, open_examples
from holotype.training.episodes import Shape, scored_episodes, training_episode
from holotype.training.evaluate import evaluate
from holotype.training.runs import load_network
from holotype.training.split import Split
from holotype.training.train import train


def timed(work):
    started = perf_counter()
    result = work()
    return perf_counter() - started, result


def peer_rate(work, count):
    return count / min(timed(partial(work, workers))[0] for workers in (0, 2))


def report(title, unit, count, seconds, theirs, steady_seconds=None):
    print(f"{title}: the peer does {theirs:.2f} {unit} a second")
    for label, taken in ("the whole call", seconds), ("its steps alone", steady_seconds):
        if taken:
            ours = count / taken
            print(
                f"  {label}: {count:,} in {taken:.1f} s, {ours:.2f} a second, {ours / theirs:.1f}×",
                flush=True,
            )


def pool_of(data, run, part):
    species = getattr(Split.read(run / "split.json"), part)
    photos = [photo for photo in read_labelled(data) if photo.species in species]
    return bursts_by_species(open_examples(photos, FeatureCache(), silent))


def episodic(method, options, steps, peer, peer_steps, data, scratch, precision):
    run, options = scratch / "run", options | {"precision": precision, "validation_episodes": 5}
    seconds, record = timed(lambda: train(method, data, run, steps=steps, options=options, device="cpu"))
    network, pool = load_network(run), pool_of(data, run, "train")
    chosen = network.options
    shape, tasks = Shape(chosen.way, chosen.shot, chosen.queries), chosen.tasks
    episodes = []
    for step in range(peer_steps):
        rng = np.random.default_rng([0, 0, step])  # As the training loop seeds its first stage.
        rng.integers(2**63)
        episodes += [training_episode(pool, shape, rng) for _ in range(tasks)]
    theirs = peer_rate(partial(peer, network, episodes), len(episodes))
    report(method, "episodes", steps * tasks, seconds, theirs, record.stages[0].step_seconds)


def evaluation(data, scratch, precision):
    run = scratch / "run"
    train("protonet", data, run, steps=10, options={"validation_episodes": 5}, device="cpu")
    FeatureCache().clear()
    seconds, ours = timed(lambda: evaluate(run, data, shot=5, episodes=600))
    episodes = list(scored_episodes(pool_of(data, run, "test"), ours.shape, 40, seed=0))
    peer = partial(peers.easyfsl_evaluation, load_network(run), episodes)
    report("evaluation", "episodes", 600, seconds, peer_rate(peer, len(episodes)))
    print(
        f"  accuracy on the first 40: ours {np.mean(ours.standings[0].trials[:40]):.4f}, peer {peer(0):.4f}"
    )


def large_species(data, scratch):
    """The 20 species with the most photos, as a folder of their own."""
    for folder in sorted(data.iterdir(), key=lambda folder: -len(list(folder.iterdir())))[:20]:
        shutil.copytree(folder, scratch / "large" / folder.name)
    return scratch / "large"


def sim_alexnet(data, scratch, precision):
    """First with the peer's own recipe, and then with ours, whose every step does more."""
    large, steps, theirs = large_species(data, scratch), 600, None
    as_peer = {"augmentation": "crop-mirror", "optimiser": "sgd", "rate": 0.01, "distil": 0}
    for name, options in ("the peer's recipe", as_peer), ("our recipe", {}):
        FeatureCache().clear()
        run, options = scratch / name, options | {"precision": precision}
        seconds, record = timed(
            partial(train, "sim-alexnet", large, run, steps=steps, options=options, device="cpu")
        )
        network = load_network(run)
        batch = network.options.batch
        theirs = theirs or peer_rate(partial(peers.plain_classifier, network, large, 60), 60 * batch)
        report(
            f"sim-alexnet, {name}", "photos", steps * batch, seconds, theirs, record.stages[0].step_seconds
        )


def alexnet_share(data, scratch, precision):
    large, options = large_species(data, scratch), {"precision": precision}
    record = train(
        "sim-alexnet", large, scratch / "run", steps=12, preset="paper", options=options, device="cpu"
    )
    alexnet, sim = (stage.step_seconds for stage in record.stages)
    print(
        f"alexnet-share: 12 steps take AlexNet {alexnet:.1f} s and Sim AlexNet {sim:.1f} s, which is "
        f"{sim / alexnet:.1%}, or {1 + sim / alexnet:.1%} with the AlexNet stage"
    )


# The form that higher computes: five inner steps, second order, a learned head, one query a species.
AS_HIGHER = {"order": "second", "head": "learned", "train_statistics": "batch", "queries": 1, "tasks": 8}
BENCHMARKS = {
    "maml": partial(episodic, "maml", AS_HIGHER, 100, peers.higher_maml, 4),
    "dl-maml": partial(episodic, "dl-maml", AS_HIGHER, 50, peers.higher_maml, 1),
    "protonet": partial(episodic, "protonet", {"shot": 5, "queries": 15}, 80, peers.easyfsl_training, 8),
    "evaluation": evaluation,
    "sim-alexnet": sim_alexnet,
    "alexnet-share": alexnet_share,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with one subfolder per species")
    parser.add_argument("names", nargs="*", default=list(BENCHMARKS))
    parser.add_argument("--precision", default="auto", help="float32 shows a processor without bfloat16")
    arguments = parser.parse_args()
    for name in arguments.names:
        with TemporaryDirectory() as scratch:
            os.environ["HOLOTYPE_CACHE"] = str(Path(scratch) / "cache")
            BENCHMARKS[name](arguments.data, Path(scratch), arguments.precision)


if __name__ == "__main__":
    main()
