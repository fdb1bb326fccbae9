"""Recovers a region's tree from its control flow. What two ways share is copied into each."""

from collections import Counter
from collections.abc import Container

from revizor_rtl.hardening.regions.code import (
    BRANCHES,
    EXIT,
    Code,
    effect,
    is_call,
    is_return,
    refusal,
)
from revizor_rtl.hardening.regions.tree import Body, Call, Callee, Choice, Loop, Node, Plain
from revizor_rtl.models.isa.program.encoding import inverse_branch
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.models.isa.spec.registers import RA, SP
from revizor_rtl.models.isa.spec.table import GROUPS

_MAX_NODES, _MAX_DEPTH = 50_000, 100
_IN_A_REGION = "in a secret-dependent region"
_BOUND_HINT = "Give the loop a public bound, and make the secret a condition inside it."


class Structurer:
    def __init__(self, code: Code, blocked: Container[str]) -> None:
        self._code, self._blocked = code, blocked
        self._entered = Counter(n for successors in code.successors for n in successors)
        self._callees: dict[tuple[int, int | None], Callee] = {}
        self._calling: list[int] = []
        self._nodes = 0
        self._floor = 0  # another way may still need the stack from here up

    def region(self, branch: int) -> tuple[Choice, int]:
        """The tree of a secret branch, and where its ways meet."""
        self._nodes = 0
        join = self._code.joins.get(branch, EXIT)
        if branch in self._code.reach(self._code.successors[branch], join):
            raise refusal(self._code.instructions[branch], "ends a loop by a secret", _BOUND_HINT)
        return self._choice(branch, join, (), 0)[0], join

    def call(self, at: int) -> Call:
        code, one = self._code, self._code.instructions[at]
        if one.op != "jal" or one.rd != RA:
            hint = "Call the function by its name, and link to ra."
            raise refusal(one, f"is a call that cannot be followed, {_IN_A_REGION}", hint)
        is_dummy = bool(one.secret and one.secret.is_dummy)
        real, *twin = code.callees(at)[:: -1 if is_dummy else 1]
        key = real, next(iter(twin), None)
        if key not in self._callees:
            if real in self._calling or len(self._calling) > _MAX_DEPTH // 4:
                raise refusal(one, f"is recursive, {_IN_A_REGION}", "Make it a loop.")
            self._calling.append(real)
            floor, self._floor = self._floor, 0
            first, *second = (
                Callee(code.name_of(start), self._body(start, (EXIT,), 0)[0])
                for start in (real, *twin)
            )
            first.twin = next(iter(second), None)
            self._callees[key] = first
            self._floor = floor
            self._calling.pop()
        return Call(one, self._callees[key], is_dummy)

    def _body(self, at: int, stops: tuple[int, ...], stack: int) -> tuple[Body, int]:
        """From `at` to the last of `stops`, and sp there."""
        code, nodes = self._code, list[Node]()
        node: Node
        while at != stops[-1]:
            one, self._nodes = code.instructions[at], self._nodes + 1
            if at in stops or at == EXIT or self._nodes > _MAX_NODES or len(stops) > _MAX_DEPTH:
                problem = f"has control flow that is too tangled or too deep, {_IN_A_REGION}"
                raise refusal(one, problem, "Use nested conditions, and loops with one exit.")
            if stack > self._floor and (is_call(one) or (one.rd == SP and one.imm < 0)):
                problem = f"uses the stack again after its frame is gone, {_IN_A_REGION}"
                raise refusal(one, problem, "Make the tail call an ordinary one.")
            if inside := self._cycle(at, stops, is_start=not nodes and stops == (EXIT,)):
                node, at = self._loop(at, inside, stops, stack)
            elif one.op in BRANCHES:
                join = code.joins.get(at, EXIT)
                (node, stack), at = self._choice(at, join, stops, stack), join
            elif is_call(one):
                node, at = self.call(at), at + 1
            elif is_return(one) or (one.op == "jal" and not one.rd):
                (at,) = code.successors[at]
                continue
            else:
                (node, stack), at = self._plain(at, stack), at + 1
            nodes.append(node)
        return tuple(nodes), stack

    def _plain(self, at: int, stack: int) -> tuple[Plain, int]:
        one = self._code.instructions[at]
        kind = effect(one)
        is_barred = one.op in self._blocked or one.op in GROUPS["atomic"] or kind is Effect.TRAP
        if is_barred or not self._code.successors[at]:
            raise refusal(one, f"may not be {_IN_A_REGION}", "Move it out of the region.")
        if kind in (Effect.JAL, Effect.JALR):
            raise refusal(one, f"is an indirect jump {_IN_A_REGION}", "Use branches.")
        if one.rd == SP and (one.op != "addi" or one.rs1 != SP or one.symbol):
            raise refusal(one, f"moves sp by no constant, {_IN_A_REGION}", "Use a smaller frame.")
        is_slot = kind in (Effect.LOAD, Effect.STORE) and one.rs1 == SP
        return Plain(one, stack + one.imm if is_slot else None), stack + one.imm * (one.rd == SP)

    def _choice(self, at: int, join: int, stops: tuple[int, ...], stack: int) -> tuple[Choice, int]:
        code, floor = self._code, self._floor
        self._floor = min(floor, stack) if code.instructions[at].secret else floor
        (other, first), (taken, second) = (
            self._body(start, (*stops, join), stack) for start in (at + 1, code.target(at))
        )
        self._floor = floor
        if first != second:
            raise refusal(code.instructions[at], "has ways that leave sp at different places")
        return Choice(code.instructions[at], taken, other, code.live_after(at), stack), first

    def _cycle(self, at: int, stops: tuple[int, ...], is_start: bool) -> set[int]:
        """The instructions on the ways from `at` back to itself."""
        if self._entered[at] < 2 and not is_start:
            return set()
        successors, before = self._code.successors, dict[int, list[int]]()
        pending = [at]
        for node in pending:
            for successor in (n for n in successors[node] if n != EXIT and n not in stops):
                if successor not in before and successor != at:
                    pending.append(successor)
                before.setdefault(successor, []).append(node)
        inside, pending = set(), list(before.get(at, ()))
        while pending:
            if (node := pending.pop()) not in inside:
                inside.add(node)
                pending += before.get(node, ())
        return inside

    def _loop(
        self, at: int, inside: set[int], stops: tuple[int, ...], stack: int
    ) -> tuple[Loop, int]:
        code = self._code
        exits = [(n, to) for n in sorted(inside) for to in code.successors[n] if to not in inside]
        for one in (code.instructions[n] for n, _ in exits):
            if one.secret:
                raise refusal(one, "ends a loop by a secret", _BOUND_HINT)
        if len(exits) != 1 or code.instructions[exits[0][0]].op not in BRANCHES:
            problem = f"is in a loop that has {len(exits)} exits, {_IN_A_REGION}"
            raise refusal(code.instructions[exits[-1][0] if exits else at], problem, "Give it one.")
        ((test, out),) = exits
        stay, back = code.instructions[test], code.target(test)
        if back == out:
            stay, back = stay._replace(op=inverse_branch(stay.op)), test + 1
        head, middle = self._body(at, (*stops, test), stack)
        tail, end = self._body(back, (*stops, at), middle)
        if stack != middle or stack != end:
            raise refusal(stay, f"ends a loop that moves sp, {_IN_A_REGION}")
        return Loop(head, stay, tail), out
