"""The output of `harden` takes the place of its input in a project that other tools build."""

import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from helpers import listing, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.fuzzer.harness.defence import passes
from revizor_rtl.models.isa.toolchain import compiler
from revizor_rtl.models.isa.toolchain.loader import load_program

LIBRARY = """
unsigned secret, out;
unsigned magic = 7;
static unsigned calls[3];
const unsigned char table[5] = {1, 2, 3, 4, 5};
const unsigned small = 9;
__attribute__((section(".keys"), aligned(64))) unsigned kept[2] = {11, 12};
__attribute__((weak)) unsigned fallback = 5;
__attribute__((common)) unsigned shared;
__attribute__((visibility("hidden"))) unsigned inner = 3;
__attribute__((noinline)) unsigned helper(unsigned x) { return x * magic + ++calls[x & 1]; }
unsigned f(unsigned x) {
  if (secret == 0xdeadbeef) out = helper(x); else out = 1;
  return x + "text"[x & 3];
}
__attribute__((section(".fast"))) unsigned other(unsigned y) {
  return helper(y) + table[y & 3] + f(y) + kept[y & 1];
}
unsigned alias(unsigned) __attribute__((alias("helper")));
unsigned long long wide(unsigned long long a, unsigned b) { return a << (b & 63); }
"""
CONSTANT_TIME = LIBRARY.replace("if (secret == 0xdeadbeef)", "if (x < 100)")
USER = """
extern unsigned secret, out, magic, kept[], fallback, shared, inner;
extern const unsigned small;
unsigned f(unsigned), other(unsigned), helper(unsigned), alias(unsigned);
unsigned long long wide(unsigned long long, unsigned);
unsigned results[8];
void main(void) {
  for (unsigned i = 0; i < 4; i++) {
    secret = i & 1 ? 0xdeadbeef : 0;
    __asm__ volatile("li t3, -1; li t4, -1; li t5, -1; li t6, -1" ::: "t3", "t4", "t5", "t6");
    results[i] = other(i) + 3 * f(i + 1) + 5 * out + helper(i) + alias(2);
  }
  results[4] = magic + kept[1] + fallback + shared + inner + small + wide(3, 40 + out % 2) / 1024;
}
"""


def tool(*arguments):
    done = subprocess.run([compiler.zig(), *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def compiled(file, march="rv32im"):
    output = Path(f"{Path(file).name}.o")
    options = ["-O2", "-w", "-ffreestanding"] * (Path(file).suffix == ".c")
    tool(
        "clang",
        "--target=riscv32-unknown-elf",
        f"-march={march}",
        *options,
        "-c",
        file,
        "-o",
        output,
    )
    return output


def exported(path):
    """A function's size is that of its new code."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        return {
            one.name: (
                dict(one["st_info"]),
                one["st_other"]["visibility"],
                one["st_size"] > 0 if one["st_info"]["type"] == "STT_FUNC" else one["st_size"],
                index if isinstance(index, str) else section(elf.get_section(index)),
            )
            for one in elf.get_section_by_name(".symtab").iter_symbols()
            if one["st_info"]["bind"] != "STB_LOCAL" and (index := one["st_shndx"]) != "SHN_UNDEF"
        }


def section(header):
    return header.name, header["sh_type"], header["sh_flags"]


def results(library):
    objects = compiled(write("user.c", USER)), library
    tool("ld.lld", "-e", "main", "-Ttext=0x100000", *objects, "-o", "project.elf")
    with Path("project.elf").open("rb") as file:
        (kept,) = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name("kept")
        assert kept["st_value"] % 64 == 0
    return revizor_rtl.run("project.elf", "isa", dump=["results"])["memory"]


@pytest.mark.parametrize("name", [name for name in passes() if name != "fold"])
def test_it_keeps_every_symbol_and_links_with_the_rest(name):
    source = write("in.c", LIBRARY if passes()[name].family == "regions" else CONSTANT_TIME)
    policy = {"entry": "f", "secret": ["secret"]}
    report = revizor_rtl.harden(source, name, output="out.s", **policy)
    assert report["verdict"] == "secure"
    before, after = compiled(source), compiled("out.s")
    assert exported(after) == exported(before)
    assert results(after) == results(before)
    assert revizor_rtl.check("out.s", report["contract"], **policy)["verdict"] == "secure"


@pytest.mark.parametrize("name", ["libra", "sempe", "balance"])
def test_any_assembler_gives_the_words_that_were_checked(name):
    source = write("in.c", LIBRARY)
    revizor_rtl.harden(source, name, output="out.s", entry="f", secret=["secret"])
    tool("ld.lld", "-e", "f", "-Ttext=0x100000", compiled("out.s"), "-o", "theirs.elf")
    contract = passes()[name].contract if name != "balance" else "ct-seq"
    verdicts = (
        revizor_rtl.check(file, contract, entry="f", secret=["secret"])["verdict"]
        for file in ("theirs.elf", "out.s")
    )
    assert {*verdicts} == {"leak" if name == "balance" else "secure"}

    def text(path):
        with path.open("rb") as file:
            return ELFFile(file).get_section_by_name(".text").data()

    assert text(compiled("out.s")) == text(compiled("out.s", "rv32imc"))


def test_assembly_keeps_its_constants_and_the_labels_at_the_ends_of_its_sections():
    text = """.globl f, limit, first, last, next, nothing; .set limit, 77
    .section .data.one, "aw"; first: .byte 1, 2, 3; last:
    .section .data.two, "aw"; next: .word f
    .section .empty, "aw"; nothing:
    .text; .balign 4; f: beqz a0, 1f; la a1, last; 1: ret"""
    source = write("in.s", text)
    revizor_rtl.harden(source, "fence", output="out.s")
    assert exported(compiled("out.s")) == exported(compiled(source))


def test_borrowed_registers_are_given_back_by_every_exported_function():
    live = ["a1", "a2", "a3", "a4", "a5", "a6", "a7", "t1", "t2", "t3", "t4", "t5", "t6"]
    total = "".join(f"add a0, a0, {name}\n" for name in live)
    text = f".globl f, g; f: j g; g: beqz a0, 1f; addi a1, a1, 1\n1: {total} ret"
    revizor_rtl.harden(write("in.s", text), "linearize", output="out.s", entry="f", secret=["a0"])
    assert "s11" in Path("out.s").read_text()
    for entry in "fg":
        run = revizor_rtl.run("out.s", "isa", entry=entry, registers={"s11": 5})
        assert run["registers"]["s11"] == 5


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("in.s", "nop\nauipc a0, 0\nbeqz a1, 1f; 1: ret", r"in.s:2: `auipc a0, 0x0` takes its own"),
        ("in.s", "1: beqz a1, 1f; 1: nop; 2: nop\nli a0, 2b - 1b", "in.s:2: it uses a distance"),
        ("in.s", "a: beqz a1, b; b: nop; c: ret\n.data\n.word c - b", "its data holds a distance"),
        ("in.s", "a: call b; b: ret\n.word b - a", "a distance between labels"),
        (
            "in.c",
            """int f(int i, int x) { static const int at[] = {0, &&b - &&a};
            goto *(&&a + at[i & 1]); a: x *= x; b: return x; }""",
            "a distance between labels",
        ),
        ("in.c", "int g() __attribute__((weak)); int f() { return g ? g() : 0; }", "'g' is weak"),
    ],
    ids=["auipc", "operand", "data", "word", "c", "weak"],
)
def test_what_would_be_wrong_afterwards_is_refused(file, text, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.harden(write(file, text), "fence", output="out.s")
    assert not Path("out.s").exists()


def test_a_distance_within_data_stays_right():
    text = '.data; a: .ascii "four"; .set size, . - a\n.text\nmain: beqz a1, 1f; 1: li a0, size'
    revizor_rtl.harden(write("in.s", text), "fence", output="out.s")
    assert revizor_rtl.run("out.s", "isa")["registers"]["a0"] == 4


def test_serberus_refuses_to_hand_out_a_pointer_to_its_own_convention():
    text = "static int g(int x) { return x + 1; } int (*const hook)(int) = g; int f() { return 0; }"
    with pytest.raises(UsageError, match="'hook' gives other files the address of g"):
        revizor_rtl.harden(write("in.c", text), "serberus", output="out.s", entry="f")


CALL = """main: addi sp, sp, -16; sw ra, 12(sp); {}; lw ra, 12(sp); addi sp, sp, 16; ret
g: {}; li a0, 42; ret
.data; .balign 4; key: .word 0"""


@pytest.mark.parametrize(
    ("call", "pad"),
    [
        ("la t2, g; jalr t2", "nop"),
        ("la t0, g; jalr t0", "lpad"),
        ("la t1, g; lui t2, 5; jalr t1", "lpad 5"),
    ],
)
def test_serberus_calls_so_that_zicfilp_checks_the_pad_and_its_label(call, pad):
    source = write("in.s", CALL.format(call, pad))
    assert (
        revizor_rtl.harden(source, "serberus", output="out.s", secret=["key"])["verdict"]
        == "secure"
    )
    code = listing(load_program(Path("out.s")))
    assert not {"jalr ra, 0(t0)", "jalr ra, 0(t2)"} & {*code}
    assert f"auipc zero, {5 * (pad == 'lpad 5'):#x}" in code
    run = revizor_rtl.run("out.s", "asp")
    assert (run["registers"]["a0"], run["trap"], run["mismatches"]) == (42, None, [])


def test_slh_is_checked_without_a_long_search():
    text = """unsigned secret, out;
    unsigned long long f(unsigned x) {
      if (x < 100) out = x;
      return (unsigned long long)(x * x) << 32 | secret;
    }"""
    report = revizor_rtl.harden(write("in.c", text), "slh", output="out.s", secret=["secret"])
    checked = revizor_rtl.check("out.s", "ct-cond", secret=["secret"])
    assert (report["verdict"], checked["instructions"] < 1000) == ("secure", True)
