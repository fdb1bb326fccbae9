"""Runs images on a built design. A faulty design can crash it, so it belongs in a worker."""

import ctypes
import re
import struct
import weakref
from collections.abc import Iterable, Sequence
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.native import NativeList, Outcome, declare
from revizor_rtl.models.rtl.build.library import Build
from revizor_rtl.models.rtl.manifest.interface import MAX_EVENTS, SQUASH_CAUSES, Observer
from revizor_rtl.models.rtl.sim.backtrace import describe_callers
from revizor_rtl.models.rtl.sim.boot import boot_failure
from revizor_rtl.models.rtl.sim.coverage import TESTBENCH_BYTES
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.support.errors import ToolError

_OBSERVERS = list(Observer)
_SQUASH_CHANNEL, _PREDICTOR_WORD = len(_OBSERVERS), len(_OBSERVERS) + 1


class Ending(IntEnum):
    """How much of the stubs follows the program, if they have a probe. Training is never probed."""

    WHOLE = 0
    LISTED = 1  # the probe loads only from the lines that the run has read
    UNFLUSHED = 2  # and the run ends with that


class RtlResult(ctypes.Structure):
    digests: Sequence[int]  # one for each Observer
    outcome: Outcome
    cycles: int  # from the start marker to the end marker
    hung: int  # or was stopped
    _fields_ = (
        ("digests", c_uint64 * len(_OBSERVERS)),
        ("outcome", Outcome),
        ("cycles", c_uint64),
        ("hung", c_uint64),
    )


class Tapes(ctypes.Structure):
    """See tape.h. It is valid until its simulator runs again."""

    _fields_ = (("lists", c_void_p * 3), ("counts", c_uint32 * 4))


class Event(NamedTuple):
    """For the bus and the cache probe, `value` is an address, and `detail` has the size's log2 in
    bits 0 to 3, the written byte lanes in 4 to 7, bit 8 for a fetch, and the attributes from 12.
    Otherwise `value` is the port's, or a digest of it past 64 bits.
    """

    cycle: int
    observer: Observer
    value: int
    detail: int

    @property
    def access(self) -> str:
        """What a request on the bus or the cache probe does."""
        return "fetch" if self.detail & 0x100 else "write" if self.lanes else "read"

    @property
    def size(self) -> int:
        return 1 << (self.detail & 15)

    @property
    def lanes(self) -> int:
        return self.detail >> 4 & 15

    @property
    def attributes(self) -> int:
        return self.detail >> 12


class Squash(NamedTuple):
    cycle: int
    cause: str
    transient: bool  # it removed an instruction that had issued


class Transfer(NamedTuple):
    """A word on a bus."""

    cycle: int  # since reset
    address: int
    fetches: int
    lanes: int  # those that are written
    word: int


class Stop(NamedTuple):
    place: str  # a file and line, `crash` or `stuck`
    text: str


class Counters(NamedTuple):
    cycles: int
    idle: int  # those of them that were passed over, since nothing could change
    interrupts: int  # that were taken
    active: list[Observer]  # those that saw something happen
    squashes: dict[str, int]  # by cause
    events: list[int]  # by bit of `events_o`


@dataclass(frozen=True)
class Recording:
    result: RtlResult
    changes: dict[int, int]  # the words that the run changed, by address
    events: list[Event]
    squashes: list[Squash]
    predictors: dict[int, int] = field(
        default_factory=dict
    )  # `predictor_o` by cycle, as it changes
    stop: Stop | None = None


class Simulator:
    """Without `snapshots`, every run starts from reset in a new instance of the design."""

    _image: Image

    def __init__(self, build: Build, observers: Iterable[Observer], snapshots: bool = True) -> None:
        try:
            self._lib = lib = ctypes.CDLL(str(build.library))
        except OSError as error:
            hint = f"Delete {build.library.parent}, and it will be built again."
            raise ToolError(f"cannot load the simulator: {error}", hint) from None
        self._library = build.library
        p, u32, u64, error_text = c_void_p, c_uint32, c_uint64, c_char_p
        declare(lib, "rvz_sim_new", p, p)
        declare(lib, "rvz_sim_stop", c_char_p, p)
        declare(lib, "rvz_sim_free", None, p)
        declare(lib, "rvz_sim_load", error_text, p, p)
        declare(lib, "rvz_sim_run", error_text, p, p, p, u32, p, u32, u64, u32, u32, p)
        declare(lib, "rvz_sim_dump_to", None, p, c_char_p, u64, u64)
        declare(lib, "rvz_sim_log_from_reset", None, p)
        declare(lib, "rvz_sim_transfers", None, p, p)
        declare(lib, "rvz_sim_details", None, p, p, p)
        declare(lib, "rvz_sim_take_counters", None, p, p)
        declare(lib, "rvz_sim_tape", None, p)
        declare(lib, "rvz_sim_tapes", None, p, p)
        declare(lib, "rvz_sim_measure", None, p)
        declare(lib, "rvz_sim_take_coverage", None, p, p)
        channels = sum(1 << _OBSERVERS.index(observer) for observer in set(observers))
        self.snapshots, reset = snapshots and build.snapshots, build.reset
        options = channels, self.snapshots, reset.cycles, reset.state == "random", build.is_gentle
        self._handle = lib.rvz_sim_new(struct.pack("8I", *options, *build.bus_options))
        weakref.finalize(self, lib.rvz_sim_free, self._handle)

    def load(self, image: Image) -> None:
        self._image = image
        self._check(self._lib.rvz_sim_load(self._handle, image.with_barriers().packed))

    def run(
        self,
        environment: Environment,
        training: Sequence[bytes],
        inputs: Sequence[bytes],
        max_cycles: int,
        events: bool = False,
        ending: Ending = Ending.WHOLE,
    ) -> Sequence[RtlResult]:
        """Run each packed input from the state that running `training` leaves behind."""
        if any(len(packed) != self._image.input_size for packed in (*training, *inputs)):
            raise ValueError("an input was not packed for the loaded image")
        results = (RtlResult * len(inputs))()
        batches = b"".join(training), len(training), b"".join(inputs), len(inputs)
        self._check(
            self._lib.rvz_sim_run(
                self._handle, environment.packed(), *batches, max_cycles, events, ending, results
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
        stop = self._lib.rvz_sim_stop(self._handle)
        return Recording(result, *self._details(), _stop(stop, self._library) if stop else None)

    def tape(self, setting: Setting, packed: bytes, ending: Ending = Ending.WHOLE) -> Tapes | None:
        """Run one input, in an environment that is `zeroed`. None if it does not end."""
        self._lib.rvz_sim_tape(self._handle)
        (result,) = self.run(*setting[:2], [packed], setting.max_cycles, ending=ending)
        self._lib.rvz_sim_tapes(self._handle, byref(tapes := Tapes()))
        return None if result.hung else tapes

    def _details(self) -> tuple[dict[int, int], list[Event], list[Squash], dict[int, int]]:
        recorded, changes = NativeList(), NativeList()
        self._lib.rvz_sim_details(self._handle, byref(recorded), byref(changes))
        seen, squashes, predictors = [], [], dict[int, int]()
        for cycle, value, channel, detail in recorded.unpack("<QQII"):
            if channel == _SQUASH_CHANNEL:
                squashes.append(Squash(cycle, _squash_cause(value), bool(detail)))
            elif channel == _PREDICTOR_WORD:
                predictors[cycle] = predictors.get(cycle, 0) | value << 64 * detail
            else:
                seen.append(Event(cycle, _OBSERVERS[channel], value, detail))
        return changes.words(), seen, squashes, predictors

    def _check(self, error: bytes | None) -> None:
        if error is None:
            return
        stop = _stop(error, self._library)
        if stop.place != "boot":
            raise ToolError(f"the design stopped the simulation after reset: {stop.text}")
        requests = self._details()[1]
        reads = [event.value for event in requests if event.access != "write"]
        writes = [event.value for event in requests if event.access == "write"]
        raise boot_failure(stop.text, reads, writes, self._image)

    def dump_to(self, file: Path, first: int, last: int) -> None:
        """Have a traced build write these cycles of each run as VCD. It needs `snapshots` off."""
        self._lib.rvz_sim_dump_to(self._handle, bytes(file), first, last)

    def log_from_reset(self) -> None:
        """Keep each transfer, and have `dump_to` count from reset. It needs `snapshots` off."""
        self._lib.rvz_sim_log_from_reset(self._handle)

    def transfers(self) -> list[Transfer]:
        self._lib.rvz_sim_transfers(self._handle, byref(found := NativeList()))
        return [*map(Transfer._make, found.unpack("<5I"))]

    def measure(self) -> None:
        """Add what the next call of `run` reaches to the coverage."""
        self._lib.rvz_sim_measure(self._handle)

    def take_coverage(self) -> int:
        """A bit for each feature that has been measured since the last call."""
        features = ctypes.create_string_buffer(TESTBENCH_BYTES)
        self._lib.rvz_sim_take_coverage(self._handle, features)
        return int.from_bytes(features.raw, "little")

    def take_counters(self) -> Counters:
        """Return what has happened since the last call."""
        counters = (c_uint64 * (20 + MAX_EVENTS))()
        self._lib.rvz_sim_take_counters(self._handle, counters)
        cycles, idle, interrupts, active, *squashes = counters[:-MAX_EVENTS]
        return Counters(
            cycles,
            idle,
            interrupts,
            [observer for bit, observer in enumerate(_OBSERVERS) if active >> bit & 1],
            {_squash_cause(cause): count for cause, count in enumerate(squashes) if count},
            counters[-MAX_EVENTS:],
        )


def _squash_cause(value: int) -> str:
    return SQUASH_CAUSES[value] if value < len(SQUASH_CAUSES) else f"cause {value}"


def _stop(message: bytes, library: Path) -> Stop:
    """Its second line is what the RTL printed last."""
    first, _, printed = message.decode(errors="replace").strip().partition("\n")
    place, _, what = first.partition(": ")
    if place == "crash":
        what, *offsets = what.split(" @")
        what += describe_callers(library, [*map(int, offsets)])
    if said := re.search(r"Assertion failed in (?:TOP\.)?(?:revizor_wrapper\.)?(.*)", printed):
        what = said[1].rstrip(": ")
    elif printed:
        what += f', after it printed "{printed.strip()}"'
    return Stop(place, f"{place}: {what}" if ":" in place else what)
