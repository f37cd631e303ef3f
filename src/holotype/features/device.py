"""Where the backbones run, and in which precision."""

from dataclasses import dataclass

from holotype.errors import InputError


@dataclass(frozen=True, slots=True)
class Device:
    provider: str
    """ONNX Runtime's name for it."""
    int8: bool

    @property
    def precision(self) -> str:
        return "int8" if self.int8 else "float32"


CPU = Device("CPUExecutionProvider", int8=True)
CUDA = Device("CUDAExecutionProvider", int8=False)
"""It has no kernels for our int8 convolutions and products, and would hand them back to the CPU."""

DEVICES = {"cpu": CPU, "cuda": CUDA}


def find_device(name: str) -> Device:
    """The device of this name, once it has been seen to work."""
    if name not in DEVICES:
        raise InputError(f"There is no device {name!r}. Choose {' or '.join(DEVICES)}.")
    if DEVICES[name] == CUDA:
        from holotype.features.runtime import check_cuda  # ONNX Runtime is slow to import.

        check_cuda()
    return DEVICES[name]
