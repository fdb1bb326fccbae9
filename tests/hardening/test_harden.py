"""The passes: the paper's listings and propositions, real programs, and what is refused."""

import re
from pathlib import Path

import pytest
from helpers import ROOT, Drawn, assemble, listing, revizor, revizor_json, write
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.defences.libra.defence import FOLDED
from revizor_rtl.defences.sempe.defence import NESTED
from revizor_rtl.fuzzer.harness.defence import passes
from revizor_rtl.hardening.passes import Options
from revizor_rtl.hardening.regions.code import Code
from revizor_rtl.models.isa.toolchain.loader import load_program

BRANCHES = ROOT / "corpora" / "branches"
JOIN = "lo.beq zero, zero"

LISTINGS = {
    3: (
        "s.bnez a0, t; add s2, s3, s4; j ex; t: add s1, s2, s3; j ex; ex: ret",
        f"""lo.bnez a0, 0:1:2
        add s1, s2, s3; add s2, s3, s4
        {JOIN}, 0:0:1; {JOIN}, 0:0:1
        ret""",
    ),
    4: (
        """s.bnez a0, t
        bnez a1, ft; addi s1, s1, -8; j ex; ft: addi s1, s1, -4; j ex
        t: bnez a1, tt; addi s1, s1, 8; j ex; tt: addi s1, s1, 4; j ex
        ex: ret""",
        f"""lo.bnez a0, 0:1:2
        lo.bnez a1, 0:1:4; lo.bnez a1, 2:3:4
        addi s1, s1, 4; addi s1, s1, 8; addi s1, s1, -4; addi s1, s1, -8
        {f"{JOIN}, 0:0:1;" * 4}
        ret""",
    ),
    5: (
        """s.bnez a0, t
        li s1, 20; li s2, 21; bnez a2, ft; li s3, 6; j ex; ft: li s3, 5; j ex
        t: li s1, 10; li s2, 11; bnez a1, tt; li s3, 4; j ex; tt: li s3, 3; j ex
        ex: ret""",
        f"""lo.bnez a0, 0:1:2
        li s1, 10; li s1, 20
        li s2, 11; li s2, 21
        lo.bnez a1, 0:1:4; lo.bnez a2, 2:3:4
        li s3, 3; li s3, 4; li s3, 5; li s3, 6
        {f"{JOIN}, 0:0:1;" * 4}
        ret""",
    ),
    6: (
        """s.call T, foo, dummy; ebreak
        foo: li s1, 0; bnez a1, 1f; li s2, 3; li s3, 4; j 2f; 1: li s2, 1; li s3, 2; j 2f; 2: ret
        dummy: li t1, 0; bnez a2, 1f; li t2, 3; li t3, 4; j 2f; 1: li t2, 1; li t3, 2; j 2f
        2: ret""",
        f"""l.jal ra, foo.folded; ebreak
        foo.folded: li s1, 0; li t1, 0
        lo.bnez a1, 0:1:4; lo.bnez a2, 2:3:4
        li s2, 1; li s2, 3; li t2, 1; li t2, 3
        li s3, 2; li s3, 4; li t3, 2; li t3, 4
        {JOIN}, 0:0:2; {JOIN}, 0:0:2; {JOIN}, 1:1:2; {JOIN}, 1:1:2
        ret; ret""",
    ),
}


@pytest.mark.parametrize("number", LISTINGS)
def test_the_papers_listings_fold_as_printed(number):
    source, printed = LISTINGS[number]
    done = revizor("harden", write("in.s", source), "--pass", "fold", "--no-tlo", "-o", "out.s")
    assert done.returncode == 0, done.stderr
    assert listing(load_program(Path("out.s"))) == listing(assemble(printed))


def test_a_short_last_level_ends_by_itself():
    revizor_rtl.harden(write("in.s", LISTINGS[3][0]), "fold", output="out.s")
    expected = "tlo.bnez a0, 0:1:2:1; add s1, s2, s3; add s2, s3, s4; ret"
    assert listing(load_program(Path("out.s"))) == listing(assemble(expected))


SEEDS = st.integers(0, 1 << 32)


@given(SEEDS, st.booleans())
def test_folding_keeps_results_and_turns_weak_security_into_strong(seed, terminating):
    """Propositions 1 and 2."""
    drawn = Drawn(seed)
    balanced = drawn.after("balance")
    weak, before = drawn.runs(balanced, "libra-weak")
    assert len(weak) == 1
    try:
        options = Options(load_contract("libra-weak"), terminating=terminating)
        folded = passes()["fold"].apply(balanced, options)
    except UsageError as error:
        assume("at most 16" not in error.message)
        raise
    strong, after = drawn.runs(folded, "libra-strong")
    assert (len(strong), after) == (1, before)


@given(SEEDS, st.sampled_from([("balance", FOLDED), ("linearize", FOLDED), ("linearize", NESTED)]))
@settings(max_examples=200)
def test_a_pass_keeps_results_and_meets_its_contract(seed, chosen):
    name, drawn = chosen[0], Drawn(seed, chosen[1])
    traces, results = drawn.runs(drawn.after(name), passes()[name].contract)
    assert (len(traces), results) == (1, drawn.runs(drawn.case.program, "ct-seq")[1])


@pytest.mark.parametrize("name", ["libra", "linearize"])
def test_a_long_chain_of_else_ifs_does_not_run_out_of_registers(name):
    work = "for (int i = 0; i < n; i++) v[i] = a += b;"
    ways = [f'{{ __asm__ volatile("# {n}"); {work} b += {n}; }}' for n in range(11)]
    chain = "".join(f"if (s & {1 << n}) {way} else " for n, way in enumerate(ways[:-1]))
    text = f"int v[4], n = 4; int main(int s, int a, int b) {{ {chain}{ways[-1]} return a ^ b; }}"
    report = revizor_rtl.harden(write("in.c", text), name, output="out.s", secret=["a0"])
    assert report["verdict"] == "secure"


def test_the_generated_programs_need_both_passes():
    """Without this, the two properties above could hold for want of secrets."""
    cases = [Drawn(seed) for seed in range(30)]
    unbalanced = [one for one in cases if len(one.runs(one.case.program, "libra-weak")[0]) > 1]
    unfolded = [one for one in cases if len(one.runs(one.after("balance"), "libra-strong")[0]) > 1]
    assert len(unbalanced) >= 15
    assert len(unfolded) >= 15


@pytest.mark.parametrize("file", sorted(BRANCHES.glob("*.c")), ids=lambda file: file.stem)
def test_a_leaking_program_becomes_secure_and_runs_on_the_core(file):
    assert revizor_rtl.check(file, "libra-weak", secret=["secret"])["verdict"] == "leak"
    for name in ("balance", "linearize", "libra"):
        report = revizor_rtl.harden(file, name, output="out.s", secret=["secret"])
        assert (report["verdict"], bool(report["branches"])) == ("secure", True)
    assert revizor_rtl.check("out.s", "libra-strong", secret=["secret"])["verdict"] == "secure"
    assert revizor_rtl.run("out.s", "libra")["mismatches"] == []


CALLS = """
int secret, total, table[4] = {1, 2, 3, 4};
__attribute__((noinline)) static int leaf(int x) { total += table[x & 3]; return x + 1; }
__attribute__((noinline)) static void middle(int x) { total *= leaf(x) + leaf(x + 1); }
void main(void) { if (secret) middle(table[0]); else total--; total += 5; }
"""


@pytest.mark.parametrize("value", [0, 1])
def test_a_call_that_calls_gets_a_dummy_and_saves_the_context(value):
    source = write("calls.c", CALLS.replace("int secret", f"int secret = {value}"))
    flags = "--pass", "Libra", "--secret", "secret", "-o", "out.s"
    code, report = revizor_json("harden", source, *flags)
    assert (code, report["verdict"]) == (0, "secure")
    assert {"l.jal", "r.jal"} <= {one.op for one in load_program(Path("out.s")).instructions()}
    assert "0x7ff" in Path("out.s").read_text()
    before, after = (revizor_rtl.run(file, "libra", dump=["total"]) for file in (source, "out.s"))
    assert (after["memory"], after["mismatches"]) == (before["memory"], [])


def test_a_function_that_changes_no_memory_is_its_own_dummy():
    text = "main: mv s1, ra; beqz a0, 1f; jal f; 1: mv ra, s1; ret; f: addi a1, a1, 1; ret"
    report = revizor_rtl.harden(write("in.s", text), "libra", output="out.s", secret=["a0"])
    calls = [one for one in listing(load_program(Path("out.s"))) if "jal " in one]
    assert (report["verdict"], calls) == ("secure", ["jal ra, f"] * 2)


RARE = """
int secret = 7, result;
__attribute__((noinline)) int bump(int x) { volatile int y = x; y += 1; return y; }
__attribute__((noinline)) void add(int *p) { result += *p; }
__attribute__((noinline)) int ninth(int a, int b, int c, int d, int e, int f, int g, int h, int x) {
  add(&x);
  return a + b + c + d + e + f + g + h;
}
__attribute__((noinline)) int sum(int n, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, n);
  for (int i = 0; i < n; i++) result += __builtin_va_arg(list, int);
  add(&result);
  return n;
}
int spills(int s) { if (s != 0x1234567) s = bump(s); return s; }
int stacks(int s) { if (s == 0x1234567) result = ninth(1, 2, 3, 4, 5, 6, 7, 8, 9); return 0; }
int varies(int s) { if (s == 0x1234567) result = sum(9, 1, 2, 3, 4, 5, 6, 7, 8, 9); return 0; }
"""


@pytest.mark.parametrize("name", ["libra", "linearize"])
def test_a_spilled_register_is_not_taken_for_a_saved_one(name):
    revizor_rtl.harden(write("in.c", RARE), name, output="out.s", entry="spills", secret=["a0"])
    for value, expected in ((0x1234567, 0x1234567), (1, 2)):
        run = revizor_rtl.run("out.s", "isa", entry="spills", registers={"a0": value})
        assert run["registers"]["a0"] == expected


@pytest.mark.parametrize("entry", ["stacks", "varies"])
def test_a_frame_with_arguments_above_it_cannot_move(entry):
    with pytest.raises(UsageError, match="reaches an argument on the stack"):
        revizor_rtl.harden(write("in.c", RARE), "libra", output="o.s", entry=entry, secret=["a0"])


@pytest.mark.parametrize("name", ["libra", "linearize", "sempe"])
def test_a_buffer_of_words_is_taken_to_be_aligned(name):
    source = write("in.c", "void main(int s, int *p) { if (s) p[1] = s; }")
    report = revizor_rtl.harden(source, name, output="out.s", secret=["a0"], public=["a1[8]"])
    assert report["verdict"] == "secure"


@pytest.mark.parametrize("name", ["libra", "linearize", "sempe"])
@pytest.mark.parametrize("ways", ["a = 5; else b = 5", "a++; else b++", "h(a); else a = g(b)"])
def test_the_compiler_neither_merges_two_ways_nor_leaves_by_a_tail_call(name, ways):
    callees = "[[clang::noinline]] int h(int x) { return b += x; } int g(int x) { return h(x); }"
    source = write("in.c", f"int s, a, b; {callees} void main(void) {{ if (s & 1) {ways}; }}")
    assert revizor_rtl.harden(source, name, output="out.s", secret=["s"])["verdict"] == "secure"


@pytest.mark.parametrize("name", ["libra", "linearize", "sempe"])
def test_a_way_may_not_reuse_a_frame_that_the_other_still_reads(name):
    text = """main: addi sp, sp, -16; sw a1, 12(sp); bnez a0, 1f; addi sp, sp, 16; j g
    1: lw a1, 12(sp); addi sp, sp, 16; ret
    g: addi sp, sp, -16; sw zero, 12(sp); addi sp, sp, 16; ret"""
    with pytest.raises(UsageError, match=r"in\.s:3: .* uses the stack again"):
        revizor_rtl.harden(write("in.s", text), name, output="out.s", secret=["a0"])


def test_a_secret_branch_on_a_way_that_is_never_chosen_is_found():
    text = "andi a1, a0, 1; li a2, 2; bne a1, a2, 1f; beqz a0, 1f; addi a3, a3, 1; 1: ret"
    report = revizor_rtl.harden(write("in.s", text), "sempe", output="out.s", secret=["a0"])
    assert (report["verdict"], len(report["branches"])) == ("secure", 2)


def test_a_trap_that_only_one_public_value_shows_is_found():
    text = (
        "mv t1, sp; li t2, 0x1234567; bne a1, t2, 2f; li t1, 0; 2: beqz a0, 1f; lw a0, -4(t1); 1:"
    )
    with pytest.raises(UsageError, match="traps"):
        revizor_rtl.harden(write("in.s", text), "libra", output="out.s", secret=["a0"])


def test_a_pass_borrows_saved_registers_and_gives_them_back():
    live = ["a1", "a2", "a3", "a4", "a5", "a6", "a7", "t1", "t2", "t3", "t4", "t5", "t6"]
    total = "".join(f"add a0, a0, {name}\n" for name in live)
    few = write("few.s", f"main: beqz a0, 1f; addi a1, a1, 1\n1: {total} ret")
    report = revizor_rtl.harden(few, "linearize", output="out.s", secret=["a0"])
    assert report["verdict"] == "secure"
    assert Code(load_program(Path("out.s"))).named >> 27 & 1
    assert revizor_rtl.run("out.s", "isa", registers={"s11": 5})["registers"]["s11"] == 5


def nest(depth, number=1):
    if not depth:
        return f'__asm__ volatile("xori %0, %0, {number}" : "+r"(x));'
    ways = (nest(depth - 1, 2 * number + side) for side in (0, 1))
    return "if (bits & {}) {{ {} }} else {{ {} }}".format(1 << depth, *ways)


REFUSED = {
    "ends a loop by a secret": "void main(void) {\nfor (int i = 0; i < s[0]; i++) g = i; }",
    "has a secret address": "void main(void) {\ng = s[s[0] & 3]; }",
    "exposes a secret operand": "void main(void) {\ng = 1000 / s[0]; }",
    "is recursive": "void f(int n) {\nif (n) f(n - 1), g++; }\nvoid main() { if (s[0]) f(3); }",
    "may not be in a secret": 'void main() { if (s[0])\n__asm__ volatile("ecall"); g = 1; }',
    "Libra has at most 16": f"void main(void) {{ int bits = s[0], x = 0;\n{nest(5)} g = x; }}",
}


@pytest.mark.parametrize("problem", REFUSED)
def test_what_cannot_be_safe_is_refused_with_its_line(problem):
    source = write("in.c", "volatile int s[8], g, h; " + REFUSED[problem])
    done = revizor("harden", source, "--pass", "libra", "--secret", "s", "-o", "out.s")
    assert (done.returncode, Path("out.s").exists()) == (2, False)
    assert re.search(rf"in\.c:2: .*{problem}", done.stderr), done.stderr


@pytest.mark.parametrize(
    ("text", "name", "options", "message"),
    [
        ("s.beqz a0, 1f; mul a1, a1, a1; j 2f; 1: nop; j 2f; 2: ret", "fold", {}, "not balanced"),
        ("beqz a0, 1f; nop; 1: ret", "libra", {}, "nothing is secret"),
        ("tlo.beqz a0, 0:1:2:1; nop; nop; ret", "libra", {}, "is folded already"),
        ("ret", "lybra", {}, "unknown pass"),
        ("ret", "libra", {"output": "in.s"}, "this is the input"),
        ("ret", "libra", {"contract": "ct-seq"}, "has no leakage classes"),
    ],
)
def test_bad_input(text, name, options, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.harden(write("in.s", text), name, **{"output": "out.s"} | options)
    assert Path("in.s").read_text() == text


def test_only_the_operand_that_is_unsafe_must_be_public():
    contract = write("c.yaml", "classes: {shift: {of: [shift], unsafe: [rs2]}}")
    options = {"output": "out.s", "contract": contract, "public": ["a1"], "secret": ["a0"]}
    assert revizor_rtl.harden(write("in.s", "sll a2, a0, a1"), "libra", **options)["branches"] == []
    with pytest.raises(UsageError, match="exposes a secret operand"):
        revizor_rtl.harden(write("in.s", "sll a2, a1, a0"), "libra", **options)


def test_an_output_that_leaks_or_computes_something_else_is_not_written(monkeypatch):
    source = write("in.s", "main: li a2, 0x1234567; beq a0, a2, 1f; addi a1, a1, 1; 1: ret")
    wrong = assemble("main: li a2, 0x1234567; addi a1, a1, 1; ret")
    for result, message in ((lambda p, _: p, "still exposes"), (lambda *_: wrong, "since then")):
        monkeypatch.setitem(passes(), "libra", passes()["libra"]._replace(apply=result))
        with pytest.raises(UsageError, match=message):
            revizor_rtl.harden(source, "libra", output="out.s", secret=["a0"])
        assert not Path("out.s").exists()
