"""Runs images on a built design. A faulty design can crash it, so it belongs in a worker."""

import ctypes
import weakref
from collections.abc import Iterable, Sequence
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.models.isa.image import Image
from revizor_rtl.models.isa.native import NativeList, Outcome, declare
from revizor_rtl.models.rtl.build import Build
from revizor_rtl.models.rtl.environment import Environment
from revizor_rtl.models.rtl.interface import MAX_EVENTS, SQUASH_CAUSES, Observer
from revizor_rtl.support.errors import ToolError

_OBSERVERS = list(Observer)
_SQUASH_CHANNEL = len(_OBSERVERS)


class RtlResult(ctypes.Structure):
    digests: Sequence[int]  # one for each Observer
    outcome: Outcome
    cycles: int  # from the start marker to the end marker
    hung: int
    _fields_ = (
        ("digests", c_uint64 * len(_OBSERVERS)),
        ("outcome", Outcome),
        ("cycles", c_uint64),
        ("hung", c_uint64),
    )


class Event(NamedTuple):
    """For the bus and the cache probe, `value` is an address, and `detail` has the size's log2 in
    bits 0 to 3, the written byte lanes in 4 to 7, and bit 8 for a fetch. Otherwise `value` is the
    port's, or a digest of it past 64 bits.
    """

    cycle: int
    observer: Observer
    value: int
    detail: int

    @property
    def access(self) -> str:
        """What a request on the bus or the cache probe does."""
        return "fetch" if self.detail >> 8 else "write" if self.detail >> 4 else "read"


class Squash(NamedTuple):
    cycle: int
    cause: str
    transient: bool  # it removed an instruction that had issued


class Counters(NamedTuple):
    cycles: int
    active: list[Observer]  # those that saw something happen
    squashes: dict[str, int]  # by cause
    events: list[int]  # by bit of `events_o`


@dataclass(frozen=True)
class Recording:
    result: RtlResult
    changes: dict[int, int]  # the words that the run changed, by address
    events: list[Event]
    squashes: list[Squash]


class Simulator:
    """Without `snapshots`, every run starts from reset in a new instance of the design."""

    def __init__(self, build: Build, observers: Iterable[Observer], snapshots: bool = True) -> None:
        try:
            self._lib = lib = ctypes.CDLL(str(build.library))
        except OSError as error:
            hint = f"Delete {build.library.parent}, and it will be built again."
            raise ToolError(f"cannot load the simulator: {error}", hint) from None
        p, u32, error_text = c_void_p, c_uint32, c_char_p
        declare(lib, "rvz_sim_new", p, u32, u32)
        declare(lib, "rvz_sim_free", None, p)
        declare(lib, "rvz_sim_load", error_text, p, p)
        declare(lib, "rvz_sim_run", error_text, p, p, p, u32, p, u32, c_uint64, u32, p)
        declare(lib, "rvz_sim_dump_to", None, p, c_char_p, c_uint64, c_uint64)
        declare(lib, "rvz_sim_details", None, p, p, p)
        declare(lib, "rvz_sim_take_counters", None, p, p)
        channels = sum(1 << _OBSERVERS.index(observer) for observer in set(observers))
        self._handle = lib.rvz_sim_new(channels, snapshots and build.snapshots)
        weakref.finalize(self, lib.rvz_sim_free, self._handle)
        self._input_size = -1

    def load(self, image: Image) -> None:
        _check(self._lib.rvz_sim_load(self._handle, image.packed))
        self._input_size = image.input_size

    def run(
        self,
        environment: Environment,
        training: Sequence[bytes],
        inputs: Sequence[bytes],
        max_cycles: int,
        events: bool = False,
    ) -> Sequence[RtlResult]:
        """Run each packed input from the state that running `training` leaves behind."""
        if any(len(packed) != self._input_size for packed in (*training, *inputs)):
            raise ValueError("an input was not packed for the loaded image")
        results = (RtlResult * len(inputs))()
        batches = b"".join(training), len(training), b"".join(inputs), len(inputs)
        _check(
            self._lib.rvz_sim_run(
                self._handle, environment.packed(), *batches, max_cycles, events, results
            )
        )
        return results[:]

    def record(
        self,
        environment: Environment,
        training: Sequence[bytes],
        packed: bytes,
        max_cycles: int,
        events: bool = True,
    ) -> Recording:
        """Run one input, and return the memory it changed and the events behind its digests."""
        (result,) = self.run(environment, training, [packed], max_cycles, events)
        recorded, changes = NativeList(), NativeList()
        self._lib.rvz_sim_details(self._handle, byref(recorded), byref(changes))
        seen, squashes = [], []
        for cycle, value, channel, detail in recorded.unpack("<QQII"):
            if channel == _SQUASH_CHANNEL:
                squashes.append(Squash(cycle, _squash_cause(value), bool(detail)))
            else:
                seen.append(Event(cycle, _OBSERVERS[channel], value, detail))
        return Recording(result, changes.words(), seen, squashes)

    def dump_to(self, file: Path, first: int, last: int) -> None:
        """Have a traced build write these cycles of each run as VCD. It needs `snapshots` off."""
        self._lib.rvz_sim_dump_to(self._handle, bytes(file), first, last)

    def take_counters(self) -> Counters:
        """Return what has happened since the last call."""
        counters = (c_uint64 * (18 + MAX_EVENTS))()
        self._lib.rvz_sim_take_counters(self._handle, counters)
        cycles, active, *squashes = counters[:-MAX_EVENTS]
        return Counters(
            cycles,
            [observer for bit, observer in enumerate(_OBSERVERS) if active >> bit & 1],
            {_squash_cause(cause): count for cause, count in enumerate(squashes) if count},
            counters[-MAX_EVENTS:],
        )


def _squash_cause(value: int) -> str:
    return SQUASH_CAUSES[value] if value < len(SQUASH_CAUSES) else f"cause {value}"


def _check(error: bytes | None) -> None:
    if error is not None:
        raise ToolError(
            f"the design stopped the simulation: {error.decode(errors='replace')}",
            "Check the wrapper, and the memory map and reset vector in the manifest.",
        )
