"""The pattern of an animal: which of ResNet's local features occur together on it.

This is second-order pooling with a matrix square root (Li et al. 2017). It tells wing patterns apart
better than any layer's mean does. Two things are learned ahead of time, by scripts/learn_pattern.py:
which 96 mixtures of the 512 local features to keep, and the directions along which photos of one species
differ (pose, light, background), which are then turned down.

The pooling is a small graph of its own, written out in scripts/build_pooling.py. On ONNX Runtime it takes
much less time than in NumPy, and leaves Python free for the other workers.
"""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors.numpy import load

from holotype.features.backbones import DATA
from holotype.features.foreground import centre_weights
from holotype.features.look import Look
from holotype.vectors import Floats

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SHIPPED = DATA / "pattern.safetensors"
POOLING = DATA / "pooling.onnx"
KEPT_FEATURES = 96


@dataclass(frozen=True, eq=False)
class Pattern:
    key: str
    basis: Floats
    """(512, 96)."""
    nuisance: Floats
    """(directions, 4656): orthogonal rows, each as long as the root of the share that it takes away."""
    butterfly: Floats
    """The mean pattern of butterflies and moths."""
    assorted: Floats
    """The mean pattern of photos of anything."""

    def __call__(self, look: Look) -> Floats:
        return second_order(*places_of(look), self.basis, self.nuisance)


@cache
def load_pattern(path: Path = SHIPPED) -> Pattern:
    content = path.read_bytes()
    arrays = {name: values.astype(np.float32) for name, values in load(content).items()}
    return Pattern(hashlib.sha256(content).hexdigest()[:12], **arrays)


def places_of(look: Look) -> tuple[Floats, Floats]:
    """The local features (196, 512), and weights (196, 1) that make their products follow the foreground."""
    weights = look.foreground * np.sqrt(centre_weights(len(look.foreground)))
    return look.local.reshape(weights.size, -1), weights.reshape(-1, 1)


def second_order(local: Floats, weights: Floats, basis: Floats, nuisance: Floats) -> Floats:
    """The square root of the places' second moment, as a unit vector of its triangle, less the nuisance."""
    inputs = {"local": local, "weights": weights, "basis": basis, "nuisance": nuisance}
    return _pooling().run(None, inputs)[0][0]


@cache
def _pooling() -> InferenceSession:
    from holotype.features.runtime import open_session

    return open_session(POOLING)
