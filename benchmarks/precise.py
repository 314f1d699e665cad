"""The preset `precise` beside the model as published, on one thread."""

import time
from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import Sam2VideoInferenceSession, Sam2VideoModel

import cotrack
from benchmarks.common import Pan, Rows, seconds
from cotrack.outlining.loading import MODEL
from cotrack.outlining.prompts import clicked
from cotrack.pixels import Image
from cotrack.samples.beetle import sample_frames

_LONG = 5000  # frames


def _published(frames: list[Image]) -> float:
    """Seconds for a frame, once its memory is full."""
    model = Sam2VideoModel.from_pretrained(MODEL)
    session = Sam2VideoInferenceSession(video_height=1024, video_width=1024, dtype=torch.float32)
    prompt = {"point_coords": torch.tensor([[[[67.0, 452], [157, 572]]]]), "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(1), 0, prompt)
    session.obj_with_new_inputs = [1]
    for frame in frames:
        start = time.perf_counter()
        with torch.inference_mode():
            model(session, frame=torch.from_numpy(cv2.resize(frame, (1024, 1024))).permute(2, 0, 1) / 64 - 2)
    return time.perf_counter() - start


def _resident() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 2**20


def measure(_: Path) -> Rows:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    frames, boxes, _shown = zip(*sample_frames(), strict=True)
    (tracker := cotrack.Tracker("precise")).init(frames[0], boxes[0])
    each, theirs = seconds(lambda: list(map(tracker.update, frames[1:]))) / (len(frames) - 1), _published([*frames[:8]])
    yield (
        "`precise` on the sample",
        f"{1 / each:.0f} frames/s, or {theirs / each:.0f} times",
        f"SAM 2 as published: {1 / theirs:.2f}",
    )

    pan, held = Pan(1920, 1080), []
    large = cv2.circle(pan.frame(0), (900, 500), 40, (0, 0, 255), cv2.FILLED)
    yield "A click in 1080p", f"{seconds(lambda: clicked(large, 900, 500), 2):.2f} s", ""
    tracker.init(frames[0], boxes[0])
    for number in range(_LONG):
        tracker.update(frames[int(np.abs((number + 150) % 300 - 150))])
        held += [_resident()] * (number in (499, _LONG - 1))
    yield "`precise`: memory after 500 and 5,000 frames", "{:.0f} and {:.0f} MB".format(*held), ""
    torch.set_num_threads(threads)
