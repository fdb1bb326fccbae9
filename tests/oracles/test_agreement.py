"""Unicorn, the symbolic semantics and the RTL agree on generated programs."""

from dataclasses import replace
from random import Random

import pytest
from helpers import target
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import SEQUENTIAL, Atom, Contract, Property, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.builder import SANDBOX
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import STATEMENT_BYTES, STATEMENTS_AT
from revizor_rtl.models.isa.emulator.model import Model, Status, randomise
from revizor_rtl.models.isa.program.inputs import Pointer
from revizor_rtl.models.isa.program.ir import Instruction
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.policy import Policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.registers import GP, REGISTERS
from revizor_rtl.models.rtl.sim.environment import Environment
from revizor_rtl.models.rtl.sim.simulator import Simulator
from revizor_rtl.oracles.software.symbolic import terms as t
from revizor_rtl.oracles.software.symbolic.executor import Coverage
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import search, whole_paths
from revizor_rtl.oracles.software.symbolic.semantics import Semantics
from revizor_rtl.oracles.software.symbolic.smt import Smt
from revizor_rtl.oracles.software.symbolic.solver import Solver
from revizor_rtl.oracles.software.symbolic.start import Unknowns, either
from revizor_rtl.oracles.software.symbolic.start import given as given_input
from revizor_rtl.oracles.software.symbolic.traces import Traces
from revizor_rtl.oracles.software.symbolic.valuation import Valuation

CT = load_contract("ct-seq").observation
SEEDS = st.integers(0, 1 << 32)
MACHINES = st.sampled_from([Machine(), Machine(), Machine(pmp=False, misaligned_traps=False)])
ATOMS = st.builds(
    Atom,
    st.sampled_from([source for source in Source if source is not Source.MEMORY]),
    property=st.sampled_from(list(Property)),
    mask=st.sampled_from([t.MASK, 0x8000_00F3]),
)


def contracts(observations):
    return st.builds(
        Contract,
        st.just("drawn"),
        observations,
        st.frozensets(st.sampled_from(list(all_clauses()))),
        window=st.integers(1, 12),
        nesting=st.sampled_from([1, 2, 3, 64]),
        btb_targets=st.sampled_from(["address-taken", "landing-pads", "landing-pads", "any"]),
        rsb_targets=st.sampled_from(["call-sites", "call-sites", "caller", "any"]),
        shadow_stack=st.booleans(),
        passes_fences=st.sampled_from([False, False, True]),
        forwarding=st.sampled_from(["window", "since-fence"]),
    )


def drawn_case(seed, statements, machine):
    """A generated program with landing pads here and there, its image, and a random input."""
    random = Random(seed)
    features = Features.select(["faults"] * (seed % 3 == 0))
    case = generate(random.randbytes(STATEMENTS_AT + STATEMENT_BYTES * statements), features)
    pad = Instruction("auipc")
    program = case.program.rewrite(lambda i: [pad, i] if random.random() < 0.1 else [i])
    image = link(program, machine, case.inputs, all_registers=False)
    free = image.free_bytes(case.template)
    model = Model(20_000)
    model.load(image)
    packed = randomise(image.pack_input(case.template), free, seed)
    return replace(case, program=program), image, model, packed


class OnePath(Traces):
    def may_fork(self, pc):
        return False


def symbolic_run(case, image, contract, packed):
    """Follow an input's path with every input a variable. Returns the path and the valuation."""
    values = image.unpack_input(packed, case.template)
    pointers = {n: v for n, v in values.registers.items() if isinstance(v, Pointer)}
    fixed = dict.fromkeys(set(range(GP + 1, 32)) - set(image.registers), 0) | pointers
    unknowns = Unknowns(Subject(case.program, Policy(fixed, symbols={SANDBOX: False}), 0), image)
    known = {(t.Origin(REGISTERS[n]), 0): v for n, v in values.registers.items() if n not in fixed}
    known |= {(t.Origin(SANDBOX), at): byte for at, byte in enumerate(values.memory[SANDBOX])}
    valuation, paths = Valuation(known), []
    semantics = Semantics(image, contract, whole_traces=True)
    OnePath(semantics, Solver(Limits()), Coverage(), paths.append).run(unknowns.start, valuation)
    return paths[0], valuation


def z3_agrees(valuation, terms, expected):
    """Whether Z3 finds that the terms have these values, once the inputs have theirs."""
    smt, claims = Smt(), [t.eq(x, value) for x, value in zip(terms, expected, strict=True)]
    inputs = [x for x in t.postorder(claims) if x.op in ("variable", "element")]
    settings = [t.eq(x, valuation(x)) for x in inputs]
    return 0 not in claims and smt.solve([*settings, *claims], 120) is not None


@pytest.mark.parametrize("design", ["baseline", "picorv32"])
@given(seed=SEEDS)
@settings(max_examples=25)
def test_unicorn_z3_and_the_rtl_compute_the_same(design, seed):
    core = target(design)
    case, image, model, packed = drawn_case(3 * seed + (design != "baseline"), 16, core.machine)
    unicorn = model.inspect(SEQUENTIAL, packed, trace=False)
    simulator = Simulator(core.build, ())
    simulator.load(image)
    rtl = simulator.record(Environment(), [], packed, 1_000_000, events=False)
    registers = [unicorn.result.outcome.registers[n] for n in image.registers]
    assert [rtl.result.outcome.registers[n] for n in image.registers] == registers
    assert rtl.changes == unicorn.changes

    path, valuation = symbolic_run(case, image, SEQUENTIAL, packed)
    assert path.thread.clock == unicorn.result.instructions
    terms = [path.thread.registers[n] for n in image.registers]
    terms += [path.memory.load(at, 4, {}) for at in unicorn.changes]
    expected = [*registers, *unicorn.changes.values()]
    assert list(map(valuation, terms)) == expected
    assert z3_agrees(valuation, terms, expected)


@given(SEEDS, contracts(st.lists(ATOMS, min_size=1, max_size=5).map(tuple)), MACHINES)
@settings(max_examples=300)
def test_traces_of_a_given_input_agree_event_for_event(seed, contract, machine):
    _, image, model, packed = drawn_case(seed, 12, machine)
    unicorn = model.inspect(contract, packed)
    assume(unicorn.result.status == Status.ENDED)
    (path,) = whole_paths(image, contract, given_input(image, packed), Limits())
    assert [(e.pc, e.source, e.value, e.depth) for e in path.trace] == unicorn.trace


@given(SEEDS, st.sampled_from(["arch-seq", "ct-cond", "ct-bpas", "ct-psf-fault"]), ATOMS)
@settings(max_examples=30)
def test_symbolic_traces_have_unicorns_values_in_z3(seed, name, atom):
    contract = load_contract(name)
    contract = replace(contract, window=6, observation=(*contract.observation, atom))
    case, image, model, packed = drawn_case(seed, 8, Machine())
    trace = model.inspect(contract, packed).trace
    path, valuation = symbolic_run(case, image, contract, packed)
    assert [(e.pc, e.source, valuation(e.value), e.depth) for e in path.trace] == trace
    assert z3_agrees(valuation, [e.value for e in path.trace], [e.value for e in trace])


OBSERVATIONS = st.sampled_from(
    [CT, CT, CT, load_contract("mem-seq").observation, load_contract("pc-seq").observation]
)


@given(SEEDS, contracts(OBSERVATIONS), MACHINES)
@settings(max_examples=250)
def test_directives_separate_two_inputs_exactly_when_their_traces_differ(seed, contract, machine):
    """Forward consistency, and the merging of wrong paths, against Unicorn's rollbacks."""
    case, image, model, a = drawn_case(seed, 10, machine)
    weaker = replace(contract, execution=frozenset()) if seed % 4 else replace(contract, nesting=1)
    b = model.siblings(weaker, a, image.free_bytes(case.template), 2, seed)[0][-1]
    first, second = model.run(contract, [a, b])
    assume(first.status == second.status == Status.ENDED)

    found = search(image, contract, either(image, a, b), Limits(), first_only=True)
    assert bool(found.violations) == (first.trace != second.trace)
    assert found.violations or not found.coverage.undecided
    for violation in (v for v in found.violations if v.clock):
        side = violation.valuation.values[t.Origin("side", True), 0]
        inputs = zip((b, a) if side else (a, b), violation.scripts, strict=True)
        (x, seen), (y, also) = (model.follow(contract, *one, violation.clock) for one in inputs)
        assert x.status == y.status == Status.ENDED
        assert seen != also
