"""The instructions that a run really executes, with the values that each works on."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Contract, Source
from revizor_rtl.models.isa.emulator.model import Model
from revizor_rtl.models.isa.program.encoding import signed
from revizor_rtl.models.isa.program.image import Image
from revizor_rtl.models.isa.program.machine import WRITE
from revizor_rtl.models.isa.spec.expressions import arithmetic, as_function
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.table import OPERATIONS, READERS, WRITERS, Isa

_SOURCES = (Source.PC, Source.RS1, Source.RS2, Source.ADDRESS, Source.OUTCOME)
_VALUES = Contract("values", tuple(map(Atom, _SOURCES)))
_PC, _RS1, _RS2, _ADDRESS, _OUTCOME = map(list(Source).index, _SOURCES)
_MOST_EVENTS = 1 << 20


class Point(NamedTuple):
    """An instruction's operands. Those of an access are its address, the data that it stores, and
    the word that memory holds there before it.
    """

    x: int
    y: int
    word: int = 0


class Step(NamedTuple):
    pc: int
    point: Point
    taken: bool


def lanes(op: str, point: Point, isa: Isa) -> tuple[int, int]:
    """The bits of its word that an access covers, and a store's data in them."""
    shift = 8 * (point.x % isa.word_bytes)
    mask = (1 << 8 * OPERATIONS[op].detail) - 1 << shift & isa.mask
    return mask, point.y << shift & mask


def _stored(op: str, point: Point, isa: Isa) -> Point:
    """With what an atomic computes in place of its operand."""
    if (operation := OPERATIONS[op]).effect is not Effect.ATOMIC:
        return point
    loaded = signed(point.word >> 8 * (point.x % isa.word_bytes), 8 * operation.detail) & isa.mask
    value = as_function(operation.nodes(isa.xlen), arithmetic(isa.xlen))
    return point._replace(y=value(loaded, point.y))


def steps_of(model: Model, image: Image, packed: bytes) -> list[Step]:
    """`image` is on the model. Of a very long run, these are the first."""
    start, memory, steps = image.with_input(packed), dict[int, int](), []
    for pc, values in _by_instruction(model, packed):
        point = Point(values.get(_RS1, 0), values.get(_RS2, 0))
        if _ADDRESS in values:
            op, at = image.instruction_at(pc).op, values[_ADDRESS] & -image.isa.word_bytes
            if at not in memory:
                memory[at] = int.from_bytes(start.read(at, image.isa.word_bytes), "little")
            stores = op in WRITERS
            point = Point(values[_ADDRESS], point.y * stores, memory[at])
            if stores:
                mask, data = lanes(op, _stored(op, point, image.isa), image.isa)
                memory[at] = memory[at] & ~mask | data
        steps.append(Step(pc, point, bool(values.get(_OUTCOME))))
    return steps


def reads_a_stray_store(model: Model, image: Image, inputs: Iterable[bytes]) -> bool:
    """The model drops a store to unmapped memory, and a cache may keep it. Neither is wrong."""
    writable, written = [x for x in image.regions if x.permissions & WRITE], set[int]()
    for step in (step for packed in inputs for step in steps_of(model, image, packed)):
        op, address = image.instruction_at(step.pc).op, step.point.x
        if op in READERS and address // image.isa.word_bytes in written:
            return True
        if op in WRITERS and not any(x.address <= address < x.end for x in writable):
            written.add(address // image.isa.word_bytes)
    return False


def _by_instruction(model: Model, packed: bytes) -> list[tuple[int, dict[int, int]]]:
    events, found = model.events(_VALUES, packed, _MOST_EVENTS), list[tuple[int, dict[int, int]]]()
    for pc, source, value in zip(events[0::4], events[1::4], events[2::4], strict=True):
        if source == _PC:
            found.append((pc, {}))
        else:
            found[-1][1][source] = value
    return found


def side_by_side(a: list[Step], b: list[Step]) -> Iterator[tuple[Step, Step]]:
    """For as long as two runs take the same path."""
    for x, y in zip(a, b, strict=False):
        if x.pc != y.pc:
            return
        yield x, y
