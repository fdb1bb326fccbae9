"""Fence insertion (section 5.1): no transient path may lead from a source to its sinks."""

from collections.abc import Collection, Iterator, Sequence

from revizor_rtl.contracts.clause import Clause
from revizor_rtl.contracts.clauses import bpas, psf, sls
from revizor_rtl.defences.serberus.multicut import Demand, Edge, multicut
from revizor_rtl.defences.serberus.procedures import Procedure
from revizor_rtl.hardening.regions.code import is_call, members, reads, transmitted
from revizor_rtl.models.isa.program.ir import FENCE, declassifies, is_barrier
from revizor_rtl.models.isa.spec.registers import SP
from revizor_rtl.models.isa.spec.table import GROUPS

_LOADS, _STORES = ({*GROUPS[kind], *GROUPS["atomic"]} for kind in ("load", "store"))
_LOOP_WEIGHT, _MAX_LOOPS, _UNIT = 16, 8, 1 << 20

# An instruction's nodes in the transient CFG. One more stands for all other procedures.
_IN, _AT, _OUT, _RETURNED, _NODES = range(5)
_ELSEWHERE = -1


def insert_fences(
    procedure: Procedure, passed: Sequence[int], clauses: Collection[Clause], is_entry: bool
) -> Procedure:
    """`passed` are the registers that cross each of its exits."""
    code = procedure.code
    # The entry's results may be secret, and so may what is declassified, on a wrong path.
    final = [at for at in procedure.exits if is_entry and not is_call(code[at])]
    declassifying = [at for at, one in enumerate(code) if declassifies(one)]
    jumps = [at for at, one in enumerate(code) if one.op in GROUPS["jump"] and not one.rd]
    procedure = procedure.edited(
        before=dict.fromkeys(final + declassifying, (FENCE,)),
        after=dict.fromkeys(jumps * (sls.CLAUSE in clauses), (FENCE,)),
    )

    if not (demands := list(_pairs(procedure, passed, clauses))):
        return procedure
    edges = list(_transient_edges(procedure))
    tails = [divmod(edges[number].tail, _NODES) for number in multicut(edges, demands)]
    return procedure.edited(
        before={at: (FENCE,) for at, node in tails if node == _IN},
        after={at: (FENCE,) for at, node in tails if node != _IN},
    )


def _transient_edges(procedure: Procedure) -> Iterator[Edge]:
    """Any call or return may come back at the entry, or behind any call."""
    weights, exits = _weights(procedure), set(procedure.exits)
    yield Edge(_ELSEWHERE, _IN)
    for at, one in enumerate(procedure.code):
        node, following = _NODES * at, _NODES * (at + 1) + _IN
        yield Edge(node + _IN, node + _AT, weights[at])
        if is_barrier(one):
            continue
        yield Edge(node + _AT, node + _OUT)
        if at in exits:
            yield Edge(node + _OUT, _ELSEWHERE)
        if is_call(one):
            yield Edge(_ELSEWHERE, node + _RETURNED)
        if at in procedure.jumps:
            yield Edge(node + _OUT, _NODES * procedure.jumps[at] + _IN)
        if len(procedure.successors[at]) > (at in procedure.jumps):
            tail = node + (_RETURNED if is_call(one) else _OUT)
            yield Edge(tail, following, min(weights[at : at + 2]))


def _weights(procedure: Procedure) -> list[int]:
    """A fence costs more in each loop around it, and a little less the later it is."""
    successors, everything = procedure.successors, (1 << len(procedure.code)) - 1
    # The complement of the dominators is what some path has avoided.
    avoided = procedure.forward({0: everything}, lambda at, before: before & ~(1 << at))
    dominators = [everything & ~one | 1 << at for at, one in enumerate(avoided)]
    predecessors: list[list[int]] = [[] for _ in successors]
    for at, successor in ((at, n) for at, some in enumerate(successors) for n in some):
        predecessors[successor].append(at)

    loops = [0] * len(successors)
    for head, entering in enumerate(predecessors):
        pending, inside = [at for at in entering if dominators[at] >> head & 1], set()
        while pending:
            if (at := pending.pop()) not in inside:
                inside.add(at)
                pending += predecessors[at] * (at != head)
        for at in inside:
            loops[at] += 1
    return [
        _LOOP_WEIGHT ** min(depth, _MAX_LOOPS) * (_UNIT + _UNIT // dominating.bit_count())
        for depth, dominating in zip(loops, dominators, strict=True)
    ]


def _pairs(
    procedure: Procedure, passed: Sequence[int], clauses: Collection[Clause]
) -> Iterator[Demand]:
    code, forwards = procedure.code, psf.CLAUSE in clauses
    loads = [at for at, one in enumerate(code) if one.op in _LOADS]
    stores = [at for at, one in enumerate(code) if one.op in _STORES]
    constant = {at for at in loads + stores if procedure.has_constant_address(at)}
    sensitive = {at: transmitted(one) for at, one in enumerate(code)}  # NCAL-XMIT
    for at, registers in zip(procedure.exits, passed, strict=True):  # NCAL-ARG
        sensitive[at] |= registers
    for at in (at for at in stores if at in constant and code[at].rs1 != SP and not forwards):
        sensitive[at] |= 1 << code[at].rs2 & ~1  # NCAL-GLOB

    sources = [at for at in loads if forwards or at not in constant]
    # With no private stack, a mispredicted return leaves sp in another procedure's frame.
    shares_stack = not forwards and bpas.CLAUSE not in clauses
    from_stack = [at for at in loads if code[at].rs1 == SP and shares_stack]
    sinks = _dependent(procedure, sources + from_stack, sensitive)
    demands: dict[frozenset[int], list[int]] = {}
    for at in sources:
        demands.setdefault(frozenset(sinks[at]), []).append(_NODES * at + _OUT)
    if from_stack:  # CALL-XMIT
        returned = [_NODES * at + _RETURNED for at in procedure.exits if is_call(code[at])]
        demands.setdefault(frozenset().union(*map(sinks.__getitem__, from_stack)), []).extend(
            returned
        )
    if not forwards:  # NCAS-CAL and NCAS-CTRL
        readers = frozenset([*constant.intersection(loads), *procedure.exits])
        demands.setdefault(readers, []).extend(
            _NODES * n + _OUT for n in stores if n not in constant
        )
    for ends, starts in demands.items():
        if ends and starts:
            yield starts, {_NODES * at + _AT for at in ends}


def _dependent(
    procedure: Procedure, sources: Sequence[int], sensitive: dict[int, int]
) -> dict[int, set[int]]:
    """The static DFG: for each source, where a sensitive register may hold what it has loaded.

    A state has 32 fields, one for each register, with a bit for each source.
    """
    code, width, exits = procedure.code, len(sources), set(procedure.exits)
    field, own = (1 << width) - 1, {at: 1 << number for number, at in enumerate(sources)}
    slots: dict[int, int] = {}

    def held(state: int, registers: int) -> int:
        found = 0
        for register in members(registers) if state else ():
            found |= state >> width * register & field
        return found

    def step(at: int, state: int) -> int:
        one = code[at]
        slot = one.imm // procedure.isa.word_bytes
        if is_barrier(one) or at in exits:  # what crosses an exit is a sink, or is cleaned
            return 0
        if one.op in _STORES and one.rs1 == SP:
            slots[slot] = slots.get(slot, 0) | state >> width * one.rs2 & field
        if not one.rd:
            return state
        if one.op in _LOADS:
            value = own.get(at, 0) | slots.get(slot, 0) * (one.rs1 == SP)
        else:
            value = held(state, reads(one))
        return state & ~(field << width * one.rd) | value << width * one.rd

    sinks: dict[int, set[int]] = {at: set() for at in sources}
    before, states = None, list[int]()
    while sources and before != (before := dict(slots)):
        states = procedure.forward({}, step)
    for at, state in enumerate(states):
        if reached := held(state, sensitive[at]):
            for source in (source for source, bit in own.items() if reached & bit):
                sinks[source].add(at)
    return sinks
