"""Pads two bodies with dummies until they have the same leakage classes in the same order.

Whatever exposes more than its class is visible. The bodies must already agree on that.
"""

from functools import lru_cache
from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.hardening.regions.code import effect
from revizor_rtl.hardening.regions.tree import Body, Call, Choice, Loop, Node, Plain, parts
from revizor_rtl.models.isa.program.exposure import Role, exposure
from revizor_rtl.models.isa.program.ir import Instruction, Secret
from revizor_rtl.models.isa.spec.operations import Effect

_SECRET, _PUBLIC, _LOOP, _CALL = "secret choice", "public choice", "a loop", "a call"
EITHER_WAY = Instruction("beq", secret=Secret())


class Slot(NamedTuple):
    kind: str
    is_visible: bool
    inner: tuple["Shape", ...] = ()


Shape = tuple[Slot, ...]


class Shapes:
    def __init__(self, contract: Contract) -> None:
        rows, classes = exposure(contract)[1:3]
        self._slots: dict[str, Slot] = {}
        self._dummies: dict[str, Plain] = {}
        for (role, op), one in classes.items():
            if role is Role.PLAIN:
                is_quiet = one.dummy and len(rows[role, op]) == len(rows[role, "addi"])
                is_quiet = is_quiet and not one.unsafe and effect(Instruction(op)) is Effect.COMPUTE
                self._slots[op] = Slot(one.name, not is_quiet)
                self._dummies[one.name] = Plain(Instruction(one.dummy))

    def slot(self, node: Node) -> Slot:
        if isinstance(node, Plain):
            slot = self._slots[node.one.op]
            return slot if node.old is None else slot._replace(kind=f"{slot.kind}, loaded first")
        if isinstance(node, Call):
            return Slot(_CALL, True)
        if isinstance(node, Choice) and node.branch.secret:  # its ways are alike by now
            inner = self.of(node.taken)
            return Slot(_SECRET, any(slot.is_visible for slot in inner), (inner,))
        return Slot(
            _LOOP if isinstance(node, Loop) else _PUBLIC, True, tuple(map(self.of, parts(node)))
        )

    def of(self, body: Body) -> Shape:
        return tuple(map(self.slot, body))

    def padded(self, a: Body, b: Body) -> tuple[Body, Body]:
        """Raises `ValueError` if they differ in what is visible."""
        shape = _union(self.of(a), self.of(b))
        return self._fit(a, shape), self._fit(b, shape)

    def _fit(self, body: Body, shape: Shape) -> Body:
        nodes, rest = [], list(reversed(body))
        for slot in shape:
            if not rest or not _fits(self.slot(rest[-1]), slot):
                rest.append(
                    Choice(EITHER_WAY, (), None) if slot.inner else self._dummies[slot.kind]
                )
            node = rest.pop()
            if isinstance(node, Choice):
                other = node.other if node.other is None else self._fit(node.other, slot.inner[-1])
                node = node._replace(taken=self._fit(node.taken, slot.inner[0]), other=other)
            elif isinstance(node, Loop):
                head, tail = map(self._fit, parts(node), slot.inner)
                node = Loop(head, node.stay, tail)
            nodes.append(node)
        assert not rest
        return tuple(nodes)


def _fits(own: Slot, slot: Slot) -> bool:
    if own[:2] != slot[:2]:
        return False
    if own.is_visible or not own.inner:
        return True
    room = iter(slot.inner[0])
    return all(any(_fits(inner, other) for other in room) for inner in own.inner[0])


@lru_cache(maxsize=4096)
def _union(a: Shape, b: Shape) -> Shape:
    """A short shape that has both in it."""
    if a == b:
        return a
    gaps_a, gaps_b = _gaps(a), _gaps(b)
    visible = [[slot for slot in shape if slot.is_visible] for shape in (a, b)]
    if [slot.kind for slot in visible[0]] != [slot.kind for slot in visible[1]]:
        raise ValueError
    merged = _weave(gaps_a[0], gaps_b[0])
    for x, y, gap_a, gap_b in zip(*visible, gaps_a[1:], gaps_b[1:], strict=True):
        merged += [_both(x, y), *_weave(gap_a, gap_b)]
    return tuple(merged)


def _both(a: Slot, b: Slot) -> Slot:
    return a._replace(inner=tuple(map(_union, a.inner, b.inner))) if a.inner else a


def _gaps(shape: Shape) -> list[list[Slot]]:
    gaps: list[list[Slot]] = [[]]
    for slot in shape:
        if slot.is_visible:
            gaps.append([])
        else:
            gaps[-1].append(slot)
    return gaps


def _weave(a: list[Slot], b: list[Slot]) -> list[Slot]:
    """The shortest common supersequence, by kind."""
    if not a or not b:
        return a or b
    common = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in reversed(range(len(a))):
        row, below, kind = common[i], common[i + 1], a[i].kind
        for j in reversed(range(len(b))):
            row[j] = below[j + 1] + 1 if kind == b[j].kind else max(below[j], row[j + 1])
    woven, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        from_a = a[i].kind == b[j].kind or common[i + 1][j] >= common[i][j + 1]
        from_b = a[i].kind == b[j].kind or not from_a
        woven.append(_both(a[i], b[j]) if from_a and from_b else a[i] if from_a else b[j])
        i, j = i + from_a, j + from_b
    return woven + a[i:] + b[j:]
