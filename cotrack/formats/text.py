"""Decoding of text files, and formatting of cells."""

import re
import unicodedata
from pathlib import Path

from cotrack.errors import InputError

MAX_FILE_BYTES = 512 << 20
_FORMULA_PREFIXES = "=", "+", "-", "@", "\t", "\r"


def check_file_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")


def read_text(path: Path, errors: str = "strict") -> str:
    """Decode as UTF-8. `errors` is for formats whose real files have comments in other encodings."""
    try:
        check_file_size(path, path.stat().st_size)
        text = path.read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError(f"{path}, line {line}: the text is not UTF-8; save the file as UTF-8 (CSV UTF-8)") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it contains NUL bytes; save the file as UTF-8 (CSV UTF-8)")
    return text


def normalize_name(text: str) -> str:
    """Return a key that is equal for names that differ only in letter case or Unicode composition."""
    return unicodedata.normalize("NFKC", text).casefold()


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it."""
    return "'" + cell if cell.lstrip("'").startswith(_FORMULA_PREFIXES) else cell


def unescape_formula(cell: str) -> str:
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA_PREFIXES) else cell


def quote_cell(text: str) -> str:
    text = escape_formula(text)
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,;"\t\r\n]', text) else text


def format_number(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}".rstrip("0").rstrip(".")
