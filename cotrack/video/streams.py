"""Network streams and pipes, through PyAV."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from cotrack.errors import BrokenSource
from cotrack.passwords import public_name
from cotrack.pixels import Frame
from cotrack.video import decoding
from cotrack.video.live import Closed, Feed, LiveSource, silent
lazy from cotrack.video.http import StreamBody, open_stream_body

# A short look at the stream, since what FFmpeg reads while it looks is stale before it is shown. Over UDP, RTSP
# loses packets and is stopped by most firewalls.
OPTIONS = {"analyzeduration": "200000", "fpsprobesize": "3", "rtsp_flags": "prefer_tcp", "live_start_index": "-1"}
KEY_FRAME_WAIT = 60.0  # seconds; cameras that save bandwidth send one only a few times a minute
SEGMENT_WAIT = 20.0  # seconds of silence allowed to a stream that comes in files
PACE = 1.01  # at which those are played: a little fast, so that no delay builds up
_SEGMENTED = "hls", "dash"


def is_live(container: InputContainer) -> bool:
    """A playlist has a size, but a duration only once it is complete."""
    return not container.duration and ((container.size or 0) <= 0 or container.format.name in _SEGMENTED)


class Connection(NamedTuple):
    container: InputContainer
    stream: av.VideoStream
    body: StreamBody | None  # if the container reads from an HTTP response

    def close(self) -> None:
        self.container.close()
        if self.body:
            self.body.close()


def connect(address: str, read_timeout: float | None = None) -> Connection:
    is_http = address.lower().startswith(("http://", "https://"))
    body = open_stream_body(address, decoding.PATIENCE) if is_http else None
    try:
        return Connection(*decoding.open_container(address, OPTIONS, read_timeout, body), body)
    except BaseException:
        if body:
            body.close()
        raise


def open_stream(address: str, connection: Connection, reconnect: float) -> LiveSource:
    name, converters = public_name(address), list[decoding.Converter]()
    segmented, piped = connection.container.format.name in _SEGMENTED, "://" not in address
    read_timeout = SEGMENT_WAIT if segmented else decoding.PATIENCE
    # The first image of a connection that showed motion and ended in good order. A server that starts the next
    # connection with the same image is replaying a recording.
    replay_image: Frame | None = None

    def feed(connection: Connection) -> Feed:
        nonlocal replay_image
        container, stream, body = connection
        stamped, multipart = not decoding.is_bare(container), container.format.name == "mpjpeg"
        first_image = image = None
        with closing(connection):
            frames = _decoded(name, container, stream, read_timeout)
            for frame in _paced(frames) if segmented else frames:
                if frame is None:
                    yield None
                    continue
                if not converters:
                    field_order = stream.codec_context.field_order
                    converters.append(decoding.Converter(frame, stream.sample_aspect_ratio, field_order))
                image = converters[0](frame)
                if first_image is None:
                    if replay_image is not None and np.array_equal(image, replay_image):
                        return
                    first_image, replay_image = image, None
                yield frame.time if stamped and frame.time is not None else time.monotonic(), image
        if body and isinstance(body.error, TimeoutError):
            raise silent(name, read_timeout)
        if body.error if body else not piped:
            raise BrokenSource(f"{name} broke off")
        if body and multipart:
            if first_image is not None and image is not None and not np.array_equal(first_image, image):
                replay_image = first_image
            raise Closed(f"{name} closed the connection")

    def reopen() -> Feed:
        connection = connect(address, read_timeout)
        if segmented and not is_live(connection.container):
            connection.close()
        else:
            yield from feed(connection)

    rate = decoding.nominal_rate(connection.stream)
    if segmented:  # the read timeout can be set only on a new connection
        connection.close()
    source = LiveSource(
        name, reopen() if segmented else feed(connection), reopen, 0 if piped else reconnect, read_timeout
    )
    source.rate, source.pixel_aspect = rate, converters[0].pixel_aspect
    return source


def _decoded(
    name: str, container: InputContainer, stream: av.VideoStream, patience: float
) -> Iterator[av.VideoFrame | None]:
    """With None for each packet, as a sign of life: those before the first key frame give no frame."""
    stream.codec_context.thread_type = "SLICE"  # frame threads would each hold a frame back
    shown = heard = time.monotonic()
    waiting = False
    try:
        for packet in container.demux():
            if packet.stream is not stream:
                if time.monotonic() - heard > patience:  # only the sound goes on
                    raise silent(name, patience)
                continue
            try:
                frames = stream.decode(packet)
            except av.error.InvalidDataError:  # networks lose packets; the next key frame mends it
                frames = []
            yield None
            yield from frames
            heard = time.monotonic()
            if frames:
                shown, waiting = heard, False
            elif heard - shown > KEY_FRAME_WAIT:
                raise BrokenSource(f"{name} sent nothing that could be decoded for {KEY_FRAME_WAIT:g} s")
            elif heard - shown > decoding.PATIENCE and not waiting:
                waiting = True
                logging.getLogger("cotrack").warning("Waiting for a key frame from %s.", name)
    except av.error.ExitError:
        raise silent(name, patience) from None
    except av.FFmpegError as error:
        raise BrokenSource(f"the connection to {name} broke: {error.strerror}") from None


def _paced(frames: Iterator[av.VideoFrame | None]) -> Iterator[av.VideoFrame | None]:
    """Seconds of frames arrive at once, and a reader would get only the last."""
    last, due = None, time.monotonic()
    for frame in frames:
        if frame and frame.time is not None:
            step, last = 0 if last is None else min(max(frame.time - last, 0), 1), frame.time
            due = max(due + step / PACE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
        yield frame
