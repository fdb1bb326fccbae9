"""The user's cache of builds: keyed by content, and safe under concurrent use."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from revizor_rtl.support.errors import ToolError

Progress = Callable[[str], None]


def quiet(_message: str) -> None:
    """A `Progress` that shows nothing."""


def cache_root() -> Path:
    if explicit := os.environ.get("REVIZOR_CACHE"):
        return Path(explicit).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "revizor-rtl"


def content_key(parts: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return digest.hexdigest()[:24]


def is_lock(path: Path) -> bool:
    """A process has this file open while it builds an entry, or waits for another that does."""
    return path.suffix == ".lock" and path.is_relative_to(cache_root().resolve())


def cached(kind: str, key: str, make: Callable[[Path], None], progress: Progress = quiet) -> Path:
    """Return the entry's folder, calling `make` to fill it unless another process has.

    An entry appears whole or not at all, so an interrupted build leaves nothing that is trusted.
    """
    entry = cache_root() / kind / key
    if entry.is_dir():
        return entry
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with entry.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                progress("Waiting for another process that is building the same thing")
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not entry.is_dir():
                partial = entry.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                make(partial)
                partial.rename(entry)
    except OSError as error:
        raise ToolError(
            f"{error.filename or entry}: cannot build in the cache: {error.strerror}",
            "Set REVIZOR_CACHE to a folder that you can write to and that has room.",
        ) from None
    return entry
