"""Folds balanced regions and functions: Algorithms 1 to 4 of the Libra paper.

The ways of a region are walked together. Their next instructions are a slice, and where they branch
or meet, a slice of level-offset branches starts the next level. An ordinary branch stays one if
its ways are not alike, as a loop's are not, and each member then goes to its own offset.
"""

from revizor_rtl.contracts.contract import Contract
from revizor_rtl.defences.libra.slices import Slice, interleaved, saving_context, terminated
from revizor_rtl.hardening.regions.code import BRANCHES, Code, effect, is_call, is_return, refusal
from revizor_rtl.models.isa.program.exposure import Role, exposure
from revizor_rtl.models.isa.program.ir import Function, Instruction, Line, Program
from revizor_rtl.models.isa.spec.contexts import MAX_WIDTH, Level
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.support.errors import UsageError

Members = tuple[int, ...]
"""The instructions of one slice, by number, in the order of their offsets."""

_ALWAYS = Instruction("beq")
_BALANCE = "Balance it first: --pass libra does both."
_MAX_SLICES = 200_000


def fold(code: Code, contract: Contract, terminating: bool = True) -> Program:
    """With `terminating`, a short last level ends by itself, with no branches."""
    return code.rewritten(_Folder(code, contract, terminating).replace)


class _Folder:
    def __init__(self, code: Code, contract: Contract, terminating: bool) -> None:
        self.code, self._terminating = code, terminating
        _, _, self._classes, self._blocked = exposure(contract)
        self._names: dict[Members, str] = {}
        self._functions: dict[Members, Function] = {}

    def replace(self, at: int) -> tuple[list[Line], list[Function]]:
        if is_call(self.code.instructions[at]):
            lines: list[Line] = [*self.calls((at,))]
        else:
            lines = self._lines((at,), is_function=False)
        return lines, list(self._functions.values())

    def _lines(self, start: Members, is_function: bool) -> list[Line]:
        try:  # as in the paper, where every branch in a region is folded
            slices = _Walk(self, is_function, folds_public=True).slices(start)
        except UsageError:
            slices = _Walk(self, is_function, folds_public=False).slices(start)
        if is_function and any(is_call(one.instructions[0]) for one in slices):
            slices = saving_context(slices, self.code, start)
        return interleaved(terminated(slices) if self._terminating else slices)

    def check_alike(self, these: list[Instruction]) -> None:
        def kind(one: Instruction) -> object:
            role = "call" if is_call(one) else "return" if is_return(one) else bool(one.secret)
            return role, self._classes[Role.PLAIN, one.op]

        for one in these:
            is_indirect = one.op == "jalr" and not is_return(one)
            if one.op in self._blocked or is_indirect or effect(one) is Effect.TRAP:
                raise refusal(one, "may not be in a secret-dependent region")
            if kind(one) != kind(these[0]):
                raise refusal(one, f"is not balanced with `{these[0].op}` on another way", _BALANCE)

    def calls(self, here: Members) -> list[Instruction]:
        code = self.code
        these = [code.instructions[at] for at in here]
        order = [code.callees(at)[:: -1 if _is_dummy(code.instructions[at]) else 1] for at in here]
        callees = tuple(
            dict.fromkeys(at for both in sorted(order, key=len, reverse=True) for at in both)
        )
        if len(callees) > 2:
            raise refusal(these[0], "is in a slice that calls more than two functions")
        is_leaf = not any(is_call(code.instructions[at]) for at in code.reach(callees))
        if len(callees) == 1 and is_leaf:
            return [one._replace(secret=None) for one in these]

        if callees not in self._names:  # before its body, which may call it
            stem = code.name_of(callees[0]).removesuffix(".real")
            self._names[callees] = code.fresh(f"{stem}.folded")
            try:
                lines = self._lines(callees, is_function=True)
            except UsageError:
                del self._names[callees]
                raise
            self._functions[callees] = Function.of(self._names[callees], lines)
        ops = ("l.jal", "r.jal") if len(callees) == 2 else ("jal",)
        return [
            Instruction(
                ops[callees.index(code.target(at))],
                one.rd,
                symbol=self._names[callees],
                source=one.source,
            )
            for at, one in zip(here, these, strict=True)
        ]


class _Walk:
    """One attempt at a region or a function."""

    def __init__(self, folder: _Folder, is_function: bool, folds_public: bool) -> None:
        self._folder, self._code = folder, folder.code
        self._is_function, self._folds_public = is_function, folds_public
        self._slices: list[Slice] = []
        self._labels: dict[Members, list[str]] = {}  # of the places that jumps go to
        self._numbers: dict[Members, int] = {}  # of each place's slice
        self._pending: list[Members] = []

    def slices(self, start: Members) -> list[Slice]:
        self._pending.append(start)
        while self._pending:
            here = self._pending.pop()
            while here and here not in self._numbers:
                self._numbers[here] = len(self._slices)
                here = self._step(here)
                if len(here) == 1 and not self._is_function:
                    self._slices.append(Slice([self._code.jump(here[0])]))
                    here = ()
                elif here in self._numbers:
                    self._slices.append(Slice(self._going([Instruction("jal")] * len(here), here)))
        for place, labels in self._labels.items():
            self._slices[self._numbers[place]].labels.append(labels)
        return self._slices

    def _step(self, here: Members) -> Members:
        """Add the slice for these members, if they need one, and return those that follow."""
        code = self._code
        if len(self._numbers) > _MAX_SLICES or max(here) >= len(code.instructions):
            raise refusal(code.instructions[min(here) - 1], "is in a region that does not end")
        these = [code.instructions[at] for at in here]
        if all(map(_is_jump, these)):
            targets = tuple(map(code.target, here))
            while all(_is_jump(code.instructions[at]) and code.target(at) > at for at in targets):
                targets = tuple(map(code.target, targets))
            return targets if len(set(targets)) == len(here) else self._branch(here, targets)
        if all(_is_jump(one) or self._is_level(at) for at, one in zip(here, these, strict=True)):
            return self._branch(here, tuple(map(code.target, here)))

        self._folder.check_alike(these)
        if these[0].op in BRANCHES:
            these = self._going(these, tuple(map(code.target, here)))
        elif is_call(these[0]):
            these = self._folder.calls(here)
        self._slices.append(Slice(these))
        return () if is_return(these[0]) else tuple(at + 1 for at in here)

    def _is_level(self, at: int) -> bool:
        one = self._code.instructions[at]
        if one.op not in BRANCHES:
            return False
        return bool(one.secret) or (self._folds_public and self._code.target(at) > at)

    def _branch(self, here: Members, targets: Members) -> Members:
        """Algorithm 1: level-offset branches to the next level, whose blocks are returned."""
        these = [self._code.instructions[at] for at in here]
        others = [
            to if _is_jump(x) else at + 1 for at, to, x in zip(here, targets, these, strict=True)
        ]
        ways = list(zip(targets, others, strict=True))
        level = tuple(dict.fromkeys(at for both in ways for at in both))
        if len(level) > MAX_WIDTH:
            raise refusal(
                next((one for one in these if one.source), these[0]),
                f"leads to a level of {len(level)} blocks, and Libra has at most {MAX_WIDTH}",
                "Turn some nested conditions into conditions that follow each other.",
            )
        levels = [
            Level(level.index(taken), level.index(other), len(level)) for taken, other in ways
        ]
        self._slices.append(Slice([_ALWAYS if _is_jump(one) else one for one in these], levels))
        return level

    def _going(self, these: list[Instruction], place: Members) -> list[Instruction]:
        if place not in self._labels:
            self._labels[place] = [self._code.fresh() for _ in place]
            self._pending.append(place)
        pairs = zip(these, self._labels[place], strict=True)
        return [one._replace(imm=0, symbol=label) for one, label in pairs]


def _is_jump(one: Instruction) -> bool:
    return one.op == "jal" and not one.rd


def _is_dummy(one: Instruction) -> bool:
    return bool(one.secret and one.secret.is_dummy)
