"""Opening a container with PyAV, and turning its frames into upright arrays."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from cotrack.errors import InputError
from cotrack.passwords import public_name
from cotrack.pixels import Frame
from cotrack.video.deinterlacing import BOTTOM_FIRST_FIELD_ORDERS, deinterlace
from cotrack.video.tone_mapping import HLG, PQ, tone_map
lazy from cotrack.video.http import StreamBody

PATIENCE = 5.0  # seconds that a camera or a connection may stay silent
USUAL_RATE = 30.0  # for sources that do not state one
_BARE_FORMATS = "jpeg", "_pipe", "image2", "h264", "hevc", "m4v", "obu"
_UNSPECIFIED, _YCGCO, _BT2020 = 2, 8, 9
_PLAIN_MATRICES = {0, 1, 2, 4, 5, 6, 7, _BT2020}  # those that FFmpeg converts
_YCGCO_TO_BGR = np.array([[1, -1, -1, 256], [1, 1, 0, -128], [1, -1, 1, 0]], float)
_NARROW_YCGCO_TO_BGR = (_YCGCO_TO_BGR - (0, 0, 0, 16)) * 255 / 219


def open_container(
    address: str,
    options: dict[str, str] | None = None,
    patience: float | None = None,
    body: StreamBody | None = None,
) -> tuple[InputContainer, av.VideoStream]:
    """Open `address`, or read its already opened HTTP `body`."""
    name = public_name(address)
    timeout = (PATIENCE, patience or PATIENCE) if "://" in name and not body else None
    try:
        container = av.open(body or address, "r", options=options, timeout=timeout)
    except av.error.ExitError:
        raise InputError(f"{name} sent no video for {PATIENCE:g} s") from None
    except av.error.InvalidDataError:
        raise InputError(f"{name} is not a video, or is too damaged to open") from None
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"cannot open {name}: {error.strerror}") from None
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream) or stream.codec_context is None or container.format.name == "tty":
        container.close()
        raise InputError(f"{name} holds no video that can be decoded")
    return container, stream


def nominal_rate(stream: av.VideoStream) -> float:
    return float(stream.guessed_rate or stream.average_rate or USUAL_RATE)


def is_bare(container: InputContainer) -> bool:
    """Whether it is pictures alone, without a clock. FFmpeg makes one up for them."""
    return container.format.name.endswith(_BARE_FORMATS)


def stores_rate(container: InputContainer, stream: av.VideoStream) -> bool:
    """A bare H.264 or HEVC stream may have its rate among the codec's own parameters."""
    if is_bare(container):
        return bool(stream.codec_context.framerate) and not stream.codec_context.codec.intra_only
    return bool(stream.guessed_rate or stream.average_rate)


class Converter:
    """Makes every frame progressive, SDR, upright, and of the first one's size, as players do."""

    def __init__(self, first: av.VideoFrame, stored_aspect: av.AVRational | None = None, field_order: int = 0) -> None:
        self._bottom_field_first = field_order in BOTTOM_FIRST_FIELD_ORDERS
        self._reformatter = VideoReformatter()
        self._stored_size = first.width, first.height
        # Thermal and scientific cameras use a sliver of their range, which 8 bits would flatten.
        deep_grey = first.format.name.startswith("gray") and first.format.components[0].bits > 8
        self._format = "gray16le" if deep_grey else "bgr24"
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        across, down = (c, b) if self._transposed else (a, d)
        self._flip = {(True, False): 1, (False, True): 0, (True, True): -1}.get((across < 0, down < 0))
        self.size = (first.height, first.width) if self._transposed else self._stored_size
        self.pixel_aspect = (stored_aspect * Fraction(1) if stored_aspect else Fraction(1)) ** (
            -1 if self._transposed else 1
        )

    def __call__(self, frame: av.VideoFrame) -> Frame:
        if frame.interlaced_frame:
            frame = deinterlace(frame, self._bottom_field_first)
        transfer, primaries = frame.color_trc, frame.color_primaries
        if transfer in (PQ, HLG) and self._format == "bgr24":
            image = tone_map(self._convert_pixels(frame, "bgr48le"), transfer, primaries)
        else:
            image = self._convert_pixels(frame, self._format)
        if self._transposed:
            image = cv2.transpose(image)
        return image if self._flip is None else cv2.flip(image, self._flip)

    def _convert_pixels(self, frame: av.VideoFrame, pixel_format: str) -> Frame:
        def reformatted(format_: str) -> Frame:
            return self._reformatter.reformat(frame, *self._stored_size, format_, threads=1).to_ndarray()

        matrix = frame.colorspace
        # FFmpeg rejects transfer characteristics and primaries that it does not know.
        frame.color_trc = frame.color_primaries = _UNSPECIFIED
        if matrix in _PLAIN_MATRICES:
            return reformatted(pixel_format)
        frame.colorspace = _BT2020  # the nearest to ICtCp and the other wide-gamut matrices
        try:
            if matrix != _YCGCO or pixel_format != "bgr24":
                return reformatted(pixel_format)
            planes = cv2.merge(list(reformatted("yuv444p")))
            return cv2.transform(
                planes, _YCGCO_TO_BGR if frame.color_range == ColorRange.JPEG else _NARROW_YCGCO_TO_BGR
            )
        finally:
            frame.colorspace = matrix
