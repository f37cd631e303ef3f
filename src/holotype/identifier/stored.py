"""The .holotype file: a ZIP archive of JSON, JPEGs and safetensors."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from holotype.errors import InputError
from holotype.features.cache import FeatureCache
from holotype.features.specimen import Specimen
from holotype.files import check_writable
from holotype.identifier.plan import Plan
from holotype.identifier.references import Reference

SUFFIX = ".holotype"
VERSION = 1

_MANIFEST = "identifier.json"
_FEATURES = "features.safetensors"
_LARGEST_GB = 4


@dataclass(frozen=True)
class Stored:
    references: Sequence[Reference]
    bursts: list[int]
    recipe: str
    """Names the features and the head. The plan and the stored features hold for this recipe alone."""
    plan: Plan | None


def check_destination(path: Path) -> None:
    """Refuse, before the work starts, a name that the commands would not open or that cannot be written."""
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"The file's name must end in {SUFFIX}, as in {path.stem or 'moths'}{SUFFIX}.")
    check_writable(path)


def write(stream: IO[bytes], stored: Stored, feature_keys: Sequence[str]) -> None:
    """The same identifier always gives the same bytes."""
    references = stored.references
    manifest = {
        "version": VERSION,
        "references": [
            {
                "name": each.name,
                "species": each.species,
                "genus": each.genus,
                "digest": each.digest,
                "burst": burst,
            }
            for each, burst in zip(references, stored.bursts, strict=True)
        ],
        "recipe": stored.recipe,
        "plan": stored.plan and asdict(stored.plan),
    }
    # Of a burst, only the frames that the head learns from have the costlier features.
    features = {
        f"{index} {key}": each.specimen.known[key]
        for index, each in enumerate(references)
        for key in feature_keys
        if key in each.specimen.known
    }
    with ZipFile(stream, "w") as archive:
        archive.writestr(ZipInfo(_MANIFEST), json.dumps(manifest))
        archive.writestr(ZipInfo(_FEATURES), save(features))
        for index, each in enumerate(references):
            archive.writestr(ZipInfo(_copy_name(index)), each.jpeg)
        _check_size(archive, "The identifier")


def read(stream: IO[bytes], name: str, recipe: str, cache: FeatureCache | None) -> Stored:
    """If the file was made with another recipe, only its references are taken, and it has no plan."""
    try:
        with ZipFile(stream) as archive:
            _check_size(archive, name)
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["version"] > VERSION:
                raise InputError(f"{name} was made by a newer Holotype. Upgrade Holotype to open it.")
            return _contents(archive, manifest, recipe, cache)
    except (BadZipFile, zlib.error, SafetensorError, LookupError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{name} is not a Holotype identifier, or is damaged ({error}).") from error


def _contents(archive: ZipFile, manifest: dict[str, Any], recipe: str, cache: FeatureCache | None) -> Stored:
    references = []
    for index, entry in enumerate(manifest["references"]):
        jpeg = archive.read(_copy_name(index))
        specimen = Specimen(jpeg, cache)
        references.append(
            Reference(entry["name"], entry["species"], entry["digest"], jpeg, specimen, entry["genus"])
        )
    bursts = [int(entry["burst"]) for entry in manifest["references"]]
    if not references:
        raise ValueError("it has no references")
    if manifest["recipe"] != recipe:
        return Stored(references, bursts, manifest["recipe"], None)
    for label, features in load(archive.read(_FEATURES)).items():
        number, _, key = label.partition(" ")
        references[int(number)].specimen.known[key] = np.asarray(features)
    return Stored(references, bursts, recipe, Plan.from_json(manifest["plan"]))


def _check_size(archive: ZipFile, name: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_GB * 10**9:
        raise InputError(f"{name} is over the limit of {_LARGEST_GB} GB when unpacked.")


def _copy_name(index: int) -> str:
    return f"references/{index}.jpg"
