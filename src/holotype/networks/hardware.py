"""Choosing a device, and using the fast number formats that it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch
from torch import nn

from holotype.errors import InputError


def choose_device(name: str) -> torch.device:
    """`auto` is the accelerator if there is one. Otherwise `cpu`, `mps`, `cuda` or `cuda:N`."""
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.append("mps")
    if torch.cuda.is_available():
        present += [f"cuda:{number}" for number in range(torch.cuda.device_count())] + ["cuda"]
    if name == "auto":
        return torch.device(present[-1])
    if name.lower() not in present:
        raise InputError(f"There is no device {name!r} here. Choose from: auto, {', '.join(present)}.")
    return torch.device(name.lower())


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where bfloat16 is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def frozen_copy(network: nn.Module, bfloat16: bool) -> nn.Module:
    """A copy for inference, whose kernels are converted once and not at every photo."""
    network, dtype = deepcopy(network).eval(), torch.bfloat16 if bfloat16 else torch.float32
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            layer.to(dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


@contextmanager
def one_thread() -> Iterator[None]:
    """One photo per core beats all cores on one photo, and its digits do not depend on their number."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
