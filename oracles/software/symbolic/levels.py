"""`Levels`: two executions that may go different ways at a branch whose outcome the contract hides.

Every way is followed at once, an instruction at a time, each under its guard. What they expose in
one step is one term, so the question is still whether a term differs between two executions. Ways
merge where they meet, and the cost is the slices times their width, not the number of paths.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from revizor_rtl.contracts.contract import Atom, Source
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.executor import Thread
from revizor_rtl.oracles.software.symbolic.lockstep import Lockstep, Parted
from revizor_rtl.oracles.software.symbolic.memory import Store, Transient
from revizor_rtl.oracles.software.symbolic.semantics import Op, Step, extend
from revizor_rtl.oracles.software.symbolic.terms import Word
from revizor_rtl.oracles.software.symbolic.wrong_paths import Obligation

_Way = tuple[Thread, Step]


def _chosen(ways: Sequence[_Way], value: Callable[[Step], Word]) -> Word:
    return t.chosen([thread.guard for thread, _ in ways], [value(step) for _, step in ways])


class Levels(Lockstep):
    """For a contract with leakage classes and no speculation. Within a region, the path's thread
    stands for its `ways`, whose stores are `transient` until they have all met.
    """

    def step(self, thread: Thread, op: Op) -> bool:
        if not thread.ways and (thread.hart.prefixed or not op.hides_outcome):
            return super().step(thread, op)
        ways = self._begin(thread.ways or (replace(thread, guard=1),))
        if self._ends(ways):
            return False
        moved = [after for way in self._decided(ways) for after in self._move(*way)]
        self._show_next(ways[0][1].op, moved)
        self._meet(thread, moved)
        return True

    def _begin(self, threads: Iterable[Thread]) -> list[_Way]:
        """Judge what the ways expose, and keep those of one class."""
        semantics, ways = self.semantics, []
        for one in threads:
            op = semantics.fetch(one.pc)
            if op is None or one.pc == self.image.exit:
                raise Parted  # the trace of one way ends before another's
            step = semantics.begin(op, one.registers, one.hart)
            ways.append((one, step))

        self._ask(ways, Source.CLASS, lambda step: step.op.leakage_class)
        while len({step.op.leakage_class for _, step in ways}) > 1:
            first = ways[0][1].op.leakage_class
            is_first = self.decide(t.eq(_chosen(ways, lambda step: step.op.leakage_class), first))
            ways = [way for way in ways if (way[1].op.leakage_class == first) == is_first]
        if len({(step.op.before, step.op.after) for _, step in ways}) > 1:
            raise Parted  # the contract's other atoms tell members of the class apart
        for atom in ways[0][1].op.before:
            self._ask(ways, atom.source, partial(self._seen, atom))
        return ways

    def _seen(self, atom: Atom, step: Step) -> Word:
        return self.semantics.observations(step, [atom])[0][1]

    def _ask(self, ways: Sequence[_Way], source: Source, value: Callable[[Step], Word]) -> None:
        chosen = _chosen(ways, value)
        if t.is_secret(chosen) and chosen not in self.path.cleared:
            odd = next((s for _, s in ways if value(s) != value(ways[0][1])), ways[0][1])
            self._judge(Obligation(odd.op.pc, None, source, chosen))

    def _settle(self, condition: Word) -> bool:
        """Decide for both executions, which is complete only if they cannot differ on it."""
        if t.is_secret(condition) and condition not in self.path.cleared and not self.violations:
            self._judge(Obligation(self.path.thread.pc, None, None, condition))
        return self.decide(condition)

    def _ends(self, ways: Sequence[_Way]) -> bool:
        if not self._settle(_chosen(ways, lambda step: step.traps)):
            return False
        return not self._trap(*next(way for way in ways if way[1].traps != 0))

    def _decided(self, ways: list[_Way]) -> list[_Way]:
        """Make all of the path's decisions, before anything changes."""
        op = ways[0][1].op
        if op.effect is Effect.BRANCH and not op.hides_outcome:
            taken = int(self._settle(_chosen(ways, lambda step: step.taken)))
            for _, step in ways:
                step.taken = taken
        for _, step in ways:
            is_indirect = step.op.effect in (Effect.JALR, Effect.CONTEXT)
            if (
                step.op.declassifies
                or step.op.hint
                or step.op.is_atomic
                or (is_indirect and not isinstance(step.a, int))
            ):
                raise Parted
        return ways

    def _move(self, thread: Thread, step: Step) -> list[Thread]:
        op, semantics, transient = step.op, self.semantics, thread.transient
        if op.effect is Effect.LOAD:
            raw = self.path.memory.load(step.address, op.size, transient)
            step.result = t.ite(t.or_(step.accesses, step.traps), extend(op, raw), 0)
        elif op.effect is Effect.STORE:
            store = Store(self.path.thread.clock + 1, op.pc, step.address, op.size, step.b)
            transient = {**transient, store: t.or_(step.accesses, step.traps)}
        if any(atom.source is Source.RESULT for atom in op.after):
            raise Parted

        outcomes: list[tuple[int, Word]] = [(0, 1)]
        if op.effect in (Effect.BRANCH, Effect.LEVEL_BRANCH):
            outcomes = [(1, step.taken), (0, t.not_(step.taken))]
        moved = []
        for taken, condition in outcomes:
            if (guard := t.and_(thread.guard, condition)) == 0:
                continue
            hart = semantics.move(settled := replace(step), thread.hart, taken)
            registers = list(thread.registers)
            if op.rd:
                registers[op.rd] = step.result
            assert isinstance(settled.target, int)
            moved.append(
                Thread(settled.target, registers, 0, hart, transient=transient, guard=guard)
            )
        return moved

    def _show_next(self, op: Op, moved: list[Thread]) -> None:
        ways = [(one, Step(op, 0, 0, one.pc, contexts=one.hart.contexts)) for one in moved]
        for atom in op.after:
            self._ask(ways, atom.source, partial(self._seen, atom))

    def _meet(self, thread: Thread, moved: list[Thread]) -> None:
        met: dict[object, Thread] = {}
        for one in moved:
            key = one.pc, one.hart
            met[key] = _merged(one, met[key]) if key in met else one
        first, *others = met.values()
        thread.pc, thread.hart = first.pc, first.hart
        thread.clock += 1
        thread.ways = (first, *others) if others else ()
        if others:
            return
        thread.registers[:] = first.registers
        for store, present in first.transient.items():
            if present != 1:
                old = self.path.memory.load(store.address, store.size, {})
                store = replace(store, value=t.ite(present, store.value, old))
            self.path.memory.write(store)


def _merged(a: Thread, b: Thread) -> Thread:
    pairs = zip(a.registers, b.registers, strict=True)
    return replace(
        a,
        registers=[x if x is y else t.ite(a.guard, x, y) for x, y in pairs],
        transient=_merged_stores(a.guard, a.transient, b.transient),
        guard=t.or_(a.guard, b.guard),
    )


def _merged_stores(is_first: Word, first: Transient, second: Transient) -> Transient:
    """Two stores of one step to one place become one."""
    merged: dict[Store, Word] = {}
    others: dict[tuple[int, Word, int], list[Store]] = {}
    for store in second:
        others.setdefault((store.clock, store.address, store.size), []).append(store)
    for store, present in first.items():
        if not (same := others.get((store.clock, store.address, store.size))):
            merged[store] = t.and_(is_first, present)
        else:
            other = same.pop()
            value = t.ite(is_first, store.value, other.value)
            merged[replace(store, value=value)] = t.ite(is_first, present, second[other])
    merged |= {s: t.and_(t.not_(is_first), second[s]) for rest in others.values() for s in rest}
    return dict(sorted(merged.items(), key=lambda entry: entry[0].clock))
