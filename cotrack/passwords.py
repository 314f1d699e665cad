"""Redaction of stream URLs. A login, a path or a query can each hold a secret."""

import re

HIDDEN = "***"
_URL_IN_TEXT = re.compile(
    r"(?:[a-z][a-z0-9+]+:/|(?<![^\s'\"(/])[\w.-]+:[^\s/]+@)\S*?(?=[:;,.'\")]*(?:\s|$))", re.IGNORECASE
)
_URL_PARTS = re.compile(r"([a-z0-9+]+:/+)?([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?")


def public_address(url: str) -> str:
    """Return the scheme, host and port of `url`, followed by `/***` if anything was removed."""
    parts = _URL_PARTS.fullmatch(url)
    assert parts
    scheme, authority, rest = parts.groups("")
    if scheme.lower().startswith("file:"):
        return url
    host = authority.rpartition("@")[2]
    # With "@" after the authority, "a:1/b@c" can be either host:port/path or an unescaped user:password@host.
    if not _HOST_AND_PORT.fullmatch(host) or ("@" in rest and ":" in authority):
        return scheme + HIDDEN
    return url if host == authority and rest in ("", "/") else f"{scheme}{host}/{HIDDEN}"


def public_name(name: str) -> str:
    """Redact a source name if it is a URL."""
    return public_address(name) if "://" in name else name


def without_secrets(text: str) -> str:
    """Redact every URL in a message, including one that was normalised as a path."""
    return _URL_IN_TEXT.sub(lambda match: public_address(match[0]), text)
