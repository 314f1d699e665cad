"""A paced stream on the loopback interface, as a network camera would send it."""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from itertools import pairwise

import cv2


@contextmanager
def paced_stream(frames, rate=30, stall=False, requests=None, drops=(), ends=True, final_chunk=True):
    """Yields the URL. With `stall`, the connection stays open and silent after the last frame.

    It is cut before each frame in `drops`. Only with `ends` is it sent in chunks, which allow an orderly end.
    What the client asks for is added to the list `requests`.
    """
    parts = [cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes() for frame in frames]
    done = threading.Event()

    def send(first, stop):
        with suppress(OSError), server.accept()[0] as client:
            ([] if requests is None else requests).append(client.recv(4096))
            client.sendall(b"HTTP/1.1 200 OK\r\n" + b"Transfer-Encoding: chunked\r\n" * ends)
            client.sendall(b"Content-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n")
            start = time.monotonic()
            for index, part in enumerate(parts[first:stop]):
                if done.wait(start + index / rate - time.monotonic()):
                    return
                header = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(part)}\r\n\r\n"
                chunk = header.encode() + part + b"\r\n"
                client.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk) if ends else chunk)
            if stall:
                done.wait()
            if ends and final_chunk and stop is None:
                client.sendall(b"0\r\n\r\n")

    def serve():
        for span in pairwise([0, *drops, None]):
            send(*span)
        server.close()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.getsockname()[1]}/camera"
        finally:
            done.set()
