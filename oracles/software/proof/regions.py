"""A region behind a branch whose outcome the contract hides, as edges of the product program.

The two executions may take different ways through it. So all ways are run together, each on its own
state and under its guard, and what they expose in one step is one term. An edge ends where they
have all met. A branch inside the region whose outcome is exposed makes two edges of one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from revizor_rtl.contracts.contract import Atom, Source
from revizor_rtl.models.isa.spec.hart import Hart
from revizor_rtl.models.isa.spec.operations import WRITES, Effect
from revizor_rtl.oracles.software.proof.effects import Effects, Statement, Stretch
from revizor_rtl.oracles.software.proof.state import State
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.limits import Undecided
from revizor_rtl.oracles.software.symbolic.semantics import Step
from revizor_rtl.oracles.software.symbolic.terms import Term, Word

_MAX_EDGES = 64
Place = tuple[int, Hart]


class _Way(NamedTuple):
    guard: Word
    place: Place
    state: State


def through_region(
    effects: Effects, pc: int, hart: Hart, state: State
) -> Iterator[tuple[Stretch, Place]]:
    """The contract does not speculate."""
    world = effects.world
    pending = [(Stretch([], state), [_Way(1, (pc, hart), state)])]
    splits, last = 1, effects.instructions + world.limits.instructions
    while pending:
        following = list(_step(effects, *pending.pop()))
        splits += len(following) - 1
        if splits > _MAX_EDGES or effects.instructions > last:
            where = world.image.locate(pc)
            raise Undecided(
                f"the region at {where} has a loop of unknown length, or too many paths"
            )
        for edge, ways in following:
            if ways[1:]:
                pending.append((edge, ways))
            else:
                yield Stretch(edge.statements, ways[0].state), ways[0].place


def _expose(
    effects: Effects,
    edge: Stretch,
    guards: Sequence[Word],
    steps: Sequence[Step],
    atoms: Sequence[Atom],
) -> None:
    for atom in atoms:
        seen = [effects.world.semantics.observations(step, [atom])[0][1] for step in steps]
        effects.expose(edge, steps[0].op, [(atom.source, t.chosen(guards, seen))])


def _step(
    effects: Effects, edge: Stretch, ways: list[_Way]
) -> Iterator[tuple[Stretch, list[_Way]]]:
    semantics, guards = effects.world.semantics, [way.guard for way in ways]
    steps = [
        semantics.begin(effects.fetch(way.place[0]), way.state.registers, way.place[1])
        for way in ways
    ]
    op = steps[0].op
    if len({(x.op.leakage_class, x.op.before, x.op.after, x.op.hides_outcome) for x in steps}) > 1:
        raise Undecided(f"the ways of a region are not balanced at {semantics.image.locate(op.pc)}")
    # Whatever the contract exposes, the product needs the same addresses.
    _expose(effects, edge, guards, steps, [*dict.fromkeys([*op.before, Atom(Source.ADDRESS)])])
    for way, step in zip(ways, steps, strict=True):
        _execute(effects, edge, way, step)

    if op.effect is not Effect.BRANCH or op.hides_outcome:
        yield edge, _moved(effects, edge, ways, steps)
        return
    taken = t.chosen(guards, [step.taken for step in steps])
    effects.expose(edge, op, [(Source.OUTCOME, taken)])
    for outcome in (1, 0):
        if (condition := t.eq(taken, outcome)) != 0:
            own = Stretch([*edge.statements, Statement(condition)], edge.state)
            copies = [way._replace(state=way.state.copy()) for way in ways]
            yield own, _moved(effects, own, copies, [replace(x, taken=outcome) for x in steps])


def _execute(effects: Effects, edge: Stretch, way: _Way, step: Step) -> None:
    """What one way needs is needed only under its guard."""
    op, state, calls = step.op, way.state, way.place[1].calls
    own = Stretch([], state)
    if op.is_return:
        effects.require_caller(own, step, calls)
    operand = {Effect.JALR: step.target, Effect.CONTEXT: step.a}.get(op.effect)
    is_known = not (isinstance(operand, Term) or step.is_secure or op.declassifies)
    if not is_known or not effects.execute(own, step, calls):
        where = effects.world.image.locate(op.pc)
        raise Undecided(f"a proof cannot follow {where} inside a secret-dependent region")
    for condition, failure in own.statements:
        if failure:
            effects.require(edge, t.or_(t.not_(way.guard), condition), failure)
    if op.effect in WRITES:
        state.stored_under(way.guard, step.address, (op.pc, calls))


def _moved(effects: Effects, edge: Stretch, ways: list[_Way], steps: list[Step]) -> list[_Way]:
    moved: list[tuple[_Way, Step]] = []
    for way, step in zip(ways, steps, strict=True):
        if step.op.rd:
            way.state.registers[step.op.rd] = step.result
        for taken in (1, 0):
            if (guard := t.and_(way.guard, t.eq(step.taken, taken))) != 0:
                hart = effects.world.semantics.move(settled := replace(step), way.place[1], taken)
                assert isinstance(settled.target, int)
                state = way.state.copy() if taken else way.state
                moved.append((_Way(guard, (settled.target, hart), state), settled))
    _expose(effects, edge, [x.guard for x, _ in moved], [x for _, x in moved], steps[0].op.after)

    met: dict[Place, _Way] = {}
    for way, _ in moved:
        if other := met.get(way.place):
            way = _Way(
                t.or_(way.guard, other.guard), way.place, way.state.merged(way.guard, other.state)
            )
        met[way.place] = way
    return list(met.values())
