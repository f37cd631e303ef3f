"""Pretrained weights: downloaded once from Hugging Face, at a pinned revision."""

import os
from pathlib import Path

from platformdirs import user_data_path

from holotype.errors import HolotypeError
from holotype.features.hub import DownloadError, use_hub_client


def models_folder() -> Path:
    """Where the int8 models are kept, and where weights carried over by hand are looked for."""
    return Path(os.environ.get("HOLOTYPE_MODELS") or user_data_path("holotype", appauthor=False) / "models")


def fetch(repo: str, revision: str) -> Path:
    """Return the path of a model's safetensors file. The network is used only if it is not here yet."""
    by_hand = models_folder() / f"{repo.split('/')[-1]}.safetensors"
    if by_hand.is_file():
        return by_hand

    try:
        with use_hub_client():
            from huggingface_hub import hf_hub_download

            # With a commit hash as the revision, a file that is already here costs no request.
            # The weights are public, so the user's access token is not sent.
            return Path(hf_hub_download(repo, "model.safetensors", revision=revision, token=False))
    except DownloadError as error:
        raise HolotypeError(
            f"Could not download the weights of {repo}.\n{error}\n"
            "To work without this download, fetch this file on another machine:\n"
            f"  https://huggingface.co/{repo}/resolve/{revision}/model.safetensors\n"
            f"and save it on this one as\n  {by_hand}"
        ) from error
