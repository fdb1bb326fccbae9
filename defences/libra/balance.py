"""Makes the two ways of every secret branch look alike to the weak observer.

Ways that expose the same already are only padded. Otherwise each also runs the other's ghost, and
keeps aside the registers that this would spoil. A called function gets a dummy, which does all that
it does but change memory outside its frame.
"""

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.libra.ghosts import ghost, outline
from revizor_rtl.defences.libra.shapes import Shapes
from revizor_rtl.hardening.regions.code import TEMPORARIES, Code, effect, members, refusal
from revizor_rtl.hardening.regions.spares import Spares, move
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
    leaves,
    parts,
    read_first,
    with_parts,
)
from revizor_rtl.models.isa.program.exposure import exposure
from revizor_rtl.models.isa.program.ir import RET, Function, Instruction, Line, Program, Secret
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import RA


def balance(code: Code, contract: Contract, spare: int = TEMPORARIES) -> Program:
    """It may overwrite those of `spare` that are dead."""
    return code.rewritten(_Balancer(code, contract, spare).replace)


class _Balancer:
    def __init__(self, code: Code, contract: Contract, spare: int) -> None:
        self._code, self._spare = code, spare
        self._structurer = Structurer(code, exposure(contract).blocked)
        self._shapes, self._uses = Shapes(contract), Uses(code.program.isa)
        self._pairs: dict[Callee, Callee] = {}
        self._functions: dict[Callee, Function] = {}

    def replace(self, at: int) -> tuple[list[Line], list[Function]]:
        node: Node
        if self._code.instructions[at].op == "jal":
            node, end = self._structurer.call(at), []
        else:
            node, join = self._structurer.region(at)
            end = [self._code.jump(join)]
        lines = [*emit(self._balanced((node,)), self._code, self._call), *end]
        return lines, list(self._functions.values())

    def _call(self, call: Call) -> Instruction:
        real, dummy = call.callee, call.callee.twin
        if dummy is None:
            return call.one
        for callee in (one for one in (real, dummy) if one not in self._functions):
            lines = [*emit(callee.body, self._code, self._call), RET]
            self._functions[callee] = Function.of(callee.name, lines)
        own, twin = (dummy, real) if call.is_dummy else (real, dummy)
        secret = Secret(twin.name, call.is_dummy)
        return Instruction("jal", RA, symbol=own.name, source=call.one.source, secret=secret)

    def _balanced(self, body: Body) -> Body:
        """From the inside out."""
        nodes = []
        for node in (with_parts(node, self._balanced) for node in body):
            if isinstance(node, Call):
                node = node._replace(callee=self._pair(node))
            elif isinstance(node, Choice) and node.branch.secret:
                node = self._evened(node)
            nodes.append(node)
        return tuple(nodes)

    def _pair(self, call: Call) -> Callee:
        if not (callee := call.callee).twin and not call.one.secret and _is_pure(callee.body):
            return callee
        if callee in self._pairs:
            return self._pairs[callee]
        real = self._balanced(callee.body)
        if callee.twin:
            try:
                real, dummy = self._shapes.padded(real, self._balanced(callee.twin.body))
            except ValueError:
                problem = "names a dummy whose accesses, loops or calls are not its function's"
                raise refusal(call.one, problem, "Write `s.call f`, and one is built.") from None
        else:
            real = _loading_first(real, 0)
            dummy = _harmless(real, 0, self._spares(call.one, self._uses(real).named))
        names = (self._code.fresh(f"{callee.name}.{kind}") for kind in ("real", "dummy"))
        self._pairs[callee] = Callee(next(names), real, Callee(next(names), dummy))
        return self._pairs[callee]

    def _spares(self, culprit: Instruction, busy: int) -> Spares:
        return Spares(self._spare & ~busy, self._code.named, culprit)

    def _evened(self, choice: Choice) -> Choice:
        shapes, uses, stack = self._shapes, self._uses, choice.stack
        a, b = choice.taken, choice.other or ()
        if outline(ghost(a, shapes, stack).body, shapes) != outline(
            ghost(b, shapes, stack).body, shapes
        ):
            a, b = _loading_first(a, stack), _loading_first(b, stack)
            (of_a, _), (of_b, needs) = ghost(a, shapes, stack), ghost(b, shapes, stack)
            # The two ways never meet in here, so each may use what only the other one names.
            read_by_b = read_first(b, choice.live, uses)
            spares = self._spares(choice.branch, uses(a, of_b).named | choice.live)
            others = self._spares(choice.branch, uses(of_a).named | read_by_b)
            of_a, of_b = _harmless(of_a, stack, others), _harmless(of_b, stack, spares)
            b = (*_keeping(uses(of_a).changed & read_by_b, of_a, others), *b)

            inputs = {r: spares.take() for r in members(needs.registers & uses(a).changed)}
            of_b = (*(Plain(move(r, copy)) for r, copy in inputs.items()), *of_b)
            a = (
                *(Plain(move(copy, r)) for r, copy in inputs.items()),
                *a,
                *_keeping(uses(of_b).changed & choice.live, of_b, spares),
            )
        a, b = shapes.padded(a, b)
        return choice._replace(taken=a, other=b)


def _keeping(registers: int, body: Body, spares: Spares) -> Body:
    copies = {register: spares.take() for register in members(registers)}
    saving = (Plain(move(copy, register)) for register, copy in copies.items())
    return (*saving, *body, *(Plain(move(register, copy)) for register, copy in copies.items()))


def _is_shared_store(node: Node, stack: int) -> bool:
    return (
        isinstance(node, Plain) and effect(node.one) is Effect.STORE and not is_private(node, stack)
    )


def _is_pure(body: Body) -> bool:
    """Whether a function is its own dummy, and can stay as it is."""
    return not any(
        isinstance(node, Call)
        or _is_shared_store(node, 0)
        or (isinstance(node, Choice) and node.branch.secret)
        or not all(map(_is_pure, parts(node)))
        for node in body
    )


def _loading_first(body: Body, stack: int) -> Body:
    """A dummy store writes back what it has loaded, so the real one must load too."""

    def loading(node: Plain | Call) -> Node:
        if isinstance(node, Plain) and _is_shared_store(node, stack) and node.old is None:
            return node._replace(old=0)
        return node

    return leaves(body, loading)


def _harmless(body: Body, stack: int, spares: Spares) -> Body:
    taken: list[int] = []

    def dummy(node: Plain | Call) -> Node:
        if isinstance(node, Call):
            return node._replace(is_dummy=True)
        if not _is_shared_store(node, stack) and not node.old:
            return node
        taken[:] = taken or [spares.take()]
        return node._replace(one=node.one._replace(rs2=taken[0]), old=taken[0])

    return leaves(body, dummy)
