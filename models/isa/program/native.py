"""The conventions of the C interfaces, which the model and the RTL testbench share."""

import ctypes
import struct
from collections.abc import Iterable, Sequence
from ctypes import c_uint32, c_uint64, c_void_p
from typing import Any

NO_TRAP = 0xFFFFFFFF
HALTED = 0xFFFFFFFE
"""The trap of a design that halts, and cannot say why or where."""


def pack_words(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def halves(value: int) -> tuple[int, int]:
    """A 64-bit value as two words."""
    return value & 0xFFFF_FFFF, value >> 32


def pack_list(records: Sequence[Iterable[int]]) -> bytes:
    return pack_words(len(records), *(word for record in records for word in record))


def declare(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, name)
    function.restype, function.argtypes = result, arguments


class Outcome(ctypes.Structure):
    """The architectural result of a run."""

    registers: Sequence[int]
    memory: int  # a digest of the words that changed
    trap: int
    trap_pc: int
    open: (
        int  # a bit for each register that the core's choices decide; bit 0 if they may decide all
    )
    _fields_ = (
        ("registers", c_uint64 * 32),
        ("memory", c_uint64),
        ("trap", c_uint32),
        ("trap_pc", c_uint32),
        ("open", c_uint64),
    )


class NativeList(ctypes.Structure):
    """A list in native memory, valid until the next call."""

    _fields_ = (("items", c_void_p), ("count", c_uint64))

    def unpack(self, layout: str) -> list[tuple[Any, ...]]:
        if not self.count:
            return []
        content = ctypes.string_at(self.items, self.count * struct.calcsize(layout))
        return list(struct.iter_unpack(layout, content))

    def words(self) -> dict[int, int]:
        return {address: value for address, value in self.unpack("<II")}  # noqa: C416
