"""Causes and signatures come from experiments on the design."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import REGRESSIONS, ROOT, installed, revizor, tiny, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.causes.properties import Dependence
from revizor_rtl.fuzzer.harness.causes.steps import Point
from revizor_rtl.fuzzer.harness.causes.transient import find_suspects
from revizor_rtl.fuzzer.harness.causes.trial import Rig, Trial
from revizor_rtl.fuzzer.harness.replay import replay
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.signatures import is_among, matches
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.isa.program.ir import NOP, RET, Function, Instruction, Program
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.mutants import builtin_mutants
from revizor_rtl.models.rtl.sim.environment import Environment, Setting

MUTANTS = builtin_mutants()
X, Y = 0x1234_5678, 0x9ABC_DEF1
ALL = 0xFFFF_FFFF

WRONG_SLTU = ("{31'b0, a < o}; 4", "{31'b0, a <= o}; 4")
WRONG_XOR = ("4: r = a ^ o;", "4: r = a ^ o ^ 32'(a[31]);")
HANGS_AFTER_A_STORE = (
    "assign retire = live && !stall && !trap;",
    """logic stored_q; always_ff @(posedge clk) if (retire || !rst_n) stored_q <= rst_n && st_op;
    assign retire = live && !stall && !trap && !(stored_q && i[6:0] == 7'h63);""",
)


def signatures(design, programs, contract="ct-seq", **options):
    options = {"seed": 1, "nonstop": True, "minimize": False} | options
    report = revizor_rtl.fuzz(contract, design, programs=programs, **options)
    return {finding["signature"] for finding in report["findings"]}, set(report["accepted"])


def zero(x, y):
    return not x or not y


@pytest.mark.parametrize(
    ("behaviour", "first", "second", "name"),
    [
        (zero, (0, Y), (X, Y), "zero"),
        (lambda x, y: (y & 31) // 4, (X, 1), (X, 9), "amount"),
        (lambda x, y: y.bit_length(), (X, 5), (X, Y), "rs2-bit-length"),
        (lambda x, y: y >> 8 == 0, (X, 5), (X, Y), "rs2-bit-length"),
        (lambda x, y: x >> 31, (X, Y), (Y, Y), "rs1-sign"),
        (lambda x, y: x == y, (X, X), (X, Y), "equal"),
        (lambda x, y: x == X, (X, 7), (Y, 7), "rs1=0x12345678"),
        (lambda x, y: (x, y) == (X, Y), (X, Y), (X, 3), "operands=0x12345678/0x9abcdef1"),
        (lambda x, y: x * 7 + y >> 9 & 3, (0, 0), (0, 512), "operands"),
        # A rare trigger keeps its name beside a common one, which also tells these apart.
        (lambda x, y: (zero(x, y), x ^ y == ALL), (X, X ^ ALL), (0, Y), "complement"),
        (lambda x, y: (zero(x, y), x ^ y == ALL), (X, Y), (0, Y), "zero"),
    ],
)
def test_the_property_that_decides_is_named(behaviour, first, second, name):
    dependence = Dependence(lambda points: [behaviour(x, y) for x, y, _ in points], 32)
    assert dependence.name([Point(*first), Point(*second)], lambda _: None) == name


@pytest.mark.parametrize("seed", [1, 2])
def test_one_sequential_bug_has_one_signature_and_its_advice_admits_no_speculation(seed):
    design = MUTANTS["zero-skipping-multiplier"].write(Path("mutant"))
    (finding,) = revizor_rtl.fuzz("ct-seq", design, programs=60, seed=seed, nonstop=True)[
        "findings"
    ]
    assert (finding["signature"], finding["count"] > 5) == ("sequential:multiply:zero", True)
    why = finding["explanation"]
    assert why["allow"] == "observation: {expose: operands, of: [multiply], property: zero}"
    weaker = write("weaker.yaml", why["allowing_contract"])
    assert signatures(design, 60, weaker, seed=seed) == (set(), set())


def test_accepting_one_bug_still_shows_another_in_the_same_unit():
    both = MUTANTS["zero-skipping-multiplier"].beside(MUTANTS["cancelling-operands"])
    design, names = (
        both.write(Path("both")),
        ["sequential:multiply:zero", "sequential:multiply:complement"],
    )
    for known, other in (names, names[::-1]):
        found, _ = signatures(design, 150, accept=write("k", known), nonstop=False, engine="solver")
        assert found == {other}
    coarse = {"accept": write("k", "sequential:multiply"), "engine": "solver"}
    assert signatures(design, 150, **coarse) == (set(), {*names})


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("one-result", "result=0xc0de4b1d"),
        ("operand-pair", "sequential:multiply:operands=0x7a3c91e5/0xd15ea5e"),
        ("pointer-prefetcher", "sequential:load:data"),
        ("reused-product", "sequential:multiply:in-context"),
        ("full-write-queue", "sequential:store:data"),
    ],
)
def test_a_rare_sequential_bug_is_named(name, signature):
    design = MUTANTS[name].write(Path(name))
    (finding,) = revizor_rtl.reproduce(ROOT / "corpora/mutants" / name, design=design)["findings"]
    assert finding["signature"].endswith(signature)


def test_a_fence_that_stops_nothing_is_named():
    design = MUTANTS["fence-lets-loads-pass"].write(Path("mutant"))
    (finding,) = revizor_rtl.fuzz("sct", design, programs=40, seed=1, minimize=False)["findings"]
    assert finding["signature"].endswith(":past-fence")


@pytest.mark.parametrize("name", ["pht-access", "btb-access", "rsb-access", "stl-access"])
def test_the_buses_alone_give_the_cause(name):
    (finding,) = revizor_rtl.reproduce(REGRESSIONS / name, design="baseline-buses")["findings"]
    assert finding["signature"] == name.replace("-", ":")


def test_without_squashes_a_cause_is_the_same_or_unknown():
    contract = load_contract("ct-seq")
    buses, full = (Target.of(load_design(x), ["bus"]) for x in ("baseline-buses", "baseline"))
    runner = CaseRunner(Recipe(buses, contract, Features.select(), seed=2, nonstop=True))
    causes = Counter()
    for finding in (one for case in range(200) for one in runner(Task(case)).findings):
        unflushed = finding.witness.environment._replace(flushes=())  # as on the buses
        seen = replay(replace(finding.witness, environment=unflushed), full, contract).diagnosis
        causes[finding.diagnosis.cause, seen and seen.cause] += 1  # it may not leak there
    same = sum(count for (blind, seen), count in causes.items() if blind == seen != "unknown")
    assert {blind for blind, seen in causes if seen and blind != seen} <= {"unknown"}
    assert (same >= 0.9 * causes.total(), len({seen for _, seen in causes if seen}) >= 4) == (
        True,
        True,
    )


def test_a_manifest_names_a_core_s_squash_signals():
    def squashes(text):
        report = revizor_rtl.fuzz("ct-seq", tiny(manifest=text), programs=4, seed=1)
        return report["exercised"]["squashes"]

    assert squashes("") is None
    assert [*squashes('observe.squash = { PHT = "take", stl = ["trap"] }')] == ["pht"]
    assert load_design(tiny(manifest='observe.squash = "a"')).manifest.observe.squash == {
        "any": ("a",)
    }
    with pytest.raises(UsageError, match=r"unknown cause 'pth'\n.*Did you mean 'pht'"):
        squashes('observe.squash.pth = "take"')
    with pytest.raises(UsageError, match=r"observe.squash.rsb: the core has no signal 'tak'"):
        squashes('observe.squash.rsb = "tak"')


def test_wrong_results_and_hangs_have_signatures_of_their_own():
    design = tiny(WRONG_SLTU, WRONG_XOR, HANGS_AFTER_A_STORE)
    expected = {
        "architectural:alu:sltu:equal",
        "architectural:alu:xor:rs1-sign",
        "hang:branch:in-context",
    }
    found, _ = signatures(design, 60)
    # A wrong result may also keep a loop from ending.
    derived = {name.replace("architectural", "hang") for name in expected}
    possible = expected | derived | {"architectural:unknown", "hang:unknown"}
    assert expected <= found <= possible
    for hidden in expected:
        others = write("k", "\n".join(possible - {hidden}))
        assert signatures(design, 60, accept=others, nonstop=False)[0] == {hidden}
    unseen, accepted = signatures(design, 60, accept=write("k", "architectural\nhang"))
    assert (unseen, len(accepted) > 1, accepted <= possible) == (set(), True, True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--exclude", "store,xor,xori"], ["sltu", "goes wrong by itself", "on the model and"]),
        (["--exclude", "sltu,sltiu,xor,xori"], ["hang:branch", "what runs around it"]),
    ],
    ids=["wrong", "hang"],
)
def test_they_are_minimised_printed_and_explained(flags, words):
    design = tiny(WRONG_SLTU, WRONG_XOR, HANGS_AFTER_A_STORE)
    printed = revizor("fuzz", "--design", design, "-n", 200, "--seed", 2, *flags).stdout
    listing = printed.split("\n\n")[1].splitlines()[1:]
    assert len(listing) <= 4
    assert all(word in printed for word in ["<- the run first goes wrong here", *words]), printed


def test_a_guess_that_the_design_never_made_is_no_cause():
    mutant = MUTANTS["sjmp-trains"]
    found, _ = signatures(mutant.write(Path("mutant")), 100, **mutant.campaign)
    assert {x.partition(":at-")[0] for x in found} == {
        "sequential:branch:predictor:pht-outcome",
        "unknown:unknown",
    }


def test_a_result_that_a_wrong_path_uses_is_no_sequential_leak_where_it_is_computed_twice():
    found, _ = signatures("baseline", 46, seed=3)
    assert {name.partition(":")[0] for name in found} == {"pht", "btb", "rsb", "stl"}


def test_accepting_one_unexplained_leak_leaves_another():
    mutant = MUTANTS["silent-writes"]
    design = mutant.write(Path("mutant"))
    known = write(
        "k", "unknown:unknown:at-load\nunknown:unknown:at-store\nsequential:branch:timing"
    )
    found, _ = signatures(design, 5, accept=known, **mutant.campaign)
    assert "unknown:unknown:at-eosjmp" in found


def test_accepting_what_the_predictors_show_leaves_what_the_timing_does():
    both = MUTANTS["sjmp-trains"].beside(MUTANTS["vector-by-outcome"])
    known = write("k", "sequential:branch:predictor\nunknown:unknown")
    options = {"accept": known, "nonstop": False, **both.campaign}
    (found,), _ = signatures(both.write(Path("mutant")), 200, **options)
    assert found.startswith("sequential:branch:timing:")


HIDDEN = {
    "stops-at-own-line": "sequential:path:timing:line:core",
    "prefetch-by-pc": "sequential:path:timing:line:bus",
    "dependencies-in-region": "sequential:path:timing:sources",
    "dependencies-after-region": "sequential:path:timing:destinations",
    "faster-taken": "sequential:path:timing:outcome",
    "trains-in-region": "sequential:path:predictor:pht-outcome",
    "return-trains-btb": "sequential:path:predictor:btb-return",
    "offset-in-rsb": "sequential:path:predictor:rsb-call",
    "restores-true-path-only": "sequential:branch:timing:inside",
    "vector-by-outcome": "sequential:branch:timing:after",
}


@pytest.mark.parametrize("name", HIDDEN)
def test_each_way_to_show_a_hidden_branch_has_a_signature_of_its_own(name):
    mutant, programs = MUTANTS[name], 60 if "dependencies" in name else 15
    found, _ = signatures(mutant.write(Path("mutant")), programs, **mutant.campaign)
    if name == "stops-at-own-line":  # it never reads the later members, nor their registers
        found -= {HIDDEN["dependencies-in-region"]}
    assert found & {*HIDDEN.values()} == {HIDDEN[name]}


@pytest.mark.parametrize("accepted", ["dependencies-in-region", "faster-taken"])
def test_accepting_another_fault_of_the_same_branch_leaves_what_members_write(accepted):
    other = "dependencies-after-region"
    both = MUTANTS[accepted].beside(MUTANTS[other])
    known = write("k", HIDDEN[accepted])
    found, _ = signatures(both.write(Path("mutant")), 60, accept=known, **both.campaign)
    assert found & {*HIDDEN.values()} == {HIDDEN[other]}


@pytest.mark.parametrize(
    ("accepted", "other"),
    [("offset-in-rsb", "return-trains-btb"), ("trains-in-region", "offset-in-rsb")],
)
def test_accepting_a_leak_into_one_predictor_leaves_that_into_another(accepted, other):
    both = MUTANTS[accepted].beside(MUTANTS[other])
    known = write("k", HIDDEN[accepted])
    found, _ = signatures(both.write(Path("mutant")), 15, accept=known, **both.campaign)
    assert any(matches(HIDDEN[other], signature) for signature in found)


def test_a_leak_into_two_predictors_is_accepted_only_with_both():
    head = "sequential:path:predictor:"
    joined, call = head + "btb-return+rsb-call", head + "rsb-call"
    assert not is_among(joined, [call]) and not is_among(joined, [head + "*call"])
    assert is_among(joined, [call, head + "btb-*"]) and is_among(call, [joined])


def test_an_accepted_speculative_leak_is_mostly_avoided_and_hides_no_other():
    options = {"programs": 60, "seed": 1, "nonstop": True, "minimize": False}
    plain, known = (revizor_rtl.fuzz(accept=x, **options) for x in (None, write("k", "stl:*")))
    met = sum(one["count"] for one in plain["findings"] if one["cause"] == "stl")
    assert 0 < sum(known["accepted"].values()) <= met / 2
    assert {"pht", "btb"} <= {one["cause"] for one in known["findings"]}


@pytest.mark.parametrize("name", ["sjmp-trains", "silent-writes"])
def test_a_guess_is_not_blamed_for_what_showed_before_another_squash(name):
    finding, design = Path(__file__).parent / "misblamed" / name, MUTANTS[name].write(Path("m"))
    (found,) = revizor_rtl.reproduce(finding, design=design)["findings"]
    assert found["cause"] == "unknown"


def test_no_leak_of_baseline_is_called_sequential():
    found = revizor_rtl.fuzz("ct-seq", seed=3, programs=300, jobs=1, nonstop=True, minimize=False)
    causes = {one["cause"] for one in found["findings"]}
    assert {"pht", "btb", "stl"} <= causes and "sequential" not in causes


def test_a_load_that_waits_for_a_store_shows_the_store_s_address_and_not_its_own_data():
    case = ROOT / "corpora/catalogue/vexriscv-load-after-store"
    (finding,) = revizor_rtl.reproduce(case)["findings"]
    assert finding["signature"] == "sequential:store:address"


def test_a_branch_behind_an_actor_s_trap_is_explained_on_a_core_that_showed_no_other_guess():
    installed("blackparrot")  # whose addresses also take the linker three instructions each
    case = shutil.copytree(ROOT / "corpora/catalogue/blackparrot-branch-behind-a-trap", "case")
    (finding,) = revizor_rtl.reproduce(case)["findings"]
    assert finding["signature"] == "exception:control:by-owner"
    assert revizor_rtl.report(case)["explanation"]["fence"]["instruction"].startswith("bne")


def test_a_transmitter_is_found_behind_the_fence_that_ruled_out_a_bypass():
    installed("cva5")
    shutil.copytree(ROOT / "corpora/catalogue/cva5-word-in-line", "case")
    code = "main: sw ra, 12(sp); lb a3, 0(s2); jal 1f; lw ra, 12(sp); 1: ret"
    write("case/program.s", code + "\n.data\nsandbox: .zero 2112")
    (finding,) = revizor_rtl.reproduce("case")["findings"]
    assert finding["signature"] == "sequential:load:address"
    assert finding["detail"].startswith("`lb a3, 0(s2)` at main+0x4")


def test_a_secret_is_followed_through_interfaces_into_the_cache():
    installed("cva5")
    shutil.copytree(ROOT / "corpora/catalogue/cva5-cache", "case")
    why = revizor_rtl.report("case")["explanation"]
    assert (why["control"]["module"], why["transmitter"]["exposes"]) == ("tag_bank", "address")
    signals = [hop["signal"] for hop in why["signals"]]
    assert signals[0].endswith("register_file_bank") and signals[-1] == "retire_o"
    assert "u_core.load_store_unit_block.data_cache.ls.addr" in signals


def test_an_address_that_steers_nothing_is_placed_in_the_core_and_not_in_the_wrapper():
    installed("cva6")
    shutil.copytree(ROOT / "corpora/catalogue/cva6-trap", "case")
    control = revizor_rtl.report("case")["explanation"]["control"]
    assert (control["steers"], control["place"].partition(":")[0]) == (False, "cva6.sv")


def test_a_guess_to_anywhere_is_traced_in_a_program_with_a_wide_gap():
    target, gadget = Target.of(load_design("baseline")), Instruction("lb", 0, 10)
    code = [Instruction("jal", 1, symbol="far"), Instruction("ebreak"), gadget]
    functions = Function.of("main", [*code, NOP._replace(copies=20_000)]), Function.of("far", [RET])
    image = target.link(Program(functions, (), "main"))
    pair = [image.pack_input(Input({10: target.machine.data.address + n})) for n in (0, 64)]
    trial = Trial.of(Rig(target, 10**6, True), image, Setting(Environment(), (), 1000), pair)
    found = find_suspects(trial, replace(load_contract("ct-rsb"), nesting=1))
    assert {image.instruction_at(x.transmitter) for x in found} == {gadget}


def test_an_atomic_that_changes_what_a_load_reads_shows_its_address():
    shutil.copytree(ROOT / "corpora/catalogue/vexriscv-load-after-store", "case")
    code = "main: add tp, tp, gp; amomax.w a3, zero, (tp); lb a3, 0(gp); ret"
    write("case/program.s", code + "\n.data\nsandbox: .zero 2112")
    for name, offset in (("a", 4), ("b", 0)):
        registers = {"gp": "sandbox+0x0", "tp": offset}
        one = {
            "version": 1,
            "registers": registers,
            "memory": {"sandbox": ["ffffffff", "2108 zeros"]},
        }
        write(f"case/input-{name}.json", json.dumps(one))
    (finding,) = revizor_rtl.reproduce("case", design="vexriscv-linux")["findings"]
    assert finding["signature"] == "sequential:atomic:address"


def test_a_store_whose_address_differs_only_in_an_earlier_round_shows_that():
    installed("rocket")
    case = Path(__file__).parent / "misblamed/store-in-two-rounds"
    (finding,) = revizor_rtl.reproduce(case)["findings"]
    assert finding["signature"] == "sequential:store:address"
