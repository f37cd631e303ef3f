"""A trained few-shot method behind the identifier's interface: fit on support photos, then score queries."""

from collections.abc import Sequence
from copy import deepcopy
from threading import Lock

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from holotype.features.specimen import PREPROCESSING, Specimen, encode_all
from holotype.identifier.model import Scorer
from holotype.methods.few_shot import FewShotMethod
from holotype.networks.hardware import one_thread
from holotype.networks.images import normalise
from holotype.training.weights import weights_digest


class TrainedModel:
    """A `Model`, and the `Encoder` of its own embeddings, which are cached under its weights' hash."""

    _one_fit_at_a_time = Lock()
    """Adapting a learner to a large support takes over a gigabyte."""

    def __init__(self, method: FewShotMethod) -> None:
        self.method = method
        name = f"{type(method).__module__}:{type(method).__name__}"
        self.key = f"embedding {PREPROCESSING} {name} {method.options} {weights_digest(method)}"
        if method.extractor is not None:
            method.extractor.to(memory_format=torch.channels_last)

    def encode(self, specimen: Specimen) -> NDArray[np.float32]:
        with one_thread(), torch.no_grad():
            return self._describe(self._inputs(specimen))[0].contiguous().numpy()

    def fit(self, support: Sequence[Specimen], labels: NDArray[np.intp]) -> Scorer:
        embedded = self._stacked(support)
        with self._one_fit_at_a_time, one_thread(), torch.no_grad():
            score = self.method.fit(embedded, torch.as_tensor(labels, dtype=torch.long))

        def scorer(queries: Sequence[Specimen]) -> NDArray[np.float64]:
            if not queries:
                return np.empty((0, labels.max() + 1))
            embedded = self._stacked(queries)
            # One at a time, since a matrix product's last digits depend on the rows beside it.
            with one_thread(), torch.no_grad():
                return torch.cat([score(query) for query in embedded.split(1)]).double().numpy()

        return scorer

    def _inputs(self, specimen: Specimen) -> Tensor:
        images = normalise(torch.tensor(specimen.squeezed(self.method.side))[None])
        return images if self.method.extractor is None else self.method.extractor(images)

    def _describe(self, inputs: Tensor) -> Tensor:
        return self.method.embed(inputs)

    def _stacked(self, specimens: Sequence[Specimen]) -> Tensor:
        return torch.from_numpy(encode_all(specimens, self))


class TransductiveModel(TrainedModel):
    """Normalises the support and the queries each by their own batch statistics, as some papers test.

    A query's score then depends on the queries beside it, so this is for `evaluate` and never for `identify`.
    """

    def __init__(self, method: FewShotMethod) -> None:
        super().__init__(method)
        # Only frozen layers are cached, so runs on one extractor share them.
        frozen = method.extractor and weights_digest(method.extractor)
        self.key = f"before embedding {PREPROCESSING} {method.side} {frozen}"
        self._batched = deepcopy(method)
        self._batched.batch_statistics = True
        for layer in self._batched.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.running_mean = layer.running_var = None

    def fit(self, support: Sequence[Specimen], labels: NDArray[np.intp]) -> Scorer:
        method = self._batched
        with torch.no_grad():
            score = method.fit(
                method.embed(self._stacked(support)), torch.as_tensor(labels, dtype=torch.long)
            )

        @torch.no_grad()
        def scorer(queries: Sequence[Specimen]) -> NDArray[np.float64]:
            return score(method.embed(self._stacked(queries))).double().numpy()

        return scorer

    def _describe(self, inputs: Tensor) -> Tensor:
        return inputs
