"""The default identifier's features: ResNet's sighting of the animal, and what costlier networks see."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from holotype.features import imagenet
from holotype.features.backbones import CONVNEXT, RESNET, Backbone
from holotype.features.finder import find_animal
from holotype.features.foreground import centre_weights
from holotype.features.pattern import Pattern, load_pattern
from holotype.features.specimen import PREPROCESSING, Specimen
from holotype.photos.box import Box
from holotype.vectors import Floats, unit


@dataclass(frozen=True)
class Sighting:
    """Where the animal is, roughly what it is, and its pattern. All come from the same pass of ResNet."""

    pattern: Pattern = field(default_factory=load_pattern)

    @cached_property
    def key(self) -> str:
        return f"{RESNET.key}/{PREPROCESSING}/{self.pattern.key}"

    def encode(self, specimen: Specimen) -> Floats:
        look = find_animal(specimen)
        kinds = [look.classes[kind].sum() for kind in (imagenet.BUTTERFLIES, imagenet.BIRDS_AND_MAMMALS)]
        box = look.box.shares_of(specimen.frame)
        return np.concatenate([box, kinds, self.pattern(look)]).astype(np.float16)

    def box(self, specimen: Specimen) -> Box:
        return specimen.frame.part(specimen.features(self)[:4])

    def kinds(self, specimen: Specimen) -> Floats:
        """ImageNet's probabilities of a butterfly, and of a bird or mammal."""
        return specimen.features(self)[4:6]

    def vector(self, specimen: Specimen) -> Floats:
        return specimen.features(self)[6:]

    def close_up(self, specimen: Specimen, side: int) -> Image.Image:
        """The animal with a little of its surroundings, `side` pixels square."""
        window = self.box(specimen).with_margin(0.15, specimen.frame)
        return specimen.pixels(side, window).resize((side, side), Image.Resampling.BICUBIC)


@dataclass(frozen=True)
class Embedding:
    """A costlier network's description of the animal that ResNet found."""

    backbone: Backbone
    sighting: Sighting

    @cached_property
    def key(self) -> str:
        return f"{self.backbone.key}/{PREPROCESSING}/{RESNET.key}"

    def encode(self, specimen: Specimen) -> Floats:
        outputs = self.backbone(self.sighting.close_up(specimen, self.backbone.side), specimen.device)
        vector = _pooled(*outputs) if self.backbone == CONVNEXT else outputs[0][0]
        return unit(vector).astype(np.float16)

    def vector(self, specimen: Specimen) -> Floats:
        return specimen.features(self)


def _pooled(places: Floats, gain: Floats) -> Floats:
    mean = np.tensordot(centre_weights(len(places)), places)
    return (mean - mean.mean()) * gain
