"""One run as a graph: how each value that it computed follows from the words of its input.

The model gives the path and the values, and terms are built only for the part that a question is
about. Where the graph is inexact, as across a secure jump, an answer fails on the model later.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import RA
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.semantics import Op, Semantics, extend
from revizor_rtl.oracles.software.symbolic.terms import Binary, Word

_RESULTS = Contract("values", (Atom(Source.PC), Atom(Source.RESULT)))
_OPERANDS = (Source.RS1, Source.RS2, Source.RESULT)
_PC = list(Source).index(Source.PC)
_MOST_EVENTS = 1024
_INVERTIBLE = (t.add, t.sub, t.xor)


class Value:
    """`inputs` has a bit for each word of the packed input that it follows from, and `levers` for
    each of those through which it can be given any value.
    """

    __slots__ = ("bits", "depth", "inputs", "levers", "made")
    depth: int
    levers: int

    def __init__(
        self, bits: int, inputs: int = 0, made: "tuple[Binary, Value, Value] | None" = None
    ) -> None:
        self.bits, self.inputs, self.made = bits, inputs, made
        self.depth, self.levers = 0, inputs
        if made:
            function, a, b = made
            self.depth = 1 + max(a.depth, b.depth)
            is_invertible = function in _INVERTIBLE
            self.levers = (a.levers | b.levers) & ~(a.inputs & b.inputs) if is_invertible else 0

    def under(self, words: Mapping[int, Word], changed: int, known: "dict[Value, Word]") -> Word:
        """What it is when these words replace the input's. `changed` has their bits."""
        if not self.inputs & changed:
            return self.bits
        if self.made is None:
            return words[self.inputs.bit_length() - 1]
        if self not in known:
            function, a, b = self.made
            known[self] = function(a.under(words, changed, known), b.under(words, changed, known))
        return known[self]


_ZERO = Value(0)


def _made(function: Binary, a: Value, b: Value, bits: int | None = None) -> Value:
    if bits is None:
        computed = function(a.bits, b.bits)
        assert isinstance(computed, int)
        bits = computed
    inputs = a.inputs | b.inputs
    return Value(bits, inputs, (function, a, b) if inputs else None)


class Step(NamedTuple):
    op: Op
    a: Value
    b: Value  # of a store, only the bytes that it writes
    result: Value  # a branch's outcome, or what a store overwrites


class Dataflow:
    def __init__(self, semantics: Semantics, model: Model, packed: bytes, free: bytes) -> None:
        """Only the words under `free` count as inputs."""
        self.packed, self._free, self._semantics = packed, free, semantics
        self.steps: list[Step] = []
        self.path: list[Value] = []  # outcomes, targets and addresses
        self.exposed: list[Value] = []  # what else the contract shows
        image = semantics.image
        self._memory: dict[int, Value] = {}
        self._spans, at = [], image.block.size
        for name in image.inputs:
            self._spans.append((image.symbols[name], image.sizes[name], at))
            at += image.sizes[name]

        self._registers = [
            self._word(t.BYTES * n) if n in image.registers else _ZERO for n in range(32)
        ]
        self._registers[RA] = Value(image.exit)
        for atom in semantics.initial:
            self.exposed += [self._seen(atom, value) for value in self._registers if value.inputs]
        events = model.events(_RESULTS, packed, _MOST_EVENTS)
        pcs, sources, values = events[::4], [*events[1::4], _PC], [*events[2::4], 0]
        for at, pc in enumerate(pcs):
            if sources[at] == _PC and (op := semantics.ops.get(pc) or semantics.fetch(pc)):
                self._step(op, 0 if sources[at + 1] == _PC else values[at + 1])

    def _word(self, offset: int) -> Value:
        is_free = self._free[offset : offset + t.BYTES] == b"\xff" * t.BYTES
        bits = int.from_bytes(self.packed[offset : offset + t.BYTES], "little")
        return Value(bits, is_free << offset // t.BYTES)

    def _at(self, address: int) -> Value:
        if address in self._memory:
            return self._memory[address]
        for first, size, at in self._spans:
            if 0 <= address - first <= size - t.BYTES and not (at - first) % t.BYTES:
                return self._word(at + address - first)
        return Value(t.bounds(self._semantics.content.read(address, t.BYTES, True))[0])

    def _seen(self, atom: Atom, value: Value) -> Value:
        return _made(lambda x, _: self._semantics.seen(atom, x), value, _ZERO)

    def _step(self, op: Op, bits: int) -> None:
        a = self._registers[op.rs1]
        b = self._registers[op.rs2] if op.second is None else Value(op.second)
        second, result, decided = b, Value(bits), a
        if op.effect is Effect.COMPUTE:
            result, decided = _made(op.function, a, b, bits if op.rd else None), _ZERO
        elif op.effect in (Effect.BRANCH, Effect.LEVEL_BRANCH):
            result = decided = _made(op.function, a, b)
        elif op.effect in (Effect.LOAD, Effect.STORE):
            address = a.bits + op.imm & t.MASK
            shift, whole = 8 * (address % t.BYTES), self._at(address & -t.BYTES)
            lanes = (1 << 8 * op.size) - 1
            if op.effect is Effect.STORE:
                result = (
                    whole
                    if op.size == t.BYTES
                    else _made(partial(_field, lanes), whole, Value(shift))
                )
                second = b if op.size == t.BYTES else _made(t.and_, b, Value(lanes))
                merged = (
                    b if op.size == t.BYTES else _made(partial(_merge, lanes, shift), whole, second)
                )
                self._memory[address & -t.BYTES] = merged
            elif address % op.size == 0:
                loaded = partial(_load, op)
                result = whole if op.size == t.BYTES else _made(loaded, whole, Value(shift), bits)
        if decided.inputs:
            self.path.append(decided)
        for atom in op.before + op.after:
            if atom.source in _OPERANDS:
                value = (a, b, result)[_OPERANDS.index(atom.source)]
                self.exposed += [self._seen(atom, value)] if value.inputs else []
        if op.rd:
            self._registers[op.rd] = result
        if result.inputs or second.inputs or (a.inputs and decided is not a):
            self.steps.append(Step(op, a, second, result))


def _field(lanes: int, word: Word, shift: Word) -> Word:
    return t.and_(t.lshr(word, shift), lanes)


def _load(op: Op, word: Word, shift: Word) -> Word:
    return extend(op, t.lshr(word, shift))


def _merge(lanes: int, shift: int, word: Word, part: Word) -> Word:
    return t.or_(t.and_(word, ~(lanes << shift) & t.MASK), t.shl(part, shift))
