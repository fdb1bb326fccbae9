"""`secure` assumes nothing about the starting state that the caller does not guarantee."""

from pathlib import Path

import pytest
from helpers import revizor, write

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.models.isa.toolchain import linking

DATA = "\n.data\n.balign 4\nflag: .word 0\narray: .zero 16\nkey: .zero 16\ntable: .zero 256\n"
LOOKUP = "andi t0, t0, 255; la t1, table; add t1, t1, t0; lbu t1, 0(t1)\n"
LEAK = f"lbu t0, key; {LOOKUP}"
COMPARE = """unsigned char key[16], tag[16]; unsigned length;
int f(void) {
  for (unsigned i = 0; i < length % 4; i++) if (key[i] != tag[i]) return 0;
  return 1;
}
int main(void) { return f(); }"""


def check(text, contract="ct-seq", secret="key", **options):
    file = write("p.c", text) if "return" in text else write("p.s", f"f: {text}{DATA}")
    return revizor_rtl.check(file, contract, **{"entry": "f", "secret": [secret]} | options)


def verdict(*arguments, **options):
    return check(*arguments, **options)["verdict"]


@pytest.mark.parametrize("prove", [False, True])
def test_writable_data_is_unknown_to_any_entry_but_main(prove):
    (leak, *_) = check(COMPARE, prove=prove)["leaks"]
    assert int(leak["inputs"][0]["memory"]["length"], 16)
    assert verdict(COMPARE, entry="main", prove=prove) == "secure"
    for linked, words in (("length", "'length' is as linked"), ("ALL", "all writable data")):
        report = check(COMPARE, linked=[linked], prove=prove)
        assert (report["verdict"], words in report["assumed"][0]) == ("secure", True)
    assert verdict(COMPARE, linked=["tag"], prove=prove) == "leak"


def test_read_only_data_keeps_its_value():
    text = f"lw t0, fixed; beqz t0, 1f; {LEAK}1: ret\n.section {{}}\nfixed: .word 0"
    assert verdict(text.format(".rodata")) == "secure"
    assert verdict(text.format(".bss")) == "leak"


def test_data_that_has_no_symbol_is_unknown_too():
    text = f"lw t0, 2f; beqz t0, 1f; {LEAK}1: ret\n.bss\n2: .word 0"
    assert verdict(text) == "leak"


def test_a_linked_file_starts_as_its_source_does():
    file = Path("p.elf")
    file.write_bytes(linking.build_source(COMPARE, Path("p.c"), "c"))
    for linked, expected in (((), "leak"), (["length"], "secure")):
        report = revizor_rtl.check(file, "ct-seq", entry="f", secret=["key"], linked=linked)
        assert report["verdict"] == expected


def test_the_verdict_lists_what_is_linked_and_a_bad_name_is_refused():
    options = "--contract", "ct-seq", "--entry", "f", "--secret", "key", "--linked"
    done = revizor("check", write("p.c", COMPARE), *options, "length")
    assert (done.returncode, "'length' is as linked" in done.stdout) == (0, True)
    with pytest.raises(UsageError, match=r"p.c: the program has no data named 'lenght'"):
        check(COMPARE, linked=["lenght"])
    with pytest.raises(UsageError, match="--linked key contradicts --secret key"):
        check(COMPARE, linked=["key"])


def test_the_other_commands_start_from_the_same_state():
    file = write(
        "p.s", f"f: lw t0, flag; beqz t0, 1f; la t0, key; lbu t0, 0(t0); {LOOKUP}1: ret{DATA}"
    )
    typed = [revizor_rtl.typecheck(file, secret=["key"], linked=x) for x in ([], ["flag"])]
    assert [one["verdict"] for one in typed] == ["violation", "none"]
    policy = {"entry": "f", "secret": ["secret"]}

    loop = write(
        "q.c", "int n = 5; volatile int x; void f(void) { for (int i = 0; i < n; i++) x++; }"
    )
    counts = [revizor_rtl.traces(loop, entry="f", linked=names)["counts"] for names in ([], ["n"])]
    assert [bool(one["input-dependent"]) for one in counts] == [True, False]

    text = "unsigned secret, ready, out; void f() { if (ready && secret & 1) out *= 5; return; }"
    report = revizor_rtl.harden(write("r.c", text), "linearize", output="o.s", **policy)
    assert (report["verdict"], len(report["branches"])) == ("secure", 1)
    assert revizor_rtl.check("o.s", "ct-seq", public=["ready"], **policy)["verdict"] == "secure"


@pytest.mark.parametrize("offset", [-4, 0, 60])
def test_the_stack_and_the_arguments_on_it_are_unknown(offset):
    text = f"lw t0, {offset}(sp); beqz t0, 1f; {LEAK}1: ret"
    (leak,) = check(text)["leaks"]
    assert any(name.startswith("sp") for name in leak["inputs"][0]["memory"])
    assert verdict(text, prove=True) == "leak"
    assert verdict(text, "sct-jasmin", fast=True) == "unknown"


STALE = f"""andi a0, a0, 15; sw a0, -4(sp); {{}}; lw a0, -4(sp)
la t0, array; add t0, t0, a0; lbu t0, 0(t0); {LOOKUP}ret"""


@pytest.mark.parametrize("contract", ["ct-bpas", "sct"])
def test_a_load_can_get_what_an_earlier_call_left_in_a_slot(contract):
    assert verdict(STALE.format("nop"), contract) == "leak"
    assert verdict(STALE.format("fence"), contract) == "secure"


def test_a_leak_that_needs_data_and_stack_shows_on_a_design_and_replays():
    text = f"lw t0, flag; lw t1, 8(sp); li t2, 77; bne t0, t2, 1f; bne t1, t2, 1f; {LEAK}1: ret"
    (leak,) = check(text, design="no-spec")["leaks"]
    (again,) = revizor_rtl.reproduce(leak["on_design"]["finding"]["path"])["findings"]
    assert again["kind"] == "leak"


def test_a_buffer_may_lie_beside_a_secret_global():
    text = "andi a1, a1, 31; sltiu t0, a1, 16; beqz t0, 1f; add a0, a0, a1; lbu t0, 0(a0)\n"
    text += f"{LOOKUP}1: ret"
    assert verdict(text, public=["a0[16]"]) == "secure"
    assert verdict(text, "ct-cond", public=["a0[16]"]) == "leak"
    assert verdict(text, "ct-cond", public=["a0[32]"]) == "secure"


@pytest.mark.parametrize(
    ("text", "contract", "reason"),
    [
        ("sw a1, 16(a0); ret", "ct-seq", "can leave its buffer"),
        (f"beqz zero, 1f; sw a1, 16(a0); lw t0, flag; {LOOKUP}1: ret", "ct-cond", "can overrun"),
        (f"beqz zero, 1f; sw a1, -4(a0); lw t0, -4(sp); {LOOKUP}1: ret", "ct-cond", "can overrun"),
        (f"srli t0, a0, 28; bnez t0, 1f; mv t0, a1; {LOOKUP}1: ret", "ct-seq", "looks at where"),
    ],
    ids=["store", "onto-data", "onto-the-frame", "address"],
)
def test_what_depends_on_a_buffers_place_is_not_cleared(text, contract, reason):
    report = check(text, contract, "a1", public=["a0[16]"])
    assert (report["verdict"], reason in report["reason"]) == ("unknown", True)


def test_a_program_that_is_safe_wherever_its_buffer_lies_is_cleared():
    for text in (
        "beqz zero, 1f; sw a1, 16(a0); 1: ret",
        "srli t0, a0, 28; bnez t0, 1f; nop; 1: ret",
    ):
        report = check(text, "ct-cond", "a1", public=["a0[16]"])
        assert (report["verdict"], report["bounded"]) == ("secure", False)


def test_fast_does_not_clear_code_for_a_misaligned_buffer():
    text = f"andi t0, a0, 3; beqz t0, 1f; fence; {LEAK}1: fence; ret"
    report = check(text, "sct-jasmin", public=["a0[4]"], fast=True)
    assert (report["verdict"], "where a buffer lies" in report["reason"]) == ("unknown", True)


TABLES = "unsigned char key[16], before[128], box[256], table[256];"


@pytest.mark.parametrize("options", [{}, {"prove": True}, {"contract": "sct-jasmin", "fast": True}])
def test_a_narrow_argument_is_extended(options):
    text = TABLES + "unsigned f(%s i) { return table[box[i]] + key[0]; }"
    assert verdict(text % "unsigned char", **options) == "secure"
    assert verdict(text % "_Bool", **options) == "secure"
    assert verdict(text % "unsigned", **options) != "secure"


def test_a_signed_argument_and_one_on_the_stack_are_extended():
    text = TABLES + "unsigned f(%s i) { return table[box[i + %d]] + key[0] + before[0]; }"
    assert verdict(text % ("signed char", 128)) == "secure"
    negative = TABLES + "unsigned f(signed char i) { return i < -100 ? table[key[0]] : 0; }"
    (leak,) = check(negative)["leaks"]
    assert leak["inputs"][0]["registers"]["a0"] >> 8 == 0xFFFFFF
    eight = "".join(f"int x{n}, " for n in range(8))
    assert verdict(text % (eight + "unsigned char", 0)) == "secure"
    assert verdict(text % (eight + "unsigned", 0)) == "leak"


def test_a_64_bit_argument_is_secret_as_a_whole():
    text = TABLES + "unsigned f(%s unsigned long long k) { return table[k >> 56]; }"
    report = check(text % "", secret="a0")
    assert (report["verdict"], report["secrets"]) == ("leak", ["a0", "a1"])
    assert verdict(text % "int n,", secret="a1") == "leak"
    assert verdict(text % "int n,", secret="a0") == "secure"
    assert verdict(text % "", secret="a0", public=["a1"]) == "secure"
    with pytest.raises(UsageError, match="a7 is half of the argument 'k'"):
        check(text % "".join(f"int x{n}, " for n in range(7)), secret="a7")


def test_a_large_result_takes_the_first_register():
    text = (
        TABLES
        + "struct big { int x[4]; } f(unsigned char i) { return (struct big){table[box[i]]}; }"
    )
    assert verdict(text, public=["a0[16]"]) == "secure"


@pytest.mark.parametrize("kind", ["const", "static"])
def test_a_policy_on_a_symbol_that_may_be_folded_is_refused(kind):
    text = f"{kind} char key[16] = {{1}}; char t[256];"
    text += "int f(int i) { return t[key[0]] + key[i & 15]; }"
    with pytest.raises(UsageError, match=r"p.c: 'key' is read-only.*\n.*drop `const`"):
        check(text)
    assert verdict(text.replace(kind, "")) == "leak"


def test_so_is_one_on_a_symbol_that_is_gone():
    text = "static int key = 5; char t[256]; int f(void) { return t[key & 255]; }"
    with pytest.raises(UsageError, match=r"(?s)no data named 'key'.*remove `static`"):
        check(text)
