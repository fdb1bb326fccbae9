"""Makes each secret branch a secure jump, with an eosjmp where its two ways meet.

SeMPE commits the stores of both paths. One whose place has no private copy is merged where it
stands, under a mask that is all ones on the true path. A single register holds that mask at every
depth: each path narrows it, and what the hardware keeps of it after the join is what it was before.
"""

from typing import NamedTuple

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.sempe.copies import Copies, fill, write_back
from revizor_rtl.hardening.regions.code import Code, effect, refusal
from revizor_rtl.hardening.regions.masks import mask_of, masked_store
from revizor_rtl.hardening.regions.spares import Spares
from revizor_rtl.hardening.regions.structure import Structurer
from revizor_rtl.hardening.regions.tree import (
    Body,
    Call,
    Callee,
    Choice,
    Node,
    Plain,
    Uses,
    emit,
    is_private,
    with_parts,
)
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.program.exposure import exposure
from revizor_rtl.models.isa.program.ir import (
    RET,
    Function,
    Instruction,
    Line,
    Program,
    declassifies,
)
from revizor_rtl.models.isa.program.secure_hints import EOSJMP, PREFIX
from revizor_rtl.models.isa.spec.operations import Effect


class _Registers(NamedTuple):
    mask: int = 0
    old: int = 0
    new: int = 0


class _Secured(NamedTuple):
    body: Body
    needs_mask: bool
    depth: int  # of its secure jumps


def secure_jumps(code: Code, contract: Contract, spare: int, max_depth: int) -> Program:
    structurer, uses = Structurer(code, exposure(contract).blocked), Uses(code.program.isa)
    securer = _Securer(code, max_depth)

    def replace(at: int) -> tuple[list[Line], list[Function]]:
        one = code.instructions[at]
        if one.op == "jal":  # which function it calls is public here
            return [one._replace(secret=None)], []
        choice, join = structurer.region(at)
        free = spare & ~uses((choice,)).named & ~choice.live
        body = securer.region(choice, Copies(choice, code.program, uses), free)
        return [*emit(body, code, securer.call), code.jump(join)], securer.functions

    return code.rewritten(replace)


class _Securer:
    def __init__(self, code: Code, max_depth: int) -> None:
        self._code, self._max_depth = code, max_depth
        self._registers = _Registers()
        self._callees: dict[tuple[Callee, _Registers], tuple[Callee, _Secured]] = {}
        self._emitted: set[Callee] = set()
        self._copied: set[Callee] = set()
        self.functions: list[Function] = []

    def region(self, choice: Choice, copies: Copies, free: int) -> Body:
        spares, places = Spares(free, self._code.named, choice.branch), copies.candidates()
        # If only some places can have a copy, the others need the mask's registers.
        room = free.bit_count() - 1
        if len(places) > room or self._needs_mask(copies.using(dict.fromkeys(places, 1))):
            room = max(room - 2, 0)
        registers = {place: spares.take() for place in list(places)[:room]}
        choice, self._registers = copies.using(registers), _Registers()
        if self._needs_mask(choice):
            self._registers = _Registers(spares.take(), spares.take(), spares.take())
        scratch = self._registers.old or (spares.take() if registers else 0)

        copied = [(place, places[place], copy) for place, copy in registers.items()]
        start = tuple(Plain(one) for entry in copied for one in fill(*entry))
        end = (Plain(one) for entry in copied for one in write_back(*entry, scratch))
        return (*self._jump(choice, start).body, *end)

    def _needs_mask(self, choice: Choice) -> bool:
        self._registers = _Registers()
        return self._jump(choice).needs_mask

    def call(self, call: Call) -> Instruction:
        """Emits a function's copy the first time that it is called."""
        callee = call.callee
        if callee in self._copied and callee not in self._emitted:
            self._emitted.add(callee)
            callee.name = self._code.fresh(f"{callee.name}.secure")
            lines = [*emit(callee.body, self._code, self.call), RET]
            self.functions.append(Function.of(callee.name, lines))
        if callee in self._copied:
            return call.one._replace(symbol=callee.name, imm=0, secret=None)
        return call.one._replace(secret=None)

    def _jump(self, choice: Choice, start: Body | None = None) -> _Secured:
        """Only the outermost has a `start`, with which each of its paths begins."""
        mask, scratch, _ = self._registers
        branch, ways, secured = choice.branch._replace(secret=None), [], []
        for op, part in ((branch.op, choice.taken), (inverse_branch(branch.op), choice.other)):
            secured.append(way := self._body(part or (), choice.stack))
            narrow = mask_of(branch._replace(op=op), mask if start is not None else scratch)
            narrow += [Instruction("and", mask, mask, scratch)] * (start is None)
            ways.append((*(start or ()), *map(Plain, narrow * way.needs_mask), *way.body))
        if (depth := 1 + max(way.depth for way in secured)) > self._max_depth:
            problem = f"nests more than {self._max_depth} secure jumps, which overflows the jbTable"
            raise refusal(branch, problem, "Join some of the conditions into one.")
        prefix, end = (Plain(hint._replace(source=branch.source)) for hint in (PREFIX, EOSJMP))
        body = prefix, Choice(branch, ways[0], ways[1]), end
        return _Secured(body, any(way.needs_mask for way in secured), depth)

    def _body(self, body: Body, stack: int) -> _Secured:
        """Stores below `stack` are the path's own."""
        nodes: list[Node] = []
        inner: list[_Secured] = []

        def part(body: Body) -> Body:
            inner.append(self._body(body, stack))
            return inner[-1].body

        for node in body:
            if isinstance(node, Call):
                callee, secured = self._callee(node)
                inner.append(secured)
                nodes.append(node._replace(callee=callee))
            elif isinstance(node, Choice) and node.branch.secret:
                inner.append(self._jump(node))
                nodes += inner[-1].body
            elif not isinstance(node, Plain):
                nodes.append(with_parts(node, part))
            elif effect(node.one) is Effect.STORE and not is_private(node, stack):
                inner.append(_Secured((), True, 0))
                nodes += map(Plain, masked_store(node.one, *self._registers))
            elif declassifies(node.one):
                problem = "would also declassify on the path that is not chosen"
                raise refusal(node.one, problem, "Move it out of the region.")
            else:
                nodes.append(node)
        depth = max((one.depth for one in inner), default=0)
        return _Secured(tuple(nodes), any(one.needs_mask for one in inner), depth)

    def _callee(self, call: Call) -> tuple[Callee, _Secured]:
        """A function that needs the mask is copied. Any other is right as it is hardened itself."""
        callee = call.callee.twin if call.is_dummy and call.callee.twin else call.callee
        if (key := (callee, self._registers)) not in self._callees:
            secured = self._body(callee.body, 0)
            if secured.needs_mask:
                self._copied.add(callee := Callee(callee.name, secured.body))
            self._callees[key] = callee, secured
        return self._callees[key]
