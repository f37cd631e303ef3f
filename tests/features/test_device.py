"""As much of `--device cuda` as a CPU can run: the float graphs, their cache, and every refusal."""

import numpy as np
import onnx
import onnxruntime
import pytest

from holotype import HolotypeError, Identifier
from holotype.features import device, runtime
from holotype.features.backbones import CONVNEXT, DINO_SMALL, RESNET
from holotype.features.cache import FeatureCache
from holotype.features.encoders import Embedding, Sighting
from holotype.features.specimen import Specimen
from holotype.vectors import unit

FLOAT = device.Device(device.CPU.provider, int8=False)
ON_CUDA = {
    *("Add", "Cast", "Concat", "Conv", "DequantizeLinear", "Gelu", "Identity", "LayerNormalization"),
    *(
        "MatMul",
        "MaxPool",
        "Mul",
        "MultiHeadAttention",
        "ReduceMean",
        "Relu",
        "Reshape",
        "Slice",
        "Transpose",
    ),
}
"""Of the CUDA provider's operators in ONNX Runtime's docs/OperatorKernels.md. Any other runs on the CPU."""

without_cuda = pytest.mark.skipif(
    device.CUDA.provider in onnxruntime.get_available_providers(), reason="this build has CUDA"
)


@pytest.mark.parametrize("backbone", [RESNET, CONVNEXT, DINO_SMALL], ids=lambda each: each.name)
def test_a_float_graph_has_the_same_outputs_and_only_operators_that_cuda_runs(backbone):
    in_int8, in_float = (onnx.load(backbone.prepare(each)).graph for each in (device.CPU, FLOAT))
    assert [each.name for each in in_float.output] == [each.name for each in in_int8.output]
    assert {node.op_type for node in in_float.node} <= ON_CUDA


@pytest.mark.parametrize("backbone", [None, CONVNEXT, DINO_SMALL], ids=["pattern", "convnext", "dinov2"])
def test_float_features_are_close_to_int8_ones_and_cached_apart(backbone, drawn, tmp_path):
    encoder = Embedding(backbone, Sighting()) if backbone else Sighting()
    cache = FeatureCache(tmp_path)
    photos = sorted(min(drawn.references.iterdir()).iterdir())

    def vector(cache, where, photo=photos[0]):
        return unit(encoder.vector(Specimen(photo, cache, device=where)).astype(np.float32))

    in_int8, in_float = vector(cache, device.CPU), vector(cache, FLOAT)
    of_same_species = max(vector(cache, device.CPU, other) @ in_float for other in photos[1:])
    assert of_same_species < in_int8 @ in_float < 0.9999
    assert (in_float == vector(None, FLOAT)).all()
    assert (in_int8 == vector(cache, device.CPU)).all()


def test_the_device_reaches_every_network_and_leaves_the_cpus_answers_alone(drawn, monkeypatch):
    monkeypatch.setitem(device.DEVICES, "cuda", FLOAT)
    identifier, photos = Identifier.learn(drawn.references), sorted(drawn.truth)[:3]
    on_cpu = list(identifier.identify(photos))

    used, run = set(), type(RESNET).__call__
    monkeypatch.setattr(type(RESNET), "__call__", lambda *call: used.add(call[2]) or run(*call))
    in_float = list(identifier.identify(photos, device="cuda"))
    list(identifier.identify(photos[0], each=True, device="cuda"))
    assert used == {FLOAT}
    assert [each.species for each in in_float] == [each.species for each in on_cpu]
    assert [each.novelty for each in in_float] != [each.novelty for each in on_cpu]
    assert list(identifier.identify(photos)) == on_cpu


@without_cuda
def test_a_build_without_cuda_says_what_to_install(holotype, drawn):
    done = holotype("identify", drawn.references, drawn.season, "--device", "cuda", code=1)
    assert "onnxruntime-gpu" in done.stderr
    assert done.stdout == ""


@without_cuda
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_fell_back_to_the_cpu_is_refused():
    """Asked for a provider that it cannot load, ONNX Runtime opens the model on the CPU."""
    with pytest.raises(HolotypeError, match="CUDA did not start"):
        runtime.open_session(RESNET.prepare(), device.CUDA)


def test_the_check_runs_a_convolution(monkeypatch):
    monkeypatch.setattr(runtime, "CUDA", FLOAT)
    runtime.check_cuda.__wrapped__()

    def without_cudnn(*arguments):
        raise OSError("No cuDNN.")

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", without_cudnn)
    with pytest.raises(HolotypeError, match=r"CUDA did not start\. No cuDNN"):
        runtime.check_cuda.__wrapped__()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--device", "gpu"], "Choose cpu or cuda"),
        (["--device", "cuda", "--cluster", "local"], "either the cluster or the GPU"),
        (["--device", "cuda", "--model", "run"], "not a trained run"),
        (["--device", "cuda", "--backbone", "resnet18"], "another backbone"),
    ],
)
def test_what_would_leave_the_gpu_idle_is_refused(holotype, drawn, arguments, cause):
    assert cause in holotype("identify", drawn.references, drawn.season, *arguments, code=2).stderr
