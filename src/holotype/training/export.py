"""A trained classifier as one int8 ONNX file, with its species, preprocessing and calibration inside."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.files import replacing
from holotype.identifier.classifier import METADATA_KEY, MODEL, Labels, Network
from holotype.identifier.verdict import Species
from holotype.methods.supervised import SupervisedMethod
from holotype.networks.images import normalise
from holotype.parallel import in_threads
from holotype.progress import Progress
from holotype.training.collection import bursts_by_species
from holotype.training.parts import Parts

_RANGE_PHOTOS = 64


class _FromPixels(nn.Module):
    def __init__(self, method: SupervisedMethod) -> None:
        super().__init__()
        self.method = method

    def forward(self, pixels: Tensor) -> Tensor:
        return self.method(normalise(pixels))


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    """The photos by which the range of each layer's numbers is measured."""

    def __init__(self, specimens: Sequence[Specimen], side: int) -> None:
        self._feeds = ({"pixels": specimen.squeezed(side)[None]} for specimen in specimens)

    def get_next(self) -> object:
        return next(self._feeds, None)


def export_classifier(
    method: SupervisedMethod, parts: Parts, run: Path, cache: FeatureCache, progress: Progress
) -> None:
    samples = [each.specimen(cache) for each in parts.training[:: len(parts.training) // _RANGE_PHOTOS + 1]]
    model = _quantised(method, samples, run)

    # The int8 model is the one that will identify, so it is the one that is calibrated.
    network = Network(model.SerializeToString())
    logits = in_threads(network.encode, (each.specimen(cache) for each in parts.validation))
    stacked = np.stack(list(progress(logits, "Calibrating", len(parts.validation))))
    truth = np.array([parts.species.index(each.species) for each in parts.validation])
    bursts = bursts_by_species(parts.training)
    species = [Species(name, bursts[name][0][0].genus, len(bursts[name])) for name in parts.species]
    onnx.helper.set_model_props(model, {METADATA_KEY: Labels.fit(species, stacked, truth).to_json()})
    with replacing(run / MODEL) as draft:
        draft.write_bytes(model.SerializeToString())


def _quantised(method: SupervisedMethod, samples: Sequence[Specimen], folder: Path) -> onnx.ModelProto:
    pixels = torch.zeros(1, method.side, method.side, 3, dtype=torch.uint8)
    with TemporaryDirectory(dir=folder) as scratch, _quietly():
        exact, small = Path(scratch) / "float.onnx", Path(scratch) / "int8.onnx"
        network = _FromPixels(method).eval()
        torch.onnx.export(
            network, (pixels,), exact, input_names=["pixels"], output_names=["logits"], verbose=False
        )
        quantization.quantize_static(
            exact,
            small,
            _Samples(samples, method.side),
            op_types_to_quantize=["Conv", "Gemm", "MatMul", "MaxPool", "Relu"],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        model = onnx.load(small)
    # The exporter notes the source file and line of every layer, which would carry the user's paths.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in [*parts, *graph.initializer]:
        part.ClearField("metadata_props")
    return model


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantiser both give advice that is meant for programmers."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
