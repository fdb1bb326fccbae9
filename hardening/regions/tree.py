"""A region as a tree of instructions, choices, loops and calls, and that tree as code again."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from revizor_rtl.hardening.regions.code import CALLEE_SAVED, Code, effect, reads, writes
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.program.ir import Instruction, Line
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import RA, SP
from revizor_rtl.models.isa.spec.table import Isa

LOAD_FOR = {"sb": "lbu", "sh": "lhu", "sw": "lw", "sd": "ld"}


class Plain(NamedTuple):
    one: Instruction
    slot: int | None = None  # what it accesses through sp, from sp at the region's or call's start
    old: int | None = None  # for a store: it first loads its place into this register


class Choice(NamedTuple):
    branch: Instruction  # secret or not
    taken: "Body"
    other: "Body | None"  # None if both ways lead to `taken`
    live: int = 0  # the registers that are read after it
    stack: int = 0  # sp, measured as slots are


class Loop(NamedTuple):
    head: "Body"
    stay: Instruction  # a public branch that is taken to go on
    tail: "Body"


@dataclass(eq=False)
class Callee:
    name: str
    body: "Body"
    twin: "Callee | None" = None  # the dummy that the source gives it


class Call(NamedTuple):
    one: Instruction
    callee: Callee
    is_dummy: bool = False


Node: TypeAlias = Plain | Choice | Loop | Call
Body: TypeAlias = tuple[Node, ...]


def parts(node: Node) -> tuple[Body, ...]:
    """The bodies directly inside it, but not a callee's."""
    if isinstance(node, Choice):
        return (node.taken,) if node.other is None else (node.taken, node.other)
    return (node.head, node.tail) if isinstance(node, Loop) else ()


def descendants(body: Body) -> Iterator[Node]:
    for node in body:
        yield node
        for part in parts(node):
            yield from descendants(part)


def with_parts(node: Node, change: Callable[[Body], Body]) -> Node:
    if isinstance(node, Choice):
        other = None if node.other is None else change(node.other)
        return node._replace(taken=change(node.taken), other=other)
    if isinstance(node, Loop):
        return node._replace(head=change(node.head), tail=change(node.tail))
    return node


def leaves(body: Body, change: Callable[[Plain | Call], Node]) -> Body:
    return tuple(
        change(node)
        if isinstance(node, Plain | Call)
        else with_parts(node, lambda part: leaves(part, change))
        for node in body
    )


def is_private(node: Plain, stack: int) -> bool:
    """Whether a store goes below `stack`, where nothing outside will read it."""
    return node.slot is not None and node.slot < stack


class Use(NamedTuple):
    named: int  # the registers that it mentions, in its callees too
    changed: int


class Uses:
    """Remembers those of each callee."""

    def __init__(self, isa: Isa) -> None:
        self._isa = isa
        self._callees: dict[Callee, Use] = {}

    def __call__(self, *bodies: Body) -> Use:
        named = changed = 0
        for node in (node for body in bodies for node in body):
            if isinstance(node, Plain):
                written = writes(node.one) | 1 << (node.old or 0) & ~1
                use = Use(reads(node.one) | written, written)
            elif isinstance(node, Call):
                use = self._of_callee(node.callee)
            else:
                inner = self(*parts(node))
                branch = node.branch if isinstance(node, Choice) else node.stay
                use = Use(inner.named | reads(branch), inner.changed)
            named, changed = named | use.named, changed | use.changed
        return Use(named, changed & ~(1 << SP))

    def _of_callee(self, callee: Callee) -> Use:
        if callee not in self._callees:
            bodies = [callee.body, *([callee.twin.body] if callee.twin else [])]
            changed = 1 << RA
            for body in bodies:
                changed |= self(body).changed & ~self._restored(body)
            self._callees[callee] = Use(self(*bodies).named | 1 << RA, changed)
        return self._callees[callee]

    def _restored(self, body: Body) -> int:
        """The registers that are saved in the frame before all else, and loaded from there last.

        Only those that the calling convention has a function save: no pointer leads to their slots.
        """
        stores = Counter(_stored_words(body, self._isa))
        saved: dict[int, int | None] = {}
        seen = restored = 0
        for node in body:
            use = self((node,))
            restored &= ~use.changed
            if isinstance(node, Plain) and is_private(node, 0):
                if node.one.op == self._isa.store and not seen >> node.one.rs2 & 1:
                    saved[node.one.rs2] = node.slot
                elif node.one.op == self._isa.load and saved.get(node.one.rd) == node.slot:
                    restored |= writes(node.one) * (stores[node.slot] == 1)
            seen |= use.changed
        return restored & (CALLEE_SAVED | 1 << RA)


def _stored_words(body: Body, isa: Isa) -> Iterator[int | None]:
    for node in descendants(body):
        if isinstance(node, Plain) and effect(node.one) is Effect.STORE:
            yield node.slot and node.slot & -isa.word_bytes


def read_first(body: Body, after: int, uses: Uses) -> int:
    """The registers that are live before a body, or a few more."""
    for node in reversed(body):
        if isinstance(node, Plain):
            after = after & ~writes(node.one) | reads(node.one)
        elif isinstance(node, Choice):
            live = reads(node.branch)
            for part in parts(node):
                live |= read_first(part, after, uses)
            after = live
        elif isinstance(node, Call) and not node.callee.twin:
            after = read_first(node.callee.body, after | 1 << RA, uses) & ~(1 << RA)
        else:
            after |= uses((node,)).named
    return after


def emit(body: Body, code: Code, call: Callable[[Call], Instruction]) -> Iterator[Line]:
    """Both ways of a secret choice end in a jump, so that they are equally long."""

    def jump(label: str) -> Instruction:
        return Instruction("jal", symbol=label)

    def to(branch: Instruction, label: str, inverted: bool = False) -> Instruction:
        op = inverse_branch(branch.op) if inverted else branch.op
        return branch._replace(op=op, imm=0, symbol=label)

    for node in body:
        if isinstance(node, Call):
            yield call(node)
            continue
        if isinstance(node, Plain):
            one = node.one
            if node.old is not None and effect(one) is Effect.STORE:
                yield one._replace(op=LOAD_FOR[one.op], rd=node.old, rs2=0)
            yield one
            continue

        start, end = code.fresh(), code.fresh()
        first, *rest = (list(emit(part, code, call)) for part in parts(node))
        if isinstance(node, Loop) and rest[0]:
            yield from (start, *first, to(node.stay, end, True), *rest[0], jump(start))
        elif isinstance(node, Loop):
            yield from (start, *first, to(node.stay, start))
        elif node.branch.secret:
            other = [*rest[0], jump(end)] if rest else []
            yield from (to(node.branch, start), *other, start, *first, jump(end))
        elif first:
            other = [to(node.branch, start), *rest[0], jump(end), start]
            yield from (*(other if rest[0] else [to(node.branch, end, True)]), *first)
        else:
            yield from (to(node.branch, end), *rest[0])
        yield end
