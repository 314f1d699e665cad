"""Self-contained HTML pages. Templates escape every value."""

import base64
from pathlib import Path

import cv2
import jinja2

from cotrack.pixels import Image
from cotrack.utils.outputs import write_atomically

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
)


def data_url(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def render_page(template: str, **values: object) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode(errors="replace")


def write_page(path: Path, template: str, **values: object) -> None:
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(render_page(template, **values))
