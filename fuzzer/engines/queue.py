"""`Queue`: cases that are worth keeping from one campaign to the next, as files."""

import json
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Literal

from revizor_rtl.fuzzer.generator import records
from revizor_rtl.support.cache import Progress
from revizor_rtl.support.documents import Schema, read_document, validate
from revizor_rtl.support.folders import write_file

VERSION = 1
_RECORD, _SUFFIX = "queue.json", ".case"


class _Record(Schema):
    version: Literal[1] = 1
    generator: int


def name_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


class Queue:
    """An input joins when it has a feature that no earlier one had, which is AFL++'s own rule."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder, self._seen = folder, 0
        self.features: dict[bytes, int] = {}  # of the inputs that have run
        self._paths: dict[bytes, Path] = {}
        for path in sorted(folder.glob(f"*{_SUFFIX}")):
            with suppress(OSError), path.open("rb") as file:  # another campaign may just drop it
                self._paths[file.read(records.MAX_BYTES)] = path
        self.resumed = [*filter(None, self._paths)]
        path, note = folder / _RECORD, ""
        if path.exists():
            old = validate(_Record, read_document(path, "json", VERSION), path).generator
            if old != records.VERSION:
                note = (
                    f". They are from version {old} of the generator, and now mean other programs"
                )
        if self.resumed:
            progress(f"Resuming from the {len(self.resumed):,} inputs in {folder}{note}")
        write_file(path, json.dumps({"version": VERSION, "generator": records.VERSION}) + "\n")

    def offer(self, data: bytes, features: int) -> None:
        if not features & ~self._seen and data not in self._paths:
            return
        self._seen |= features
        self.features[data] = features
        self._add(data)

    def replace(self, cases: Collection[bytes]) -> None:
        for data in cases:
            self._add(data)
        self._drop(self._paths.keys() - cases)

    def minimise(self) -> None:
        """Drop the inputs whose features others have. One that has not run again stays."""
        kept = sorted(self.features, key=lambda data: self.features[data].bit_count())
        for _ in range(2):  # the richest first, and then the other way
            covered, candidates, kept = 0, kept, []
            for data in reversed(candidates):
                if self.features[data] & ~covered:
                    kept.append(data)
                    covered |= self.features[data]
        self._drop(self.features.keys() - kept)

    def _add(self, data: bytes) -> None:
        if data not in self._paths:
            self._paths[data] = self.folder / (name_of(data) + _SUFFIX)
            write_file(self._paths[data], data)

    def _drop(self, cases: Collection[bytes]) -> None:
        for data in cases:
            self.features.pop(data, None)
            with suppress(OSError):
                self._paths.pop(data).unlink()
