"""Runs one instruction by itself, in a program that has no branch, store or trap to guess at.

What an instruction does there, it does without speculation.
"""

from collections.abc import Hashable, Sequence
from functools import cache, cached_property, partial

from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.fuzzer.harness.causes.properties import ANY_OPERANDS, Dependence
from revizor_rtl.fuzzer.harness.causes.steps import Point, lanes
from revizor_rtl.fuzzer.harness.causes.trial import Rig
from revizor_rtl.models.isa.program.encoding import decode
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.inputs import Input, Pointer
from revizor_rtl.models.isa.program.ir import (
    FENCE,
    RET,
    DataObject,
    Function,
    Instruction,
    Program,
    Symbol,
)
from revizor_rtl.models.isa.spec.operations import Effect, Format
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, Isa
from revizor_rtl.models.rtl.sim.environment import Environment, cycle_limit
from revizor_rtl.models.rtl.sim.simulator import RtlResult
from revizor_rtl.oracles.hardware.architecture import is_wrong

ADDRESS, DATA = "address", "data"
ACCESS_NAMES = (ADDRESS, "alignment", DATA, "silent")

_X, _Y, _RESULT, _OTHER = range(10, 14)
_BUFFER, _BUFFER_BYTES = "buffer", 0xF00  # which ends with the first page of the data region
_FOLLOWERS = 8
_CYCLES = cycle_limit(2 * _FOLLOWERS, Environment())
_REGISTER_FORM = 0x20  # in the opcode
_NOISE = 0x6B1D_93C5


def runs_alone(op: str) -> str | None:
    """The instruction to run in place of this one: itself, or its form with two registers."""
    operation = OPERATIONS.get(op)
    if operation is None or operation.is_custom:
        return None
    if operation.effect is Effect.COMPUTE and operation.format in (Format.I, Format.SHIFT):
        twin = decode(operation.match | _REGISTER_FORM, Isa.widest(operation.xlen or 32)).op
        return twin if twin in GROUPS[operation.group] else None
    if operation.format is Format.ATOMIC:
        return None
    is_access = operation.effect in (Effect.LOAD, Effect.STORE)
    return op if is_access or operation.format in (Format.R, Format.B, Format.UNARY) else None


def is_access(op: str) -> bool:
    return op in GROUPS["load"] or op in GROUPS["store"]


class Alone:
    """Its answers depend only on the design, so it keeps them."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._isa = rig, rig.target.machine.isa
        self._image = cache(self._link)
        self.leak = cache(lambda op: Dependence(partial(self.seen, op), self._isa.xlen))
        self._fault = cache(lambda op: Dependence(partial(self.wrong, op), self._isa.xlen))

    def seen(self, op: str, points: Sequence[Point]) -> list[Hashable]:
        """What the observers see: if what follows waits for the result, and if it does not."""
        runs = (self._run(self._image(op, waits), op, points)[1] for waits in (True, False))
        return [(*x.digests, *y.digests) for x, y in zip(*runs, strict=True)]

    @cached_property
    def shows_misses(self) -> bool:
        """Whether the observers tell a load whose line is cached from one whose line is not."""
        if not self._rig.target.machine.data_cache:
            return False
        image, far = self._image("lw", True), Pointer(_BUFFER, _BUFFER_BYTES // 2)
        inputs = [image.pack_input(Input({_X: far}), warm) for warm in ([far], [])]
        hit, miss = self._run_packed(image, "lw", inputs)
        return bool(hit.digests[:] != miss.digests[:])

    @cached_property
    def shows_meetings(self) -> bool:
        """Whether the observers can tell that a load reads the word that was just stored."""
        image = self._linked([Instruction("sw", 0, _X), Instruction("lw", _RESULT, _Y)], True, True)
        own, other = Pointer(_BUFFER, 0), Pointer(_BUFFER, _BUFFER_BYTES // 2)
        inputs = [image.pack_input(Input({_X: x, _Y: own}), [own, other]) for x in (own, other)]
        self._rig.simulator.load(image)
        met, apart = self._rig.simulator.run(Environment(), inputs[:1], inputs, _CYCLES)
        return bool(met.digests[:] != apart.digests[:])

    def wrong(self, op: str, points: Sequence[Point]) -> list[bool]:
        image = self._image(op, True)
        inputs, found = self._run(image, op, points)
        pairs = zip(self._rig.model_of(image).run(SEQUENTIAL, inputs), found, strict=True)
        return [is_wrong(x, y, image, self._rig.target.design.manifest) for x, y in pairs]

    def why_seen(self, op: str, p: Point, q: Point) -> str:
        """The property by which the observers tell these operands apart."""
        if op in GROUPS["branch"]:
            return ANY_OPERANDS
        if not is_access(op):
            return self.leak(op).name([p, q], partial(self._result, op))
        size = self._isa.word_bytes
        aligned = p._replace(x=p.x - p.x % size + q.x % size)
        first, moved, shifted = self.seen(op, [p, p._replace(x=q.x), aligned])
        if moved != first:
            return "alignment" if shifted == moved else ADDRESS
        silent = [one for one in (p, q) if _is_silent(op, one, self._isa)]
        if op in GROUPS["store"] and len(silent) == 1:
            x, y, word = silent[0]
            mate = Point(x, y ^ _NOISE, (word ^ _NOISE << 8 * (x % size)) & self._isa.mask)
            if len(set(self.seen(op, [silent[0], mate]))) == 1:
                return "silent"
        return DATA

    def why_wrong(self, op: str, point: Point) -> str:
        """The property of the operands on which it goes wrong. Empty if it always does."""
        if is_access(op):
            return "alignment" if point.x % OPERATIONS[op].detail else ""
        dependence = self._fault(op)
        if dependence.view is None and dependence.usual:
            return ""
        return dependence.name([point], lambda _: None)

    def _result(self, op: str, point: Point) -> str | None:
        """Other operands, and other instructions of the class, that give the same result."""
        (r,) = self._results(op, [point])
        ways = [(r, 0), (0, r), (r, r), (r, 1), (1, r), (r, 64), (r, 96), (r, self._isa.mask)]
        ways += [(r ^ _NOISE, _NOISE), (r - _NOISE & self._isa.mask, _NOISE)]
        points, agreeing = [Point(*way) for way in ways], set[Point]()
        unsupported = self._rig.target.design.unsupported
        for other in GROUPS[OPERATIONS[op].group]:
            if runs_alone(other) == other and other not in unsupported:
                results = self._results(other, points)
                same = [one for one, result in zip(points, results, strict=True) if result == r]
                if same and self.leak(other).usual in self.seen(other, same):
                    return None
                agreeing.update(same)
        return f"result={r:#x}" if len(agreeing) > 2 else None

    def _results(self, op: str, points: Sequence[Point]) -> list[int]:
        image = self._image(op, False)
        inputs = [_pack(image, op, point) for point in points]
        results = self._rig.model_of(image).run(SEQUENTIAL, inputs)
        return [result.outcome.registers[_RESULT] for result in results]

    def _run(
        self, image: Image, op: str, points: Sequence[Point]
    ) -> tuple[list[bytes], Sequence[RtlResult]]:
        inputs = [_pack(image, op, point) for point in points]
        return inputs, self._run_packed(image, op, inputs)

    def _run_packed(self, image: Image, op: str, inputs: list[bytes]) -> Sequence[RtlResult]:
        """A first run brings the code into the cache, or fetching it would hide a short stall."""
        self._rig.simulator.load(image)
        return self._rig.simulator.run(
            Environment(), [_pack(image, op, Point(0, 0))], inputs, _CYCLES
        )

    def _link(self, op: str, waits: bool) -> Image:
        form = OPERATIONS[op].format
        one = Instruction(
            op,
            _RESULT * (form not in (Format.S, Format.B)),
            _X,
            _Y * (form not in (Format.I, Format.UNARY)),
        )
        one = one._replace(imm=4 * (form is Format.B))  # either way, it goes on with the next
        return self._linked([one], waits, is_access(op))

    def _linked(self, code: Sequence[Instruction], waits: bool, has_buffer: bool) -> Image:
        first = Instruction("addi", _OTHER, _RESULT if waits else _OTHER, imm=1)
        rest = [Instruction("addi", _OTHER, _OTHER, imm=1)] * _FOLLOWERS
        main = Function.of("main", [*rest[:2], *code, first, *rest, RET, FENCE])
        data = DataObject(bytes(_BUFFER_BYTES), (Symbol(_BUFFER, 0, _BUFFER_BYTES),))
        program = Program((main,), (data,), "main", isa=self._isa)
        return self._rig.target.link(program, (_BUFFER,) * has_buffer, all_registers=False)


def _is_silent(op: str, point: Point, isa: Isa) -> bool:
    mask, data = lanes(op, point, isa)
    return point.word & mask == data


def _pack(image: Image, op: str, point: Point) -> bytes:
    """An access finds its word in the cache, and at its own address if the buffer has that."""
    if not is_access(op):
        return image.pack_input(Input({_X: point.x, _Y: point.y}))
    size = image.isa.word_bytes
    offset = point.x - image.symbols[_BUFFER]
    offset = offset if 0 <= offset < _BUFFER_BYTES - size else offset % 0x800
    content = (bytes(offset & -size) + point.word.to_bytes(size, "little")).ljust(
        _BUFFER_BYTES, b"\0"
    )
    address = Pointer(_BUFFER, offset)
    return image.pack_input(Input({_X: address, _Y: point.y}, {_BUFFER: content}), [address])
