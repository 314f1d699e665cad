"""Response bodies of live HTTP streams.

FFmpeg reports a connection that is cut between two chunks as a normal end of file. `http.client` distinguishes them.
"""

import string
import urllib.request
from http.client import HTTPException, HTTPResponse
from urllib.parse import quote, unquote, urlsplit

from cotrack.errors import InputError
from cotrack.passwords import public_name

_PLAYLIST_PREFIXES = b"#", b"<", b"\xef"  # HLS, DASH, or either after a byte-order mark


class StreamBody:
    """A file object for PyAV. A read error ends the file, and is stored in `error`."""

    def __init__(self, response: HTTPResponse) -> None:
        self._response = response
        self.error: Exception | None = None

    def read(self, size: int) -> bytes:
        if self.error:
            return b""
        try:
            data = self._response.read1(size)
        except (HTTPException, OSError) as error:
            self.error = error
            return b""
        if not data and not self._response.chunked:  # only the final chunk marks an intended end
            self.error = EOFError()
        return data

    def close(self) -> None:
        self._response.close()


def open_stream_body(url: str, timeout: float) -> StreamBody | None:
    """Return None for a file of known length or a playlist, which FFmpeg must open itself in order to seek."""
    try:
        response = _send_request(url, timeout)
        if response.length is None and not response.peek(1).startswith(_PLAYLIST_PREFIXES):
            return StreamBody(response)
    except (HTTPException, ValueError) as error:  # their messages can quote the URL's path
        raise InputError(f"cannot open {public_name(url)}: invalid URL or response ({type(error).__name__})") from None
    except OSError as error:
        raise InputError(f"cannot open {public_name(url)}: {getattr(error, 'reason', error)}") from None
    response.close()
    return None


def _send_request(url: str, timeout: float) -> HTTPResponse:
    parts = urlsplit(url)
    parts, username, password = parts._replace(netloc=parts.netloc.rpartition("@")[2]), parts.username, parts.password
    handlers: list[urllib.request.BaseHandler] = []
    if username is not None:
        credentials = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        credentials.add_password(None, f"{parts.scheme}://{parts.netloc}", unquote(username), unquote(password or ""))
        handlers = [urllib.request.HTTPDigestAuthHandler(credentials), urllib.request.HTTPBasicAuthHandler(credentials)]
    request_url = quote(parts.geturl(), safe=string.punctuation)
    response: HTTPResponse = urllib.request.build_opener(*handlers).open(request_url, timeout=timeout)
    return response
