"""COCO instance annotations, with a `track_id` on each."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from cotrack.formats.rows import SPLITS, AnnotatedImage
from cotrack.outline import area


def write_annotations(
    directory: Path, images: Sequence[AnnotatedImage], classes: list[str], size: tuple[int, int]
) -> None:
    (directory / "annotations").mkdir()
    annotation_ids = count(1)
    for split in SPLITS:
        split_images = [image for image in images if image.split == split]
        content = {
            "info": {},
            "licenses": [],
            "images": [
                {"id": image.frame + 1, "file_name": f"{image.stem}.jpg", "width": size[0], "height": size[1]}
                for image in split_images
            ],
            "annotations": [
                {
                    "id": next(annotation_ids),
                    "image_id": image.frame + 1,
                    "category_id": class_index + 1,
                    "track_id": target_id,
                    "bbox": [round(value, 3) for value in box],
                    "area": round(box.w * box.h if polygon is None else area([polygon]), 3),
                    "iscrowd": 0,
                    "segmentation": [] if polygon is None else [polygon.round(2).ravel().tolist()],
                }
                for image in split_images
                for target_id, class_index, box, polygon in image.objects
            ],
            "categories": [{"id": id_, "name": name, "supercategory": ""} for id_, name in enumerate(classes, 1)],
        }
        (directory / "annotations" / f"instances_{split}.json").write_text(json.dumps(content))
