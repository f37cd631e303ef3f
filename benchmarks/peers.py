"""What people use now: a pretrained network in PyTorch, with a linear classifier or class means on top.

As a command it is the whole job, for timing:  python benchmarks/peers.py MODEL REFERENCES PHOTOS OUT.csv
"""

import csv
import sys
from itertools import batched
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression

from holotype.features.hub import configure_hub_client

MODELS = {
    "ResNet-50": ("resnet50.a1_in1k", {}),
    "DINOv2-S": ("vit_small_patch14_dinov2.lvd142m", {"img_size": 224}),
    "DINOv2-B": ("vit_base_patch14_dinov2.lvd142m", {"img_size": 224}),
}
BATCH = 16


def embed(model: str, paths: list[Path]) -> np.ndarray:
    """Each model's usual centre crop at 224 px, and its pooled output."""
    name, options = MODELS[model]
    configure_hub_client()
    network = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    config = timm.data.resolve_model_data_config(network) | {"input_size": (3, 224, 224)}
    transform = timm.data.create_transform(**config)
    features = []
    with torch.inference_mode():
        for batch in batched(paths, BATCH, strict=False):
            images = [transform(Image.open(path).convert("RGB")) for path in batch]
            features.append(network(torch.stack(images)).numpy())
    return np.concatenate(features)


def classify(
    references: np.ndarray, species: np.ndarray, queries: np.ndarray, head: str = "logistic regression"
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's species, and its novelty by the nearest species mean and, if any, by its probability."""
    centre = references.mean(axis=0)
    references, queries = _unit(references - centre), _unit(queries - centre)
    names = np.unique(species)
    cosines = queries @ _unit(np.stack([references[species == name].mean(axis=0) for name in names])).T
    if head == "nearest centroid":
        return names[cosines.argmax(axis=1)], -cosines.max(axis=1)
    probabilities = (
        LogisticRegression(alpha=0.01, max_iter=1000).fit(references, species).predict_proba(queries)
    )
    return names[probabilities.argmax(axis=1)], -np.stack([cosines.max(axis=1), probabilities.max(axis=1)])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


if __name__ == "__main__":
    model, references_folder, photos_folder, out = sys.argv[1:]
    known, photos = sorted(Path(references_folder).glob("*/*")), sorted(Path(photos_folder).iterdir())
    features = embed(model, known + photos)
    labels = np.array([path.parent.name for path in known])
    answers, _ = classify(features[: len(known)], labels, features[len(known) :])
    with Path(out).open("w", newline="", encoding="utf-8") as table:
        csv.writer(table).writerows(zip(photos, answers, strict=True))
