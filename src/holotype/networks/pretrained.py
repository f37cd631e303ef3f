"""The ImageNet weights that networks can start from, each at a fixed revision."""

from dataclasses import dataclass

from safetensors.torch import load_file
from torch import Tensor

from holotype.features.weights import fetch


@dataclass(frozen=True, slots=True)
class Pretrained:
    repo: str
    revision: str

    def __str__(self) -> str:
        return f"{self.repo}@{self.revision}"

    def weights(self) -> dict[str, Tensor]:
        return load_file(fetch(self.repo, self.revision))


RESNET18 = Pretrained("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
RESNET34 = Pretrained("timm/resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf")
VGG16 = Pretrained("timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f")
# The one model without a fixed revision: its weights have never been run with this code.
RESNET152 = Pretrained("timm/resnet152.a1_in1k", "main")
