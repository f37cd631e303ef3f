"""Opening a model on ONNX Runtime."""

import sys
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from holotype.errors import HolotypeError
from holotype.extras import format_uv_command
from holotype.features.device import CPU, CUDA, Device

_PROBE = Path(__file__).with_name("data") / "integer-product.onnx"
_CUDA_PROBE = """
<ir_version: 9, opset_import: ["" : 20]>
probe (float[1, 1, 2, 2] x) => (float[1, 1, 1, 1] y) { y = Conv(x, x) }
"""
_CUDA_OPTIONS = {
    # The default times every algorithm for each new shape, so the last digits would vary from run to run.
    "cudnn_conv_algo_search": "HEURISTIC",
    # The default rounds to TensorFloat-32, and it is float32 whose results have been compared with int8's.
    "use_tf32": 0,
}
_INSTALL_CUDA = (
    f"  {format_uv_command('uninstall onnxruntime onnxruntime-gpu')}\n"
    f"  {format_uv_command('install "onnxruntime-gpu[cuda,cudnn]"')}\n"
    "Or choose the device cpu."
)


def open_session(model: Path | bytes, device: Device = CPU) -> onnxruntime.InferenceSession:
    """A session that runs on its caller's thread: one photo per core beats all cores on one photo."""
    if device == CUDA:
        return _open_on_cuda(model)
    return _open(model, exact_kernels=int8_saturates())


@cache
def int8_saturates() -> bool:
    """Whether this processor overflows 16 bits when it adds two int8 products, as x86 does without VNNI.

    ONNX Runtime's remedy halves the speed even where it is not needed, so the sum is tried first.
    """
    operands = {"x": np.full((16, 64), 255, np.uint8), "w": np.full((64, 16), 127, np.int8)}
    (sums,) = _open(_PROBE, exact_kernels=False).run(None, operands)
    return bool((sums != 64 * 255 * 127).any())


@cache
def check_cuda() -> None:
    """Load CUDA's libraries and run one convolution, so that a fault is reported before any work is done."""
    from onnx.parser import parse_model

    if CUDA.provider not in onnxruntime.get_available_providers():
        raise HolotypeError(
            "This build of ONNX Runtime cannot use a GPU. On Linux or Windows with an NVIDIA GPU, run:\n"
            f"{_INSTALL_CUDA}"
        )
    with redirect_stdout(sys.stderr):  # It prints what it cannot load, and the table may be going there.
        onnxruntime.preload_dlls()
    session = _open_on_cuda(parse_model(_CUDA_PROBE).SerializeToString())
    try:
        session.run(None, {"x": np.ones((1, 1, 2, 2), np.float32)})
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise _cuda_failure(str(error).strip()) from error


def _open(model: Path | bytes, exact_kernels: bool) -> onnxruntime.InferenceSession:
    options = _options()
    options.add_session_config_entry("session.x64quantprecision", str(int(exact_kernels)))
    return onnxruntime.InferenceSession(model, options, providers=[CPU.provider])


def _open_on_cuda(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = _options()
    options.use_deterministic_compute = True
    # Left alone, ONNX Runtime goes on with the CPU: after an error, and without one if a library is missing.
    try:
        session = onnxruntime.InferenceSession(
            model, options, providers=[(CUDA.provider, _CUDA_OPTIONS)], enable_fallback=False
        )
    except RuntimeError as error:
        raise _cuda_failure(str(error).strip()) from error
    if CUDA.provider not in session.get_providers():
        raise _cuda_failure("Its libraries or NVIDIA's driver could not be loaded.")
    return session


def _options() -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return options


def _cuda_failure(cause: str) -> HolotypeError:
    return HolotypeError(
        f"CUDA did not start. {cause}\n"
        "Check that nvidia-smi shows a GPU, and CUDA 13 or later. "
        f"To install the libraries, run:\n{_INSTALL_CUDA}"
    )
