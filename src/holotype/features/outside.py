"""A backbone of the user's choice: any timm or open_clip model, by name or folder, run in PyTorch."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from holotype.errors import InputError
from holotype.extras import require_extra
from holotype.features.encoders import Sighting
from holotype.features.hub import DownloadError, configure_hub_client, use_hub_client
from holotype.features.specimen import Specimen
from holotype.files import sha256_of
from holotype.vectors import Floats, unit

_TIMM_FILES = ("config.json", "model.safetensors")
_OPEN_CLIP_FILES = ("open_clip_config.json", "open_clip_model.safetensors")


@dataclass(frozen=True, eq=False)
class OutsideBackbone:
    key: str
    network: Callable[[Any], Any]
    side: int
    mean: Floats
    deviation: Floats
    sighting: Sighting

    def encode(self, specimen: Specimen) -> Floats:
        import torch

        pixels = np.asarray(self.sighting.close_up(specimen, self.side), np.float32) / 255
        images = torch.from_numpy((pixels - self.mean) / self.deviation).permute(2, 0, 1)[None]
        torch.set_num_threads(1)  # Each worker has a photo of its own.
        with torch.inference_mode():
            return unit(self.network(images)[0].numpy()).astype(np.float16)

    def vector(self, specimen: Specimen) -> Floats:
        return specimen.features(self)


def load_backbone(name: str, sighting: Sighting) -> OutsideBackbone:
    """`name` is a folder, a repository on Hugging Face, or one of timm's names."""
    require_extra("train", "Another backbone")
    folder = Path(name) if Path(name).is_dir() else _download(name)
    for files, build in ((_OPEN_CLIP_FILES, _open_clip), (_TIMM_FILES, _timm)):
        if _holds(folder, files):
            try:
                network, side, mean, deviation = build(folder)
            except (RuntimeError, ValueError, KeyError, TypeError) as error:
                raise InputError(f"{name} cannot be loaded as a timm or open_clip model: {error}") from error
            key = f"{_digest([folder / file for file in files])}/{sighting.key}"
            return OutsideBackbone(
                key, network, side, np.array(mean, "f"), np.array(deviation, "f"), sighting
            )
    raise InputError(
        f"{name} has neither timm's {' and '.join(_TIMM_FILES)} "
        f"nor open_clip's {' and '.join(_OPEN_CLIP_FILES)}. "
        "Weights in other formats can run code, so they are not read."
    )


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    repo = name.removeprefix("hf-hub:")
    if "/" not in repo:
        import timm

        known = timm.models.get_pretrained_cfg(repo) if timm.is_model(repo) else None
        repo = (known and known.hf_hub_id) or f"timm/{repo}"
    patterns = [*_TIMM_FILES, *_OPEN_CLIP_FILES]
    try:
        with use_hub_client():
            with suppress(FileNotFoundError):
                directory = Path(snapshot_download(repo, allow_patterns=patterns, local_files_only=True))
                if _holds(directory, _TIMM_FILES) or _holds(directory, _OPEN_CLIP_FILES):
                    return directory
            return Path(snapshot_download(repo, allow_patterns=patterns))
    except DownloadError as error:
        raise InputError(
            f"The backbone {name} is not a folder, and {repo} could not be downloaded from Hugging Face.\n"
            f"{error}\nCheck the name, or download its files into a folder and give that."
        ) from error


def _holds(folder: Path, files: Iterable[str]) -> bool:
    return all((folder / file).is_file() for file in files)


def _timm(folder: Path) -> tuple[Any, int, Any, Any]:
    import timm
    from timm.data.config import resolve_model_data_config

    network = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0).eval()
    config = resolve_model_data_config(network)
    return network, config["input_size"][-1], config["mean"], config["std"]


def _open_clip(folder: Path) -> tuple[Any, int, Any, Any]:
    require_extra("open-clip", "An open_clip backbone")
    import open_clip

    _check_open_clip_config(folder / _OPEN_CLIP_FILES[0])
    configure_hub_client()  # A text tower from transformers looks its configuration up on the hub.
    network = open_clip.create_model(f"local-dir:{folder}").eval()
    config = open_clip.get_model_preprocess_cfg(network)
    return network.visual, int(np.max(config["size"])), config["mean"], config["std"]


def _check_open_clip_config(path: Path) -> None:
    """Raise ValueError for a setting with which open_clip would load other weights, which may be pickles."""
    model_config = json.loads(path.read_bytes())["model_cfg"]
    if "audio_cfg" in model_config:
        raise ValueError(f"{path.name} has audio_cfg, so it is not an image model.")
    vision_config = dict(model_config["vision_cfg"])
    timm_name = vision_config.get("timm_model_name") or ""
    if ":" in timm_name:
        raise ValueError(f"{path.name} has timm_model_name={timm_name!r}, which loads files from elsewhere.")
    for key in vision_config.get("timm_model_kwargs") or ():
        if key == "checkpoint_path" or key.startswith("pretrained"):
            raise ValueError(f"{path.name} has {key} in timm_model_kwargs, which loads files from elsewhere.")


def _digest(files: list[Path]) -> str:
    return "-".join(sha256_of(path).hex()[:16] for path in files)
