"""What each observation and execution clause does and does not tell apart."""

from dataclasses import replace

import pytest
from helpers import loaded_model, values, write

from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import SEQUENTIAL, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.models.isa.emulator.model import Status, randomise
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.program.stubs import REGISTER_BLOCK_WORDS
from revizor_rtl.models.rtl.manifest.schema import SpeculationSpec
from revizor_rtl.oracles.hardware.equivalence import Relation, compare

TRANSMIT = "add t1, a0, gp\nlw t1, 0(t1)\n"
# Each exposes a0 on the wrong path of one clause, and on no other.
GADGETS = {
    "cond": f"beqz zero, 1f\n{TRANSMIT}1:",
    "bpas": f"sw a0, 0(gp)\nli a0, 0\nfence\nsw zero, 0(gp)\nlw a0, 0(gp)\n{TRANSMIT}",
    "psf": f"sw a0, 64(gp)\nlw a0, 0(gp)\n{TRANSMIT}",
    "btb": f"la t2, 1f\njr t2\nfence\n{TRANSMIT}1:",
    "rsb": f"mv s0, ra\ncall f\nmv ra, s0\nret\nf: ret\nfence\n{TRANSMIT}ret",
    "sls": f"j 1f\n{TRANSMIT}1:",
    "fault": f"lw t0, 1(gp)\n{TRANSMIT}",
}


def separates(contract, text, a, b, **bounds):
    model, image = loaded_model(text)
    contract = replace(load_contract(contract), **bounds)
    first, second = model.run(contract, [image.pack_input(a), image.pack_input(b)])
    assert first.status == second.status == Status.ENDED
    return first.trace != second.trace


def leaks_a0(contract, text, **bounds):
    return separates(contract, text, values(a0=0), values(a0=4), **bounds)


@pytest.mark.parametrize(
    ("text", "exposed_by"),
    [
        ("beqz a0, 1f\nnop\n1:", {"pc", "loads+stores+pc", "ct", "arch"}),
        ("beqz a0, 1f\n1:", {"loads+stores+pc", "ct", "arch"}),
        (TRANSMIT, {"mem", "loads+stores+pc", "ct", "arch"}),
        ("add t1, a0, gp\nsb zero, 0(t1)", {"mem", "loads+stores+pc", "ct", "arch"}),
        ("remu t1, t1, a0", {"ct", "arch"}),
        ("mul t1, a0, a0\nsw t1, 0(gp)", {"arch"}),
    ],
)
def test_observation_clauses(text, exposed_by):
    clauses = ["pc", "mem", "loads+stores+pc", "ct", "arch"]
    assert {clause for clause in clauses if leaks_a0(f"{clause}-seq", text)} == exposed_by


def test_arch_exposes_a_loaded_value_even_into_x0():
    a, b = values(b"\1"), values(b"\2")
    assert separates("arch-seq", "lb zero, 0(gp)", a, b)
    assert not separates("arch-seq", "lb zero, 1(gp)", a, b)
    assert not separates("ct-seq", "lb zero, 0(gp)", a, b)


@pytest.mark.parametrize(
    ("atom", "same", "different"),
    [
        ("expose: rs1, property: zero", 9, 0),
        ("expose: rs1, property: sign", 9, 1 << 31),
        ("expose: rs1, property: alignment", 9, 6),
        ("expose: rs1, property: bit-length", 7, 8),
        ("expose: rs1, property: weight", 0x1100, 7),
        ("expose: rs1, property: line", 31, 32),
        ("expose: operands, mask: 0xf0", 0xF0F, 0x15),
        ("expose: result", -5 & 0xFFFFFFFF, 6),
    ],
)
def test_finer_atoms(atom, same, different):
    contract = write("c.yaml", f"observation: [{{{atom}, of: multiply}}]")
    text = "xor a1, a0, a1\nmul a0, a0, a0"
    assert not separates(contract, text, values(a0=5), values(a0=same))
    assert separates(contract, text, values(a0=5), values(a0=different))


@pytest.mark.parametrize(
    ("other", "exposed_by"),
    [
        ("add a1, a2, a3", set()),
        ("sub a1, a2, a3", {"opcode"}),
        ("add a1, a2, a4", {"dependencies"}),
    ],
)
def test_atoms_that_do_not_expose_the_path(other, exposed_by):
    text = f"beqz a0, 1f\nadd a1, a2, a3\nret\n1: {other}\nret"
    exposed = {
        source
        for source in ("opcode", "dependencies")
        if leaks_a0(write("c.yaml", f"observation: {source}"), text)
    }
    assert exposed == exposed_by


WITHOUT_ACTORS = [x for x in all_clauses() if x not in ("meltdown", "leftover")]


@pytest.mark.parametrize("clause", WITHOUT_ACTORS)
def test_each_execution_clause_opens_its_own_gadget_only(clause):
    assert not leaks_a0("ct-seq", GADGETS[clause])
    opening = [
        c for c in all_clauses() if leaks_a0(f"ct-{c}", GADGETS[clause], window=32, nesting=1)
    ]
    assert opening == [clause]


@pytest.mark.parametrize("clause", WITHOUT_ACTORS)
def test_wrong_paths_leave_no_result_behind(clause):
    model, image = loaded_model(GADGETS[clause].replace(TRANSMIT, "li a5, 7\nsw a5, 8(gp)\n"))
    packed = [image.pack_input(values(a0=4))]
    (plain,) = model.run(SEQUENTIAL, packed)
    (speculative,) = model.run(replace(load_contract(f"ct-{clause}"), nesting=2), packed)
    assert bytes(speculative.outcome) == bytes(plain.outcome)
    assert speculative.instructions == plain.instructions


def test_a_fence_and_the_window_end_a_wrong_path():
    assert not leaks_a0("ct-cond", f"beqz zero, 1f\nfence\n{TRANSMIT}1:")
    text = f"beqz zero, 1f\nnop\nnop\n{TRANSMIT}1:"
    assert [leaks_a0("ct-cond", text, window=window) for window in (3, 4)] == [False, True]


def test_the_window_is_per_path():
    text = f"beqz zero, 1f\nbnez zero, 2f\n{TRANSMIT}1: ret\n2: j 2b"
    assert leaks_a0("ct-cond", text, window=3, nesting=2)


NESTED = f"beqz zero, 1f\nbeqz zero, 1f\n{TRANSMIT}1:"


def test_nesting():
    assert [leaks_a0("ct-cond", NESTED, nesting=nesting) for nesting in (1, 2)] == [False, True]


def test_a_pair_is_retraced_as_deeply_as_the_core_speculates():
    model, image = loaded_model(NESTED)
    contract = load_contract("ct-cond")
    pair = image.pack_input(values(a0=0)), image.pack_input(values(a0=4))
    cores = [SpeculationSpec(window=w, nesting=n) for w, n in ((8, 1), (2, 2), (8, 2))]
    relations = [compare(model, contract, core, *pair).relation for core in cores]
    assert relations == [Relation.EQUAL, Relation.EQUAL, Relation.SEPARATED]


def test_two_loads_may_disagree_about_one_store():
    text = "sw a0, 0(gp)\nfence\nsw zero, 0(gp)\nlw a0, 0(gp)\nlw a1, 0(gp)\nxor a0, a0, a1\n"
    assert leaks_a0("ct-bpas", text + TRANSMIT)


def test_a_load_may_bypass_an_older_store_and_not_a_younger_one():
    model, image = loaded_model(
        "li t0, 1\nsb t0, 0(gp)\nsb t0, 1(gp)\nlh t1, 0(gp)\ndiv t1, t1, t0"
    )
    trace = model.inspect(load_contract("ct-bpas"), image.pack_input(values(b"\7\7"))).trace
    dividends = [seen.value for seen in trace if seen.source is Source.RS1]
    assert sorted(dividends) == [0x101, 0x107, 0x701, 0x707]


def test_a_wrong_path_goes_on_past_a_trap_and_its_load_gives_zero():
    assert leaks_a0("ct-cond", f"beqz zero, 1f\nlw t0, 0(zero)\n.word 1\necall\n{TRANSMIT}1:")
    assert not leaks_a0("ct-cond", f"beqz zero, 1f\nlw a0, 1(gp)\n{TRANSMIT}1:")


def test_the_final_return_never_mispredicts():
    assert not leaks_a0("ct-rsb-sls", f"ret\n{TRANSMIT}ret")


def test_jump_targets_can_be_narrowed():
    assert not leaks_a0("ct-btb", GADGETS["btb"], btb_targets="address-taken")
    assert leaks_a0(
        "ct-btb", f"la t2, 1f\nla t3, 2f\njr t2\n2: {TRANSMIT}1:", btb_targets="address-taken"
    )
    elsewhere = f"mv s0, ra\ncall f\n{TRANSMIT}1: mv ra, s0\nret\nf: la ra, 1b\nret"
    for targets in ("caller", "call-sites"):
        assert not leaks_a0("ct-rsb", GADGETS["rsb"], rsb_targets=targets)
        assert leaks_a0("ct-rsb", elsewhere, rsb_targets=targets)


@pytest.mark.parametrize(
    ("text", "machine", "trap"),
    [
        ("sh a0, 1(gp)", {}, 6),
        ("sh a0, 1(gp)", {"misaligned_traps": False}, NO_TRAP),
        ("lw a0, 0(zero)", {}, 5),
        ("lw a0, 0(zero)", {"pmp": False}, NO_TRAP),
        ("sw a0, 0(ra)", {}, 7),
        ("jr gp", {}, 1),
        ("jr gp", {"pmp": False}, 2),
        ("jr 2(ra)", {}, 0),
        (".word 0x00010001", {}, 2),  # two compressed nops, which Unicorn would run
        ("ebreak", {}, 3),
    ],
)
def test_traps_follow_the_machine(text, machine, trap):
    model, image = loaded_model(text, **machine)
    run = model.inspect(SEQUENTIAL, image.pack_input(values(a0=0x1234)))
    assert run.result.outcome.trap == trap
    assert bool(run.changes) == (text.startswith("sh") and trap == NO_TRAP)


def test_a_new_program_replaces_the_old_translation():
    model, _ = loaded_model("li a0, 1")
    for number in (2, 3):
        _, image = loaded_model(f"li a0, {number}")
        model.load(image)
        assert (
            model.run(SEQUENTIAL, [image.pack_input(values())])[0].outcome.registers[10] == number
        )


def test_taint_follows_bytes_through_memory_and_wrong_paths():
    text = "lbu t0, 5(gp)\nsw t0, 16(gp)\nlw t1, 16(gp)\ndivu t1, t1, a1\nlw t2, 8(gp)\n"
    model, image = loaded_model(text + "beqz zero, 1f\ndivu t2, t2, zero\n1:")

    def exposed(contract):
        mask = model.inspect(load_contract(contract), image.pack_input(values())).exposed
        return [at for at, byte in enumerate(mask) if byte]

    gp, a1, memory = range(12, 16), range(44, 48), 4 * REGISTER_BLOCK_WORDS
    assert exposed("ct-seq") == [*gp, *a1, memory + 5]
    assert exposed("ct-cond") == [*gp, *a1, memory + 5, *range(memory + 8, memory + 12)]


def test_a_branch_to_the_next_instruction_shows_only_in_its_outcome():
    model, image = loaded_model("beqz a0, 1f\n1:")
    masks = (
        model.inspect(load_contract(name), image.pack_input(values())).exposed
        for name in ("pc-seq", "ct-seq")
    )
    assert [mask[40] for mask in masks] == [0, 0xFF]


def test_siblings_vary_all_that_the_trace_does_not_show():
    model, image = loaded_model("andi t0, a0, 0x7c\nadd t0, t0, gp\nlw t0, 0(t0)")
    like, contract = values(a0=0, a1=0), load_contract("ct-seq")
    free = image.free_bytes(like)
    base = randomise(image.pack_input(like), free, 1)
    inputs, _ = model.siblings(contract, base, free, 64, 1)
    registers = [image.unpack_input(packed, like).registers for packed in inputs]

    assert len(set(inputs)) == 64
    assert len({result.trace for result in model.run(contract, inputs)}) == 1
    assert len({r[10] & 0x7C for r in registers}) == 1
    assert len({r[10] for r in registers}) > 4  # the bits that the mask removes
    assert {0, 0xFFFFFFFF} & {r[11] for r in registers}  # boundary values
