"""The audio of a source video, re-encoded as AAC into a rendered video."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import av
from av.container import OutputContainer

from cotrack.video.decoding import open_container

_SAMPLE_RATE = 48_000


class AudioOrigin(NamedTuple):
    address: str
    start_seconds: float  # container timestamp of the first video frame


class AudioCopier:
    """Adds an audio stream to `output`, so it must be created before the first packet is muxed."""

    def __init__(self, origin: AudioOrigin, output: OutputContainer) -> None:
        self._origin, self._output = origin, output
        self._input = open_container(origin.address)[0]
        source = self._input.streams.best("audio")
        assert isinstance(source, av.AudioStream)
        layout = "mono" if source.codec_context.channels == 1 else "stereo"
        self._source, self._stream = source, output.add_stream("aac", _SAMPLE_RATE, layout=layout)
        self._frames: Iterator[av.AudioFrame] | None = None
        self._copied_seconds = 0.0

    def copy_range(self, start_seconds: float, duration: float) -> None:
        """Extend the output's audio to `duration`. `start_seconds` is the source time of the output's first frame."""
        if self._frames is None:
            self._frames = self._decode_frames(self._origin.start_seconds + start_seconds)
        while self._copied_seconds < duration and (frame := next(self._frames, None)):
            self._output.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._input:
            self._output.mux(self._stream.encode(None))

    def _decode_frames(self, start_seconds: float) -> Iterator[av.AudioFrame]:
        """Yield frames in the encoder's format, with timestamps relative to `start_seconds`."""
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # broadcasts change their layout mid-stream
        with suppress(av.FFmpegError, IndexError):  # the video reader reports a damaged container
            for packet in self._input.demux(self._source):
                if packet.pts is not None and packet.time_base and packet.pts * packet.time_base < start_seconds - 1:
                    continue
                try:
                    frames = self._source.decode(packet)
                except av.error.InvalidDataError:
                    continue
                for frame in frames:
                    seconds = self._copied_seconds if frame.time is None else frame.time - start_seconds
                    if seconds < self._copied_seconds - frame.samples / frame.rate / 2:
                        continue
                    if (key := (frame.format.name, frame.layout.name, frame.rate)) not in resamplers:
                        resamplers[key] = av.AudioResampler("fltp", self._stream.codec_context.layout, _SAMPLE_RATE)
                    if seconds > self._copied_seconds + 0.01:  # a gap, as opposed to a rounded timestamp
                        self._copied_seconds = seconds
                    for resampled in resamplers[key].resample(frame):
                        resampled.pts = round(self._copied_seconds * _SAMPLE_RATE)
                        resampled.time_base = Fraction(1, _SAMPLE_RATE)
                        self._copied_seconds += resampled.samples / _SAMPLE_RATE
                        yield resampled
