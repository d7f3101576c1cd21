"""Opening a file that a user names, and turning its bytes into text."""

import codecs
import zipfile
from pathlib import Path

from bayesie.errors import InputError, suggestion

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MEGABYTE = 1_000_000


def require_file(path: Path, megabytes: int) -> None:
    """Refuse a missing or oversized file before any of it is read."""
    if not path.is_file():
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the path of a file.")
        nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        hint = suggestion(path.name, nearby) if nearby else "Check the path."
        raise InputError(f"There is no file {path}. {hint}")
    size = path.stat().st_size
    if path.suffix.lower() in SPREADSHEETS and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > megabytes * MEGABYTE:
        raise InputError(
            f"{path.name} holds {size / MEGABYTE:,.0f} MB, and the limit for this kind of file is "
            f"{megabytes:,} MB. Check that it is the right file, or keep only the columns needed."
        )


def decoded(content: bytes) -> str:
    """UTF-8 wherever it is valid; else what a byte-order mark says, or Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_utf8(path: Path) -> bytes:
    """A text file's content as UTF-8, however it was saved."""
    content = path.read_bytes()
    if not content.isascii():
        content = decoded(content).encode()
    if b"\0" in content:
        raise InputError(f"{path.name} is not text that can be read. Save it as UTF-8 text (CSV UTF-8).")
    return content.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")


def read_text(path: Path) -> str:
    return read_utf8(path).decode()
