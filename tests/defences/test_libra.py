"""Libra's semantics, its hardware, and the campaigns against it."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT, assemble, is_proved, revizor_json, target, write
from hypothesis import given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.defences.libra.defence import BALANCED, FOLDED
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.models.isa.emulator.model import Model, randomise
from revizor_rtl.models.isa.program.encoding import decode, encode
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import search, whole_paths
from revizor_rtl.oracles.software.symbolic.start import either
from revizor_rtl.oracles.software.symbolic.start import given as given_input

BY_HAND = ROOT / "tests" / "programs" / "folded.s"
DATA = "\n.data\n.balign 64\ntable: .zero 128\n"
UNBALANCED = {
    "class": "tlo.bnez a0, 0:1:2:1; mul a1, a1, a1; add a1, a1, a1; ret",
    "address": "la a2, table; tlo.bnez a0, 0:1:2:1; lw a1, 0(a2); lw a1, 64(a2); ret",
}
UNFOLDED = "s.bnez a0, 1f; addi a1, a1, 1; j 2f; .fill 16, 4, 0x13; 1: addi a1, a1, 2; j 2f; 2: ret"

SPECULATING = ["ct-cond-bpas-fault", "libra-strong-cond-psf", "ct-rsb-sls", "sct-nostl"]


def narrow(name):
    return replace(load_contract(name), window=8, nesting=2, rsb_targets="call-sites")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("lo.beq a0, a1, 0x202", 0x20B50160),
        ("LO.BEQ a0, a1, 0:1:2", 0x20B50160),
        ("lo.bnez a0, 15:15:16", 0xFE051FE0),
        ("tlo.bgt a1, a0, 0:1:2:3", 0x40B54B61),
        ("l.jal ra, . + 8", 0x008000EC),
        ("r.jal ra, . + 8", 0x008000ED),
    ],
)
def test_the_prototypes_encodings(text, word):
    image = link(assemble(f"{text}; nop; nop"), target("libra").machine, ())
    assert int.from_bytes(image.read(image.entry, 4), "little") == word
    assert encode(*decode(word)[:5]) == word


@pytest.mark.parametrize(
    "text", ["lo.beqz a0, 2:0:2", "lo.beqz a0, 0:1:17", "tlo.beqz a0, 0:1:2:8", "s.call X, f, g"]
)
def test_a_bad_operand_is_named_with_its_line(text):
    with pytest.raises(UsageError, match=r"program\.s:2: "):
        assemble(f"nop\n{text}")


@pytest.mark.parametrize("dummy", ["missing", "table"])
def test_a_dummy_must_be_code(dummy):
    with pytest.raises(UsageError, match=r"program\.s:1: s\.call names"):
        assemble(f"s.call T, f, {dummy}; f: ret" + DATA)


def test_printing_and_loading_again_changes_nothing():
    text = format_program(load_program(BY_HAND))
    assert format_program(assemble(text)) == text


@pytest.mark.parametrize("design", ["isa", "libra"])
@pytest.mark.parametrize(("a0", "a2", "count", "last"), [(1, 0, 0, 6), (-1, 1, 3, 5)])
def test_folded_code_written_by_hand(design, a0, a2, count, last):
    run = revizor_rtl.run(BY_HAND, design, registers={"a0": a0, "a2": a2})
    assert (run["trap"], run["mismatches"]) == (None, [])
    assert (run["registers"]["a0"], run["registers"]["a3"]) == (count, last)


def test_another_design_refuses_folded_code_and_ignores_marks():
    with pytest.raises(UsageError, match="libra"):
        revizor_rtl.run(BY_HAND, "baseline")
    assert revizor_rtl.run(write("p.s", "mark 1; li a0, 4"), "baseline")["registers"]["a0"] == 4


@pytest.mark.parametrize("design", ["isa", "libra"])
def test_an_offset_outside_its_level_is_illegal(design):
    run = revizor_rtl.run(write("p.s", ".word 0x40b50160; nop; nop; nop"), design)
    assert ("illegal" in run["trap"], run["mismatches"]) == (True, [])


@given(
    st.integers(0, 1 << 32),
    st.sampled_from([FOLDED, FOLDED, BALANCED]),
    st.sampled_from(["libra-weak", "libra-strong", "arch-seq", *SPECULATING]),
)
@settings(max_examples=100)
def test_unicorn_and_the_symbolic_semantics_agree_event_for_event(seed, profile, name):
    """Every campaign compares the RTL's results with Unicorn's."""
    case = generate(stream(3, seed), Features.select(["faults"] * (seed % 2)), profile)
    image = link(case.program, target("libra").machine, case.inputs, all_registers=False)
    model, contract = Model(2_000_000), narrow(name)
    model.load(image)
    packed = randomise(image.pack_input(case.template), image.free_bytes(case.template), seed)
    (path,) = whole_paths(image, contract, given_input(image, packed), Limits())
    events = [(e.pc, e.source, e.value, e.depth) for e in path.trace]
    assert events == model.inspect(contract, packed).trace


@pytest.mark.parametrize(
    ("text", "weak", "strong"),
    [
        ("tlo.bnez a0, 0:1:2:1; addi a1, a1, 1; xor a2, a2, a2; ret", None, None),
        (UNFOLDED, None, "slice"),
        (UNBALANCED["class"], "class", "class"),
        (UNBALANCED["address"], "address", "address"),
        ("tlo.bltz a0, 0:1:2:1; declassify a0; declassify a0; beqz a0, 1f; nop; 1:", None, None),
        ("bnez a0, 1f; 1: ret", "outcome", "outcome"),
        ("tlo.bnez a0, 0:1:2:1; li a1, 1; li a1, 2; div a2, a1, a1; ret", "rs1", "rs1"),
        (
            "lo.bnez a0, 0:1:2; tlo.beqz a1, 0:0:2:1; tlo.beqz a1, 0:0:1:1; nop; nop; ret",
            "class",
            "level",
        ),
    ],
)
def test_check_decides_both_observers(text, weak, strong):
    program = write("p.s", text + DATA)
    for contract, exposes in (("libra-weak", weak), ("libra-strong", strong)):
        report = revizor_rtl.check(program, contract, secret=["a0"])
        assert report["verdict"] == ("leak" if exposes else "secure")
        assert exposes in [leak["exposes"] for leak in report["leaks"]] or not exposes
        if "declassify" not in text:
            assert is_proved(text + DATA, contract, ["a0"]) == (not exposes)


def test_a_users_classes_decide_what_is_balanced():
    text = "classes:\n  all: {of: [alu, multiply], dummy: addi}\nobservation: [{expose: slice}]\n"
    program = write("p.s", UNBALANCED["class"])
    assert revizor_rtl.check(program, write("c.yaml", text), secret=["a0"])["verdict"] == "secure"


@given(st.integers(0, 1 << 32), st.sampled_from(SPECULATING))
@settings(max_examples=30)
def test_merged_wrong_paths_through_folded_code_leak_when_unicorns_do(seed, name):
    case = generate(stream(3, seed, 10), Features.select(), FOLDED)
    image = link(case.program, target("libra").machine, case.inputs, all_registers=False)
    model, contract, free = Model(2_000_000), narrow(name), image.free_bytes(case.template)
    model.load(image)
    a = randomise(image.pack_input(case.template), free, seed)
    b = model.siblings(replace(contract, execution=frozenset()), a, free, 2, seed)[0][-1]
    first, second = model.run(contract, [a, b])
    found = search(image, contract, either(image, a, b), Limits(), first_only=True)
    assert bool(found.violations) == (first.trace != second.trace)
    assert found.violations or not found.coverage.undecided


@pytest.mark.parametrize("prove", [False, True])
@pytest.mark.parametrize(("offset", "verdict"), [(0, "secure"), (1, "leak")])
def test_a_wrong_path_keeps_to_its_level_offset(offset, verdict, prove):
    text = f"""la a2, table; andi a1, a1, 60; add a1, a1, a2; beqz zero, 1f
        tlo.beqz zero, {offset}:0:2:2; nop; nop; lw a3, 0(a2); lw a3, 0(a1); 1: fence; ret"""
    report = revizor_rtl.check(write("p.s", text + DATA), "ct-cond", secret=["a1"], prove=prove)
    assert report["verdict"] == verdict


@pytest.mark.parametrize(
    "call",
    [
        "l.jal ra, f; divu t1, t0, t0",
        "tlo.beqz zero, 1:1:2:2; jal ra, f; jal ra, f; fence; divu t1, t0, t0",
    ],
)
def test_a_return_may_be_sent_behind_any_call_of_folded_code(call):
    rest = "fence; mv t0, a0; jal ra, f; fence; mv ra, s2; ret; f: ret; ret"
    program = write("p.s", f"main: mv s2, ra; li t0, 0; {call}; {rest}")
    assert [x["cause"] for x in revizor_rtl.check(program, "sct", secret=["a0"])["leaks"]] == [
        "rsb"
    ]


def test_a_level_offset_call_is_on_the_shadow_stack():
    program = write(
        "p.s", "main: mv s2, ra; r.jal ra, f; divu t0, a0, a0; mv ra, s2; ret; f: ret; ret"
    )
    assert revizor_rtl.check(program, "sct", secret=["a0"])["verdict"] == "leak"


LOOP = """main: beqz a2, 2f
1:  lbu t0, 0(a1); tlo.bnez t0, 0:1:2:2
    addi t1, t0, 1; {}
    sb t1, 0(a1); sb t1, {}(a1)
    addi a1, a1, 1; addi a2, a2, -1; bnez a2, 1b
2:  ret"""


@pytest.mark.parametrize(
    ("other", "offset", "verdict"),
    [("xori t1, t0, 5", 0, "secure"), ("mul t1, t0, t0", 0, "leak"), ("nop", 1, "leak")],
)
def test_a_proof_covers_folded_regions_for_every_length(other, offset, verdict):
    program = write("p.s", LOOP.format(other, offset))
    report = revizor_rtl.check(program, "libra-strong", secret=["a1[a2]"], prove=True)
    assert (report["verdict"], report["bounds"] if verdict == "secure" else []) == (verdict, [])


def test_it_keeps_libra_strong_at_every_width():
    code, report = revizor_json("fuzz", "--contract", "libra-strong", "-n", 150, "--seed", 1)
    assert (code, report["design"], report["profile"]) == (0, "libra", "folded")
    assert report["compared"] > 0.9 * report["executions"]
    exercised = report["exercised"]
    assert all(exercised["events"].values())
    assert all(exercised["offsets"].values()), exercised["offsets"]


@pytest.mark.parametrize(("contract", "include"), [("ct-seq", []), ("libra-strong", ["faults"])])
def test_it_keeps_its_contracts_with_its_assertions_on(contract, include):
    design = write("d.toml", 'extends = "libra"\nassertions = true\n')
    report = revizor_rtl.fuzz(contract, design, programs=80, seed=1, include=include)
    assert (report["verdict"], report["error"]) == ("none", None)


def test_it_still_predicts_outside_regions():
    report = revizor_rtl.fuzz("ct-seq", "libra", programs=20, seed=1)
    assert {"pht", "btb", "rsb"} <= set(report["exercised"]["squashes"])


def test_balanced_code_that_is_not_folded_leaks():
    options = {"programs": 10, "seed": 1, "nonstop": True}
    found = {x["signature"]: x for x in revizor_rtl.fuzz("libra-weak", **options)["findings"]}
    finding = found["sequential:path:predictor:pht-outcome"]
    assert finding["stage"] is None
    assert revizor_rtl.reproduce(finding["path"])["verdict"] == "violation"
    assert Path(revizor_rtl.report(finding["path"])["path"]).exists()


@pytest.mark.parametrize(
    ("text", "stage"),
    [*((text, "balancing") for text in UNBALANCED.values()), (UNFOLDED, "folding")],
)
def test_software_is_blamed_for(text, stage):
    file = write("p.s", text + DATA)
    report = revizor_rtl.fuzz("libra-strong", file=file, secret=["a0"], programs=20, seed=1)
    (finding,) = report["findings"]
    assert (finding["blame"], finding["stage"]) == ("software", stage)


def test_fetch_does_not_run_past_a_trap_in_a_region():
    """Behind the trap, one way is long and the other is not."""
    far = "j 1f; j 2f; 1: nop; nop; .fill 64, 4, 0x13; 2: nop; nop"
    text = f"lo.bnez a0, 0:1:2; lw a1, 0(zero); lw a1, 0(zero); {far}"
    guarded = write("p.s", f"bnez a2, 3f; {text}; 3: ret")
    options = {"secret": ["a0"], "public": ["a2"], "programs": 20, "seed": 1}
    assert revizor_rtl.fuzz("libra-strong", file=guarded, **options)["findings"] == []
