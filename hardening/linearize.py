"""The constant-time form: both ways of a secret branch run, and masks select what counts.

This is the method of Molnar et al. Called functions are inlined, since their stores need the mask.
"""

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.hardening.regions.code import TEMPORARIES, Code, effect, members
from revizor_rtl.hardening.regions.masks import mask_of, masked_store
from revizor_rtl.hardening.regions.spares import Spares, move
from revizor_rtl.hardening.regions.structure import Structurer
from revizor_rtl.hardening.regions.tree import (
    Body,
    Call,
    Choice,
    Node,
    Plain,
    Uses,
    emit,
    is_private,
    parts,
    read_first,
    with_parts,
)
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.program.exposure import exposure
from revizor_rtl.models.isa.program.ir import Function, Instruction, Line, Program
from revizor_rtl.models.isa.spec.operations import Effect

_LONG_CHAIN = 4


def linearize(code: Code, contract: Contract, spare: int = TEMPORARIES) -> Program:
    structurer, uses = Structurer(code, exposure(contract).blocked), Uses(code.program.isa)

    def replace(at: int) -> tuple[list[Line], list[Function]]:
        one = code.instructions[at]
        if one.op == "jal":  # which function it calls is public here
            return [one._replace(secret=None)], []
        choice, join = structurer.region(at)
        free = spare & ~uses((choice,)).named & ~choice.live
        body = _Flattener(uses, code.named, one).flat((choice,), free, 0, 0)
        return [*emit(body, code, lambda call: call.one), code.jump(join)], []

    return code.rewritten(replace)


class _Flattener:
    def __init__(self, uses: Uses, named: int, culprit: Instruction) -> None:
        self._uses, self._named, self._culprit = uses, named, culprit

    def flat(self, body: Body, free: int, mask: int, stack: int) -> Body:
        """The register `mask` is all ones if this way counts. Below `stack`, any store may."""
        nodes: list[Node] = []
        for node in body:
            if isinstance(node, Call):
                callee = node.callee.twin if node.is_dummy and node.callee.twin else node.callee
                nodes += self.flat(callee.body, free, mask, 0)
            elif isinstance(node, Choice) and node.branch.secret:
                is_chain = _links(node) >= _LONG_CHAIN
                nodes += (self._chain if is_chain else self._both_ways)(node, free, mask)
            elif not isinstance(node, Plain):
                nodes.append(with_parts(node, lambda part: self.flat(part, free, mask, stack)))
            elif effect(node.one) is Effect.STORE and not is_private(node, stack):
                spares = Spares(free, self._named, self._culprit)
                nodes += map(Plain, masked_store(node.one, mask, spares.take(), spares.take()))
            else:
                nodes.append(node)
        return tuple(nodes)

    def _both_ways(self, choice: Choice, free: int, outer: int) -> Body:
        uses, spares = self._uses, Spares(free, self._named, self._culprit)
        branch, a, b = choice.branch, choice.taken, choice.other or ()
        if not a:
            branch, a, b = branch._replace(op=inverse_branch(branch.op)), b, a
        # A triangle within a triangle undoes itself, since its mask includes this one.
        unguarded = tuple(node for node in a if b or not _is_secret_triangle(node))
        by_a, by_b = uses(unguarded).changed, uses(b).changed
        read_by_b = by_a & read_first(b, 0, uses)
        mask = spares.take()
        copies = {r: spares.take() for r in members((by_a | by_b) & choice.live | read_by_b)}
        for register in (mask, *copies.values()):
            free &= ~(1 << register)

        start = mask_of(branch, mask) + [Instruction("and", mask, mask, outer)] * bool(outer)
        start += [move(copy, register) for register, copy in copies.items()]
        middle, end = [], []
        for register, copy in copies.items():
            select = _select(register, copy, mask) * (choice.live >> register & 1)
            if not (read_by_b | by_b) >> register & 1:
                middle += select
                continue
            if by_a >> register & 1:  # the second way gets the old value, and the copy the new one
                middle += _xor_into((register, copy), (copy, register), (register, copy))
            end += select
        if b:
            middle.append(Instruction("xor", mask, mask, outer) if outer else _inverted(mask))
        first, second = (self.flat(part, free, mask, choice.stack) for part in (a, b))
        return (*map(Plain, start), *first, *map(Plain, middle), *second, *map(Plain, end))

    def _chain(self, choice: Choice, free: int, outer: int) -> Body:
        """`else if` after `else if`. All links share their registers, however many there are."""
        uses, live, spares = self._uses, choice.live, Spares(free, self._named, self._culprit)
        rest, mask = spares.take(), spares.take()
        results = {r: spares.take() for r in members(uses((choice,)).changed & live)}
        free &= ~sum(1 << register for register in (rest, mask, *results.values()))
        start = [move(rest, outer) if outer else Instruction("addi", rest, imm=-1)]
        nodes: list[Node] = [*map(Plain, start + [move(to, r) for r, to in results.items()])]

        while True:
            branch, way, later = choice.branch, choice.taken, choice.other or ()
            if _links(*way[-1:]) > _links(*later[-1:]):
                branch, way, later = branch._replace(op=inverse_branch(branch.op)), later, way
            spares, needed = Spares(free, self._named, self._culprit), read_first(later, live, uses)
            olds = {r: spares.take() for r in members(uses(way).changed & needed)}
            start = [*mask_of(branch, mask), Instruction("and", mask, mask, rest)]
            start += _xor_into((rest, mask)) + [move(old, r) for r, old in olds.items()]
            end = [one for r, result in results.items() for one in _select(result, r, mask)]
            end = [_inverted(mask), *end, *(move(r, old) for r, old in olds.items())]
            unused = free & ~sum(1 << register for register in olds.values())
            nodes += (
                *map(Plain, start),
                *self.flat(way, unused, mask, choice.stack),
                *map(Plain, end),
            )
            is_last = not _links(*later[-1:])
            nodes += self.flat(later if is_last else later[:-1], free, rest, choice.stack)
            if is_last or not isinstance(following := later[-1], Choice):
                break
            choice = following
        end = [one for r, result in results.items() for one in _select(r, result, rest)]
        return (*nodes, *map(Plain, end))


def _links(node: Node | None = None) -> int:
    """How many secret choices there are, each at the end of a way of the last."""
    if not isinstance(node, Choice) or not node.branch.secret:
        return 0
    return 1 + max(_links(*part[-1:]) for part in parts(node))


def _is_secret_triangle(node: Node) -> bool:
    return isinstance(node, Choice) and bool(node.branch.secret) and not (node.taken and node.other)


def _inverted(mask: int) -> Instruction:
    return Instruction("xori", mask, mask, imm=-1)


def _xor_into(*pairs: tuple[int, int]) -> list[Instruction]:
    return [Instruction("xor", to, to, other) for to, other in pairs]


def _select(register: int, otherwise: int, mask: int) -> list[Instruction]:
    difference = Instruction("xor", register, register, otherwise)
    return [difference, Instruction("and", register, register, mask), difference]
