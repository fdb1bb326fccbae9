"""A campaign's state in SQLite. Its process holds the file's lock, which ends with it.

The values are JSON of the types in state.py. A change to them, or to the types that they hold,
needs a default or a migration: tests/formats/ has a file of each version.
"""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from revizor_rtl.fuzzer.campaign.journal import FOLDER
from revizor_rtl.fuzzer.campaign.state import State
from revizor_rtl.support.errors import RevizorError, ToolError, UsageError

VERSION = 2
MOST_FILES = 16  # in a working folder
SUFFIX = ".sqlite"
_TABLES = (
    "CREATE TABLE campaign (key TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE findings (signature TEXT PRIMARY KEY, folder TEXT, count INTEGER)",
)


class InUse(UsageError):
    """A running campaign holds the file."""


class _Document(BaseModel):
    model_config = ConfigDict(
        ser_json_bytes="base64",
        val_json_bytes="base64",
        defer_build=True,
        arbitrary_types_allowed=True,  # `Executable.cast`, which a stored program never has
    )

    state: State
    features: str  # in hexadecimal, since it is too long for a JSON number


class StateFile:
    def __init__(self, path: Path, patience: float = 1.0) -> None:
        self.path = path
        with self._reading():
            self._database = sqlite3.connect(path, patience, isolation_level=None)
            try:
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
                self._database.execute("BEGIN EXCLUSIVE")
                (self.version,) = self._database.execute("PRAGMA user_version").fetchone()
                self._database.execute("ROLLBACK")
            except sqlite3.Error:
                self.close()
                raise

    @classmethod
    def create(cls, folder: Path, stem: str) -> "StateFile":
        """Under a name that no other campaign has. The oldest states make way."""
        for old in state_files(folder)[MOST_FILES - 1 :]:
            with suppress(RevizorError, OSError):
                held = cls(old, patience=0)
                old.unlink()
                held.close()
        try:
            (folder / FOLDER).mkdir(parents=True, exist_ok=True)
            for number in count(1):
                path = folder / FOLDER / f"{stem}{f'-{number}' * (number > 1)}{SUFFIX}"
                with suppress(FileExistsError):
                    if not os.path.exists(path.with_suffix(".json")):
                        path.touch(exist_ok=False)
                        return cls(path)
        except OSError as error:
            raise ToolError(f"{folder}: cannot write there: {error.strerror}") from None
        raise AssertionError

    def close(self) -> None:
        self._database.close()

    def settings(self) -> dict[str, Any] | None:
        """None if its campaign was killed before it had begun."""
        if self.version > VERSION:
            problem = f"{self.path}: format version {self.version} is newer than this release reads"
            raise UsageError(problem, "Upgrade revizor-rtl.")
        with self._reading():
            return dict(json.loads(self._get("settings"))) if self.version else None

    def load(self) -> State:
        with self._reading():
            document = _Document.model_validate_json(zlib.decompress(self._get("state")))
            return replace(document.state, features=int(document.features, 16))

    def save(self, state: State, settings: Mapping[str, Any] | None = None) -> None:
        """All of it or none."""
        document = _Document.model_construct(
            state=replace(state, features=0), features=f"{state.features:x}"
        )
        values: dict[str, bytes | str] = {
            "state": zlib.compress(document.model_dump_json().encode(), 1)
        }
        if settings is not None:
            values["settings"] = json.dumps(settings)
        rows = [(name, kept.folder, kept.count) for name, kept in state.kept.items()]
        try:
            with self._database as database:
                database.execute("BEGIN")
                for statement in () if self.version else _TABLES:
                    database.execute(statement)
                if self.version != VERSION:
                    database.execute(f"PRAGMA user_version = {VERSION}")
                database.executemany("REPLACE INTO campaign VALUES (?, ?)", values.items())
                database.executemany("REPLACE INTO findings VALUES (?, ?, ?)", rows)
            self.version = VERSION
        except sqlite3.Error as error:
            raise ToolError(
                f"{self.path}: cannot save the campaign's state: {error}",
                "Make room on that disk, and go on with --resume.",
            ) from None

    def _get(self, key: str) -> Any:
        rows = self._database.execute("SELECT value FROM campaign WHERE key = ?", [key])
        return rows.fetchone()[0]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, zlib.error, ValueError, TypeError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                problem = f"{self.path}: this campaign is still running"
                raise InUse(problem, "Wait for it to end, or stop it.") from None
            raise UsageError(
                f"{self.path}: cannot read a campaign's state: {str(error).splitlines()[0]}",
                "Its findings are safe in their folders. Move this file away, or drop --resume.",
            ) from None


def state_files(folder: Path) -> list[Path]:
    """The one that was saved last comes first."""
    times = {}
    for path in (folder / FOLDER).glob(f"*{SUFFIX}"):
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)
