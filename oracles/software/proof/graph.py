"""The product program as a graph: a node at each branch that depends on an input.

An edge is the code from one such branch to the next, executed symbolically, so calls are inlined
and loops with constant counts are unrolled. What differs between two arrivals at a node becomes a
variable of that node, and its edges are executed again, until nothing changes.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from revizor_rtl.contracts.contract import Clause, Source
from revizor_rtl.models.isa.spec.operations import Effect
from revizor_rtl.oracles.software.proof.rehearsal import Site
from revizor_rtl.oracles.software.proof.state import (
    ASTRAY,
    Extent,
    Location,
    State,
    World,
    variables,
)
from revizor_rtl.oracles.software.symbolic import caveats
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.limits import Undecided
from revizor_rtl.oracles.software.symbolic.semantics import Calls, Op, Step, extend
from revizor_rtl.oracles.software.symbolic.terms import MASK, SMALL, Origin, Term, Word

_MAX_CALLS, _MAX_NODES = 32, 2000
_CLOCK_CHECK = 0xFFF


class Statement(NamedTuple):
    condition: Word
    failure: str = ""  # what it means if an obligation fails; empty for an assumption


class Variable(NamedTuple):
    """A location holds `base + term`. A pointer into a buffer has its start as the base."""

    term: Term
    base: Word


@dataclass(eq=False)
class Edge:
    statements: list[Statement]
    state: State  # at its end
    target: "Node | None" = None  # None where the run ends
    returns: bool = False

    def value(self, location: Location, variable: Variable) -> Word:
        return t.sub(self.state[location], variable.base)


@dataclass(eq=False)
class Node:
    number: int
    site: Site
    state: State
    variables: dict[Location, Variable] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)


def is_local(origin: Origin) -> bool:
    """Whether a variable is a node's or an edge's. No input has a space in its name."""
    return " " in origin.name


def is_input(x: Word) -> bool:
    """Whether a term is small, and has one value throughout a run."""
    if isinstance(x, int):
        return True
    return x.depth <= SMALL and not any(map(is_local, variables([x])))


class Graph:
    """Raises `Undecided` for a program that it cannot represent."""

    def __init__(self, world: World) -> None:
        self.world, self._semantics, self._image = world, world.semantics, world.image
        self._mispredicts = Clause.COND in world.semantics.contract.execution
        self.instructions = 0
        self.notes: dict[str, None] = {}
        self._nodes: dict[Site, Node] = {}
        self._stale: deque[Node] = deque()

        self.entry = Node(0, (self._image.entry, ()), State(world, list(world.registers)))
        edge = Edge([], self.entry.state.copy())
        for atom in self._semantics.initial:
            for number in self._image.registers:
                seen = self._semantics.seen(atom, world.registers[number])
                self._require(edge, world.same(seen), "a secret is in a register at the start")
        self.entry.edges = [self._run(edge, *self.entry.site)]
        while self._stale:
            node = self._stale.popleft()
            node.edges = self._leave(node)
        self.nodes, self.loops = self._walk()

    def _walk(self) -> tuple[list[Node], list[Node]]:
        """The nodes that can be reached, and enough of them to cut every cycle."""
        nodes = {self.entry: None}
        loops: dict[Node, None] = {}
        stack = [(self.entry, iter(self.entry.edges))]
        while stack:
            if (edge := next(stack[-1][1], None)) is None:
                stack.pop()
            elif edge.target in nodes:
                loops |= {node: None for node, _ in stack if node is edge.target}
            elif edge.target:
                nodes[edge.target] = None
                stack.append((edge.target, iter(edge.target.edges)))
        return list(nodes), list(loops)

    def _leave(self, node: Node) -> list[Edge]:
        pc, calls = node.site
        op, before, edges = self._fetch(pc), node.state.copy(), []
        step = self._semantics.begin(op, before.registers, calls)
        if op.effect is Effect.BRANCH:
            ways = [(pc + op.imm & MASK, step.taken), (pc + 4, t.not_(step.taken))]
        else:
            seen = {x for _, x in t.cases(step.target, 64) if isinstance(x, int)}
            seen |= self.world.rehearsed.get(node.site, set())
            ways = [
                (at, t.eq(step.target, at)) for at in sorted(seen) if self._semantics.is_code(at)
            ]
            if not ways:
                raise Undecided(
                    f"the indirect jump at {self._image.locate(pc)} has no known target"
                )

        for target, condition in ways:
            edge = Edge([], before.copy())
            self._observe(edge, step)
            if op.effect is Effect.JALR:
                listed = t.fold(t.or_, (one for _, one in ways), 0)
                self._require(edge, listed, f"the jump at {self._image.locate(pc)} may go anywhere")
            if op.effect is Effect.BRANCH and self._mispredicts:
                edge.state[ASTRAY] = t.or_(edge.state[ASTRAY], t.not_(condition))
            else:
                edge.statements.append(Statement(condition))
            self._finish(edge, step)
            edges.append(self._run(edge, target, self._semantics.calls_after(op, calls)))
        return edges

    def _run(self, edge: Edge, pc: int, calls: Calls) -> Edge:
        """Extend an edge up to the next node, or to the end of the run."""
        state, limits, start = edge.state, self.world.limits, self.instructions
        while pc != self._image.exit:
            op = self._fetch(pc)
            self.instructions += 1
            if not self.instructions & _CLOCK_CHECK:
                limits.time_left()
            if self.instructions - start > limits.instructions or len(calls) > _MAX_CALLS:
                raise Undecided(
                    f"the program recurses, or does not end, at {self._image.locate(pc)}"
                )
            if op.is_plain:
                second = state.registers[op.rs2] if op.second is None else op.second
                state.registers[op.rd] = op.function(state.registers[op.rs1], second)
                pc += 4
                continue

            step = self._semantics.begin(op, state.registers, calls)
            if op.is_return and self._semantics.contract.shadow_stack:
                stays = t.not_(self._semantics.breaks_shadow_stack(step, calls))
                failure = caveats.of_stray_return(op, self._image)
                self._require(edge, t.or_(state[ASTRAY], stays), failure)
            if op.is_return and not isinstance(step.target, int):
                caller = self._semantics.caller(calls)
                failure = caveats.of_stray_return(op, self._image)
                self._require(edge, t.eq(step.target, caller), failure)
                self._observe(edge, step)
                step.target, step.traps = caller, 0
            if not isinstance(step.target, int) or self._may_go_either_way(step, state):
                edge.target = self._arrive((pc, calls), state)
                return edge
            if not self._execute(edge, step, calls):
                return edge
            pc, calls = step.target, self._semantics.calls_after(op, calls)
        edge.returns = True
        return edge

    def _fetch(self, pc: int) -> Op:
        op = self._semantics.ops.get(pc) or self._semantics.fetch(pc)
        if op is None or self._semantics.is_unsupported(op) or pc & 3:
            raise Undecided(f"there is no RV32IM instruction at {self._image.locate(pc)}")
        return op

    def _may_go_either_way(self, step: Step, state: State) -> bool:
        """Whether a branch needs a node although its outcome is known.

        A wrong side that starts with a fence goes nowhere. But on a path that is wrong already, a
        loop may have missed its end, and must not be unrolled.
        """
        op = step.op
        if op.effect is not Effect.BRANCH or not self._mispredicts:
            return False
        other = self._semantics.fetch(op.pc + (4 if step.taken else op.imm) & MASK)
        return state[ASTRAY] != 0 or (other is not None and other.effect is not Effect.FENCE)

    def _execute(self, edge: Edge, step: Step, calls: Calls) -> bool:
        """Return whether the edge goes on."""
        op, state = step.op, edge.state
        self._observe(edge, step)
        if isinstance(step.traps, Term) and op.effect in (Effect.LOAD, Effect.STORE):
            self._require_access(edge, step, (op.pc, calls))
        if step.traps == 1:
            edge.returns, text = caveats.aborts(op), caveats.of_trap(op, self._image)
            if op.effect in (Effect.LOAD, Effect.STORE) and self._semantics.is_mapped(step) != 1:
                text = caveats.of_stray_access(op, self._image)
            if edge.returns:
                self.notes[text] = None
            elif state[ASTRAY] == 0:
                raise Undecided(text)
            else:
                self._require(edge, state[ASTRAY], text)
            if state[ASTRAY] == 0:
                return False
            if op.effect in (Effect.BRANCH, Effect.JAL, Effect.JALR):
                raise Undecided(f"the jump at {self._image.locate(op.pc)} is misaligned")
            edge.statements.append(Statement(state[ASTRAY]))
            step.result = 0
        elif op.effect is Effect.LOAD:
            step.result = extend(op, state.load(step.address, op.size, (op.pc, calls)))
        elif op.effect is Effect.STORE:

            def require(condition: Word, what: str) -> None:
                where = self._image.locate(op.pc)
                self._require(edge, condition, f"the store at {where} may leave {what}")

            state.store(step.address, op.size, step.b, (op.pc, calls), require)
        elif op.effect is Effect.FENCE:
            edge.statements.append(Statement(t.not_(state[ASTRAY])))
            if state[ASTRAY] == 1:
                return False
            state.settle()
        elif op.declassifies and op.rs1:
            released = t.and_(self.world.unknown(1), t.bounds(step.a)[2])
            state.registers[op.rs1] = t.ite(state[ASTRAY], step.a, released)
        self._finish(edge, step)
        return True

    def _require_access(self, edge: Edge, step: Step, site: Site) -> None:
        """The architectural path must not trap, except in a buffer that its caller would align."""
        op, astray, place = step.op, edge.state[ASTRAY], self.world.destination(step.address, site)
        stray = caveats.of_stray_access(op, self._image)
        if isinstance(place, Extent):
            if op.effect is Effect.LOAD:  # a store must stay inside on every path
                stray = caveats.of_overrun(op.pc, self._image)
                self._require(edge, t.or_(astray, place.holds(step.address, op.size)), stray)
            return
        self._require(edge, t.or_(astray, self._semantics.is_mapped(step)), stray)
        aligned = t.eq(t.and_(step.address, op.size - 1), 0)
        self._require(edge, t.or_(astray, aligned), caveats.of_trap(op, self._image))

    def _finish(self, edge: Edge, step: Step) -> None:
        self._expose(edge, step.op, self._semantics.observations(step, step.op.after))
        if step.op.rd:
            edge.state.registers[step.op.rd] = step.result

    def _observe(self, edge: Edge, step: Step) -> None:
        """Whatever the contract exposes, the product needs one path and the same addresses."""
        shape = [(Source.ADDRESS, step.address), (Source.TARGET, step.target)]
        if step.op.effect is Effect.BRANCH:
            shape = [(Source.OUTCOME, step.taken)]
        covered = (Source.ADDRESS, Source.TARGET, Source.OUTCOME)
        atoms = [atom for atom in step.op.before if atom.source not in covered]
        self._expose(edge, step.op, shape + self._semantics.observations(step, atoms))

    def _expose(self, edge: Edge, op: Op, seen: list[tuple[Source, Word]]) -> None:
        for source, value in seen:
            if t.is_secret(value):
                failure = f"the {source} at {self._image.locate(op.pc)} may depend on a secret"
                self._require(edge, self.world.same(value), failure)

    def _require(self, edge: Edge, condition: Word, failure: str) -> None:
        if condition != 1:
            edge.statements.append(Statement(condition, failure))

    def _arrive(self, site: Site, state: State) -> Node:
        if is_new := site not in self._nodes:
            if len(self._nodes) >= _MAX_NODES:
                raise Undecided(f"the program has more than {_MAX_NODES:,} branches, once inlined")
            self._nodes[site] = Node(len(self._nodes) + 1, site, state.copy())
        node = self._nodes[site]
        places = dict.fromkeys([*node.state.locations(), *state.others])
        changed = [self._widen(node, location, state[location], is_new) for location in places]
        if (is_new or any(changed)) and node not in self._stale:
            self._stale.append(node)
        return node

    def _widen(self, node: Node, location: Location, value: Word, is_new: bool) -> bool:
        """Make a location general enough to hold `value` too, and return whether it changed."""
        held, variable = node.state[location], node.variables.get(location)
        if variable is None and held == value and (not is_new or is_input(value)):
            return False
        buffer = None if location.is_flag else self.world.buffer_of(value)
        base = buffer.base if buffer and buffer is self.world.buffer_of(held) else 0
        if variable and variable.base in (0, base):
            return False

        name = f"node {node.number} {location.kind} {location.at} {'offset' if base else ''}"
        term = t.variable(Origin(name, not location.is_flag), 0, 1 if location.is_flag else MASK)
        assert isinstance(term, Term)
        node.variables[location], node.state[location] = Variable(term, base), t.add(base, term)
        return True
