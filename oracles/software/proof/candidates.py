"""Candidate invariants for each loop, of which Houdini keeps those that hold.

The relational ones say that a variable is the same in both executions. The others, which keep
stores in their buffers, are the instances of a few templates that hold on some concrete runs.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import lcm
from random import Random
from typing import NamedTuple

from revizor_rtl.oracles.software.proof.graph import Graph, Node, is_input
from revizor_rtl.oracles.software.proof.rehearsal import LENGTHS
from revizor_rtl.oracles.software.proof.slicing import Slice
from revizor_rtl.oracles.software.proof.state import ASTRAY, variables
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.terms import Term, Word
from revizor_rtl.oracles.software.symbolic.valuation import Key, Valuation

_LONG = (191, 259, 320)  # a bound that these runs exceed is no constant
_FAR = 1 << 16
_MAX_STEPS, _MAX_QUANTITIES, _MAX_COEFFICIENT = 2000, 14, 256


class _Sample(NamedTuple):
    valuation: Valuation
    is_long: bool


class _Column(NamedTuple):
    """A quantity, and its value at each visit to a node."""

    term: Word
    values: Sequence[int]


class Candidates(NamedTuple):
    simple: list[tuple[Node, Word]]  # each about one quantity
    relating: list[tuple[Node, Word]]


def candidates(graph: Graph, part: Slice) -> Candidates:
    samples = _sample(graph, part) if graph.loops else {}
    found = Candidates([], [])
    for node in graph.loops:
        live, seen = part.live[node], samples[node]
        quantities = _quantities(graph, part, node) if seen else []
        columns = [_Column(x, [sample.valuation(x) for sample in seen]) for x in quantities]
        short = [not sample.is_long for sample in seen]
        flags = [variable.term for location, variable in live.items() if location.is_flag]
        simple = [graph.world.same(variable.term) for variable in live.values()]
        simple += [*flags, *map(t.not_, flags)]
        simple += [fact for column in columns for fact in _bounds(column, short)]
        for kind, guesses in zip(found, (simple, list(_relations(columns, short))), strict=True):
            if ASTRAY in live:  # what a wrong path may break can still hold on the right one
                guesses += [t.or_(live[ASTRAY].term, guess) for guess in guesses]
            kind += [(node, guess) for guess in dict.fromkeys(guesses) if isinstance(guess, Term)]
    return found


def _sample(graph: Graph, part: Slice) -> dict[Node, list[_Sample]]:
    """Run the sliced graph along its architectural path."""
    world, random = graph.world, Random(0)
    samples: dict[Node, list[_Sample]] = {node: [] for node in graph.loops}
    bases = [buffer.base for buffer in world.buffers.values()]
    lengths = [
        buffer.length for buffer in world.buffers.values() if not isinstance(buffer.length, int)
    ]
    for length in (*LENGTHS, *_LONG):
        inputs: dict[Key, int] = {}
        for register in (one for one in world.registers if isinstance(one, Term)):
            is_exact = register in lengths[:1] or (not lengths and random.random() < 0.7)
            value = length if is_exact else random.choice((*LENGTHS, length))
            inputs[register.args[0], 0] = random.getrandbits(28) * 4 if register in bases else value
        inputs |= {(origin, 0): 0 for origin in world.choices}

        node: Node | None = graph.entry
        values: dict[Key, int] = {}
        for _ in range(_MAX_STEPS):
            if node is None:
                break
            world.limits.time_left()
            valuation = Valuation(inputs | values, random.getrandbits(32) + 1, vary=False)
            samples.get(node, []).append(_Sample(valuation, length in _LONG))
            edges, node = node.edges, None
            for edge in edges:
                assumed = (s.condition for s in edge.statements if not s.failure)
                if all(map(valuation, assumed)) and not valuation(edge.state[ASTRAY]):
                    live = part.live[edge.target].items() if edge.target else ()
                    values = {(v.term.args[0], 0): valuation(edge.value(at, v)) for at, v in live}
                    node = edge.target
                    break
    return samples


def _quantities(graph: Graph, part: Slice, node: Node) -> list[Word]:
    """A node's variables, and what the program compares that is a function of the inputs alone."""
    world = graph.world
    own = [variable.term for at, variable in part.live[node].items() if not at.is_flag]
    conditions = [
        condition
        for one in (node, *graph.nodes)
        for edge in one.edges
        for condition in (*(s.condition for s in edge.statements), edge.state[ASTRAY])
    ]
    found: dict[Word, None] = dict.fromkeys([*own, *(b.length for b in world.buffers.values())])
    for term in t.postorder(conditions[::-1], enter=lambda term: term.depth <= t.SMALL):
        for operand in term.args if term.op in ("eq", "ult", "slt") else ():
            buffer = world.buffer_of(operand)
            offset = t.sub(operand, buffer.base) if buffer else operand
            if is_input(offset) and not t.is_secret(offset):
                found[t.split(offset)[0] or 0] = None
    bases = variables(buffer.base for buffer in world.buffers.values())
    quantities = [x for x in found if isinstance(x, Term) and not variables([x]) & bases]
    return list(quantities[:_MAX_QUANTITIES])


def _relations(columns: list[_Column], short: list[bool]) -> Iterator[Word]:
    """Quantities whose values lie close together are ordered. Those far apart, such as an index
    and an address on the stack, are related only by equations.
    """
    for x, y in combinations(columns, 2):
        if abs(min(x.values) - min(y.values)) > _FAR:
            continue
        for low, high in ((x, y), (y, x)):
            if all(a <= b for a, b in zip(low.values, high.values, strict=True)):
                gaps = [b - a for a, b in zip(low.values, high.values, strict=True)]
                yield t.not_(t.ult(high.term, low.term))
                yield from _bounds(_Column(t.sub(high.term, low.term), gaps), short)
                break
    for x, y in combinations(columns, 2):
        sums = [a + b & t.MASK for a, b in zip(x.values, y.values, strict=True)]
        if max(sums) < max(x.values) + max(y.values):
            yield from _most(_Column(t.add(x.term, y.term), sums), short)
    if columns:
        yield from _equalities(columns)


def _most(column: _Column, short: list[bool]) -> Iterator[Word]:
    most = max(column.values)
    if most in (value for value, is_short in zip(column.values, short, strict=True) if is_short):
        yield t.not_(t.ult(most, column.term))


def _bounds(column: _Column, short: list[bool]) -> Iterator[Word]:
    """A quantity's least and greatest values, and the low bits that it never changes."""
    term, values = column
    if least := min(values):
        yield t.ult(least - 1, term)
    yield from _most(column, short)
    changing = 1 << 8
    for value in values:
        changing |= value ^ least
    if steady := (changing & -changing) - 1:
        yield t.eq(t.and_(term, steady), least & steady)


def _equalities(columns: list[_Column]) -> Iterator[Word]:
    """Each quantity that is an affine function of those before it, by Gaussian elimination."""
    rows = list(dict.fromkeys(zip(*(column.values for column in columns), strict=True)))
    rows = rows[:: len(rows) // 200 + 1]
    terms: list[Word] = [1, *(column.term for column in columns)]
    basis: list[tuple[int, list[Fraction]]] = []
    for number in range(len(terms)):
        # The quantity's values, and then which combination of the quantities they are.
        vector = [Fraction(t.signed(row[number - 1]) if number else 1) for row in rows]
        vector += [Fraction(other == number) for other in range(len(terms))]
        for pivot, known in basis:
            if factor := vector[pivot] / known[pivot]:
                vector = [a - factor * b for a, b in zip(vector, known, strict=True)]
        if (first := next((at for at in range(len(rows)) if vector[at]), None)) is not None:
            basis.append((first, vector))
            continue
        scale = lcm(*(weight.denominator for weight in vector[len(rows) :]))
        weights = [int(weight * scale) for weight in vector[len(rows) :]]
        if all(abs(weight) <= _MAX_COEFFICIENT for weight in weights[1:]):
            sides = (
                t.fold(
                    t.add,
                    (
                        t.mul(x, w * sign & t.MASK)
                        for x, w in zip(terms, weights, strict=True)
                        if w * sign > 0
                    ),
                    0,
                )
                for sign in (1, -1)
            )
            yield t.eq(*sides)
