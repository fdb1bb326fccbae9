"""`harden --pass sempe`: results on every core, private copies, and what is refused."""

import re
from functools import cache
from pathlib import Path

import pytest
from helpers import ROOT, Drawn, listing, revizor, target, write
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import revizor_rtl
from revizor_rtl import UsageError
from revizor_rtl.contracts.contract import SEQUENTIAL
from revizor_rtl.defences.sempe.defence import NESTED
from revizor_rtl.fuzzer.harness.bench import Bench
from revizor_rtl.models.isa.spec.secure_jumps import OVERFLOW
from revizor_rtl.models.isa.toolchain.loader import load_program
from revizor_rtl.models.rtl.sim.environment import Environment, Setting

SETTING = Setting(Environment(flushes=(40, 150)), [], 2_000_000)


@cache
def bench(design):
    return Bench(target(design), SEQUENTIAL)


def results(drawn, program, design):
    """The variables and memory that the RTL leaves, or None if the jbTable overflows."""
    case, on = drawn.case, bench(design)
    image, found = on.target.link(program, case.inputs), []
    on.simulator.load(image)
    for packed in drawn.inputs(image)[:3]:
        run = on.simulator.record(SETTING.environment, [], packed, SETTING.max_cycles, events=False)
        assert not run.result.hung
        if run.result.outcome.trap == OVERFLOW:
            return None
        found.append(drawn.results(image, run.result.outcome, run.changes))
    return found


@given(st.integers(0, 1 << 32))
@settings(max_examples=120)
def test_a_hardened_binary_gives_the_original_results_on_every_core(seed):
    drawn = Drawn(seed, NESTED)
    hardened = drawn.after("sempe")
    traces, expected = drawn.runs(hardened, "sempe")[0], drawn.runs(drawn.case.program, "ct-seq")[1]
    assert len(traces) == 1
    for design in ("baseline", "picorv32", "sempe"):
        found = results(drawn, hardened, design)
        assume(found)
        assert found == expected[:3], design


@pytest.mark.parametrize("file", sorted(ROOT.glob("corpora/branches/*.c")), ids=lambda f: f.stem)
def test_a_leaking_program_becomes_secure(file):
    report = revizor_rtl.harden(file, "sempe", output="out.s", secret=["secret"])
    assert (report["verdict"], report["contract"]) == ("secure", "sempe")
    names = [s.name for data in load_program(file).data for s in data.symbols if s.name[0] != "."]
    before, after = (revizor_rtl.run(one, "sempe", dump=names) for one in (file, "out.s"))
    assert (after["memory"], after["mismatches"]) == (before["memory"], [])


def hardened(text, **policy):
    source = write("in.s", text + "\n.data\n.size x, 4\nx: .word 1\n.size y, 4\ny: .word 2\n")
    report = revizor_rtl.harden(source, "sempe", output="out.s", secret=["a0"], **policy)
    assert report["verdict"] == "secure"
    lines = listing(load_program(Path("out.s")))
    return lines[lines.index("sjmp") : lines.index("eosjmp")], lines[lines.index("eosjmp") :]


def stores(lines):
    return sum(line.startswith(("sw", "sh", "sb")) for line in lines)


@pytest.mark.parametrize(
    ("paths", "in_place", "after_the_join"),
    [
        ("sw a2, 0(a1); j 2f; 1: sw a3, 0(a1)", 0, 1),
        ("sw a2, 0(a1); lw a3, 0(a1); j 2f; 1: sb a3, 5(a1)", 0, 2),
        ("lui a2, %hi(x); sw a3, %lo(x)(a2); j 2f; 1: lui a3, %hi(y); sw a2, %lo(y)(a3)", 0, 2),
        ("sw a2, 0(a1); j 2f; 1: sb a3, 2(a1); sw a3, 4(a1)", 2, 1),  # they overlap
        ("sb a2, 0(a1); j 2f; 1: lb a3, 0(a1)", 1, 0),
        ("sw a2, 0(a1); j 2f; 1: addi a3, a1, 0; lw a3, 0(a3)", 1, 0),  # it may be the same place
        ("sw a2, 0(a1); j 2f; 1: lui a3, %hi(y); sw a2, %lo(y)(a3)", 2, 0),
        ("beqz a2, 2f; sw a2, 0(a1); j 2f; 1: nop", 1, 0),  # it may not run
    ],
    ids=range(8),
)
def test_which_stores_get_a_private_copy(paths, in_place, after_the_join):
    inside, after = hardened(f"bnez a0, 1f; {paths}; 2: ret", public=["a1[8]"])
    assert (stores(inside), stores(after)) == (in_place, after_the_join)


def test_a_function_that_stores_is_copied_and_one_that_does_not_is_shared():
    inside, _ = hardened(
        "mv s1, ra; beqz a0, 1f; jal f; jal g; 1: jal f; mv ra, s1; ret\n"
        "f: lui t1, %hi(x); lw t2, %lo(x)(t1); addi t2, t2, 1; sw t2, %lo(x)(t1); ret\n"
        "g: addi a2, a2, 1; ret"
    )
    assert [line for line in inside if "jal" in line] == ["jal ra, f.secure", "jal ra, g"]


def ifs(depth):
    tests = "".join(f"if (s[{n % 8}] == {n}) {{ h = {n};" for n in range(depth))
    return f"void main(void) {{\n{tests} g = 1; {'h++; }' * depth} }}"


REFUSED = {
    "ends a loop by a secret": "void main(void) {\nfor (int i = 0; i < s[0]; i++) g = i; }",
    "is recursive": "void f(int n) {\nif (n) f(n - 1), g++; }\nvoid main() { if (s[0]) f(3); }",
    "could fault on the path that is not chosen": "void main(int *p) { if (s[0])\ng = *p; }",
    "has a secret address": "void main(void) { if (s[1])\ng = s[s[0] & 3]; }",
    "overflows the jbTable": ifs(31),
    "would also declassify": 'void main() { if (s[0])\n__asm__("sltiu x0, %0, 0x5ec" :: "r"(g)); }',
}


@pytest.mark.parametrize("problem", REFUSED)
def test_what_cannot_be_safe_is_refused_with_its_line(problem):
    source = write("in.c", "volatile int s[8], g, h; " + REFUSED[problem])
    done = revizor("harden", source, "--pass", "sempe", "--secret", "s", "-o", "out.s")
    assert (done.returncode, Path("out.s").exists()) == (2, False)
    assert re.search(rf"in\.c:2: .*{problem}", done.stderr), done.stderr


def test_a_nest_as_deep_as_the_table_needs_no_register_per_level():
    source = write("in.c", "volatile int s[8], g, h; " + ifs(30))
    assert revizor_rtl.harden(source, "sempe", output="o.s", secret=["s"])["verdict"] == "secure"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("sjmp.beqz a0, 1f; nop; 1: eosjmp", {}, "is hardened already"),
        ("ret", {"contract": "libra-weak"}, "does not set both_paths"),
    ],
)
def test_bad_input(text, options, message):
    with pytest.raises(UsageError, match=message):
        revizor_rtl.harden(write("in.s", text), "sempe", output="o.s", secret=["a0"], **options)
