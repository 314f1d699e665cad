"""Spatial deinterlacing. It uses no other frame, so a frame is identical after a seek and in either direction."""

import av
import numpy as np

BOTTOM_FIRST_FIELD_ORDERS = 3, 5  # AV_FIELD_BB and AV_FIELD_BT


def deinterlace(frame: av.VideoFrame, bottom_field_first: bool) -> av.VideoFrame:
    """Return a copy that shows the first field.

    Each pixel of the second field becomes the median of itself and its two vertical neighbours. That removes
    combing and keeps most vertical detail of static regions.
    """
    if frame.format.has_palette:
        return frame
    output = av.VideoFrame(frame.width, frame.height, frame.format.name)
    output.colorspace, output.color_range = frame.colorspace, frame.color_range
    output.color_trc, output.color_primaries = frame.color_trc, frame.color_primaries
    dtype = "u1" if frame.format.components[0].bits <= 8 else ">u2" if frame.format.is_big_endian else "<u2"
    for planes in zip(frame.planes, output.planes, strict=True):
        source, target = (np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1) for plane in planes)
        width = min(source.shape[1], target.shape[1])  # the row padding can differ
        target = target[:, :width]
        target[:] = source[:, :width]
        if len(target) < 2:
            continue
        if bottom_field_first:
            target[0], target = target[1], target[1:]
        above, below, second_field = target[:-2:2], target[2::2], target[1:-1:2]
        np.maximum(second_field, np.minimum(above, below), out=second_field)
        np.minimum(second_field, np.maximum(above, below), out=second_field)
        if len(target) % 2 == 0:
            target[-1] = target[-2]
    return output
