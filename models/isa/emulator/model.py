"""The Unicorn leakage model: contract traces and architectural results for batches of inputs."""

import ctypes
import struct
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import chain, cycle
from typing import NamedTuple, get_args

from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import (
    SEQUENTIAL,
    Atom,
    BtbTargets,
    Contract,
    Forwarding,
    Property,
    RsbTargets,
    Source,
)
from revizor_rtl.models.isa.emulator.directives import Directive
from revizor_rtl.models.isa.program.exposure import exposure
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.native import (
    NativeList,
    Outcome,
    declare,
    halves,
    pack_list,
    pack_words,
)
from revizor_rtl.models.isa.spec.expressions import CONSTANT, IMM, OPERATORS, PC, RS1, RS2
from revizor_rtl.models.isa.spec.secure_jumps import MAX_DEPTH
from revizor_rtl.models.isa.spec.table import EXTENSIONS, OPERATIONS, TABLE, Isa
from revizor_rtl.support.errors import ToolError
from revizor_rtl.support.programs import require_package

MAX_OBSERVATIONS = 1 << 22
"""The most that `Model.inspect` lists of a trace. model.cpp has the same."""

RUN = struct.Struct("<II")
"""A branch's target, and how many times in a row it went there."""

OFFSET_KINDS = ("across_lines", "through_calls", *(f"width_{width}" for width in range(2, 17)))

_SOURCES, _CLAUSES = list(Source), list(all_clauses())


class Status(IntEnum):
    ENDED = 0  # by returning, or by a trap
    OUT_OF_STEPS = 1
    TOUCHED_IO = 2
    STRAYED = 3  # from the path that `Model.follow` was given
    UNSPECIFIED = 4  # an actor did what the specification leaves open, or what the model lacks


class Denial(IntEnum):
    """Why an access traps."""

    NONE = 0
    UNMAPPED = 1
    MODE = 2
    RIGHTS = 3
    SUPERPAGE = 4
    ACCESSED_DIRTY = 5
    PMP = 6
    MPRV = 7
    MISALIGNED = 8
    BUS_ERROR = 9

    @property
    def word(self) -> str:
        return self.name.lower().replace("_", "-")


class ModelResult(ctypes.Structure):
    trace: int  # a digest of the contract trace
    outcome: Outcome
    instructions: int
    status: int
    truncated: int  # the nesting bound left some path out
    released: int  # a digest of what the architectural path declassified
    offsets: Sequence[int]  # digests of the level offsets taken, as in OFFSET_KINDS
    outcomes: Sequence[int]  # digests of the secure jumps' outcomes, by depth
    handled: int  # traps that the program went on from
    denial: int  # the `Denial` of the last access that trapped
    _fields_ = (
        ("trace", c_uint64),
        ("outcome", Outcome),
        ("instructions", c_uint64),
        ("status", c_uint32),
        ("truncated", c_uint32),
        ("released", c_uint64),
        ("offsets", c_uint32 * len(OFFSET_KINDS)),
        ("outcomes", c_uint32 * MAX_DEPTH),
        ("handled", c_uint32),
        ("denial", c_uint32),
    )


class Observation(NamedTuple):
    pc: int
    source: Source
    value: int
    depth: int  # how many wrong guesses led here


@dataclass(frozen=True)
class Inspection:
    result: ModelResult
    changes: dict[int, int]  # the words that the run changed, by address
    trace: list[Observation]
    exposed: bytes  # 0xff for each byte of the packed input that the trace depends on


@cache
def library() -> ctypes.CDLL:
    # In an editable install it is not beside this file, but the distribution's record has it.
    built = distribution("revizor-rtl").locate_file("revizor_rtl/libmodel.so")
    try:
        ctypes.CDLL(str(require_package("unicorn") / "lib" / "libunicorn.so.2"))
        lib = ctypes.CDLL(str(built))
    except OSError as error:
        raise ToolError(f"cannot load the ISA model: {error}", "Reinstall revizor-rtl.") from None
    p, u32, u64, error_text = c_void_p, c_uint32, c_uint64, c_char_p
    declare(lib, "rvz_model_new", p)
    declare(lib, "rvz_model_use", None, p, p)
    declare(lib, "rvz_model_free", None, p)
    declare(lib, "rvz_model_load", error_text, p, p)
    declare(lib, "rvz_model_configure", error_text, p, p)
    declare(lib, "rvz_model_limit", None, p, u64)
    declare(lib, "rvz_model_guesses", None, p, p)
    declare(lib, "rvz_model_swap_contract", None, p, u32)
    declare(lib, "rvz_model_run", error_text, p, p, u32, p, p)
    declare(lib, "rvz_model_inspect", error_text, p, p, u32, p, p, p, p)
    declare(lib, "rvz_model_follow", error_text, p, p, p, u32, u32, p, p)
    declare(lib, "rvz_model_branches", error_text, p, p, p, p)
    declare(lib, "rvz_interpret", error_text, p, p, p, p, u32, u64, p, p, p, p)
    declare(lib, "rvz_clearing_new", error_text, p, p, p, u64, p)
    declare(lib, "rvz_clearing_free", None, p)
    declare(lib, "rvz_clearing_start", error_text, p, p, p)
    declare(lib, "rvz_clearing_run", error_text, p, u64, p)
    declare(lib, "rvz_clearing_lists", None, p, p, p, p, p)
    declare(lib, "rvz_period", u32, p, u32)
    declare(lib, "rvz_compress", error_text, p, u32, u32, p, p, p)
    declare(lib, "rvz_model_siblings", error_text, p, p, p, u64, p, p)
    declare(lib, "rvz_randomise", None, p, p, u32, u64, u32)
    return lib


@lru_cache(maxsize=64)
def _pack_observation(contract: Contract) -> bytes:
    def pack(atoms: Sequence[Atom]) -> bytes:
        properties = list(Property)
        return pack_list(
            [
                (_SOURCES.index(a.source), properties.index(a.property), a.mask, a.wrong_paths)
                for a in atoms
            ]
        )

    initial, rows, _, _ = exposure(contract)
    return pack(initial) + pack_words(len(rows)) + b"".join(map(pack, rows.values()))


@cache
def _packed_table(isa: Isa) -> bytes:
    """The form that Decoder in native/decoder.h reads."""
    codes = [*OPERATORS, CONSTANT, *(operand.name for operand in (RS1, RS2, IMM, PC))]
    rows = [pack_words(isa.xlen, len(TABLE))]
    for op in TABLE:
        rows.append(pack_words(op.mask, op.match, op.format, op.effect, op.detail, op.is_signed))
        on_unicorn = EXTENSIONS[op.extension].on_unicorn
        rows.append(pack_words(isa.has(op), on_unicorn, op.group == "division", op.is_open))
        nodes = op.nodes(isa.xlen) if isa.has(op) else ()
        rows.append(
            pack_list(
                [
                    (codes.index(x.name), *(*x.arguments, 0, 0, 0)[:3], *halves(x.value))
                    for x in nodes
                ]
            )
        )
    shorts = [
        (
            x.mask,
            x.match,
            x.nonzero,
            [*OPERATIONS].index(x.op),
            x.is_signed,
            *chain(*x.registers),
            *(bit + 1 for bit in x.bits),
        )
        for x in isa.shorts
    ]
    return b"".join(rows) + pack_list(shorts)


@lru_cache(maxsize=64)
def pack_contract(contract: Contract) -> bytes:
    """The form that native/contract.h reads. Raises `UsageError` for an unknown instruction."""
    rules = [
        (_CLAUSES.index(clause), sum(1 << point for point in clause.at), clause.instead, value)
        for clause in sorted(contract.execution, key=lambda clause: (clause.instead, clause))
        for value in clause.values or [0]
    ]
    btb = get_args(BtbTargets).index(contract.btb_targets)
    rsb = get_args(RsbTargets).index(contract.rsb_targets)
    observation = Contract(
        contract.name, contract.observation, classes=contract.classes, origin=contract.origin
    )
    forwarding = get_args(Forwarding).index(contract.forwarding)
    flags = contract.shadow_stack, forwarding, contract.both_paths, contract.observer_data
    bounds = pack_words(
        contract.window, contract.nesting, btb, rsb, *flags, contract.passes_fences, len(rules)
    )
    return bounds + b"".join(pack_words(*rule) for rule in rules) + _pack_observation(observation)


def randomise(packed: bytes, free: bytes, seed: int, xlen: int = 32) -> bytes:
    """Return a packed input with new values, boundary values among them, under the mask `free`."""
    buffer = ctypes.create_string_buffer(packed, len(packed))
    library().rvz_randomise(buffer, free, len(packed), seed, xlen)
    return buffer.raw


class Model:
    """Runs packed inputs of the image that was loaded last.

    A run that takes more than `max_steps` instructions, wrong paths included, is `OUT_OF_STEPS`.
    """

    image: Image

    def __init__(self, max_steps: int = 10_000_000) -> None:
        self._lib = library()
        self.handle = self._lib.rvz_model_new()
        weakref.finalize(self, self._lib.rvz_model_free, self.handle)
        self.max_steps = max_steps
        self._lib.rvz_model_limit(self.handle, max_steps)
        self._contract: Contract | None = None
        self._spare: list[Contract | None] = [None] * 3  # a campaign switches in each class
        self._turns = cycle(range(len(self._spare)))
        self._input_size = -1
        self._isa: Isa | None = None

    @contextmanager
    def within(self, steps: int) -> Iterator[None]:
        """For a while, allow a run no more than so many steps."""
        self._lib.rvz_model_limit(self.handle, min(steps, self.max_steps))
        try:
            yield
        finally:
            self._lib.rvz_model_limit(self.handle, self.max_steps)

    def load(self, image: Image) -> None:
        if image.isa != self._isa:
            self._lib.rvz_model_use(self.handle, _packed_table(image.isa))
        check(self._lib.rvz_model_load(self.handle, image.packed))
        self.image, self._isa, self._input_size = image, image.isa, image.input_size

    def run(self, contract: Contract, inputs: Sequence[bytes]) -> Sequence[ModelResult]:
        return self._run(contract, inputs, None)

    def run_tainted(
        self, contract: Contract, inputs: Sequence[bytes]
    ) -> tuple[Sequence[ModelResult], bytes]:
        """Also return each input's `Inspection.exposed`, one after another."""
        exposed = ctypes.create_string_buffer(len(inputs) * self._input_size)
        return self._run(contract, inputs, exposed), exposed.raw

    def _run(
        self, contract: Contract, inputs: Sequence[bytes], exposed: object
    ) -> Sequence[ModelResult]:
        self._prepare(contract, inputs)
        results = (ModelResult * len(inputs))()
        check(self._lib.rvz_model_run(self.handle, b"".join(inputs), len(inputs), results, exposed))
        return results[:]

    def inspect(self, contract: Contract, packed: bytes, trace: bool = True) -> Inspection:
        """Run one input, and return the memory it changed and, with `trace`, what it exposed."""
        self._prepare(contract, [packed])
        result, events, changes, exposed = ModelResult(), NativeList(), NativeList(), NativeList()
        outputs = map(byref, (result, events, changes, exposed))
        check(self._lib.rvz_model_inspect(self.handle, packed, trace, *outputs))
        return Inspection(
            result,
            changes.words(),
            _observations(events),
            ctypes.string_at(exposed.items, exposed.count) if trace else b"",
        )

    def events(self, contract: Contract, packed: bytes, most: int) -> Sequence[int]:
        """The start of the trace, quickly: each `Observation`'s fields in turn, as numbers."""
        self._prepare(contract, [packed])
        result, events, unused = ModelResult(), NativeList(), byref(NativeList())
        outputs = byref(result), byref(events), unused, unused
        check(self._lib.rvz_model_inspect(self.handle, packed, True, *outputs))
        return memoryview(ctypes.string_at(events.items, 32 * min(events.count, most))).cast("Q")

    def guesses(self) -> list[tuple[int, Directive]]:
        """The wrong paths of the trace that `inspect` or `events` has just given: for each, the
        number of its first observation, and the guess that opens it.
        """
        found = NativeList()
        self._lib.rvz_model_guesses(self.handle, byref(found))
        return [
            (event, Directive(_CLAUSES[clause], clock, pc, target, tuple(sources)))
            for event, pc, clock, clause, target, *sources in found.unpack("<13I")
        ]

    def follow(
        self,
        contract: Contract,
        packed: bytes,
        script: Sequence[Directive],
        last: int,
        whole: bool = False,
    ) -> tuple[ModelResult, list[Observation]]:
        """Follow the one path that `script` steers, and return what its instruction number `last`
        exposes, or with `whole`, all up to it. The status is `STRAYED` if there is no such path.
        """
        self._prepare(contract, [packed])
        result, events = ModelResult(), NativeList()
        rows = pack_list(
            [(d.clock, _CLAUSES.index(d.clause), d.target, *d.sources) for d in script]
        )
        check(
            self._lib.rvz_model_follow(
                self.handle, packed, rows, last, whole, byref(result), byref(events)
            )
        )
        return result, _observations(events)

    def branches(self, packed: bytes) -> tuple[ModelResult, dict[int, bytes]]:
        """Run one input, and return where each transfer went, by its address, as packed `RUN`s."""
        self._prepare(SEQUENTIAL, [packed])
        result, found = ModelResult(), NativeList()
        check(self._lib.rvz_model_branches(self.handle, packed, byref(result), byref(found)))
        listed = sorted(found.unpack("<QQQ"))
        runs = {pc: ctypes.string_at(items, count * RUN.size) for pc, items, count in listed}
        check(self._lib.rvz_model_branches(self.handle, None, None, None))
        return result, runs

    def siblings(
        self, contract: Contract, base: bytes, free: bytes, count: int, seed: int
    ) -> tuple[list[bytes], Sequence[ModelResult]]:
        """Return `base` and up to `count - 1` other inputs with its trace, and their results.

        They differ from it only under the mask `free`, and each is confirmed on the model.
        """
        self._prepare(contract, [base, free])
        size, found = len(base), c_uint32(count)
        buffer = ctypes.create_string_buffer(base, size * count)
        results = (ModelResult * count)()
        check(self._lib.rvz_model_siblings(self.handle, buffer, free, seed, byref(found), results))
        packed = buffer.raw
        inputs = [packed[start : start + size] for start in range(0, size * found.value, size)]
        return inputs, results[: found.value]

    def _prepare(self, contract: Contract, inputs: Sequence[bytes]) -> None:
        if any(len(packed) != self._input_size for packed in inputs):
            raise ValueError("an input was not packed for the loaded image")
        if contract is self._contract:
            return
        known = [slot for slot, one in enumerate(self._spare) if one is contract]
        slot = known[0] if known else next(self._turns)
        self._lib.rvz_model_swap_contract(self.handle, slot)
        self._contract, self._spare[slot] = self._spare[slot], self._contract
        if not known:
            check(self._lib.rvz_model_configure(self.handle, pack_contract(contract)))
            self._contract = contract


def _observations(events: NativeList) -> list[Observation]:
    return [Observation(pc, _SOURCES[s], *rest) for pc, s, *rest in events.unpack("<4Q")]


def check(error: bytes | None) -> None:
    if error is not None:
        raise ToolError(f"the ISA model failed: {error.decode(errors='replace')}")
