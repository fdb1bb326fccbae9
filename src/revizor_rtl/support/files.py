"""Reading the files that users write, however they were saved."""

import logging
import os
from pathlib import Path

from bs4.dammit import UnicodeDammit

from revizor_rtl.support.errors import UsageError

MAX_DOCUMENT_BYTES = 1 << 20
MAX_PROGRAM_BYTES = 16 << 20
# Without a byte-order mark, the first that fits. The last fits anything, so nothing is guessed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns of an empty file


def member(folder: Path, name: str) -> Path:
    """A file or folder in one that someone else may have made. It need not exist."""
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise UsageError(
            f"{path}: it is a link that leads out of its folder", "Put a copy in its place."
        )
    if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise UsageError(f"{path}: it is a pipe or a device, and not a file")
    return path


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"{path}: cannot read it: {error.strerror}", "Check the path.") from None
    if len(content) > limit:
        raise UsageError(f"{path}: the file is larger than the limit of {limit >> 20} MiB")
    return content


def decode(content: bytes, path: Path) -> str:
    """Return the text with plain line ends and no byte-order mark."""
    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
    if "\0" in text:
        raise UsageError(f"{path}: this is not a text file", "Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_DOCUMENT_BYTES) -> str:
    return decode(read_bytes(path, limit), path)
