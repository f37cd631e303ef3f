import pytest
import timm
import torch
from torch.nn import functional as F

from holotype.methods.lookup import find_method
from holotype.networks.alexnet import AlexNet, ResponseNorm
from holotype.networks.conv4 import Conv4
from holotype.networks.extractor import Extractor
from holotype.networks.images import normalise
from holotype.networks.pretrained import RESNET18
from holotype.networks.residual import ResidualNetwork
from holotype.training.options import resolve_options


def as_in_paper(name, *species, **options):
    method = find_method(name)
    with torch.device("meta"):
        return method(resolve_options(name, method, "paper", options), *species)


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("alexnet", 58_363_284),
        ("zfnet", 58_342_548),
        ("vgg16", 134_342_484),
        ("resnet152", 58_184_788),
        ("alexnet-imp1", 26_724_124),
        ("alexnet-imp2", 13_205_908),
        ("alexnet-imp3", 24_808_852),
        ("sim-alexnet", 703_260),
    ],
)
def test_classifiers_have_the_specified_size(name, parameters):
    network = as_in_paper(name, 20)
    assert count(network) == parameters
    assert network(torch.empty(2, 3, network.side, network.side, device="meta")).shape == (2, 20)


def test_learners_have_the_specified_size_and_maps():
    maml, dl_maml = as_in_paper("maml").learner, as_in_paper("dl-maml", extractor="none").learner
    assert (count(maml), maml.width) == (32_901, 800)
    assert (count(dl_maml), dl_maml.sides) == (4_904_677, [84, 41, 19, 8, 5, 3, 1])
    assert count(as_in_paper("maml", extra_blocks=True).learner) == 4_904_677
    assert as_in_paper("meta-lstm").learner.width == 800


def test_embeddings_have_the_specified_size():
    images = torch.empty(2, 3, 84, 84, device="meta")
    assert count(as_in_paper("residual-protonet")) == 11_178_432
    assert as_in_paper("protonet").embed(images).shape == (2, 1600)
    assert as_in_paper("relation-net").embed(images).shape == (2, 64, 19, 19)
    assert as_in_paper("relation-net").compare[3].in_features == 576
    assert as_in_paper("relation-net", side=28).compare[3].in_features == 64
    assert as_in_paper("meta-baseline").embed(images[..., :80, :80]).shape == (2, 512)
    assert Conv4(28)(torch.zeros(2, 3, 28, 28)).shape == (2, 64)


def test_only_the_last_block_of_the_fish_network_is_tuned():
    method = as_in_paper("residual-protonet")
    assert set(method.trainable()) == set(method.network.blocks[3].parameters())
    assert not any(layer.training for layer in method.train().extractor.modules())


def test_the_added_norms_start_as_the_identity():
    network = ResidualNetwork(strided=True).eval()
    network.load_imagenet()
    resnet = timm.create_model("resnet18").eval()
    resnet.load_state_dict(RESNET18.weights())
    images = torch.randn(1, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    ours = torch.nn.Sequential(network.stem, *network.blocks)(images)
    torch.testing.assert_close(ours, resnet.forward_features(images), atol=1e-3, rtol=1e-3)


def test_the_vgg_extractor_takes_imagenet_weights():
    extractor = Extractor("vgg16").eval()
    extractor.load_imagenet()
    assert torch.equal(next(extractor.parameters()), extractor.pretrained.weights()["features.0.weight"])
    assert extractor(torch.ones(1, 3, 64, 64)).shape == (1, sum(extractor.widths))


def test_response_norm_has_the_papers_constants():
    maps = 50 * torch.rand(2, 9, 4, 4, generator=torch.Generator().manual_seed(0))
    expected = F.local_response_norm(maps, 5, alpha=5 * 1e-4, beta=0.75, k=2)
    torch.testing.assert_close(ResponseNorm()(maps), expected)


def test_transfer_copies_the_leading_slices():
    parent, child = AlexNet(2, one_hidden=True, averaged=True), AlexNet(2, True, True, True)
    child.inherit(parent)
    ours, theirs = child.convolutions, parent.convolutions
    assert torch.equal(ours.conv1.weight, theirs.conv1.weight)
    assert torch.equal(ours.conv3.weight, theirs.conv3.weight[:200, :64])
    assert torch.equal(ours.conv5.bias, theirs.conv5.bias[:64])


def test_pixels_are_normalised_by_channel():
    pixels = torch.tensor([255, 0, 51], dtype=torch.uint8).expand(1, 2, 4, 3)
    expected = torch.tensor([(1 - 0.485) / 0.229, -0.456 / 0.224, (0.2 - 0.406) / 0.225])
    torch.testing.assert_close(normalise(pixels), expected[:, None, None].expand(1, 3, 2, 4))
