"""Weights on disk, as safetensors, and the hash that names them in the cache."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from holotype.errors import HolotypeError, InputError
from holotype.files import replacing
from holotype.training.documents import VERSION


def save_tensors(path: Path, tensors: Mapping[str, Tensor], note: str = "") -> None:
    # Safetensors refuses tensors that share memory. Only those are copied, as a checkpoint can be gigabytes.
    uses = Counter(tensor.untyped_storage().data_ptr() for tensor in tensors.values())
    separate = {
        name: tensor.detach().to("cpu", copy=uses[tensor.untyped_storage().data_ptr()] > 1).contiguous()
        for name, tensor in tensors.items()
    }
    with replacing(path) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode  # Safetensors would leave the file readable by its owner alone.
        try:
            save_file(separate, draft, {"version": str(VERSION), "note": note})
        except SafetensorError as error:
            raise HolotypeError(f"Cannot write {path}: {error}") from error
        draft.chmod(usual_mode)


def load_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    """The tensors, and the note that was saved with them."""
    try:
        # Read, not memory-mapped, since Windows cannot replace a file that is still mapped.
        with safe_open(path, "pt", backend="pread") as file:
            return file.get_tensors(), (file.metadata() or {}).get("note", "")
    except (SafetensorError, FileNotFoundError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error


def weights_digest(module: nn.Module) -> str:
    """Differs when the layers or any weight do."""
    digest = hashlib.sha256(repr(module).encode())
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()


def fill(network: nn.Module, weights: Mapping[str, Tensor], run: Path) -> None:
    """Load a run's `weights`. A layer that has two names needs only one of them."""
    needed = [name for name, _ in (*network.named_parameters(), *network.named_buffers())]
    state = network.state_dict()
    for name in filter(state.__contains__, needed):
        if name not in weights or weights[name].shape != state[name].shape:
            raise InputError(f"The weights in {run} do not fit this method and its options, first at {name}.")
    network.load_state_dict({name: each for name, each in weights.items() if name in state}, strict=False)
