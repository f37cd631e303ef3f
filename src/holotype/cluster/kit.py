"""What a worker is given for a job, so that it needs no references, no download and no cache."""

import hashlib
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from socket import gethostname
from typing import Any

import ray

import holotype
from holotype.errors import HolotypeError, InputError
from holotype.features.backbones import Backbone
from holotype.features.weights import models_folder
from holotype.identifier.job import Job

_LIBRARIES = ("numpy", "onnxruntime", "PIL", "pillow_heif", "rawpy")
"""Those that lie between a photo's bytes and its features."""


@dataclass(frozen=True)
class Kit:
    """It holds references into Ray's object store, so each machine fetches the contents once."""

    versions: tuple[str, ...]
    job: ray.ObjectRef[Any]
    models: tuple[tuple[Backbone, ray.ObjectRef[Any]], ...]

    @classmethod
    def pack(cls, job: Job) -> Kit:
        try:
            packed = ray.put(replace(job, cache=None, boxes=None))
        except TypeError as error:
            raise InputError(f"This model cannot be copied to a cluster's workers. {error}") from error
        models = tuple((each, ray.put(each.prepare().read_bytes())) for each in job.backbones)
        return cls(_versions(), packed, models)

    def unpack(self) -> Job:
        for ours, drivers in zip(_versions(), self.versions, strict=True):
            if ours != drivers:
                raise HolotypeError(
                    f"The worker {gethostname()} has {ours}, and this machine has {drivers}, so their "
                    "results could differ. Install the same versions on every machine."
                )
        for backbone, model in self.models:
            if not backbone.path().is_file():
                _keep(backbone, ray.get(model))
        return ray.get(self.job)


def _keep(backbone: Backbone, model: bytes) -> None:
    try:
        backbone.keep(model)
    except OSError as error:
        raise HolotypeError(
            f"The worker {gethostname()} cannot keep its models in {models_folder()}: {error.strerror}. "
            "Start Ray there with HOLOTYPE_MODELS set to a folder that it may write."
        ) from error


def _versions() -> tuple[str, ...]:
    # Two checkouts of the source share a version number.
    source = hashlib.sha256()
    for path in sorted(Path(holotype.__file__).parent.rglob("*.py")):
        source.update(path.read_bytes())
    libraries = (f"{name} {import_module(name).__version__}" for name in _LIBRARIES)
    return (f"Holotype {holotype.__version__} (source {source.hexdigest()[:8]})", *libraries)
