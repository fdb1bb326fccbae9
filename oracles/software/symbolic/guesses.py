"""The wrong guesses that a contract's clauses allow at one instruction, for every engine.

No guess is dropped for being right, or the shape of the trace would expose that it was.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.contracts.clause import Clause, Instead, Point
from revizor_rtl.models.isa.spec.hart import Hart
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.semantics import Semantics, Step, extend
from revizor_rtl.oracles.software.symbolic.terms import Word


class Guess(NamedTuple):
    """Where a wrong path starts, and when it can."""

    clause: Clause
    pc: int
    hart: Hart
    result: Word | None  # of the instruction. None where the engine reads it from its stores.
    condition: Word = 1
    value: int = 0  # the clause's own, that it has guessed


class Guesses:
    def __init__(self, semantics: Semantics) -> None:
        self._semantics, self._contract = semantics, semantics.contract
        clauses = sorted(self._contract.execution, key=lambda clause: (clause.instead, clause))
        self._clauses = {point: [x for x in clauses if point in x.at] for point in Point}

    def after_trap(self, step: Step, hart: Hart) -> list[Guess]:
        """Without actors, no data lies behind a load that traps, and so none is forwarded."""
        clauses = (x for x in self._clauses[Point.TRAP] if x.instead is Instead.NEXT)
        return [Guess(x, *self._semantics.onward(step.op, hart), 0) for x in clauses]

    def after(self, step: Step, hart: Hart) -> Iterator[Guess]:
        """If the step is open, its operands are settled as for `Semantics.move`."""
        op, semantics = step.op, self._semantics
        if op.point is None or not (clauses := self._clauses[op.point]):
            return
        condition = step.accesses if op.point is Point.LOAD else t.not_(step.traps)
        if op.is_return:  # the one that ends the run is never mispredicted
            condition = t.and_(condition, t.ne(step.target, semantics.image.exit))
        following, onward = semantics.onward(op, hart)
        for clause in clauses if condition != 0 else ():
            if clause.instead is Instead.OTHER_WAY:
                yield from self._other_ways(clause, step, hart, condition)
            elif clause.instead is Instead.VALUES:
                yield from (
                    Guess(clause, following, onward, extend(op, x), condition, x)
                    for x in clause.values
                )
            elif clause.is_of_loads:
                yield Guess(clause, following, onward, None, condition)
            elif clause.instead is Instead.NEXT:
                calls = semantics.move(replace(step), hart, 0).calls
                yield Guess(clause, following, onward._replace(calls=calls), step.result, condition)
            else:
                right = semantics.move(replace(step), hart, 0)
                # It goes only to landing pads, but their labels may not fit.
                has_pads = not op.is_return and self._contract.btb_targets == "landing-pads"
                wrong = right._replace(needs_pad=op.expects_pad and has_pads)
                for pc in self._targets(step, hart):
                    yield Guess(clause, pc, wrong, step.result, condition)

    def _other_ways(
        self, clause: Clause, step: Step, hart: Hart, executes: Word
    ) -> Iterator[Guess]:
        is_one_way = step.op.imm & self._semantics.misalignment or (
            step.op.skips_nothing and not hart.contexts
        )
        taken = 1 if is_one_way else step.taken
        for goes, condition in ((0, taken), (1, t.not_(taken))):
            if condition != 0:
                wrong = self._semantics.move(other := replace(step), hart, goes)
                assert isinstance(other.target, int)
                yield Guess(clause, other.target, wrong, 0, t.and_(executes, condition))

    def _targets(self, step: Step, hart: Hart) -> Sequence[int]:
        semantics, image = self._semantics, self._semantics.image
        targets: dict[str, Sequence[int]] = {
            "any": semantics.code,
            "address-taken": image.jump_targets,
            "landing-pads": image.landing_pads if step.op.expects_pad else semantics.code,
            "call-sites": image.return_sites,
            "caller": [semantics.caller(hart.calls)],
        }
        return targets[
            self._contract.rsb_targets if step.op.is_return else self._contract.btb_targets
        ]
