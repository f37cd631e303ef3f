"""DL-MAML's frozen extractors, and the adjustment of their features to an 84×84×3 image."""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from holotype.networks.pretrained import RESNET34, VGG16

SIDE = 84
TILES = 3
"""The adjusted image is this many flat tiles across and down, in each of its three channels."""

# The learner's last 5×5 map reads only the middle of its input, at pixels 18, 26, … 58, and its last pool
# mixes neighbours. With these edges each tile covers two of those points, and so survives unmixed.
_TILE_OF_PIXEL = torch.bucketize(torch.arange(SIDE), torch.tensor([30, 46]))
_SHRINKAGE = 0.5


class Extractor(nn.Module):
    """Images to one vector that fuses a middle layer, which holds texture, with the last."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.pretrained = {"resnet34": RESNET34, "vgg16": VGG16}[name]
        layers = (3, 4) if name == "resnet34" else (4, 5)
        network: Any = timm.create_model(name, features_only=True, out_indices=layers)
        self.network: nn.Module = network
        self.widths: list[int] = network.feature_info.channels()
        self.requires_grad_(False)

    def load_imagenet(self) -> None:
        # timm flattens `features.0` to `features_0` when it cuts a network short.
        stored = self.pretrained.weights()
        weights = {name.replace("features.", "features_"): tensor for name, tensor in stored.items()}
        self.network.load_state_dict({name: weights[name] for name in self.network.state_dict()})

    def forward(self, images: Tensor) -> Tensor:
        layers = [maps.float() for maps in self.network(images)]
        # The last layer is most active on the animal, so it says where to pool.
        animal = layers[-1].mean(1, keepdim=True).square() + 1e-12
        pooled = []
        for maps in layers:
            weight = F.interpolate(animal, maps.shape[2:], mode="bilinear")
            pooled.append(F.normalize(((maps * weight).sum((2, 3)) / weight.sum((2, 3))).sqrt()))
        return torch.cat(pooled, 1)


class Adjustment(nn.Module):
    """Projects an extractor's vector on to as many directions as the image has tiles."""

    mean: Tensor
    projection: Tensor

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.widths = widths
        self.register_buffer("mean", torch.zeros(sum(widths)))
        self.register_buffer("projection", torch.eye(sum(widths), 3 * TILES**2))

    def fit(self, features: Tensor, means: Tensor, whiten: bool) -> None:
        """Choose the principal directions of `features` (photos, width), given each photo's species' mean.

        With `whiten`, the directions in which one species varies, such as pose, are shrunk first.
        """
        features, means = features.cpu().double(), means.cpu().double()
        parts = zip(features.split(self.widths, 1), (1, 0.6), strict=True)
        gains = [(share / part.var(0).sum().sqrt()).expand(part.shape[1]) for part, share in parts]
        transform = torch.cat(gains).diag()
        if whiten:
            residuals = (features - means) @ transform
            variances, directions = torch.linalg.eigh(residuals.T @ residuals)
            transform = transform @ directions / (1 + variances / (_SHRINKAGE * variances.mean())).sqrt()
        spread = (features - features.mean(0)) @ transform
        principal = torch.linalg.eigh(spread.T @ spread).eigenvectors.flip(1)
        self.mean.copy_(features.mean(0))
        self.projection.copy_(transform @ principal[:, : self.projection.shape[1]])

    def forward(self, features: Tensor) -> Tensor:
        """(..., width) to (..., 27), with a mean square of one."""
        components = F.normalize((features - self.mean) @ self.projection, dim=-1)
        return components * components.shape[-1] ** 0.5


def as_tiles(components: Tensor) -> Tensor:
    """(..., 27) to images (..., 3, 84, 84)."""
    tiles = components.unflatten(-1, (3, TILES, TILES))
    return tiles[..., _TILE_OF_PIXEL, :][..., _TILE_OF_PIXEL]
