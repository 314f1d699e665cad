"""Large public models that label video for the small one: DETR finds objects, and SAM 2 outlines them."""

from collections.abc import Iterable, Iterator
from typing import Any, cast

import cv2
import numpy as np
import torch
from transformers import DetrForObjectDetection, ResNetConfig

from cotrack.box import Box
from cotrack.exposure import Exposure
from cotrack.outline import Outline, area, bounds, filled
from cotrack.outlining.consulting import Look, Memories
from cotrack.outlining.crops import crop_around
from cotrack.pixels import Image

DETECTOR = "facebook/detr-resnet-50"
DETECTOR_SIDE = 400  # pixels: the square root of the area that it is shown
SURE = 0.9  # of a detection
CONTEXT = 2.5  # the crop's side, in sides of the box
MOST_CHANGE = 2.2  # of a mask's area in one step: more is a mistake
_MEAN, _SPREAD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
_halved = torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())  # bfloat16, where that is faster
# The detector's backbone is stored under timm's names, and timm needs torchvision.
_RESNET_NAMES = {
    f"conv_encoder.model.{theirs}.": f"model.{ours}."
    for theirs, ours in [("conv1", "embedder.embedder.convolution"), ("bn1", "embedder.embedder.normalization")]
    + [
        (f"layer{stage + 1}.{block}.{theirs}", f"encoder.stages.{stage}.layers.{block}.{ours}")
        for stage in range(4)
        for block in range(6)
        for theirs, ours in [("downsample.0", "shortcut.convolution"), ("downsample.1", "shortcut.normalization")]
        + [(f"conv{at + 1}", f"layer.{at}.convolution") for at in range(3)]
        + [(f"bn{at + 1}", f"layer.{at}.normalization") for at in range(3)]
    ]
}


class Teacher:
    def __init__(self) -> None:
        self._detector: Any = DetrForObjectDetection.from_pretrained(
            DETECTOR, backbone_config=ResNetConfig(out_features=["stage4"]), key_mapping=_RESNET_NAMES
        )

    @torch.inference_mode()
    @_halved
    def objects(self, frame: Image) -> list[tuple[str, Box]]:
        height, width = frame.shape[:2]
        zoom = DETECTOR_SIDE / (height * width) ** 0.5
        found = self._detector(_tensor(cv2.resize(frame, None, fx=zoom, fy=zoom))[None])
        chances, kinds = found.logits[0].float().softmax(-1)[:, :-1].max(-1)
        boxes = found.pred_boxes[0].float() * torch.tensor([width, height] * 2)
        return [
            (self._detector.config.id2label[kind], Box(x - w / 2, y - h / 2, w, h))
            for chance, kind, (x, y, w, h) in zip(chances.tolist(), kinds.tolist(), boxes.tolist(), strict=True)
            if chance > SURE
        ]

    @staticmethod
    def masks(frames: Iterable[Image], box: Box) -> Iterator[Image]:
        """Of what is in the box in the first frame, for as long as they are beyond doubt."""
        memories, outline, before = Memories(), cast(Outline, []), 0.0
        for frame in frames:
            look, size = (
                Look(Exposure(frame), crop_around(bounds(outline) if outline else box, CONTEXT)),
                frame.shape[1::-1],
            )
            mask = look.recalled(memories, outline) if outline else look.boxed(box)[0]
            if mask.presence < 0 or not (outline := look.outline(mask)):
                return
            if before and not 1 / MOST_CHANGE < area(outline) / before < MOST_CHANGE:
                return
            memories, before = memories.including(look.remembered(outline, mask)), area(outline)
            yield 255 * filled(outline, Box(0, 0, *size), size)


def _tensor(picture: Image) -> torch.Tensor:
    return ((torch.from_numpy(picture[..., ::-1] / np.float32(255)) - _MEAN) / _SPREAD).permute(2, 0, 1)
