"""A body's ghost exposes what the body would, and does none of its work.

It keeps the visible instructions, and the computations that steer them: those that make their
addresses, their unsafe operands and the conditions of their public branches.
"""

from typing import NamedTuple

from revizor_rtl.defences.libra.shapes import EITHER_WAY, Shapes
from revizor_rtl.hardening.regions.code import effect, reads, writes
from revizor_rtl.hardening.regions.tree import (
    Body,
    Call,
    Choice,
    Loop,
    Node,
    Plain,
    is_private,
    parts,
)
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import RA, SP


class Needs(NamedTuple):
    registers: int = 1 << SP
    slots: frozenset[int] = frozenset()  # words of the stack

    def join(self, other: "Needs") -> "Needs":
        return Needs(self.registers | other.registers, self.slots | other.slots)


class Ghost(NamedTuple):
    body: Body  # its stores are still the real ones
    needs: Needs  # before it


def ghost(body: Body, shapes: Shapes, stack: int, needs: Needs = Needs()) -> Ghost:  # noqa: B008
    nodes: list[Node] = []
    for node in reversed(body):
        kept: Node | None
        if isinstance(node, Plain):
            kept, needs = _of_plain(node, shapes, stack, needs)
        elif isinstance(node, Call):
            kept, after, registers = node, Needs(needs.registers & ~(1 << RA)), 0
            for callee in filter(None, (node.callee, node.callee.twin)):
                registers |= ghost(callee.body, shapes, 0, after).needs.registers
            needs = Needs(registers & ~(1 << RA), needs.slots)
        elif isinstance(node, Loop):
            kept, needs = _of_loop(node, shapes, stack, needs)
        elif node.branch.secret:  # its ways are alike, so one of them will do
            taken, needs = ghost(node.taken, shapes, stack, needs)
            kept = Choice(EITHER_WAY, taken, None) if taken else None
        else:
            first, second = (ghost(part, shapes, stack, needs) for part in parts(node))
            kept = node._replace(taken=first.body, other=second.body)
            needs = first.needs.join(second.needs).join(Needs(reads(node.branch)))
        nodes += [kept] if kept else []
    return Ghost(tuple(reversed(nodes)), needs)


def _of_plain(node: Plain, shapes: Shapes, stack: int, needs: Needs) -> tuple[Plain | None, Needs]:
    one, (registers, slots) = node.one, needs
    is_needed, word = writes(one) & registers, node.slot and node.slot & ~3
    if effect(one) is Effect.STORE:
        if not (is_private(node, stack) and word in slots):
            one = one._replace(rs2=0)
    elif not is_needed:
        if not shapes.slot(node).is_visible:
            return None, needs
        one = one._replace(rd=0)
    elif word is not None:
        slots |= {word}
    return node._replace(one=one), Needs(registers & ~writes(one) | reads(one), slots)


def _of_loop(loop: Loop, shapes: Shapes, stack: int, needs: Needs) -> tuple[Loop, Needs]:
    at_test = needs.join(Needs(reads(loop.stay)))
    while True:
        head = ghost(loop.head, shapes, stack, at_test)
        tail = ghost(loop.tail, shapes, stack, head.needs)
        if at_test == (at_test := at_test.join(tail.needs)):
            return Loop(head.body, loop.stay, tail.body), head.needs


def outline(body: Body, shapes: Shapes) -> list[object]:
    """Equal for two ghosts that expose the same from the same state, whatever their temporaries."""
    names: dict[int, object] = {0: 0}

    def walk(nodes: Body, is_certain: bool) -> list[object]:
        found: list[object] = []
        for node in nodes:
            if isinstance(node, Call):  # its callee goes by the registers' own names
                found.append(
                    (node.callee, [*(item for item in names.items() if item[0] != item[1])])
                )
                continue
            one = node.stay if isinstance(node, Loop) else node[0]
            sources = [names.setdefault(register, register) for register in (one.rs1, one.rs2)]
            to = names.setdefault(one.rd, f"new {len(names)}" if is_certain else one.rd)
            if isinstance(node, Plain):
                what = shapes.slot(node).kind, one.rd and one.op
                found.append((what, to, sources, one.imm, one.symbol))
            else:
                found.append((one.op, sources, [walk(part, False) for part in parts(node)]))
        return found

    return walk(body, True)
