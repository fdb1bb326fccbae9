"""SeMPE's semantics, its hardware, and the campaigns against it."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import assemble, is_proved, revizor_json, target, write
from hypothesis import given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import dump_contract, load_contract
from revizor_rtl.defences.sempe.defence import MULTIPATH, NESTED
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.models.isa.emulator.model import Model, randomise
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import whole_paths
from revizor_rtl.oracles.software.symbolic.start import given as given_input

DATA = "\n.data\n.balign 64\n.size table, 8\ntable: .zero 128\n"
BOTH = """la a5, table; li a1, 1; li a2, 2; li a3, 3
sjmp.bnez a0, 1f
  addi a1, a1, 10; addi a3, a3, 10; sb a1, 0(a5); sb a1, 2(a5); j 2f
1: addi a2, a1, 20; addi a3, a3, 20; sb a2, 1(a5); sb a2, 2(a5)
2: eosjmp
ret"""


def nest(depth):
    opening = "".join(f"sjmp.bnez a0, .L{n}; addi a1, a1, 1\n" for n in range(depth))
    return opening + "".join(f".L{n}: eosjmp\n" for n in reversed(range(depth))) + "ret"


def test_the_two_instructions_are_hints():
    image = link(assemble("SJMP.BGT a0, a1, 1f; 1: EOSJMP"), target("sempe").machine, ())
    words = [int.from_bytes(image.read(image.entry + 4 * n, 4), "little") for n in range(3)]
    assert words == [0x5E103013, 0x00A5C263, 0x5E203013]


def test_printing_and_loading_again_changes_nothing():
    text = format_program(assemble("main: sjmp.bnez a0, end; nop; end: eosjmp; ret"))
    assert "sjmp.bne a0, zero, " in text
    assert format_program(assemble(text)) == text


def test_a_hint_takes_no_operands():
    with pytest.raises(UsageError, match=r"program\.s:2: eosjmp: takes no operands"):
        assemble("nop\neosjmp a0")


@pytest.mark.parametrize("design", ["isa", "sempe", "baseline"])
@pytest.mark.parametrize(
    ("a0", "registers", "one_path"), [(0, [11, 2, 13], "0b000b"), (7, [1, 21, 23], "001515")]
)
def test_registers_go_by_the_outcome_and_both_paths_store(design, a0, registers, one_path):
    run = revizor_rtl.run(write("p.s", BOTH + DATA), design, registers={"a0": a0}, dump=["table"])
    assert (run["trap"], run["mismatches"]) == (None, [])
    assert [run["registers"][name] for name in ("a1", "a2", "a3")] == registers
    assert run["memory"]["table"][:6] == (one_path if design == "baseline" else "0b1515")


@pytest.mark.parametrize("design", ["isa", "sempe"])
@pytest.mark.parametrize(
    ("text", "trap"),
    [
        (nest(30), None),
        (nest(31), "jbTable overflow"),
        ("eosjmp", "eosjmp with no sjmp"),
        ("sjmp; nop; bnez a0, 1f; 1: eosjmp", "eosjmp with no sjmp"),
        ("j 1f; sjmp; 1: bnez a0, 2f; 2: eosjmp", "eosjmp with no sjmp"),
        ("sjmp.bnez a0, . + 6; nop; nop", "misaligned jump"),
    ],
    ids=["deepest", "overflow", "unmatched", "no-branch", "passed-by", "misaligned"],
)
def test_traps(design, text, trap):
    run = revizor_rtl.run(write("p.s", text), design)
    assert run["mismatches"] == []
    assert trap in run["trap"] if trap else (run["trap"], run["registers"]["a1"]) == (None, 30)


def test_either_outcome_takes_as_long():
    program = write("p.s", BOTH + DATA)

    def cycles(design):
        return {revizor_rtl.run(program, design, registers={"a0": n})["cycles"] for n in (0, 1)}

    assert (len(cycles("sempe")), len(cycles("no-spec"))) == (1, 2)


@given(
    st.integers(0, 1 << 32),
    st.sampled_from([NESTED, MULTIPATH, MULTIPATH]),
    st.sampled_from(["sempe", "sempe-cond-bpas-fault", "arch-cond"]),
    st.sampled_from(["sempe", "baseline"]),
)
@settings(max_examples=60)
def test_unicorn_and_the_symbolic_semantics_agree_event_for_event(seed, profile, name, design):
    case = generate(stream(3, seed), Features.select(["faults"] * (seed % 2)), profile)
    image = link(case.program, target(design).machine, case.inputs, all_registers=False)
    model, contract = Model(500_000), replace(load_contract(name), window=32, nesting=1)
    model.load(image)
    packed = randomise(image.pack_input(case.template), image.free_bytes(case.template), seed)
    (path,) = whole_paths(image, contract, given_input(image, packed), Limits())
    events = [(e.pc, e.source, e.value, e.depth) for e in path.trace]
    assert events == model.inspect(contract, packed).trace


def either(first="nop", second="nop", after="nop", condition="bnez a0"):
    return (
        f"la a5, table; andi a4, a0, 60; add a4, a4, a5; sjmp.{condition}, 1f\n"
        f"{first}; j 2f\n1: {second}\n2: eosjmp\n{after}\nret{DATA}"
    )


@pytest.mark.parametrize(
    ("text", "leak"),
    [
        (either("lw a1, 0(a5); div a1, a1, a1", "mul a2, a0, a0"), None),
        (either(first="lw a1, 0(a4)"), (2, "address")),
        (either(second="sw a1, 0(a4)"), (3, "address")),
        (either(first="divu a1, a0, a2"), (2, "rs1")),
        (either(second="rem a1, a2, a0"), (3, "rs2")),
        (either(first="lw a1, 0(a4)", condition="beqz zero"), (2, "address")),
        (either(second="beqz a0, 2f; nop"), (3, "outcome")),
        (either("addi a5, a5, 4", after="lw a1, 0(a5)"), (5, "address")),
        (either("addi a5, a5, 4", "addi a5, a5, 4", after="lw a1, 0(a5)"), None),
        (either("mv a5, a4", "lw a1, 0(a5)"), None),
        (either("sw a4, 0(a5)", "lw a1, 0(a5); lw a1, 0(a1)"), (3, "address")),
    ],
    ids=range(11),
)
def test_check_follows_both_paths(text, leak):
    report = revizor_rtl.check(write("p.s", text), "sempe", secret=["a0"])
    assert report["verdict"] == ("leak" if leak else "secure")
    assert [(one["line"], one["exposes"]) for one in report["leaks"]] == [leak] * bool(leak)
    assert is_proved(text, "sempe", ["a0"]) == (not leak)


def test_other_contracts_see_a_branch():
    program = write("p.s", either())
    for options in ({}, {"design": "sempe"}):
        (leak,) = revizor_rtl.check(program, "ct-seq", secret=["a0"], **options)["leaks"]
        assert leak["exposes"] == "outcome"


def test_check_says_what_traps():
    report = revizor_rtl.check(write("p.s", nest(31)), "sempe", secret=["a0"])
    assert report["verdict"] == "unknown"
    assert "jbTable overflow" in report["reason"]
    report = revizor_rtl.check(write("p.s", either("lw a1, 0(a2)")), "sempe", secret=["a0"])
    assert "not chosen" in report["reason"]


@pytest.mark.parametrize("prove", [False, True])
def test_a_return_with_a_secure_jump_open_is_unknown(prove):
    program = write("p.s", "sjmp.beqz a0, 1f; ret; 1: divu a0, a0, a0; eosjmp; ret")
    report = revizor_rtl.check(program, "sempe", secret=["a0"], prove=prove)
    assert (report["verdict"], "paths have met" in report["reason"]) == ("unknown", True)


@pytest.mark.parametrize(
    ("after", "verdict"), [("lbu t0, 0(a4)", "secure"), ("div t0, a1, a1", "leak")]
)
@pytest.mark.parametrize("contract", ["sempe", "sempe-cond"])
def test_a_proof_covers_a_loop_inside_a_secure_jump(contract, after, verdict):
    text = f"""main: la a4, table; sjmp.bnez a0, 2f
        1: addi a1, a1, 1; addi a2, a2, -1; bnez a2, 1b
        2: eosjmp; {after}; ret{DATA}"""
    report = revizor_rtl.check(write("p.s", text), contract, secret=["a0"], prove=True, unroll=4)
    assert (report["verdict"], report["bounds"] if verdict == "secure" else []) == (verdict, [])


def test_the_contract_survives_being_stored():
    contract = load_contract("sempe")
    assert load_contract(write("c.yaml", dump_contract(contract))) == contract


def test_it_keeps_sempe_with_both_outcomes_at_every_depth():
    code, report = revizor_json("fuzz", "--contract", "sempe", "-n", 100, "--seed", 1)
    assert (code, report["design"], report["profile"]) == (0, "sempe", "nested")
    assert report["compared"] > 0.9 * report["executions"]
    exercised = report["exercised"]
    assert all(exercised["events"].values()), exercised["events"]
    assert (len(exercised["depths"]), all(exercised["depths"])) == (30, True)


@pytest.mark.parametrize(
    ("contract", "profile", "include"),
    [("ct-seq", None, []), ("sempe", "multipath", ["faults"]), ("sempe", None, ["faults"])],
)
def test_it_keeps_its_contracts_with_its_assertions_on(contract, profile, include):
    design = write("d.toml", 'extends = "sempe"\nassertions = true\n')
    options = {"programs": 80, "seed": 1, "include": include, "profile": profile}
    report = revizor_rtl.fuzz(contract, design, **options)
    assert (report["verdict"], report["error"]) == ("none", None)


@pytest.mark.parametrize("profile", ["nested", "multipath"])
def test_the_same_programs_leak_without_it(profile):
    report = revizor_rtl.fuzz("sempe", "no-spec", programs=20, seed=1, profile=profile)
    (finding,) = report["findings"]
    assert (finding["cause"], finding["blame"]) == ("sequential", "hardware")
    assert (
        profile == "multipath" or finding["signature"] == "sequential:branch:predictor:pht-outcome"
    )
    assert revizor_rtl.reproduce(finding["path"])["verdict"] == "violation"
    assert revizor_rtl.reproduce(finding["path"], design="sempe")["verdict"] == "none"
    assert Path(revizor_rtl.report(finding["path"])["path"]).exists()


def test_software_is_blamed_for_a_secret_address_on_the_false_path():
    file = write("p.s", either(first="lw a1, 0(a4)", condition="beqz zero"))
    report = revizor_rtl.fuzz("sempe", file=file, secret=["a0"], programs=20, seed=1)
    (finding,) = report["findings"]
    assert finding["signature"].startswith("software:sequential:load:")


def test_a_campaign_with_no_secure_jumps_is_inconclusive():
    report = revizor_rtl.fuzz("sempe", programs=3, seed=1, profile="general")
    assert (report["verdict"], "secure jump" in report["reason"]) == ("inconclusive", True)
