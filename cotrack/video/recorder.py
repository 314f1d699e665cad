"""H.264 video that browsers play."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
from av.video.reformatter import Colorspace, VideoReformatter

from cotrack.pixels import Image
from cotrack.video.audio import AudioCopier, AudioOrigin
from cotrack.video.frames import Source

FRAGMENT = 1.0  # seconds of a durable video that go to the disk together
DEFAULT_QUALITY = 20  # x264's constant rate factor
_TICK = Fraction(1, 90_000)
_BT709 = 1


class Recorder:
    """An odd width or height gains one pixel at the right or bottom, which 4:2:0 video needs.

    A `durable` video plays up to its last fragment even if it is never closed.
    """

    def __init__(
        self,
        path: Path,
        size: tuple[int, int],
        rate: float,
        quality: int = DEFAULT_QUALITY,
        pixel_aspect: Fraction = Fraction(1),
        durable: bool = False,
        audio: AudioOrigin | None = None,
    ) -> None:
        self._path, self._durable = path, durable
        self._container = av.open(str(path.absolute()), "w", options=_muxing(path, durable))
        stream = self._container.add_stream("libx264", Fraction(rate).limit_denominator(1001) or Fraction(1, 1000))
        assert isinstance(stream, av.VideoStream)
        encoder, stream.time_base = stream.codec_context, _TICK
        encoder.width, encoder.height = self.size = size[0] + size[0] % 2, size[1] + size[1] % 2
        encoder.pix_fmt = "yuv420p"
        encoder.options = {"crf": str(quality), "preset": "superfast", "g": "60"}
        encoder.time_base, encoder.thread_type, encoder.sample_aspect_ratio = _TICK, "FRAME", pixel_aspect
        if durable:  # frames that the encoder holds back would be lost
            encoder.options, encoder.thread_type = encoder.options | {"tune": "zerolatency"}, "SLICE"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
        self._stream, self._reformatter = stream, VideoReformatter()
        self._audio = AudioCopier(audio, self._container) if audio else None
        self._frame_seconds = 1 / rate
        self._start: float | None = None
        self._stamp, self._synced = -1, 0.0

    @classmethod
    def like(
        cls,
        source: Source,
        path: Path,
        step: int = 1,
        size: tuple[int, int] | None = None,
        quality: int = DEFAULT_QUALITY,
    ) -> Self:
        """For every `step`th frame of `source`. Live footage cannot be taken again, so its video is durable."""
        rate = source.rate / source.slowed / step
        return cls(
            path, size or source.size, rate, quality, source.pixel_aspect, durable=source.live, audio=source.audio
        )

    def write(self, image: Image, time: float) -> None:
        """`image` is BGR. The video starts at the first `time` given."""
        height, width = image.shape[:2]
        if height % 2 or width % 2:
            image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame = self._reformatter.reformat(frame, format="yuv420p", dst_colorspace=Colorspace.ITU709)
        self._start = time if self._start is None else self._start
        self._stamp = max(round((time - self._start) / _TICK), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, _TICK
        self._container.mux(self._stream.encode(frame))
        if self._audio:
            self._audio.copy_range(self._start, time - self._start + self._frame_seconds)
        if self._durable and time - self._start >= self._synced + FRAGMENT:
            self._synced = time - self._start
            with self._path.open("rb+") as file:
                os.fsync(file.fileno())

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))
            if self._audio:
                self._audio.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _muxing(path: Path, durable: bool) -> dict[str, str]:
    if path.suffix.lower() == ".mkv":
        return {"cluster_time_limit": str(round(FRAGMENT * 1e3)), "flush_packets": "1"} if durable else {}
    if durable:  # in fragments while it is written, and an ordinary file once it is closed
        fragments = "+hybrid_fragmented+empty_moov+default_base_moof"
        return {"movflags": fragments, "frag_duration": str(round(FRAGMENT * 1e6)), "flush_packets": "1"}
    return {"movflags": "+faststart"}
