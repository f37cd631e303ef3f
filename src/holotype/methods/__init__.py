"""The three papers' methods and their baselines, one module each. Listing them needs no PyTorch."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    FEW_SHOT = "few-shot"
    """Learns to learn, and names new species from a few references."""
    SUPERVISED = "supervised"
    """Learns a fixed list of species, from many photos of each."""


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    kind: Kind
    location: str
    """`module:Class`, within this package."""
    summary: str


def _few_shot(name: str, location: str, summary: str) -> Entry:
    return Entry(name, Kind.FEW_SHOT, location, summary)


def _supervised(name: str, location: str, summary: str) -> Entry:
    return Entry(name, Kind.SUPERVISED, location, summary)


_ENTRIES = (
    _few_shot("dl-maml", "dl_maml:DLMAML", "MAML with a frozen extractor, a deeper learner and an L2 term"),
    _few_shot("residual-protonet", "residual_protonet:ResidualProtoNet", "Prototypes on a residual network"),
    _few_shot("maml", "maml:MAML", "A starting point that a few gradient steps adapt"),
    _few_shot("matching-net", "matching_net:MatchingNet", "Attention over the support photos"),
    _few_shot("meta-lstm", "meta_lstm:MetaLSTM", "An LSTM that learns to be the optimiser"),
    _few_shot("protonet", "protonet:ProtoNet", "Distance to each species' mean embedding"),
    _few_shot("relation-net", "relation_net:RelationNet", "A network that compares two photos"),
    _few_shot("meta-baseline", "meta_baseline:MetaBaseline", "A classifier, then episodes scored by cosine"),
    _supervised("sim-alexnet", "alexnet:SimAlexNet", "AlexNet with all three improvements, under 1 MB"),
    _supervised("alexnet", "alexnet:Original", "The 2012 AlexNet"),
    _supervised("zfnet", "alexnet:ZFNet", "AlexNet with a finer first two convolutions"),
    _supervised("vgg16", "imagenet:VGG16", "VGG-16, from ImageNet weights"),
    _supervised("resnet152", "imagenet:ResNet152", "ResNet-152, from ImageNet weights"),
    _supervised("alexnet-imp1", "alexnet:Improvement1", "AlexNet with fewer filters and batch norm"),
    _supervised("alexnet-imp2", "alexnet:Improvement2", "AlexNet with one small hidden layer"),
    _supervised("alexnet-imp3", "alexnet:Improvement3", "AlexNet with an average pool"),
)
METHODS = {entry.name: entry for entry in _ENTRIES}
