"""The netlist: its simulation against Verilator's, and what it finds and clears."""

from pathlib import Path
from random import Random

import pytest
from helpers import assemble, revizor, target

import revizor_rtl
from revizor_rtl.fuzzer.generator.case import generate, with_all_kinds
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.models.isa.emulator.model import randomise
from revizor_rtl.models.isa.program.inputs import Input
from revizor_rtl.models.rtl.build import circuits, yosys
from revizor_rtl.models.rtl.build.circuits import circuit_of
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.mutants import Mutant
from revizor_rtl.models.rtl.sim.environment import Environment, Setting
from revizor_rtl.models.rtl.sim.simulator import Simulator
from revizor_rtl.oracles.hardware.netlist.follower import Follower, Outcome
from revizor_rtl.support.errors import ToolError

ISSUE = ".may_issue_i   (may_issue & in_order & drained & in_turn),"
STALLING = """
  word_t x, y;
  logic is_slow, slow_q;
  assign {x, y} = {exec[PortMulDiv].a, exec[PortMulDiv].b};
  always_comb unique case (exec[PortMulDiv].funct3)
    0: is_slow = x + 3 * y == 32'h1c16edf0 && (x ^ y >> 3) == 32'h91de3633;
    1: is_slow = x - y != -(y - x);
    2: is_slow = x / 10 == 32'd123_456 && $signed(y) % 7 == -3 && x[4:0] == y >>> x[1:0] >> 27;
    default: is_slow = x == y;
  endcase
  always_ff @(posedge clk_i) slow_q <= rst_ni && exec[PortMulDiv].valid && is_slow;
"""


@pytest.fixture(scope="module")
def stalling(tmp_path_factory):
    """Each kind of multiplication stalls on another relation. That of `mulh` never holds."""
    declared = "logic divider_free, divider_busy;"
    edits = [
        ["ooo_core.sv", declared, declared + STALLING],
        ["ooo_core.sv", ISSUE, ".may_issue_i(slow_q ? '0 : may_issue),"],
    ]
    return str(Mutant("stalling", "no-spec", edits).write(tmp_path_factory.mktemp("stalling")))


def follow(design, text, hidden=(10, 11), netlist_of=None):
    """Return what the netlist says, and whether Verilator tells its witness from the input."""
    own, other = target(design), target(netlist_of or design)
    image, simulator = own.link(assemble(text)), Simulator(own.build, own.observers)
    simulator.load(image)
    base = image.pack_input(Input({10: 0x5555_1111, 11: 0x0777_2222}))
    setting = Setting(Environment().zeroed(), (), 100_000)
    follower = Follower(circuit_of(other.design, other.build), own.observers)
    run = follower.follow(simulator.tape(setting, base), base, image.pack_mask(hidden, {}))
    a, b = simulator.run(setting.environment, (), [base, run.witness], setting.max_cycles)
    return run, a.digests[:] != b.digests[:]


def multiplying(op):
    return f"{op} a2, a0, a1; add a3, a0, a1;" + "addi a3, a3, 1;" * 6 + "ret"


SMALL = ["no-spec", "baseline-axi", "ibex", "picorv32", "vexriscv", "libra"]


@pytest.mark.parametrize("design", [*SMALL, "cva5", "blackparrot", "cva6-64", "coreblocks"])
def test_it_agrees_with_verilator_in_every_cycle(design):
    """Following compares each port that the testbench heeds or observes, and each stored byte."""
    assert revizor("setup", "--design", design).returncode == 0
    own, cycles = target(design), 0
    follower = Follower(circuit_of(own.design, own.build), own.observers)
    simulator, features = Simulator(own.build, own.observers), Features.of(own.design, ["faults"])
    for number in range(3 if "cva6" in design else 12):
        case = generate(with_all_kinds(stream(7, number)), features)
        simulator.load(image := own.link(case.program, case.inputs, all_registers=False))
        plan, free = case.plan(0), image.free_bytes(case.template)
        template = image.pack_input(case.template, plan.environment.warm)
        base, *training = (randomise(template, free, x) for x in (plan.seed, *plan.training))
        tapes = simulator.tape(Setting(plan.environment.zeroed(), training, 1 << 20), base)
        run = follower.follow(tapes, base, bytes(len(base)))
        assert run.outcome is Outcome.CLEAR, run
        cycles += run.cycles
    assert cycles > 2000


def test_another_design_s_netlist_is_noticed(stalling):
    run, _ = follow("no-spec", "mv a1, a0;" + multiplying("mulhu"), (), netlist_of=stalling)
    assert run.outcome is Outcome.DISAGREES


@pytest.mark.parametrize("op", ["mul", "mulhsu", "mulhu"])
def test_z3_finds_a_relation_that_chance_would_not(stalling, op):
    run, differs = follow(stalling, multiplying(op))
    assert (run.outcome, run.questions, differs) == (Outcome.WITNESS, 1, True)


def test_the_relation_is_found_through_memory_and_arithmetic(stalling):
    through = "sw a0, -8(sp); xori a0, a1, 77; sh a0, -4(sp); fence; lw a0, -8(sp); lb a1, -3(sp);"
    run, differs = follow(stalling, through + multiplying("mulhu"))
    assert (run.outcome, differs) == (Outcome.WITNESS, True)


def test_taint_alone_clears_what_reaches_no_observer(stalling):
    for design, text in (("no-spec", ""), (stalling, "andi a0, a0, 0xff; ori a1, a1, 0x100;")):
        run, _ = follow(design, text + multiplying("mulhu"))
        assert (run.outcome, run.was_suspect) == (Outcome.CLEAR, False)


def test_z3_clears_a_relation_that_never_holds_and_goes_on(stalling):
    never = multiplying("mulh").removesuffix("ret") * 3
    run, _ = follow(stalling, never + "ret")
    assert (run.outcome, run.was_suspect, run.questions) == (Outcome.CLEAR, True, 1)
    run, differs = follow(stalling, never + multiplying("mul"))
    assert (run.outcome, differs) == (Outcome.WITNESS, True)


def test_only_the_hidden_bytes_are_symbols(stalling):
    run, differs = follow(stalling, multiplying("mulhu"), hidden=[10])
    assert (differs, run.witness[40:48]) == (True, bytes.fromhex("22227707") * 2)
    assert follow(stalling, multiplying("mul"), hidden=[10])[0].outcome is Outcome.CLEAR


def test_a_question_that_z3_cannot_answer_is_undecided(stalling):
    random = Random(1)
    rounds = [f"li t0, {random.getrandbits(31)}; mulh t1, a0, t0; xor a0, t1, a1;" for _ in "1234"]
    text = "".join(x + "mv a1, t1;" for x in rounds) + multiplying("mul")
    assert follow(stalling, text)[0].outcome is Outcome.TIMED_OUT


def test_the_engine_by_itself_clears_a_design_and_catches_its_mutant(stalling):
    options = {"engine": "netlist", "programs": 40, "seed": 1, "minimize": False}
    kept = revizor_rtl.fuzz("ct-seq", "no-spec", **options)
    broken = revizor_rtl.fuzz("ct-seq", stalling, **options | {"programs": 150})
    netlist = kept["netlist"]
    assert (kept["verdict"], netlist["clear"], kept["executions"]) == ("none", 40, 40)
    assert (broken["verdict"], broken["netlist"]["witnesses"]) == ("violation", 1)
    assert 0 < len(netlist["unexercised"]) < netlist["conditions"] / 2
    assert {"ooo_cache", "ooo_multiplier"} <= {one["module"] for one in netlist["reached"]}
    assert "ooo_predictor" not in {one["module"] for one in netlist["reached"]}
    source = next(x for x in load_design("no-spec").sources if x.name == "ooo_cache.sv")
    (array,) = (one for one in netlist["reached"] if one["name"].endswith("u_cache.data_q"))
    assert "data_q" in source.read_text().splitlines()[array["line"] - 1]
    few = revizor_rtl.fuzz("ct-seq", "no-spec", **options | {"programs": 3})
    assert (few["verdict"], "cleared only 3" in few["reason"]) == ("inconclusive", True)


def test_the_default_engine_mixes_it_in_alike_on_any_number_of_workers():
    one, two = (revizor_rtl.fuzz("ct-seq", "no-spec", programs=160, seed=1, jobs=n) for n in (1, 2))
    assert (one["netlist"] == two["netlist"], one["netlist"]["clear"] > 3) == (True, True)


def test_a_design_that_yosys_cannot_read_is_fuzzed_without_it():
    declared = "\treg [4:0] reg_sh;"
    real = " real charge; always @(posedge clk) charge <= charge + 0.5;"
    manifest = Mutant("real", "picorv32", [["picorv32.v", declared, declared + real]]).write(Path())
    options = "-G", "BARREL_SHIFTER=1", "--engine", "netlist", "-n", "5"
    done = revizor("fuzz", "--design", manifest, *options)
    assert (done.returncode, "engine     guided" in done.stdout) == (0, True)
    assert "not used: Yosys cannot read the design: " in done.stdout


def test_without_yosys_the_verdict_says_so(monkeypatch):
    def missing():
        raise ToolError("Yosys is not installed")

    monkeypatch.setattr(circuits, "find_yosys", missing)
    report = revizor_rtl.fuzz("ct-seq", "no-spec", engine="solver", programs=4, seed=1)
    assert (report["verdict"], "revizor setup" in report["netlist"]["problem"]) == ("none", True)


def test_the_functions_on_bits_that_yosys_lacks_are_written_by_counting():
    given = "assign y = $onehot({a, f(b)}) && !$isunknown (c) || $onehot0($onehot(d));"
    assert yosys._synthesisable(given) == (
        "assign y = ($countones({a, f(b)}) == 1) && !($countones(c) < 0) || "
        "($countones(($countones(d) == 1)) <= 1);"
    )


def test_a_message_that_is_continued_on_the_next_line_is_dropped_whole():
    given = 'assert (a) else $error("one; \\\n two", a); assign y = a;'
    assert yosys._synthesisable(given) == "assert (a) else \n; assign y = a;"


def test_an_attribute_is_dropped_only_if_it_has_no_statement():
    kept = "always @(*) begin (* full_case = 32'd1 *) endless = 1; "
    assert yosys._synthesisable(kept + "(* full_case = 32'd1 *)\n\nend") == kept + "\n\nend"
