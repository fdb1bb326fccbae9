"""`Follower`: for one run, whether any values of the hidden bytes would make an observer differ."""

import ctypes
import weakref
from collections.abc import Collection, Iterator
from ctypes import POINTER, byref, c_char_p, c_uint8, c_uint32, c_void_p
from enum import IntEnum
from typing import Any, NamedTuple

from revizor_rtl.models.isa.emulator.model import check, library
from revizor_rtl.models.isa.program.native import declare, pack_list
from revizor_rtl.models.rtl.manifest.interface import OBSERVER_PORTS, Observer
from revizor_rtl.models.rtl.netlist.circuit import Circuit
from revizor_rtl.models.rtl.sim.coverage import MAP_BYTES, TESTBENCH_BYTES
from revizor_rtl.models.rtl.sim.simulator import Tapes

_EFFORT = 1_000_000  # Z3's steps for one question, so that it answers alike on any machine
_SOLVER = ctypes.CFUNCTYPE(c_uint32, c_char_p, POINTER(c_uint8))
_BUSES = ("ibus", "dbus", "iobus")


class Outcome(IntEnum):
    """circuit.h has the same."""

    CLEAR = 0
    WITNESS = 1
    TIMED_OUT = 2
    TOO_LARGE = 3
    DISAGREES = 4  # with Verilator


class _Role(IntEnum):
    IGNORED = 0
    CLOCK = 1
    INPUT = 2
    HEEDED = 3  # the testbench acts on it
    OBSERVED = 4  # between the markers
    DATA = 5


class _Report(ctypes.Structure):
    _fields_ = tuple((x, c_uint32) for x in ("outcome", "frame", "pin", "was_suspect", "questions"))


class Followed(NamedTuple):
    outcome: Outcome
    witness: bytes  # if there is one, an input on which the netlist differs
    rest: bytes  # the hidden bytes that the difference does not rest on
    port: str  # at which it ended, unless it is clear
    cycles: int  # since booting
    was_suspect: bool  # taint alone did not clear it
    questions: int  # that Z3 was asked


class Reached(NamedTuple):
    """Sets, with a bit for each member."""

    features: int
    ways: int  # two for each of the circuit's selects: it was low, and it was high
    states: int  # those that held something hidden


def _pins(circuit: Circuit, observers: Collection[Observer]) -> Iterator[tuple[str, _Role, int]]:
    """For each word of a frame: its port, its role and its node."""
    yield "", _Role.IGNORED, 0
    observed = {
        OBSERVER_PORTS[one]: one in observers for one in Observer if one is not Observer.BUS
    }
    for name, nodes in circuit.ports.items():
        if not name.endswith("_o"):
            role = _Role.CLOCK if name == "clk_i" else _Role.INPUT
        elif name.endswith("_wdata_o"):
            role = _Role.DATA
        elif name in observed:
            role = _Role.OBSERVED if observed[name] else _Role.IGNORED
        else:
            role = _Role.HEEDED if all(nodes) else _Role.IGNORED
        yield from ((name, role, node) for node in nodes)


def _solve(question: bytes, packed: Any) -> int:
    """As `Solver` in questions.h."""
    import z3  # most runs need none

    context = z3.Context()
    solver = z3.SolverFor("QF_BV", context)
    solver.set(ctrl_c=False, rlimit=_EFFORT)
    try:
        solver.from_string(question.decode())
        answer = solver.check()
    except z3.Z3Exception:
        return 2
    if answer == z3.sat:
        model = solver.model()
        for byte in model.decls():
            packed[int(byte.name()[1:])] = model[byte].as_long()
    return 1 if answer == z3.sat else 0 if answer == z3.unsat else 2


class Follower:
    def __init__(self, circuit: Circuit, observers: Collection[Observer]) -> None:
        self._circuit, self._lib, p = circuit, (lib := library()), c_void_p
        declare(lib, "rvz_follower_new", p, p, p)
        declare(lib, "rvz_follower_free", None, p)
        declare(lib, "rvz_follow", c_char_p, p, p, p, p, c_uint32, _SOLVER, p)
        declare(lib, "rvz_follower_probes", None, p, p, p, p)
        pins = [*_pins(circuit, observers)]
        self._names = [name for name, _, _ in pins]
        packed = pack_list([(role, node, self._guard(name)) for name, role, node in pins])
        self._handle, self._solver = lib.rvz_follower_new(circuit.packed, packed), _SOLVER(_solve)
        weakref.finalize(self, lib.rvz_follower_free, self._handle)

    def _guard(self, port: str) -> int:
        """A bus's request counts only while it is valid."""
        bus, _, own = port.partition("_")
        is_request = bus in _BUSES and own not in ("valid_o", "instant_o")
        return self._names.index(f"{bus}_valid_o") if is_request else 0

    def follow(self, tapes: Tapes, packed: bytes, hidden: bytes) -> Followed:
        """`hidden` masks the bits of the input that are symbols."""
        size, report = len(packed), _Report()
        witness, rest = (ctypes.create_string_buffer(x, size) for x in (packed, hidden))
        arguments = byref(tapes), witness, rest, size, self._solver, byref(report)
        check(self._lib.rvz_follow(self._handle, *arguments))
        where = self._names[report.pin], report.frame
        effort = bool(report.was_suspect), report.questions
        return Followed(Outcome(report.outcome), witness.raw, rest.raw, *where, *effort)

    def reached(self) -> Reached:
        """By the last run, as far as it was followed."""
        circuit = self._circuit
        sizes = MAP_BYTES - TESTBENCH_BYTES, len(circuit.selects) // 4, len(circuit.states) // 8
        maps = [ctypes.create_string_buffer(size + 1) for size in sizes]
        self._lib.rvz_follower_probes(self._handle, *maps)
        features, ways, states = (int.from_bytes(one.raw, "little") for one in maps)
        return Reached(features << 8 * TESTBENCH_BYTES, ways, states)
