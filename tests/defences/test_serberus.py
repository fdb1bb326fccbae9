"""Serberus: the typing rules, the passes, the asp design and campaigns under sct."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from helpers import CRYPTO, LITMUS, listing, revizor, write
from hypothesis import given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.defences.serberus import statements as procedures
from revizor_rtl.defences.serberus.defence import PROCEDURES
from revizor_rtl.defences.serberus.security_types import broken_rules, sequential_facts
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import STATEMENT_BYTES, STATEMENTS_AT, stream
from revizor_rtl.fuzzer.harness.defence import passes
from revizor_rtl.hardening.passes import Options
from revizor_rtl.models.isa.emulator.model import Model, Status
from revizor_rtl.models.isa.program.inputs import Pointer
from revizor_rtl.models.isa.program.linker import link, without_stubs
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.native import NO_TRAP
from revizor_rtl.models.isa.program.policy import Policy
from revizor_rtl.models.isa.program.subject import Subject
from revizor_rtl.models.isa.spec.table import RV32IM, Isa
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.oracles.software.check import check
from revizor_rtl.oracles.software.symbolic.limits import Limits

SPECTRE_PASSES = [name for name, one in passes().items() if one.family != "regions"]
ISAS = st.sampled_from([RV32IM, Isa.parse("rv64im")])
SAVED = [2, 3, 4, 8, 9, 10, *range(18, 28)]
DATA = "\n.data\n.balign 4\nkey: .word 7\nslot: .word 0\ntable: .zero 256\n"


def drawn(seed, statements=64, isa=RV32IM):
    """A generated program before any pass, with random public data and a symbolic secret."""
    data, random = stream(3, seed)[: STATEMENTS_AT + statements * STATEMENT_BYTES], Random(seed)
    program = generate(data, Features.select([], ["auipc"], isa=isa), PROCEDURES).program
    content = bytes(32) + random.randbytes(len(procedures.DATA.content) - 32)  # after the skews
    program = replace(program, data=(replace(procedures.DATA, content=content), *program.data[1:]))
    fixed = {3: Pointer("sandbox"), 10: random.getrandbits(32), 11: random.getrandbits(7)}
    policy = Policy(fixed, symbols={"secret": True}, secrets=("secret",))
    return Subject.of(program, policy, Machine(isa=program.isa), 0)


def after(name, subject):
    chosen = passes()[name]
    facts = sequential_facts(subject.program, subject) if chosen.family == "procedures" else None
    options = Options(load_contract(chosen.contract), sequential=facts)
    return replace(subject, program=chosen.apply(subject.program, options))


def results(subject):
    image, model = (
        link(subject.program, Machine(isa=subject.program.isa, cfi=True), subject.inputs),
        Model(),
    )
    model.load(image)
    run = model.inspect(SEQUENTIAL, image.pack_input(subject.template(image)), trace=False)
    assert (run.result.status, run.result.outcome.trap) == (Status.ENDED, NO_TRAP)
    memory = image.read(image.symbols["skew"], len(procedures.DATA.content), run.changes)
    return [run.result.outcome.registers[n] for n in SAVED], memory


def verdict(subject, contract):
    image = without_stubs(link(subject.program, Machine(isa=subject.program.isa), subject.inputs))
    return check(subject, image, load_contract(contract), Limits()).verdict


@given(st.integers(0, 1 << 32), ISAS)
@settings(max_examples=60)
def test_generated_programs_are_typeable_and_every_pass_keeps_their_results(seed, isa):
    subject = drawn(seed, isa=isa)
    assert broken_rules(subject.program, subject) == []
    expected = results(subject)
    for name in SPECTRE_PASSES:
        assert results(after(name, subject)) == expected, name


@pytest.mark.parametrize("name", SPECTRE_PASSES)
def test_z3_finds_no_leak_under_the_pass_s_own_contract(name):
    contract, before = passes()[name].contract, Counter()

    @given(st.integers(0, 1 << 32), ISAS)
    @settings(max_examples=16)
    def run(seed, isa):
        subject = drawn(seed, 10, isa)
        assert verdict(after(name, subject), contract) == "secure"
        if not before["leak"]:
            before[verdict(subject, contract)] += 1

    run()
    assert before["leak"]


def rules(text, secret="key", name="p.s"):
    report = revizor_rtl.typecheck(write(name, text + DATA * (name == "p.s")), secret=[secret])
    return [one["rule"] for one in report["broken"]]


CALLER = "main: addi sp, sp, -16; sw ra, 12(sp); {}; lw ra, 12(sp); addi sp, sp, 16; ret\n"


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        ("main: lw a0, key; sw a0, slot, t0; ret", []),
        ("main: lw a0, key; beqz a0, 1f; 1: ret", ["TYP.2"]),
        ("main: li a0, 0; beqz zero, 1f; lw a0, key; 1: divu a0, a0, a0; ret", ["TYP.2"]),
        (
            "main: lw a0, key; sw a0, -4(sp); sw zero, -4(sp); lw a1, -4(sp); beqz a1, 1f; 1: ret",
            ["TYP.3"],
        ),
        (CALLER.format("lw a0, key; call f") + "f: sw a0, slot, t1; ret", ["TYP.9"]),
        ("main: la t1, 1f; jr t1; 1: ret", ["WF.1"]),
        ("main: sub sp, sp, a1; add sp, sp, a1; ret", ["WF.1"]),
        (CALLER.format("call f") + "f: lw a0, 0(sp); ret", ["WF.1"]),
        ("main: add gp, gp, a1; ret", ["WF.3"]),
        ("main: lw a1, key; andi a1, a1, 4; add ra, ra, a1; ret", ["TYP.2"]),
        ("main: mv gp, a1; ret", ["WF.3"]),
        ("main: la gp, table; ret", []),
    ],
)
def test_the_checker_names_the_rule(text, broken):
    assert rules(text) == broken


@pytest.mark.parametrize(("loaded", "verdict"), [("lw a1, 4", "none"), ("ld a1, 0", "violation")])
def test_on_rv64_a_secret_word_does_not_taint_its_neighbour(loaded, verdict):
    text = (
        f"main: la t0, table; lw a1, key; sw a1, 0(t0); sw a0, 4(t0); {loaded}(t0); divu a1, a1, a1"
    )
    file = write("p.s", f"{text}; ret{DATA.replace('table', '.balign 8; table')}")
    assert revizor_rtl.typecheck(file, secret=["key"], isa="rv64im")["verdict"] == verdict


def test_typecheck_at_the_terminal():
    done = revizor("typecheck", CRYPTO / "modexp.c", "--secret", "exponent")
    assert done.returncode == 1
    assert "TYP.2  modexp.c:29" in done.stdout
    assert revizor("typecheck", CRYPTO / "sha256.c", "--secret", "message").returncode == 0


@pytest.mark.parametrize(
    ("text", "contract", "primitive"),
    [
        ("main: la t0, slot; bne a0, t0, 1f; lw a1, 0(a0); {}; 1: ret", "sct", "NCAL"),
        (
            "main: lw a2, key; la t0, table; bne a0, t0, 1f; sw a2, 0(a0); 1: lw a1, slot; {}; ret",
            "sct",
            "NCAS",
        ),
        (
            CALLER.format("call f; call g") + "f: lw t1, key; sw t1, -4(sp); li t1, 0; ret\n"
            "g: sw zero, -4(sp); lw a1, -4(sp); {}; ret",
            "sct",
            "STKL",
        ),
        (
            CALLER.format(
                "li a1, 0; la t1, g; jalr t1; lw a1, key; la t1, f; jalr t1; li a1, 0; fence"
            )
            + "f: lpad; ret\ng: lpad; {}; ret",
            "sct",
            "NARG",
        ),
        ("main: lw a2, key; sw a2, table, t0; lw a1, slot; {}; ret", "sct-psf", "LOAD"),
        (
            "main: beqz zero, 1f; 1: lw a1, key; j 2f; 3: {}; ret; 2: li a1, 0; j 3b",
            "sct-sls",
            "LINE",
        ),
    ],
)
@pytest.mark.parametrize("isa", [None, "rv64imc"])
def test_a_leak_gets_its_primitive_and_the_variant_closes_it(text, contract, primitive, isa):
    file = write("p.s", text.replace("{}", "divu a1, a1, a1") + DATA)
    if isa:
        file.write_text(
            file.read_text()
            .replace("sw ra", "sd ra")
            .replace("lw ra", "ld ra")
            .replace("ra, 12(", "ra, 8(")
        )
    leaks = revizor_rtl.check(file, contract, secret=["key"], isa=isa)["leaks"]
    assert primitive in {leak["primitive"] for leak in leaks}
    name = contract.replace("sct", "serberus")
    report = revizor_rtl.harden(file, name, output="out.s", secret=["key"], isa=isa)
    assert report["verdict"] == "secure"


def test_an_atomic_on_a_wrong_path_is_fenced_as_a_load_is():
    text = "main: la t0, slot; bne a0, t0, 1f; amoor.w a1, zero, (a0); divu a1, a1, a1; 1: ret"
    file = write("p.s", text + DATA)
    assert revizor_rtl.check(file, "sct", secret=["key"])["verdict"] == "leak"
    assert revizor_rtl.harden(file, "serberus", output="o.s", secret=["key"])["verdict"] == "secure"


def test_a_program_that_is_not_typeable_has_no_primitive():
    report = revizor_rtl.check(LITMUS / "stl-stack-sharing.s", "sct", secret=["a0"])
    assert [leak["primitive"] for leak in report["leaks"]] == [""]


@pytest.mark.parametrize(
    ("name", "secret", "result"),
    [("chacha20", "key,plaintext", "ciphertext"), ("poly1305", "key,message", "tag")],
)
def test_hardened_cryptography_is_secure_and_gives_its_vector(name, secret, result):
    file = CRYPTO / f"{name}.c"
    report = revizor_rtl.harden(file, "serberus", output="out.s", secret=[secret])
    assert (report["verdict"], report["contract"]) == ("secure", "sct")
    before, run = (revizor_rtl.run(one, "asp", dump=[result]) for one in (file, "out.s"))
    assert (run["memory"], run["mismatches"], run["trap"]) == (before["memory"], [], None)


def test_a_fence_goes_outside_the_loop_where_it_can():
    text = "main: lw a1, 0(a0); li t1, 9; 1: divu a2, a1, t1; addi t1, t1, -1; bnez t1, 1b; ret"
    revizor_rtl.harden(write("p.s", text), "serberus", output="out.s")
    program = load_program(Path("out.s"))
    (loop,) = (b for f in program.functions for b in f.blocks if b.instructions[0].op == "divu")
    assert [one.op for one in loop.instructions] == ["divu", "addi", "bne"]
    assert listing(program).count("fence") == 2  # the other is before the last return


@pytest.mark.parametrize(("isa", "design"), [("rv32im", "asp"), ("rv64imc", "cva6-64")])
def test_c_with_recursion_secret_arguments_and_pointers_to_functions(isa, design):
    text = """
    unsigned key[4] = {3, 5, 7, 11}, out, choice = 1;
    __attribute__((noinline)) static unsigned mix(unsigned x, unsigned n) {
      return n ? mix(x * 33 + key[n & 3], n - 1) ^ mix(x, n / 4) << 1 : x;
    }
    static unsigned twice(unsigned x) { return x + x; }
    static unsigned square(unsigned x) { return x * x; }
    unsigned (*steps[2])(unsigned) = {twice, square};
    void main(void) { out = steps[choice & 1](mix(~key[0], 2)); }""".replace(
        "unsigned", "unsigned long"
    )
    report = revizor_rtl.harden(
        write("p.c", text), "serberus", output="out.s", secret=["key"], isa=isa
    )
    assert report["verdict"] == "secure"
    before, run = (revizor_rtl.run(one, design, dump=["out"]) for one in ("p.c", "out.s"))
    assert (run["memory"], run["trap"]) == (before["memory"], None)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("void main(int n) { volatile char a[n]; a[0] = key; }", "p.c:1: .* breaks WF.1"),
        ("char t[256]; int main(void) { return t[key]; }", "p.c:1: .* breaks TYP.2"),
        (
            "void main(void) { volatile char a[3000]; a[choice & 2047] = key; }",
            "p.c:1: .* over 2032 bytes",
        ),
    ],
)
def test_what_cannot_be_hardened_is_refused_with_its_line(text, problem):
    with pytest.raises(UsageError, match=problem):
        revizor_rtl.harden(
            write("p.c", f"unsigned char key; int choice; {text}"),
            "serberus",
            output="o.s",
            secret=["key"],
        )
    assert not Path("o.s").exists()


@pytest.mark.parametrize("first", ["csrr a1, mstatus", "wfi", ".word 0x2820d013"])
def test_an_instruction_that_the_model_lacks_does_not_hide_what_follows(first):
    file = write("p.s", f"main: {first}; lw a0, key; beqz a0, 1f; 1: ret" + DATA)
    report = revizor_rtl.typecheck(file, secret=["key"])
    assert (report["verdict"], "is no known instruction" in report["reason"]) == (
        "inconclusive",
        True,
    )
    for name in ("serberus", "slh"):
        with pytest.raises(UsageError, match=r"p\.s:.* is no known instruction"):
            revizor_rtl.harden(file, name, output="out.s")


@pytest.mark.parametrize(
    "callee",
    [
        "int f(int n, ...) { va_list v; va_start(v, n); while (--n) va_arg(v, int);"
        " return va_arg(v, int); }",
        "int f(int a, int b, int c, int d, int e, int f, int g, int h, int i) {"
        " int *volatile p = &i; return *p; }",
    ],
)
def test_an_argument_on_the_stack_is_refused_when_a_pointer_reaches_it(callee):
    text = f"#include <stdarg.h>\nint key, rare;\n__attribute__((noinline)) {callee}\n"
    text += "int main(void) { return rare ? f(8, 1, 2, 3, 4, 5, 6, 7, 8) : 0; }"
    assert rules(text, name="p.c") == ["WF.1"]
    with pytest.raises(UsageError, match=r"p\.c:4: .* an argument on the stack"):
        revizor_rtl.harden("p.c", "serberus", output="out.s")


@pytest.mark.parametrize(
    ("body", "result"),
    [("lw a0, 0(a1); mv s0, a0", 5), ("lw s0, 0(a1); addi s0, s0, 4; j 1f; lw s0, 0(sp); 1:", 9)],
)
def test_a_register_that_is_stored_and_not_restored_is_not_saved(body, result):
    text = CALLER.format("sw s0, 8(sp); li s0, 5; call f; mv a0, s0; lw s0, 8(sp)")
    text += f"f: addi sp, sp, -16; sw s0, 0(sp); mv a1, sp; {body}; addi sp, sp, 16; ret"
    file = write("p.s", text.replace("j 1f", "bnez s0, 1f"))
    revizor_rtl.harden(file, "serberus", output="out.s")
    assert revizor_rtl.run("out.s", "isa")["registers"]["a0"] == result


POINTERS = """
unsigned key = 5, choice = 0;
static unsigned first(unsigned x, unsigned y) { return x + 1; }
static unsigned second(unsigned x, unsigned y) { return %s; }
unsigned (*steps[2])(unsigned, unsigned) = {first, second};
unsigned main(void) { return steps[choice & 1](key, 7); }"""


def test_a_target_that_the_policy_never_calls_still_works():
    file = write("p.c", POINTERS % "x * y")
    report = revizor_rtl.harden(file, "serberus", output="out.s", secret=["key"])
    assert (report["verdict"], report["bounds"]) == ("secure", [])
    text = Path("out.s").read_text(encoding="utf-8") + "\n.text\nother: li t1, 1"
    write("other.s", text + "; sw t1, choice, t2; j main")
    assert revizor_rtl.run("other.s", "isa", entry="other")["registers"]["a0"] == 35


def test_the_report_says_when_only_the_policy_s_targets_are_kept():
    file = write("p.c", POINTERS % "y / x")
    report = revizor_rtl.harden(file, "serberus", output="out.s", secret=["key"])
    assert report["verdict"] == "secure"
    assert "indirect call" in report["bounds"][0]


def test_an_indirect_call_that_cannot_run_has_no_target():
    text = CALLER.format("beqz zero, 1f; lw a0, key; la t1, f; jalr t1; divu a0, a0, a0; 1:")
    assert rules(text + "f: lpad; divu a0, a0, a0; ret") == []


@pytest.mark.parametrize("base", ["sp", "gp"])
def test_slh_masks_a_stack_or_global_pointer_that_is_computed(base):
    text = "main: li a1, 16; bnez a1, 1f; lw a1, key; 1: andi a1, a1, 48; mv t2, {0}; "
    text += "sub {0}, sp, a1; sw zero, -4({0}); mv {0}, t2; ret"
    file = write("p.s", text.format(base) + DATA)
    assert revizor_rtl.harden(file, "slh", output="out.s", secret=["key"])["verdict"] == "secure"


@pytest.mark.parametrize("name", ["fence", "slh"])
def test_a_landing_pad_stays_first(name):
    text = "main: lpad; addi a0, a0, -1; bgtz a0, main; ret\n"
    text += CALLER.replace("main", "outer").format("li a0, 2; la t1, main; jalr t1")
    revizor_rtl.harden(write("p.s", text), name, output="out.s")
    assert revizor_rtl.run("out.s", "asp", entry="outer")["trap"] is None


def test_a_large_frame_with_no_access_is_refused():
    file = write("p.s", "main: addi sp, sp, -2048; addi sp, sp, 1024; addi sp, sp, 1024; ret")
    with pytest.raises(UsageError, match="over 2032 bytes"):
        revizor_rtl.harden(file, "serberus", output="out.s")


@pytest.mark.parametrize(
    ("text", "trap"),
    [
        (CALLER.format("la t1, f; jalr t1") + "f: lpad; ret", False),
        (CALLER.format("la t1, f; jalr t1") + "f: ret", True),
        (CALLER.format("call f; nop") + "f: addi ra, ra, 4; ret", True),
        ("main: call main", True),
    ],
)
def test_asp_traps_where_the_model_does(text, trap):
    run = revizor_rtl.run(write("p.s", text), "asp")
    assert (bool(run["trap"]), run["mismatches"]) == (trap, [])


def fuzz(design="asp", contract="sct", **options):
    return revizor_rtl.fuzz(contract, design, **{"minimize": False, "seed": 1} | options)


def test_asp_keeps_sct_while_it_speculates():
    report = fuzz(programs=60)
    assert (report["verdict"], report["compared"]) == ("none", report["executions"])
    assert min(report["exercised"]["squashes"][cause] for cause in ("pht", "btb")) > 500
    assert report["exercised"]["events"]["pads_missed"] > 100


@pytest.mark.parametrize(
    ("without", "programs", "primitives"),
    [("fences", 20, {"ncal", "ncas"}), ("stacks", 30, {"stkl"}), ("cleaning", 600, {"narg"})],
)
def test_leaving_out_a_pass_is_the_software_s_fault(without, programs, primitives):
    findings = fuzz(without=[without], programs=programs, nonstop=True, seed=3)["findings"]
    assert {f["signature"] for f in findings} == {f"software:{name}" for name in primitives}


def test_a_finding_is_minimised_and_keeps_its_primitive():
    (finding,) = fuzz(without=["all"], programs=100, minimize=True)["findings"]
    assert (finding["primitive"], finding["instructions"] <= 10) == ("NCAL", True)
    assert revizor_rtl.reproduce(finding["path"])["findings"][0]["signature"] == "software:ncal"


def test_predictive_forwarding_is_the_hardware_s_fault_unless_the_variant_is_for_it():
    (finding,) = fuzz(parameters={"Psf": 1}, programs=500)["findings"]
    assert (finding["blame"], finding["cause"]) == ("hardware", "psf")
    report = fuzz(contract="sct-psf", parameters={"Psf": 1}, programs=60)
    assert (report["verdict"], report["exercised"]["squashes"]["psf"] > 0) == ("none", True)


def test_baseline_is_caught_without_landing_pads():
    (finding,) = fuzz("baseline", programs=1000)["findings"]
    assert (finding["blame"], finding["cause"]) == ("hardware", "btb")
