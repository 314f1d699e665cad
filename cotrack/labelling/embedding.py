"""The `embedding` view: a pretrained image model, through transformers."""

import functools
import threading
from typing import Any

import numpy as np

from cotrack.compiled.lanes import Floats
from cotrack.errors import InputError, MissingExtra
from cotrack.labelling.media import Media
from cotrack.models import best_device
from cotrack.pixels import Image

DEFAULT_MODEL = "facebook/dinov2-small"
_LONGER_SIDE = 448
_MOST_ENLARGEMENT = 1.4
_ONE_AT_A_TIME = threading.Lock()  # torch uses every core itself


@functools.cache
def _load(name: str) -> tuple[Any, Any]:
    try:
        import PIL  # noqa: F401 - the image processor needs it, and would say so less plainly
        import torch  # noqa: F401 - likewise
        import transformers
    except ImportError as error:
        raise MissingExtra("the embedding view", "label", error) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model = transformers.AutoModel.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"cannot load the image model {name}: {str(error).strip().splitlines()[0]}") from None
    return processor, getattr(model, "vision_model", model).to(*best_device()).eval()


def prepare(name: str) -> None:
    """Load the model now, so that a fault in it is not blamed on a clip."""
    with _ONE_AT_A_TIME:
        _load(name)


def embed(media: Media, name: str) -> Floats:
    """The class token after each of the last two layers, at unit length, averaged over two frames."""
    stills = [np.ascontiguousarray(still[..., ::-1]) for still in media.at(0.25, 0.75)]
    with _ONE_AT_A_TIME:
        processor, model = _load(name)
        import torch

        dino = model.config.model_type.startswith("dinov2")
        options = _whole_frame(stills[0], model.config.patch_size) if dino else {}
        with torch.inference_mode():
            pixels = processor(stills, return_tensors="pt", input_data_format="channels_last", **options)[
                "pixel_values"
            ]
            output = model(pixel_values=pixels.to(next(model.parameters())), output_hidden_states=dino)
            layers = [output.last_hidden_state, *([model.layernorm(output.hidden_states[-2])] if dino else [])]
            # A convolutional model has a map in place of tokens.
            parts = torch.stack([layer[:, 0] if layer.ndim == 3 else layer.mean((2, 3)) for layer in layers], 1).float()
    return np.asarray(torch.nn.functional.normalize(parts, dim=2).mean(0).flatten().cpu().numpy())


def _whole_frame(image: Image, patch: int) -> dict[str, Any]:
    """DINOv2 takes any size. Its usual 224-pixel crop leaves the people in a clip too small to tell actions by."""
    factor = min(_LONGER_SIDE / max(image.shape[:2]), _MOST_ENLARGEMENT)
    height, width = (max(round(side * factor / patch), 2) * patch for side in image.shape[:2])
    return {"size": {"height": height, "width": width}, "do_center_crop": False}
