"""The optional parts of the install."""

import sys
from importlib.util import find_spec

from holotype.errors import HolotypeError

_PACKAGES = {
    "train": ("torch", "torchvision", "timm", "matplotlib", "pydantic", "onnxscript"),
    "cluster": ("ray", "pandas", "psutil", "pyarrow"),
    "open-clip": ("open_clip",),
}


def require_extra(extra: str, purpose: str) -> None:
    if not all(find_spec(package) for package in _PACKAGES[extra]):
        command = format_uv_command(f'install "holotype[{extra}]"')
        raise HolotypeError(f"{purpose} needs the extra holotype[{extra}]. To add it, run:\n  {command}")


def format_uv_command(arguments: str) -> str:
    """Return a `uv pip` command for this environment. The `pip` on PATH may belong to another Python."""
    return f'uv pip {arguments} --python "{sys.executable}"'
