"""Writes results so that they appear whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from revizor_rtl.support.errors import ToolError

Files = Mapping[str, str | bytes]


def write_folder(path: Path, files: Files, replace: bool = False) -> Path:
    """Return the new folder. Without `replace`, its name gains a number if it is taken."""
    staging = path.parent / f".{path.name}-{os.getpid()}"
    try:
        staging.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (staging / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if replace:
            old = path.replace(f"{staging}-old")
            staging.replace(path)
            shutil.rmtree(old, ignore_errors=True)
            return path
        for number in count(1):
            free = path if number == 1 else path.with_name(f"{path.name}-{number}")
            with suppress(FileExistsError):
                free.mkdir()
                return staging.replace(free)
    except OSError as error:
        shutil.rmtree(staging, ignore_errors=True)
        raise ToolError(f"{path.parent}: cannot write there: {error.strerror}") from None
    raise AssertionError


def write_file(path: Path, content: str | bytes) -> None:
    staging = path.with_name(f".{path.name}-{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staging.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        staging.replace(path)
    except OSError as error:
        with suppress(OSError):
            staging.unlink()
        raise ToolError(f"{path}: cannot write it: {error.strerror}") from None
