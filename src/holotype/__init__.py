"""Learn species from a few photos each, name the rest, and say when unsure."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from holotype.cluster.cluster import Cluster
    from holotype.errors import HolotypeError, InputError
    from holotype.identifier.identifier import Identifier
    from holotype.identifier.result import Candidate, Result, Status

__all__ = ["Candidate", "Cluster", "HolotypeError", "Identifier", "InputError", "Result", "Status"]
__version__ = "0.1.0"

# ONNX Runtime reads it on import, so it is set before anything else runs.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_HOMES = {
    "Candidate": "identifier.result",
    "Cluster": "cluster.cluster",
    "HolotypeError": "errors",
    "Identifier": "identifier.identifier",
    "InputError": "errors",
    "Result": "identifier.result",
    "Status": "identifier.result",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `holotype --help` need not wait for NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'holotype' has no attribute {name!r}")
    return getattr(import_module(f"holotype.{_HOMES[name]}"), name)
