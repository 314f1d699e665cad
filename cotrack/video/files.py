"""Video files, read in either direction from exactly the frame asked for.

Frames are numbered in the order they are shown. Where a file's timestamps are sound, a table of
them names every frame, and the container can seek. Elsewhere (raw streams, joined recordings,
B-frames in AVI) decoding restarts at a key frame that an earlier pass has numbered.
"""

import bisect
import math
import threading
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from cotrack.errors import BrokenSource, InputError
from cotrack.passwords import public_name
from cotrack.video.audio import AudioOrigin
from cotrack.video.decoding import Converter, nominal_rate, open_container, stores_rate
from cotrack.video.frames import ENDLESS, Picture, Pictures, Source

BACKWARD_BYTES = 256 << 20  # decoded frames held to play them backward; more means less decoding twice
_CHECKED_FRAMES = 24  # decoded to see whether they match the table of timestamps
_ONE_FRAME_A_PACKET = {"h264", "hevc", "av1", "libdav1d", "vp9", "mpeg2video", "mpeg1video", "mpeg4"}
_STATES_ITS_DURATION = ("mov", "matroska", "avi", "flv")
_LANDMARK_SPACING = 12  # frames
_LONGEST_PAUSE = 10.0  # seconds: in containers that allow joins, a longer gap is one
_ALLOWS_JOINS = ("mpegts", "mpeg")


class _Decoded(NamedTuple):
    number: int
    time: float
    frame: av.VideoFrame


class _Landmark(NamedTuple):
    number: int
    time: float
    packet: int


class _Table(NamedTuple):
    stamps: NDArray[np.int64]  # of every frame, in order
    keys: NDArray[np.int64]  # the stamps of key frames


class _Clock:
    """Time that follows the stamps, and goes on at the nominal rate where they are missing or jump."""

    def __init__(self, time: float, stamp: float | None, rate: float, longest_pause: float) -> None:
        self._time, self._rate, self._longest_pause = time, rate, longest_pause
        self._offset = None if stamp is None else time - stamp

    def advance(self, stamp: float | None) -> float:
        if (
            stamp is not None
            and self._offset is not None
            and 0 < stamp + self._offset - self._time < self._longest_pause
        ):
            self._time = stamp + self._offset
        else:
            self._time += 1 / self._rate
            self._offset = self._offset if stamp is None else self._time - stamp
        return self._time


class VideoFile(Source):
    """`threads` decode each read; 0 means one for each core."""

    def __init__(self, address: str, threads: int = 0) -> None:
        self.name, self._address, self._threads = public_name(address), address, threads
        container, stream = self._open(1)
        with container:
            self.rate, self.rate_assumed = nominal_rate(stream), not stores_rate(container, stream)
            stored_aspect, self._field_order = stream.sample_aspect_ratio, stream.codec_context.field_order
            audio = container.streams.best("audio")
            has_audio = audio is not None and audio.codec_context is not None
            self._tick = float(stream.time_base or 0)
            self._longest_pause = _LONGEST_PAUSE if container.format.name in _ALLOWS_JOINS else math.inf
            self.count_hint = stream.frames or round((container.duration or 0) / av.time_base * self.rate) or None
            self._first = next((frame for frame in _decode(container, stream, 0) if not isinstance(frame, str)), None)
        if self._first is None:
            raise InputError(f"{self.name} has no frame that can be decoded")
        upright = Converter(self._first, stored_aspect)
        self.size, self.pixel_aspect = upright.size, upright.pixel_aspect
        self.audio = AudioOrigin(address, (self._first.pts or 0) * self._tick) if has_audio else None
        self._landmarks: list[_Landmark] = []
        self._table: _Table | None = None
        self._tabled = False
        self._decoded_count: int | None = None
        self._lock = threading.Lock()

    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        assert self._first is not None
        convert = Converter(self._first, field_order=self._field_order)
        for number, time, frame in self._forward(numbers) if numbers.step > 0 else self._backward(numbers):
            yield Picture(number, time, convert(frame))

    def count(self) -> int:
        """The number of frames, which for a file without sound timestamps takes decoding it."""
        if table := self._sound_table():
            return len(table.stamps)
        if self._decoded_count is None:
            with closing(self._counted(ENDLESS, [])) as frames:
                self._decoded_count = max((decoded.number + 1 for decoded in frames), default=0)
        return self._decoded_count

    def read_frame_times(self) -> NDArray[np.float64] | None:
        table = self._sound_table()
        return None if table is None else (table.stamps - table.stamps[0]) * self._tick

    def content(self) -> Generator[bytes]:
        """The picture's packets, which stay the same when tags or sound are changed."""
        container, stream = self._open(1)
        with container:
            yield from (bytes(packet) for packet in _packets(container) if packet.stream is stream and packet.size)

    def _open(self, threads: int) -> tuple[InputContainer, av.VideoStream]:
        container, stream = open_container(self._address)
        stream.codec_context.thread_type, stream.codec_context.thread_count = "AUTO", threads
        return container, stream

    def _forward(self, numbers: range) -> Iterator[_Decoded]:
        if not numbers:
            return
        faults: list[str] = []
        table = self._sound_table() if numbers.start else None
        frames = self._sought(numbers.start, table, faults) if table else self._counted(numbers.start, faults)
        damaged_at, number = None, numbers.start
        with closing(frames):
            for decoded in frames:
                number = decoded.number
                if number < numbers.start:
                    faults.clear()
                elif faults and damaged_at is None:
                    damaged_at = number
                if number in numbers:
                    yield decoded
                if number >= numbers[-1]:
                    break
        if faults:
            raise BrokenSource(f"{self.name} is damaged near frame {damaged_at or number}: {faults[0]}")

    def _backward(self, numbers: range) -> Iterator[_Decoded]:
        assert self._first is not None
        held = max(BACKWARD_BYTES // sum(plane.buffer_size for plane in self._first.planes), 1)
        held, fault = min(held, 1000), None
        for start in range(0, len(numbers), held):
            chunk: list[_Decoded] = []
            try:
                chunk.extend(self._forward(numbers[start : start + held][::-1]))
            except BrokenSource as error:
                fault = error
            while chunk:
                yield chunk.pop()
        if fault:
            raise fault

    def _sought(self, wanted: int, table: _Table, faults: list[str]) -> Generator[_Decoded]:
        """Frames from `wanted` or a little earlier, numbered by their timestamps."""
        stamp = table.stamps[min(wanted, len(table.stamps) - 1)]
        key, back = int(np.searchsorted(table.keys, stamp, "right")) - 1, 1
        while True:
            container, stream = self._open(self._threads)
            with container:
                if key > 0:
                    container.seek(int(table.keys[key]), stream=stream)
                landed = key <= 0
                for frame in _frames(container, stream, 0, faults):
                    if frame.pts is None:
                        continue
                    if not landed and frame.pts > stamp:
                        break
                    landed |= frame.key_frame
                    if landed:
                        number = int(np.searchsorted(table.stamps, frame.pts))
                        yield _Decoded(number, float(frame.pts - table.stamps[0]) * self._tick, frame)
            if landed:
                return
            # Some containers land after the time asked for.
            key, back = key - back, 2 * back
            faults.clear()

    def _counted(self, wanted: int, faults: list[str]) -> Generator[_Decoded]:
        """Frames from `wanted` or earlier, numbered by counting from a landmark."""
        known = bisect.bisect_right(self._landmarks, wanted, key=lambda landmark: landmark.number)
        number, time, packet = self._landmarks[known - 1] if known else _Landmark(0, 0.0, 0)
        clock: _Clock | None = None
        container, stream = self._open(self._threads)
        with container:
            # AVI stamps frames in decoding order, which is not the order shown once there are B-frames.
            shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames
            for frame in _frames(container, stream, packet, faults):
                if clock is None and packet and frame.opaque != packet:
                    continue
                stamp = frame.dts if shuffled else frame.pts
                seconds = None if stamp is None else stamp * self._tick
                if clock is None:
                    clock = _Clock(time, seconds, self.rate, self._longest_pause)
                else:
                    number, time = number + 1, clock.advance(seconds)
                # Frames lost to damage keep their numbers, so that later ones agree with a seek.
                if faults and frame.pts is not None and (table := self._sound_table()):
                    number = int(np.searchsorted(table.stamps, frame.pts))
                marked = self._landmarks[-1].number if self._landmarks else 0
                if frame.key_frame and isinstance(frame.opaque, int) and number >= marked + _LANDMARK_SPACING:
                    self._landmarks.append(_Landmark(number, time, frame.opaque))
                yield _Decoded(number, time, frame)

    def _sound_table(self) -> _Table | None:
        with self._lock:
            if not self._tabled:
                self._table, self._tabled = self._read_table(), True
            return self._table

    def _read_table(self) -> _Table | None:
        assert self._first is not None
        container, stream = self._open(self._threads)
        with container:
            codec = stream.codec_context.codec
            # After a seek, an MPEG program stream may pin a stamp on the wrong frame.
            if (
                container.format.name == "mpeg"
                or self._first.pts is None
                or not (codec.intra_only or codec.name in _ONE_FRAME_A_PACKET)
            ):
                return None
            packets = (p for p in _packets(container) if p.stream is stream and p.size and not p.is_discard)
            rows = np.fromiter(((-ENDLESS if p.pts is None else p.pts, p.is_keyframe) for p in packets), "i8,?")
        stamps, keys = rows["f0"], rows["f0"][rows["f1"]]
        if (stamps == -ENDLESS).any() or (np.diff(keys) <= 0).any():
            return None
        stamps = np.sort(stamps[stamps >= self._first.pts])
        gaps = np.diff(stamps) * self._tick
        if (gaps == 0).any() or (gaps > self._longest_pause).any():
            return None
        container, stream = self._open(self._threads)
        with container:
            faults: list[str] = []
            shown = [
                frame.pts for frame in islice(_frames(container, stream, 0, faults), _CHECKED_FRAMES) if not faults
            ]
        return _Table(stamps, keys) if shown == stamps[: len(shown)].tolist() else None


def _packets(container: InputContainer) -> Iterator[av.Packet[Any]]:
    """Every stream's packets, up to the end or the first that cannot be read."""
    try:
        yield from container.demux()
    except MemoryError:
        raise
    except av.FFmpegError, IndexError:  # PyAV raises IndexError when a stream appears midway
        return


def _frames(container: InputContainer, stream: av.VideoStream, skip: int, faults: list[str]) -> Iterator[av.VideoFrame]:
    """Faults before the first frame are not damage: recordings often begin between key frames."""
    started = False
    for item in _decode(container, stream, skip):
        if not isinstance(item, str):
            started = True
            yield item
        elif started and not faults:
            faults.append(item)


def _decode(container: InputContainer, stream: av.VideoStream, skip: int) -> Iterator[av.VideoFrame | str]:
    """Frames from packet number `skip` on, and what is wrong between them. A key frame's `opaque` is its packet."""
    decoder = stream.codec_context
    decoder.copy_opaque = True
    reached, number = 0.0, -1

    def decoded(packet: av.Packet[Any] | None) -> Iterator[av.VideoFrame | str]:
        try:
            for frame in decoder.decode(packet):
                if frame.is_corrupt:
                    yield "a frame is corrupt"
                yield frame
        except MemoryError:
            raise
        except av.FFmpegError:
            yield "a frame cannot be decoded"

    for packet in _packets(container):
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None and packet.time_base:
            reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream and packet.size and (number := number + 1) >= skip:
            if packet.is_keyframe and number:
                packet.opaque = number
            if packet.is_corrupt:
                yield "a packet is corrupt or cut short"
            yield from decoded(packet)
    yield from decoded(None)
    declared = (container.duration or 0) / av.time_base
    if container.format.name.startswith(_STATES_ITS_DURATION) and declared - reached > max(
        0.25, 4 / nominal_rate(stream)
    ):
        yield f"it ends at {reached:.1f} s of the {declared:.1f} s that it declares"
