"""RV64, compressed instructions and the other extensions, in each command that takes a program."""

import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from helpers import CRYPTO, revizor, write

import revizor_rtl
from revizor_rtl.contracts.clause import all_clauses
from revizor_rtl.contracts.contract import Atom, Source
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.case import generate
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.generator.records import stream
from revizor_rtl.models.isa.emulator.model import Model, Status, randomise
from revizor_rtl.models.isa.program.linker import link
from revizor_rtl.models.isa.program.machine import Machine
from revizor_rtl.models.isa.program.printer import format_program
from revizor_rtl.models.isa.spec.table import TABLE, Isa
from revizor_rtl.models.isa.toolchain import compiler
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.oracles.software.symbolic.limits import Limits
from revizor_rtl.oracles.software.symbolic.search import whole_paths
from revizor_rtl.oracles.software.symbolic.start import given
from revizor_rtl.oracles.software.symbolic.terms import workspace

ALL = "imac_zicsr_zifencei_zba_zbb_zbs_zbc_zicond_zbkb_zknh_zkne_zknd"
each_isa = pytest.mark.parametrize(
    "isa", ["rv64im", f"rv32{ALL}", f"rv64{ALL}"], ids=["64", "32-all", "64-all"]
)
RESULTS = {
    "chacha20.c": "ciphertext",
    "poly1305.c": "tag",
    "sha256.c": "digest",
    "aes.c": "ciphertext",
    "modexp.c": "plaintext",
}
LOOKUP = (
    "unsigned char table[256]; int f(unsigned long x) { return table[x >> (8 * sizeof x - 8)]; }"
)
SPECTRE = """unsigned long size = 16; unsigned char array[16], key[16], probe[256 * 8], sink;
void f(unsigned long x) { if (x < size) sink = probe[array[x] * 8]; }"""


def generated(isa, seed, faults=False):
    lacking = {op.mnemonic for op in TABLE if not isa.has(op)} | {"misaligned"}
    lacking.add("misaligned-jump" if isa.shorts else "compressed")
    features = Features.select(["faults"] * faults, ["counter"] * faults, frozenset(lacking), isa)
    return generate(stream(seed, 0, 24), features)


@each_isa
def test_the_crypto_corpus_computes_what_it_does_in_rv32im(isa):
    for name, symbol in RESULTS.items():
        plain, other = (
            revizor_rtl.run(CRYPTO / name, "isa", isa=x, dump=[symbol]) for x in (None, isa)
        )
        assert (other["memory"], other["trap"]) == (plain["memory"], None), name


@each_isa
def test_check_tells_the_constant_time_programs_from_the_others(isa):
    for name, secret, verdict in [("chacha20.c", "key", "secure"), ("aes.c", "key", "leak")]:
        report = revizor_rtl.check(CRYPTO / name, "ct-seq", secret=[secret], isa=isa)
        assert report["verdict"] == verdict, report["reason"]
    report = revizor_rtl.check(write("f.c", LOOKUP), "ct-seq", secret=["a0"], isa=isa)
    assert report["leaks"][0]["secrets"] == [f"a0.byte[{int(isa[2:4]) // 8 - 1}]"]


@each_isa
def test_a_proof_holds_only_without_the_leak(isa):
    loop = "int f(const char* p, unsigned long n) {{ int x = 0; while (n--) {}; return x; }}"
    for body, is_proved in [("x ^= *p++", True), ("if (*p++) return n", False)]:
        options = {"secret": ["a0[a1]"], "isa": isa, "prove": True}
        report = revizor_rtl.check(write("f.c", loop.format(body)), "ct-seq", **options)
        assert report["proof"]["proved"] is is_proved, report["reason"]


@each_isa
@pytest.mark.parametrize("name", ["fence", "slh"])
def test_spectre_is_found_and_hardened_away(isa, name):
    options = {"secret": ["key"], "linked": ["size"], "isa": isa}
    leaking = revizor_rtl.check(write("f.c", SPECTRE), "ct-cond", **options)
    assert [leak["cause"] for leak in leaking["leaks"]] == ["pht"]
    assert revizor_rtl.harden("f.c", name, output="f.s", **options)["verdict"] == "secure"
    assert (
        revizor_rtl.check("f.s", "ct-cond", secret=["key"], linked=["size"])["verdict"] == "secure"
    )


def test_an_rv64_branch_is_linearized_and_a_defence_of_rv32s_is_refused():
    source = write(
        "f.c", "volatile long out; long secret; void f(void) { if (secret >> 40) out = secret; }"
    )
    options = {"secret": ["secret"], "isa": "rv64imc", "output": "f.s"}
    assert revizor_rtl.harden(source, "linearize", **options)["verdict"] == "secure"
    with pytest.raises(revizor_rtl.UsageError, match="only RV32"):
        revizor_rtl.harden(source, "libra", **options)


@each_isa
@pytest.mark.parametrize("linked", [False, True], ids=["object", "executable"])
def test_an_elf_file_brings_its_own(isa, linked):
    Path("f.o").write_bytes(compiler.compile_source(LOOKUP, Path("f.c"), "c", isa=Isa.parse(isa)))
    subprocess.run([compiler.zig(), "ld.lld", "-e", "f", "f.o", "-o", "f.elf"], check=True)
    report = revizor_rtl.check("f.elf" if linked else "f.o", "ct-seq", secret=["a0"])
    assert [leak["exposes"] for leak in report["leaks"]] == ["address"]


@each_isa
def test_both_models_give_generated_programs_the_same_traces(isa):
    isa, compared = Isa.parse(isa), 0
    atoms = [Atom(x) for x in (Source.PC, Source.ADDRESS, Source.TARGET, Source.RS2, Source.RESULT)]
    for seed in range(60):
        case, random = generated(isa, seed, faults=seed % 2), Random(seed)
        program = case.program.rewrite(lambda one: [one] * (not one.op.startswith("rd")))
        image = link(program, Machine(isa=isa), case.inputs, all_registers=False)
        clauses = frozenset(random.sample(all_clauses(), 2))
        contract = replace(
            load_contract("ct-seq"), observation=tuple(atoms), execution=clauses, window=5
        )
        packed = randomise(
            image.pack_input(case.template), image.free_bytes(case.template), seed, isa.xlen
        )
        model = Model(20_000)
        model.load(image)
        if (unicorn := model.inspect(contract, packed)).result.status == Status.ENDED:
            with workspace(isa.xlen):
                (path,) = whole_paths(image, contract, given(image, packed), Limits())
            assert [(x.pc, x.source, x.value, x.depth) for x in path.trace] == unicorn.trace, seed
            compared += 1
    assert compared > 40


@each_isa
def test_a_generated_program_is_stored_as_the_same_bytes(isa):
    machine = Machine(isa=Isa.parse(isa))
    for seed in range(8):
        program = generated(machine.isa, seed, faults=True).program
        again = load_program(write("p.s", format_program(program)))
        assert link(again, machine).segments[2:4] == link(program, machine).segments[2:4], seed


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (
            "rdcycle t0; andi t0, t0, 1; beqz t0, 1f; add a0, a0, sp; lb zero, 0(a0); 1: ret",
            "leak|unknown",
        ),
        ("amoadd.w t0, a0, (sp); lw t1, 0(sp); beqz t1, 1f; nop; 1: ret", "leak"),
        ("amoswap.w t0, a0, (sp); beqz t0, 1f; nop; 1: ret", "secure"),
        ("lr.w t0, (sp); sc.w t0, t0, (sp); beqz t0, 1f; beqz a0, 1f; nop; 1: ret", "unknown"),
    ],
    ids=["counter", "stored", "loaded", "failing-sc"],
)
def test_what_the_core_chooses_is_not_assumed(text, verdict):
    assert revizor_rtl.check(write("p.s", text), "ct-seq", secret=["a0"])["verdict"] in verdict


@pytest.mark.parametrize(
    ("isa", "text", "message"),
    [
        ("rv64gc", "ret", "'g' has floating point"),
        ("rv32imv", "ret", "'v' has vectors"),
        ("rv32im_zbx", "ret", "unknown extension 'zbx'"),
        ("x86", "ret", "not an ISA string"),
        ("rv32im", "andn a0, a0, a0", "needs the extension zbb"),
        ("rv64im", ".insn 0x00b57553; ret", "is of floating point"),
        ("rv64im", ".insn 0x02208057; ret", "is of vectors"),
    ],
)
def test_what_is_not_supported_is_named(isa, text, message):
    done = revizor(
        "check", write("p.s", text), "--contract", "ct-seq", "--secret", "a0", "--isa", isa
    )
    assert done.returncode in (2, 3)
    assert message in " ".join((done.stdout + done.stderr).split())
