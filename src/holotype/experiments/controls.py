"""The rows that need no training."""

from torch import Tensor

from holotype.experiments.design import Control
from holotype.identifier.default import DefaultModel
from holotype.identifier.model import Model
from holotype.methods.few_shot import EpisodeOptions, FewShotMethod, Score
from holotype.methods.protonet import nearest_prototype
from holotype.networks.extractor import Extractor
from holotype.training.trained import TrainedModel


class _NearestCentroid(FewShotMethod):
    """On the features of DL-MAML's frozen ResNet-34, before they are adjusted."""

    def __init__(self) -> None:
        super().__init__(EpisodeOptions.model_validate({"side": 224}))
        extractor = Extractor("resnet34")
        extractor.load_imagenet()
        self.extractor = extractor

    def fit(self, support: Tensor, labels: Tensor) -> Score:
        return nearest_prototype(support, labels)


def _nearest_centroid() -> Model:
    return TrainedModel(_NearestCentroid().eval())


DEFAULT = Control("default", DefaultModel)
NEAREST_CENTROID = Control("nearest-centroid", _nearest_centroid)
