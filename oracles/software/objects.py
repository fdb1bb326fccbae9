"""The objects that each load and store is meant for, which a contract with `object_bounds` needs.

Jasmin's accesses name their arrays. Machine code has lost that, so a pointer is followed from the
symbol, buffer or sp that it is made of. Where that fails, an access may be for any one object.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from revizor_rtl.models.isa.program.exposure import Role, role_of
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Pointer
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.policy import Buffer
from revizor_rtl.models.isa.program.subject import Subject, buffer_symbol
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import REGISTERS, SP
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS

# A value's origins are a mask of objects. A number has none, and what is unknown has the first bit.
_UNKNOWN, _STACK = 1, 2
_CLOBBERED = frozenset(n for n, name in enumerate(REGISTERS) if name[0] in "at")
INDEXING = re.compile(r"sh\dadd|.*add\.uw")
"""The instructions that add an index in rs1 to a pointer in rs2."""
_MAX_OFFSET = 1 << 14

_W = TypeVar("_W")
_State = dict[int | tuple[int], int]
"""By register, and by a slot's offset from sp."""


class Object(NamedTuple):
    name: str
    first: int
    size: int
    buffer: Buffer | None = None  # its registers then say where it is

    def extent(self, registers: Mapping[int, _W]) -> tuple[_W | int, _W | int]:
        """Its start and size, given the registers that a run starts with."""
        if not (buffer := self.buffer):
            return self.first, self.size
        return registers[buffer.register], self.size if buffer.length is None else registers[
            buffer.length
        ]


Objects = Mapping[int, tuple[Object, ...]]
"""By an access's address. Key 0 has all of them, for one that is not listed."""


def objects_of(subject: Subject, image: Image) -> Objects:
    buffers = {buffer_symbol(buffer): buffer for buffer in subject.policy.buffers}
    named = {
        name: Object(f"the buffer at {REGISTERS[b.register]}", 0, b.size, b)
        if (b := buffers.get(name))
        else Object(f"'{name}'", image.symbols[name], size)
        for name, size in image.sizes.items()
        if size
    }
    data = image.machine.data
    ends = [image.symbols[name] + size for name, size in image.sizes.items()]
    bottom = max([data.address, *(end for end in ends if data.address < end < data.end)])
    everything = [Object("the stack", bottom, data.end - bottom), *named.values()]
    found = {
        pc: tuple(one for number, one in enumerate(everything, 1) if origins >> number & 1)
        for pc, origins in _Flow(subject, image).bases.items()
        if origins and not origins & _UNKNOWN
    }
    return found | {0: tuple(everything)}


def looks_at_buffers(subject: Subject, image: Image) -> list[int]:
    """The instructions that do more with a buffer's address than to step through the buffer."""
    flow, found = _Flow(subject, image), []
    buffers = sum(flow.symbols[buffer_symbol(buffer)] for buffer in subject.policy.buffers)
    for pc, state in flow.states.items():
        one = image.instruction_at(pc)
        a, b = (state.get(register, 0) & buffers for register in (one.rs1, one.rs2))
        if INDEXING.fullmatch(one.op):
            is_plain = not a
        elif one.op in GROUPS["branch"] or one.op in ("sub", "sltu"):
            is_plain = a == b or one.op in ("beq", "bne") or (one.op == "sub" and not b)
        else:  # `and` of two registers and `xor` are how a conditional move is written
            is_plain = one.op in ("add", "addi", "and", "xor", *GROUPS["load"], *GROUPS["store"])
        found += [pc] * bool(a | b and not is_plain)
    return sorted(found)


def meant_for(objects: Objects, pc: int) -> tuple[Object, ...]:
    return objects.get(pc, objects[0])


def describe(objects: Objects, pc: int) -> str:
    return " and ".join(one.name for one in objects[pc]) if pc in objects else "every object"


class _Flow:
    """Both ways of every branch are followed, and a slot keeps the origins of all its values."""

    def __init__(self, subject: Subject, image: Image) -> None:
        self._image, named = image, (name for name, size in image.sizes.items() if size)
        self.symbols = {name: 4 << n for n, name in enumerate(named) if not name.startswith(".")}
        self.states: dict[int, _State] = {}
        self._pending: list[int] = []
        start: _State = {n: _STACK if n == SP else _UNKNOWN for n in range(1, 32)}
        for register, value in subject.template(image).registers.items():
            if isinstance(value, Pointer) and register != SP:
                start[register] = self.symbols.get(value.symbol, _UNKNOWN)
        self.bases = self._follow(start)

    def _follow(self, start: _State) -> dict[int, int]:
        """The origins of each access's address."""
        image, found = self._image, {}
        self._reach(image.entry, start)
        while self._pending:
            one = image.instruction_at(pc := self._pending.pop())
            state = self.states[pc]
            if one.op in GROUPS["load"] + GROUPS["store"] + GROUPS["atomic"]:
                found[pc] = self._symbol(one) if one.symbol else state.get(one.rs1, 0)
            for successor, after in self._successors(pc, one, state):
                self._reach(successor, after)
        return found

    def _reach(self, pc: int, state: _State) -> None:
        if any(0 <= pc - start < size for start, size in self._image.code):
            known = self.states.get(pc)
            old = known or {}
            joined = old | {key: old.get(key, 0) | origins for key, origins in state.items()}
            if joined != known:
                self.states[pc] = joined
                self._pending.append(pc)

    def _symbol(self, one: Instruction) -> int:
        return self.symbols.get(one.symbol or "", _UNKNOWN)

    def _successors(self, pc: int, one: Instruction, state: _State) -> Iterator[tuple[int, _State]]:
        effect = OPERATIONS[one.op].effect if one.op in OPERATIONS else Effect.TRAP
        role, symbols = role_of(one._replace(secret=None)), self._image.symbols
        targets = [one.imm + (symbols[one.symbol] if one.symbol else pc)]
        if effect is Effect.JALR:
            targets = [] if role is Role.RETURN else [*self._image.jump_targets]
        if role is Role.CALL:
            registers: _State = {key: x for key, x in state.items() if isinstance(key, int)}
            yield from ((target, registers) for target in targets)
            yield pc + one.length, state | dict.fromkeys(_CLOBBERED, _UNKNOWN)
        elif effect in (Effect.JAL, Effect.JALR, Effect.BRANCH):
            yield from (
                (target, state)
                for target in targets + [pc + one.length] * (effect is Effect.BRANCH)
            )
        elif effect is Effect.STORE and one.rs1 == SP:
            slot = (one.imm,)
            yield pc + one.length, state | {slot: state.get(slot, 0) | state.get(one.rs2, 0)}
        elif one.rd == SP and one.rs1 == SP and one.op == "addi" and not one.symbol:
            moved = ((k if isinstance(k, int) else (k[0] - one.imm,), x) for k, x in state.items())
            yield (
                pc + one.length,
                {k: x for k, x in moved if isinstance(k, int) or 0 <= k[0] < _MAX_OFFSET},
            )
        else:
            yield pc + one.length, state | {one.rd: self._result(one, state)} if one.rd else state

    def _result(self, one: Instruction, state: _State) -> int:
        a, b = state.get(one.rs1, 0), state.get(one.rs2, 0)
        if one.op in GROUPS["load"]:
            return (one.op == self._image.isa.load) * (
                state.get((one.imm,), _UNKNOWN) if one.rs1 == SP else _UNKNOWN
            )
        if one.op in GROUPS["atomic"]:
            return _UNKNOWN
        if one.symbol:
            return self._symbol(one)
        if INDEXING.fullmatch(one.op):
            return b
        if one.op in ("lui", "auipc"):
            return _UNKNOWN
        if one.op == "sub" and b > _UNKNOWN:  # a distance
            return _UNKNOWN
        if one.op in ("add", "sub") and _UNKNOWN in (a, b):  # the other one is the pointer
            return max(a, b)
        return a | b if one.op.rstrip("i") in ("add", "sub", "and", "or", "xor") else 0
