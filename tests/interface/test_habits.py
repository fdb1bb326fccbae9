"""Revizor's commands, flags and configuration."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from helpers import ROOT, contents, fetched, revizor, revizor_json, target, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.campaign.plan import Settings, make_plan
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.fuzzer.harness.samples import sample
from revizor_rtl.fuzzer.harness.staging import stage
from revizor_rtl.models.isa.spec.registers import REGISTERS
from revizor_rtl.models.isa.spec.table import GROUPS, OPERATIONS, OPTIONAL

TEMPLATE = """\
main:
.macro.random_instructions.4.1:  # not this one: .macro.random_instructions.9:
    lw t0, 2000(gp)
    beqz t0, 1f
.macro.random_instructions.8.5:
1:  ret
"""


def plan(text, **settings):
    return make_plan(Settings(config=str(write("config.yaml", text)), **settings))


def programs(chosen, count=60):
    return [chosen.case(stream(1, n, chosen.statements)).program for n in range(count)]


def groups(program):
    return Counter(OPERATIONS[one.op].group for one in program.instructions())


@pytest.mark.parametrize(
    ("observation", "execution", "ours"),
    [
        ("ct", "[seq]", "ct-seq"),
        ("loads+stores+pc", "[no_speculation]", "loads+stores+pc-seq"),
        ("memory", "[conditional_br_misprediction, bpas]", "mem-cond-bpas"),
        ("ARCH", "cond-bpas", "arch-cond-bpas"),
        ("pc", "[nullinj-fault]", "pc-fault"),
    ],
)
def test_clauses_and_their_synonyms(observation, execution, ours):
    text = f"contract_observation_clause: {observation}\ncontract_execution_clause: {execution}"
    made, known = plan(text).contract, load_contract(ours)
    assert (made.observation, made.execution) == (known.observation, known.execution)


def test_a_config_is_the_same_as_its_flags_and_flags_win():
    write("base.yaml", "program_size: 9\ninstruction_blocklist: [division, mul]\n")
    Path("mine").mkdir()
    text = "file: !include base.yaml\nProgram-Size: 20\nprogram_generator_seed: 7\n"
    write("mine/c.yaml", "\ufeff" + text.replace("\n", "\r\n") + "instruction_allowlist:\n\t- divu")
    common = ["fuzz", "--design", "no-spec", "-n", "3"]
    _, configured = revizor_json(*common, "-c", "mine/c.yaml", "-I", ".")
    flags = [
        "--program-size",
        "20",
        "--seed",
        "7",
        "--exclude",
        "division,mul",
        "--include",
        "divu",
    ]
    assert contents(configured) == contents(revizor_json(*common, *flags)[1])
    _, report = revizor_json(*common, "-c", "mine/c.yaml", "--seed", "8", "--include", "mul")
    assert (report["seed"], "mul" in report["excluded"]) == (8, False)


def test_what_is_for_silicon_gets_one_warning():
    text = "executor_mode: P+P\nenable_priming: true\ninstruction_categories: [BASE-BINARY]\n"
    done = revizor("generate", "-s", "base.json", "-c", write("c.yaml", text), "-n", "1", "-i", "2")
    flags, keys = done.stderr.splitlines()
    assert (done.returncode, flags.endswith("needs them: -s")) == (0, True)
    assert keys.endswith("x86 silicon: executor_mode, enable_priming, instruction_categories")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("program_sise: 3", "unknown key 'program_sise'\n  Did you mean 'program_size'?"),
        ("executor_mod: P+P", "Did you mean 'executor_mode'?"),
        ("contract_execution_clause: [cnd]", "Did you mean 'cond'?"),
        ("contract_observation_clause: ct-np", "unknown observation clause"),
        ("instruction_blocklist: [cmpxchg]", "unknown instruction"),
        ("register_blocklist: [rax]", "unknown RISC-V register 'rax'"),
        ("register_blocklist: [sp]", "every program needs"),
        (f"register_blocklist: {list(REGISTERS[14:])}", "leave at least 11"),
        ("min_bb_per_function: 3\nmax_bb_per_function: 2", "is more than max_bb_per_function"),
        ("program_size: 4\navg_mem_accesses: 5", "more than the 4 statements"),
        ("program_size: 99999", "less than or equal to 1024"),
        ("input_gen_seed: 1\ndata_generator_seed: 2", "given twice"),
        ("file: !include config.yaml", "includes itself"),
        ("file: !include gone.yaml", "cannot find the included 'gone.yaml'"),
    ],
)
def test_a_wrong_config_is_explained(text, message):
    with pytest.raises(UsageError) as caught:
        plan(text)
    assert "config.yaml: " in str(caught.value) and message in str(caught.value)


@pytest.mark.parametrize("accesses", [0, 6, 24])
def test_blocks_and_accesses(accesses):
    text = "min_bb_per_function: 3\nmax_bb_per_function: 5\nprogram_size: 32\n"
    text += f"avg_mem_accesses: {accesses}\ninstruction_blocklist: [lw]"  # which delays use
    counts = list(map(groups, programs(plan(text), 200)))
    assert {count["branch"] for count in counts} == {2, 3, 4}
    mean = sum(count["load"] + count["store"] for count in counts) / len(counts)
    assert mean == pytest.approx(accesses, rel=0.15)
    assert not any(groups(p)["branch"] for p in programs(plan("max_successors_per_bb: 1")))


@pytest.mark.parametrize("profile", ["general", "loops", "mixed", "multipath"])
def test_instruction_and_register_lists(profile):
    text = f"register_blocklist: {list(REGISTERS[14:])}\nregister_allowlist: [x31]"
    code = [one for p in programs(plan(text, profile=profile)) for one in p.instructions()]
    assert {n for one in code for n in (one.rd, one.rs1, one.rs2)} == {*range(14), 31}
    code = programs(plan("instruction_categories: [shift, multiply]\ninstruction_allowlist: lb"))
    used = {one.op for p in code for one in p.instructions()[:-2]}
    assert used == {*GROUPS["shift"], *GROUPS["multiply"], "lb"} - OPTIONAL


def test_input_keys():
    def drawn(text):
        chosen = plan(text)
        case, machine = chosen.case(stream(1, 0)), chosen.design.machine()
        return sample(case, chosen.contract, chosen.design, machine, 8, chosen.drawing)

    plain, reseeded = drawn("# nothing"), drawn("data_generator_seed: 2")
    assert plain.program == reseeded.program and plain.inputs[0] != reseeded.inputs[0]
    memory = b"".join(one.memory["sandbox"] for one in drawn("input_gen_entropy_bits: 4").inputs)
    assert (max(memory[::4]), max(memory[1::4] + memory[2::4] + memory[3::4])) == (15, 0)
    config = write("c.yaml", "inputs_per_class: 2")
    report = revizor_rtl.fuzz(design="no-spec", config=config, programs=2, seed=1)
    assert (report["compared"], report["exercised"]["classes"]) == (64, 32)


def test_bounds():
    chosen = plan("model_max_spec_window: 99\nmodel_min_nesting: 2\nmodel_max_nesting: 30")
    assert (chosen.contract.window, chosen.contract.nesting) == (99, 30)
    assert chosen.design.manifest.speculation.nesting == 12  # the core is what it is


def test_a_templates_holes_are_filled_and_the_rest_stays():
    path = write(
        "t é.asm", "\ufeff" + TEMPLATE.upper().replace("\n", "\r\n").replace("MAIN", "main")
    )
    filled = programs(make_plan(Settings(template=str(path))))
    assert len(set(filled)) == len(filled)
    for program in filled:
        count = groups(program)
        delays = sum(one.op == "andi" and one.imm == 0 for one in program.instructions())
        assert 0 <= count["load"] + count["store"] - (1 + 1 + 5) <= delays
        assert count["branch"] == 1
        assert sum(one.rd == 5 for one in program.instructions()) == 1


def test_a_template_must_end_and_ignores_the_keys_for_a_programs_shape():
    said, config = [], write("c.yaml", "program_size: 9")
    template = write("t.s", ".macro.random_instructions.4.1:\nandi t0, t0, 3\n1: beqz t0, 1b\nret")
    report = revizor_rtl.tfuzz(template, programs=2, seed=1, config=config, progress=said.append)
    assert "did not end within" in report["error"]
    assert said[0].endswith("ignored, since -t gives the code: program_size")


def test_a_generated_case_knows_its_design_and_contract():
    (case,) = revizor_rtl.generate("arch-seq", "picorv32", programs=1, inputs=2, seed=1)["cases"]
    report = revizor_rtl.reproduce(case["path"])
    assert (report["design"], report["contract"]) == ("picorv32", "arch-seq")


def test_tfuzz_finds_spectre_through_a_templates_branch():
    template = write("t.s", TEMPLATE)
    code, report = revizor_json("tfuzz", "-t", template, "--seed", "1", "-n", "300")
    assert (code, report["profile"], report["findings"][0]["cause"]) == (1, "template", "pht")
    assert revizor_rtl.reproduce(report["findings"][0]["path"])["verdict"] == "violation"
    assert revizor_rtl.tfuzz(template, design="no-spec", programs=40, seed=1)["verdict"] == "none"
    write("t.s", "lw a0, 0(zero)\n.macro.random_instructions.2:")
    assert "always trapped" in revizor_rtl.tfuzz(template, design="no-spec", programs=2)["reason"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nop\n.macro.random_instructions.2.3:", "t.s:2: cannot read the hole"),
        (".macro.random_instruction.2:", "cannot read the hole"),
        ("nop", "no hole to fill"),
        (".rept 3\n.macro.random_instructions.400:\n.endr", "larger than 1,024"),
        (".macro.random_instructions.2:\nmov rax, 1", "t.s:2"),
    ],
)
def test_a_wrong_template_is_explained(text, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.tfuzz(write("t.s", text))


def test_generated_cases_are_a_campaigns_and_can_be_replayed_and_minimised(monkeypatch):
    settings = {"design": "picorv32", "seed": 1, "inputs": 32}
    (found,) = revizor_rtl.fuzz(engine="random", minimize=False, **settings)["findings"]
    index = int(found["path"].rpartition("case")[2])
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")  # it needs no Verilator
        case = Path(revizor_rtl.generate(programs=index + 1, **settings)["cases"][-1]["path"])
    assert (case / "program.s").read_text() == Path(found["path"], "program.s").read_text()
    with pytest.raises(UsageError, match="--permit-overwrite"):
        revizor_rtl.generate(**settings)

    replay = ["reproduce", "--design", "picorv32", "-t", case / "program.s"]
    assert revizor(*replay, "-i", *sorted(case.glob("input-*"))).returncode == 1
    assert revizor(*replay, "-n", "1").returncode == 0
    assert revizor(*replay, "-G", "BARREL_SHIFTER=1").returncode == 0
    flags = ["-i", "32", "-o", "min.asm", "--num-attempts", "5", "--enable-nop-pass", "true"]
    _, smaller = revizor_json("minimize", *replay[1:], *flags)
    assert (smaller["signature"], smaller["instructions"] < 5) == ("sequential:shift:amount", True)
    shutil.copy("min.asm", edited := Path(smaller["path"], "edited.asm"))
    assert revizor("reproduce", "-t", edited).returncode == 1
    edited.write_text("main: ret\n.data\nsandbox: .zero 2112")
    assert revizor("reproduce", "-t", edited).returncode == 0


def recorded_traces():
    """Of real runs, in which PicoRV32's shifts leak; and then random ones, with failed runs."""
    chosen, contract, hardware = make_plan(Settings(design="picorv32")), [], []
    bench = Bench(target("picorv32"), chosen.contract)
    for number in range(12):
        case = chosen.case(stream(1, number))
        setting, inputs, _ = stage(
            bench,
            sample(case, bench.contract, chosen.design, bench.target.machine, 16, chosen.drawing),
        )
        contract += [result.trace for result in bench.model.run(bench.contract, inputs)]
        hardware += [sum(result.digests) % 2**64 for result in bench.run(setting, inputs)]
    random = Random(1)
    contract += [random.randrange(60) for _ in range(150)]
    return contract, hardware + [random.choice((0, 1, 1, 1, 3, 2**64 - 1)) for _ in range(150)]


def test_revizors_analyser_and_ours_agree():
    traces = zip(("c.txt", "h.txt"), recorded_traces(), strict=True)
    files = [write(name, "".join(f"{trace}\n" for trace in these)) for name, these in traces]
    peer = [fetched("revizor-fuzzer"), "-P", ROOT / "tests/peer_analyser.py", *files]
    theirs = json.loads(subprocess.check_output(peer))
    code, report = revizor_json("analyse", "--ctraces", files[0], "--htraces", files[1])
    ours = [[group["inputs"] for group in one["groups"]] for one in report["violations"]]
    assert sorted(map(sorted, ours)) == sorted(map(sorted, theirs))
    assert (code, min(ours)[0][0] < 192 < max(ours)[0][0]) == (1, True)
    assert 10 < len(ours) < report["classes"] - 10


@pytest.mark.parametrize(
    ("contract", "hardware", "code", "message"),
    [
        ("\ufeff1\r\n\r\n0X1\r\n", "7\n7", 0, "NOTHING FOUND"),
        ("1\n2", "7\n8", 3, "INCONCLUSIVE"),
        ("1\n1", "7", 2, "c.txt has 2 traces, and h.txt has 1"),
        ("1\nx", "7\n7", 2, "c.txt:2: 'x' is not a trace"),
    ],
)
def test_analyse(contract, hardware, code, message):
    write("c.txt", contract), write("h.txt", hardware)
    done = revizor("analyse", "--ctraces", "c.txt", "--htraces", "h.txt")
    assert (done.returncode, message in done.stdout + done.stderr) == (code, True)


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("revizor tf", "tfuzz"),
        ("revizor fuzz --res", "--resume"),
        ("revizor run --design ib", "ibex"),
    ],
)
def test_shell_completion(line, offered):
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert revizor(_REVIZOR_COMPLETE="complete_bash", **words).stdout.split() == [offered]
