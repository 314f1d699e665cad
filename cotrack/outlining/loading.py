"""Finding the model's weights, and downloading them once."""

import functools
import logging
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from cotrack.errors import InputError, MissingExtra
from cotrack.models import best_device

if TYPE_CHECKING:
    from cotrack.outlining.sam import Sam

MODEL, WEIGHTS = "facebook/sam2.1-hiera-tiny", "model.safetensors"
VARIABLE = "COTRACK_SAM"  # names a folder that holds the weights
NOTICE = f"Downloading {MODEL} (156 MB, Apache 2.0) from Hugging Face. Later runs work offline."
_PACKAGES = "torch", "safetensors", "huggingface_hub"
_LOADING = threading.Lock()


def is_installed() -> bool:
    return all(map(find_spec, _PACKAGES))


def check_installed() -> None:
    if not is_installed():
        raise MissingExtra("the preset precise", "precise", ImportError(", ".join(_PACKAGES)))


def stored_weights() -> Path | None:
    """None if they are yet to be downloaded."""
    check_installed()
    if folder := os.environ.get(VARIABLE):
        if not (path := Path(folder).expanduser() / WEIGHTS).is_file():
            raise InputError(f"{VARIABLE} names {folder}, which holds no {WEIGHTS}; get it from {MODEL}")
        return path
    from huggingface_hub import try_to_load_from_cache

    return Path(found) if isinstance(found := try_to_load_from_cache(MODEL, WEIGHTS), str) else None


def weights() -> Path:
    return stored_weights() or _downloaded()


def sam() -> Sam:
    """One for the whole process."""
    with _LOADING:
        return _loaded()


@functools.cache
def _loaded() -> Sam:
    path = weights()

    from safetensors import SafetensorError
    from safetensors.torch import load_file

    from cotrack.outlining.sam import Sam

    try:
        tensors = load_file(path)
        if "vision_encoder.backbone.blocks.12.mlp.proj_in.weight" in tensors:
            raise KeyError("it is a larger model")
        return Sam(tensors, *best_device())
    except (KeyError, SafetensorError) as error:
        raise InputError(f"{path} does not hold the weights of {MODEL}, or is damaged ({error})") from None


def _downloaded() -> Path:
    from huggingface_hub import hf_hub_download

    logging.getLogger("cotrack").warning(NOTICE)
    try:
        return Path(hf_hub_download(MODEL, WEIGHTS))
    except Exception as error:  # the hub passes on those of its HTTP library
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"cannot download {MODEL} ({cause}). Or put its {WEIGHTS} in a folder, and name that in {VARIABLE}"
        ) from None
